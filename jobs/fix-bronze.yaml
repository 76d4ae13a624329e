# This repairs bronze only. Reload each run that failed, to carry the repair into silver and gold.
apiVersion: qry.dev/v1
kind: Job
metadata:
  name: fix-bronze
  description: Demo only. Restores the prices that break-bronze made negative
spec:
  tasks:
    - name: restore-prices
      type: sql
      datasource: warehouse
      statements:
        - |
          -- Only DuckDB has this function, so on a real warehouse the task stops here.
          SELECT count(*) AS databases FROM duckdb_databases()
        - |
          UPDATE samples.tpch.lineitem
          SET l_extendedprice = -l_extendedprice
          WHERE l_extendedprice < 0
