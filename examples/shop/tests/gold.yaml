apiVersion: qry.dev/v1
kind: Test
metadata: {name: refunds-are-left-out}
spec:
  job: gold
  given:
    "{{ identifier(vars.silver, 'customers') }}": [{customer_id: 1, country: de}]
    "{{ identifier(vars.silver, 'orders') }}":
      - {customer_id: 1, ordered_on: 2026-03-01, status: paid, amount: 100}
      - {customer_id: 1, ordered_on: 2026-03-01, status: refunded, amount: 40}
  expect:
    "{{ identifier(vars.gold, 'sales_de') }}": [{day: 2026-03-01, orders: 1, revenue: 100}]
    "{{ identifier(vars.gold, 'sales_fr') }}": []
