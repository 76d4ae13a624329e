apiVersion: qry.dev/v1
kind: Job
metadata: {name: visits, description: Keeps up with the web shop's log}
spec:
  triggers:
    - {type: continuous, pause_seconds: 5}
  tasks:
    - {name: load, type: ingest, datasource: warehouse, files: "landing/visits/*.json", target: "{{ identifier(vars.bronze, 'visits') }}"}
