apiVersion: qry.dev/v1
kind: Job
metadata: {name: load}
spec:
  parameters:
    day: {type: date}
    amount: {type: integer, default: 1}
  tasks:
    - name: silver
      type: sql
      datasource: warehouse
      statements:
        - CREATE OR REPLACE TABLE sales AS SELECT DATE {{ params.day }} AS day, {{ params.amount }} AS amount
    - name: check
      type: sql
      datasource: warehouse
      depends_on: [silver]
      statements:
        - "SELECT assert_true(count(*) = 0, 'sales: negative amount') FROM sales WHERE amount < 0"
    - name: gold
      type: sql
      datasource: warehouse
      depends_on: [check]
      statements:
        - CREATE OR REPLACE TABLE totals AS SELECT sum(amount) AS total FROM sales
---
apiVersion: qry.dev/v1
kind: Job
metadata: {name: held}
spec:
  triggers:
    - {type: schedule, cron: "0 3 29 2 *"}
  tasks:
    - name: wait
      type: sql
      datasource: warehouse
      statements:
        - "SELECT sum(n) AS n FROM read_csv('gate.csv', auto_detect = false, header = false, columns = {n: 'INTEGER'})"
---
apiVersion: qry.dev/v1
kind: Job
metadata: {name: endless}
spec:
  tasks:
    - name: spin
      type: sql
      datasource: warehouse
      statements:
        - SELECT max(hash(range)) FROM range(1000000000000000)
