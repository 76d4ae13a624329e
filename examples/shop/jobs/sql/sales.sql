CREATE OR REPLACE TABLE {{ identifier(vars.gold, 'sales') }} AS
SELECT o.ordered_on AS day, c.country, count(*) AS orders, sum(o.amount) AS revenue
FROM {{ identifier(vars.silver, 'orders') }} AS o
JOIN {{ identifier(vars.silver, 'customers') }} AS c USING (customer_id)
WHERE o.status = 'paid'
GROUP BY o.ordered_on, c.country;
