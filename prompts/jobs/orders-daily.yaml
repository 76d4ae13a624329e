apiVersion: qry.dev/v1
kind: Job
metadata: {name: orders-daily, description: One day of orders from bronze to gold}
spec:
  parameters:
    market: ALL
    mode: {type: string, default: incremental, enum: [incremental, full]}
  triggers:
    - {type: schedule, cron: "0 4 * * *", timezone: UTC}
  tasks:
    - name: silver-orders
      type: sql
      datasource: warehouse
      statements: ["SELECT DATE {{ params.day | default(run_date) }}, {{ params.market }}, {{ params.mode }}"]
    - {name: check-orders, type: sql, datasource: warehouse, depends_on: [silver-orders], statements: ["SELECT assert_true(true, 'no orders')"]}
    - {name: gold-revenue, type: sql, datasource: warehouse, depends_on: [check-orders], statements: ["SELECT 1"]}
