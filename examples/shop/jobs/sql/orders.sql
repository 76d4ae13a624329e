-- A refund comes as the same order again, with a later changed_on.
CREATE OR REPLACE TEMPORARY VIEW latest AS
SELECT * FROM {{ identifier(vars.bronze, 'orders') }}
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY changed_on DESC) = 1;

CREATE OR REPLACE TABLE {{ identifier(vars.silver, 'orders') }} AS
SELECT order_id, customer_id, ordered_on, lower(status) AS status, CAST(amount AS DECIMAL(12, 2)) AS amount
FROM latest;
