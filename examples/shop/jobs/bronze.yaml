apiVersion: qry.dev/v1
kind: Job
metadata: {name: bronze, description: Loads each landing file once}
spec:
  triggers:
    - {type: files, files: "landing/*/*.csv"}
  tasks:
    - name: load
      type: ingest
      datasource: warehouse
      for_each: [customers, orders]
      files: "landing/{{ item }}/*.csv"
      target: "{{ identifier(vars.bronze, item) }}"
