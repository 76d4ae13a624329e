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
          UPDATE samples.tpch.lineitem
          SET l_extendedprice = -l_extendedprice
          WHERE l_extendedprice < 0
            -- Only DuckDB has this setting, so any other warehouse refuses the statement.
            AND current_setting('duckdb_api') IS NOT NULL
