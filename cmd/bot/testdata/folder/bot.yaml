datasources:
  warehouse: {type: duckdb, show_rows: true, threads: 1}
