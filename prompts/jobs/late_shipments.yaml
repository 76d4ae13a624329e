apiVersion: qry.dev/v1
kind: Job
metadata: {name: late_shipments, description: Parcels of one store that left late}
spec:
  parameters:
    store: {type: string, required: true}
  tasks:
    - name: compare
      type: sql
      datasource: warehouse
      statements: ["SELECT DATE {{ params.order_day | default(run_date) }}, DATE {{ params.ship_day | default(run_date) }}, {{ params.store }}"]
