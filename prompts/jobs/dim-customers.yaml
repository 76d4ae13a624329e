apiVersion: qry.dev/v1
kind: Job
metadata: {name: dim-customers, description: Rebuild the customer dimension}
spec:
  triggers:
    - {type: schedule, cron: "0 2 * * *", timezone: UTC}
  tasks:
    - {name: rebuild, type: sql, datasource: warehouse, statements: ["SELECT 1"]}
