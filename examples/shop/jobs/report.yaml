apiVersion: qry.dev/v1
kind: Job
metadata: {name: report, description: Posts the revenue once someone has signed it off}
spec:
  triggers:
    - {type: table, tables: ["{{ identifier(vars.gold, 'sales') }}"]}
  tasks:
    - {name: sign-off, type: approval, message: "Post the revenue in {{ vars.gold }}.sales?"}

    - name: revenue
      type: post
      datasource: warehouse
      depends_on: [sign-off]
      title: Revenue by country
      chart: bar
      query: |
        SELECT country, sum(revenue) AS revenue
        FROM {{ identifier(vars.gold, 'sales') }}
        GROUP BY country ORDER BY revenue DESC
