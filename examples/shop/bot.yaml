# Development: everything stays in this folder. production.yaml runs the same jobs on other tables.
datasources:
  warehouse:
    type: duckdb
    schemas: [dev.bronze, dev.silver, dev.gold]
    show_rows: true
variables:
  bronze: dev.bronze
  silver: dev.silver
  gold: dev.gold
  large_order: 500
