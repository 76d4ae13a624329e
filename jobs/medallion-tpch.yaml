# Bronze is samples.tpch, which the demo generates and every Databricks workspace has.
# On Databricks, create the schemas lakehouse.silver and lakehouse.gold first.
apiVersion: qry.dev/v1
kind: Job
metadata:
  name: medallion-tpch
  description: One day of TPC-H shipments, from bronze through checked silver to gold
spec:
  parameters:
    day:
      type: date
      description: The ship date to load, from 1992 to 1998. The run's date when left out.
  triggers:
    - {type: schedule, cron: "0 3 * * *", timezone: Europe/Madrid}
  tasks:
    # Small enough to rebuild whole, so an order deleted in bronze leaves silver too.
    - name: silver-orders
      type: sql
      datasource: warehouse
      backfill: once
      statements:
        - |
          CREATE OR REPLACE TABLE lakehouse.silver.orders AS
          SELECT
            raw.o_orderkey AS order_key,
            raw.o_custkey AS customer_key,
            trim(upper(raw.o_orderstatus)) AS status,
            raw.o_totalprice AS total_price,
            raw.o_orderdate AS order_date,
            trim(raw.o_orderpriority) AS priority
          FROM samples.tpch.orders AS raw
          WHERE NOT raw.o_totalprice < 0

    # Merged by key, so loading a day again corrects it and adds nothing.
    - name: silver-lineitem
      type: sql
      datasource: warehouse
      statements:
        - |
          CREATE TABLE IF NOT EXISTS lakehouse.silver.lineitem (
            order_key      BIGINT,
            line_number    INT,
            part_key       BIGINT,
            supplier_key   BIGINT,
            quantity       DECIMAL(18, 2),
            extended_price DECIMAL(18, 2),
            discount       DECIMAL(18, 2),
            net_revenue    DECIMAL(38, 6),
            returned       BOOLEAN,
            ship_date      DATE
          )
        - |
          MERGE INTO lakehouse.silver.lineitem AS kept
          USING (
            SELECT
              raw.l_orderkey AS order_key,
              raw.l_linenumber AS line_number,
              raw.l_partkey AS part_key,
              raw.l_suppkey AS supplier_key,
              raw.l_quantity AS quantity,
              raw.l_extendedprice AS extended_price,
              raw.l_discount AS discount,
              (1 - raw.l_discount) * raw.l_extendedprice AS net_revenue,
              (raw.l_returnflag = 'R') AS returned,
              raw.l_shipdate AS ship_date
            FROM samples.tpch.lineitem AS raw
            WHERE raw.l_shipdate = DATE {{ params.day | default(run_date) }}
          ) AS shipped
          ON kept.order_key = shipped.order_key
            AND kept.line_number = shipped.line_number
          WHEN MATCHED THEN UPDATE SET *
          WHEN NOT MATCHED THEN INSERT *

    # The gate. A rule's message becomes the headline of the failure.
    - name: dq-silver
      type: sql
      datasource: warehouse
      depends_on: [silver-orders, silver-lineitem]
      backfill: once
      statements:
        - |
          SELECT assert_true(count(*) = 0, 'silver.lineitem: negative net revenue')
          FROM lakehouse.silver.lineitem AS item
          WHERE item.net_revenue < 0
        - |
          SELECT assert_true(count(*) = 0, 'silver.lineitem: lines without an order')
          FROM lakehouse.silver.lineitem AS item
          WHERE NOT EXISTS (
            SELECT 1 FROM lakehouse.silver.orders AS placed WHERE placed.order_key = item.order_key
          )

    - name: gold-revenue-by-nation-month
      type: sql
      datasource: warehouse
      depends_on: [dq-silver]
      backfill: once
      statements:
        - |
          CREATE OR REPLACE TABLE lakehouse.gold.revenue_by_nation_month AS
          SELECT
            country.n_name AS nation,
            date_trunc('MONTH', item.ship_date) AS month,
            count(DISTINCT item.order_key) AS orders,
            sum(item.net_revenue) AS net_revenue,
            avg(CASE WHEN item.returned THEN 1 ELSE 0 END) AS return_rate
          FROM lakehouse.silver.lineitem AS item
          JOIN lakehouse.silver.orders AS placed ON placed.order_key = item.order_key
          JOIN samples.tpch.customer AS buyer ON buyer.c_custkey = placed.customer_key
          JOIN samples.tpch.nation AS country ON country.n_nationkey = buyer.c_nationkey
          GROUP BY country.n_name, date_trunc('MONTH', item.ship_date)
