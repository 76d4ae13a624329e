# A medallion in PostgreSQL 15 or later. It makes its own schemas and bronze rows, so an empty database will do.
# Copy it to your jobs folder, and add to bot.yaml:
#
#   datasources:
#     reporting: {type: postgres, dsn: "${PG_DSN}"}
#
# Then: bot run postgres-orders day=2026-03-15
apiVersion: qry.dev/v1
kind: Job
metadata:
  name: postgres-orders
  description: One day of made-up orders, from bronze through checked silver to gold, in PostgreSQL
spec:
  parameters:
    day:
      type: date
      description: The order date to load; the made-up orders are from 2026. The run's date when left out.
  tasks:
    # Stands in for your loader: 100 orders a day, made once.
    - name: bronze-orders
      type: sql
      datasource: reporting
      backfill: once
      statements:
        - CREATE SCHEMA IF NOT EXISTS sample_bronze
        - CREATE SCHEMA IF NOT EXISTS sample_silver
        - CREATE SCHEMA IF NOT EXISTS sample_gold
        - |
          CREATE TABLE IF NOT EXISTS sample_bronze.orders AS
          SELECT
            n AS order_id,
            DATE '2026-01-01' + n / 100 AS order_date,
            (ARRAY[' north', 'South ', 'EAST', 'west'])[n % 4 + 1] AS region,
            (n % 100 + 0.5)::numeric(12, 2) AS amount
          FROM generate_series(0, 36499) AS n

    # Merged by key, so loading a day again corrects it and adds nothing.
    - name: silver-orders
      type: sql
      datasource: reporting
      depends_on: [bronze-orders]
      retry_count: 2
      retry_delay_seconds: 10
      statements:
        - |
          CREATE TABLE IF NOT EXISTS sample_silver.orders (
            order_id   bigint PRIMARY KEY,
            order_date date NOT NULL,
            region     text,
            amount     numeric(12, 2)
          )
        - |
          MERGE INTO sample_silver.orders AS kept
          USING (
            SELECT order_id, order_date, lower(trim(region)) AS region, amount
            FROM sample_bronze.orders
            WHERE order_date = DATE {{ params.day | default(run_date) }}
          ) AS placed
          ON kept.order_id = placed.order_id
          WHEN MATCHED THEN
            UPDATE SET order_date = placed.order_date, region = placed.region, amount = placed.amount
          WHEN NOT MATCHED THEN
            INSERT VALUES (placed.order_id, placed.order_date, placed.region, placed.amount)

    # assert_true needs nothing installed in the database.
    - name: dq-silver
      type: sql
      datasource: reporting
      depends_on: [silver-orders]
      backfill: once
      statements:
        - |
          SELECT assert_true(count(*) = 0, 'silver.orders: negative amount')
          FROM sample_silver.orders
          WHERE amount < 0

    # One transaction, so readers see the old figures until the new ones are whole.
    - name: gold-revenue-by-region
      type: sql
      datasource: reporting
      depends_on: [dq-silver]
      backfill: once
      statements:
        - BEGIN
        - CREATE TABLE IF NOT EXISTS sample_gold.revenue_by_region (region text, month date, orders bigint, revenue numeric)
        - DELETE FROM sample_gold.revenue_by_region
        - |
          INSERT INTO sample_gold.revenue_by_region
          SELECT region, date_trunc('month', order_date), count(*), sum(amount)
          FROM sample_silver.orders
          GROUP BY 1, 2
        - COMMIT
