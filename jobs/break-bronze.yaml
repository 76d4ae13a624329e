# Run this, then medallion-tpch for any day that has shipments: dq-silver fails and gold stays as it was.
apiVersion: qry.dev/v1
kind: Job
metadata:
  name: break-bronze
  description: Demo only. Makes one order's prices negative on each ship date; fix-bronze undoes it
spec:
  tasks:
    - name: spoil-prices
      type: sql
      datasource: warehouse
      statements:
        - |
          UPDATE samples.tpch.lineitem
          SET l_extendedprice = -l_extendedprice
          WHERE l_extendedprice > 0
            AND (l_shipdate, l_orderkey) IN (
              SELECT l_shipdate, min(l_orderkey) FROM samples.tpch.lineitem GROUP BY l_shipdate
            )
            -- Only DuckDB has this setting, so any other warehouse refuses the statement.
            AND current_setting('duckdb_api') IS NOT NULL
