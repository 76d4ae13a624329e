-- Finds the wanted names in every schema and in any letter case, by index: each spelling of "abc"
-- lies between ABC and Abc, or between aBC and abc. Gives kind, name as asked, schema, name, id and detail.
WITH wanted AS MATERIALIZED (
  SELECT w.*, (left(first, 1) || substr(upper, 2))::name AS low, (left(first, 1) || substr(lower, 2))::name AS high
  FROM json_to_recordset((%s)::json) AS w(function bool, asked text, lower text, upper text),
    LATERAL (SELECT DISTINCT unnest(ARRAY[left(lower, 1), left(upper, 1)])) AS letters(first)
)
SELECT 'server', '', '', '', 0::oid, json_build_object(
  'Database', (SELECT system_identifier FROM pg_control_system()) || '/' || (SELECT oid FROM pg_database WHERE datname = current_database()),
  'User', current_user, 'UserHasSchema', EXISTS (SELECT FROM pg_namespace WHERE nspname = current_user),
  'Path', current_schemas(true), 'Schema', current_schema())::text
UNION ALL
SELECT c.* FROM wanted w, LATERAL (
  SELECT relkind::text, w.asked, (SELECT nspname::text FROM pg_namespace n WHERE n.oid = relnamespace), relname::text, oid,
    (relhasrules OR relhastriggers OR relhassubclass OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = pg_class.oid OFFSET 0))::text
  FROM pg_class
  WHERE relname BETWEEN w.low AND w.high AND translate(relname, w.upper, w.lower) = w.lower AND relkind IN ('r', 'p', 'v', 'm', 'f')
  OFFSET 0
) c WHERE NOT w.function
UNION ALL
SELECT p.* FROM wanted w, LATERAL (
  SELECT CASE provolatile WHEN 'v' THEN 'volatile' ELSE 'function' END, w.asked,
    (SELECT nspname::text FROM pg_namespace n WHERE n.oid = pronamespace), proname::text, oid, pg_get_functiondef(oid)
  FROM pg_proc
  WHERE proname BETWEEN w.low AND w.high AND translate(proname, w.upper, w.lower) = w.lower
    -- Ids below 16384 are the server's own, and languages 12 and 13 are internal and C.
    AND oid::int8 >= 16384 AND prolang NOT IN (12, 13)
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = pg_proc.oid AND deptype = 'e' OFFSET 0)
  OFFSET 0
) p WHERE w.function
