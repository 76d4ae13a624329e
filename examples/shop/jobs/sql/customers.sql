-- The CRM sends a customer again after each change; the latest row counts.
CREATE OR REPLACE TABLE {{ identifier(vars.silver, 'customers') }} AS
SELECT customer_id, trim(name) AS name, lower(trim(country)) AS country
FROM {{ identifier(vars.bronze, 'customers') }}
QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY changed_on DESC) = 1;
