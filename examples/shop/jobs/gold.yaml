apiVersion: qry.dev/v1
kind: Job
metadata: {name: gold, description: Sales by day and country}
spec:
  triggers:
    - {type: after, jobs: [silver]}
  deadline: {cron: "0 6 * * *", timezone: Europe/Berlin}
  tasks:
    - {name: sales, type: sql, datasource: warehouse, file: sql/sales.sql}

    - name: reconcile
      type: check
      datasource: warehouse
      depends_on: [sales]
      checks:
        - name: revenue_matches_orders
          query: |
            SELECT sum(revenue) FROM {{ identifier(vars.gold, 'sales') }}
            EXCEPT
            SELECT sum(amount) FROM {{ identifier(vars.silver, 'orders') }} WHERE status = 'paid'

    - {name: by-country, type: sql, datasource: warehouse, for_each: [de, fr], file: sql/country_sales.sql, depends_on: [reconcile]}
