apiVersion: qry.dev/v1
kind: Test
metadata: {name: the-latest-row-counts}
spec:
  job: silver
  given:
    "{{ identifier(vars.bronze, 'customers') }}": customers.csv
    "{{ identifier(vars.bronze, 'orders') }}":
      - {order_id: 1, customer_id: 1, ordered_on: 2026-03-01, status: PAID, amount: 10, changed_on: 2026-03-01}
      - {order_id: 1, customer_id: 1, ordered_on: 2026-03-01, status: Refunded, amount: 10, changed_on: 2026-03-02}
  expect:
    "{{ identifier(vars.silver, 'customers') }}": [{customer_id: 1, name: Ada, country: de}]
    "{{ identifier(vars.silver, 'orders') }}": [{order_id: 1, status: refunded}]
---
apiVersion: qry.dev/v1
kind: Test
metadata: {name: an-unknown-customer-fails}
spec:
  job: silver
  given:
    "{{ identifier(vars.bronze, 'customers') }}": customers.csv
    "{{ identifier(vars.bronze, 'orders') }}":
      - {order_id: 1, customer_id: 9, ordered_on: 2026-03-01, status: paid, amount: 10, changed_on: 2026-03-01}
  fails: references_customer_id
