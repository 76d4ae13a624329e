apiVersion: qry.dev/v1
kind: Job
metadata: {name: load-clicks, description: Roll up one day of web clicks}
spec:
  parameters:
    batch_size: {type: integer, default: 1000}
    keep_bots: {type: boolean, default: false}
  tasks:
    - name: load
      type: sql
      datasource: warehouse
      statements: ["SELECT DATE {{ params.event_date | default(run_date) }}, {{ params.batch_size }}, {{ params.keep_bots }}"]
