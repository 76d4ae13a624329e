-- Each country's team gets a table of its own.
CREATE OR REPLACE TABLE {{ identifier(vars.gold, 'sales_' + item) }} AS
SELECT day, orders, revenue FROM {{ identifier(vars.gold, 'sales') }} WHERE country = {{ item }};
