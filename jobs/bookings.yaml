# The landing files are made up. They hold a negative amount, one that is no number, a new column,
# a late booking, and an update that arrives after its passenger was deleted.
apiVersion: qry.dev/v1
kind: Job
metadata:
  name: bookings
  description: Flight bookings, from landing files to a star schema
spec:
  tasks:
    - name: bronze-bookings
      type: ingest
      datasource: warehouse
      files: landing/bookings/*.csv
      target: lakehouse.bronze.bookings
      source_system: reservations

    - name: bronze-passengers
      type: ingest
      datasource: warehouse
      files: landing/passengers/*.jsonl
      target: lakehouse.bronze.passenger_changes
      source_system: loyalty

    - name: silver-bookings
      type: expect
      datasource: warehouse
      depends_on: [bronze-bookings]
      source: lakehouse.bronze.bookings
      target: lakehouse.silver.bookings
      keys: [booking_id]
      quarantine: lakehouse.silver.bookings_quarantine
      expectations:
        - {name: has_id, rule: booking_id IS NOT NULL, on_violation: fail}
        - {name: positive_amount, rule: amount > 0, on_violation: drop}
        - {name: goes_somewhere, rule: origin <> destination, on_violation: warn}

    - name: silver-passengers
      type: apply_changes
      datasource: warehouse
      depends_on: [bronze-passengers]
      source: lakehouse.bronze.passenger_changes
      target: lakehouse.silver.passengers
      keys: [passenger_id]
      sequence_by: changed_at
      scd_type: 2
      delete_when: op = 'd'
      except_columns: [op, changed_at]

    - name: dq-passengers
      type: sql
      datasource: warehouse
      depends_on: [silver-bookings, silver-passengers]
      statements:
        - |
          SELECT assert_true(count(*) = 0, 'silver.bookings: a booking has no passenger at the time it was made')
          FROM lakehouse.silver.bookings AS b
          WHERE NOT EXISTS (
            SELECT 1 FROM lakehouse.silver.passengers AS p
            WHERE p.passenger_id = b.passenger_id
              AND b.booked_at >= p.valid_from AND (p.is_current OR b.booked_at < p.valid_to))

    - name: gold-star
      type: sql
      datasource: warehouse
      depends_on: [dq-passengers]
      statements:
        - |
          CREATE OR REPLACE TABLE lakehouse.gold.dim_passenger AS
          SELECT md5(concat(passenger_id, '/', valid_from)) AS passenger_key, *
          FROM lakehouse.silver.passengers
        - |
          CREATE OR REPLACE TABLE lakehouse.gold.dim_route AS
          SELECT DISTINCT concat(origin, '-', destination) AS route_key, origin, destination
          FROM lakehouse.silver.bookings
        - |
          CREATE OR REPLACE TABLE lakehouse.gold.dim_date AS
          SELECT DISTINCT to_date(booked_at) AS date_key, year(booked_at) AS year, quarter(booked_at) AS quarter, month(booked_at) AS month
          FROM lakehouse.silver.bookings
        # Each booking points at its passenger as they were when they made it.
        - |
          CREATE OR REPLACE TABLE lakehouse.gold.fact_bookings AS
          SELECT
            b.booking_id,
            p.passenger_key,
            concat(b.origin, '-', b.destination) AS route_key,
            to_date(b.booked_at) AS date_key,
            CAST(b.amount AS DECIMAL(12, 2)) AS amount
          FROM lakehouse.silver.bookings AS b
          JOIN lakehouse.gold.dim_passenger AS p
            ON p.passenger_id = b.passenger_id
            AND b.booked_at >= p.valid_from AND (p.is_current OR b.booked_at < p.valid_to)

    - name: watch-fares
      type: drift
      datasource: warehouse
      depends_on: [gold-star]
      query: SELECT round(avg(amount), 2) AS mean_fare FROM lakehouse.gold.fact_bookings
      max_change_percent: 20
