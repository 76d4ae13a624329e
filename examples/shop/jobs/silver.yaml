apiVersion: qry.dev/v1
kind: Job
metadata: {name: silver, description: "One clean, checked row for each customer and order"}
spec:
  triggers:
    - {type: after, jobs: [bronze]}
  tasks:
    - {name: customers, type: sql, datasource: warehouse, file: sql/customers.sql}
    - {name: orders, type: sql, datasource: warehouse, file: sql/orders.sql}

    - name: check-customers
      type: check
      datasource: warehouse
      depends_on: [customers]
      table: "{{ identifier(vars.silver, 'customers') }}"
      checks:
        - {not_null: customer_id}
        - {not_null: country}
        - {accepted_values: {column: country, values: [de, fr]}}

    - name: check-orders
      type: check
      datasource: warehouse
      depends_on: [orders, check-customers]
      table: "{{ identifier(vars.silver, 'orders') }}"
      checks:
        - {not_null: order_id}
        - {unique: [order_id]}
        - {not_null: amount}
        - {accepted_values: {column: status, values: [paid, refunded]}}
        - references: {column: customer_id, table: "{{ identifier(vars.silver, 'customers') }}", to: customer_id}
        - name: large_orders
          query: SELECT * FROM {{ identifier(vars.silver, 'orders') }} WHERE amount > {{ vars.large_order }}
          on_violation: warn
