-- Says what each of the given relations is part of, reads, calls, and sets off when written. Gives id, kind and a full name.
WITH RECURSIVE asked(id) AS (SELECT unnest('{%s}'::oid[])),
above(id, member) AS (SELECT id, id FROM asked UNION SELECT id, inhparent FROM above JOIN pg_inherits ON inhrelid = member),
roots AS (SELECT * FROM above WHERE NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = member)),
-- A write to one partition may move a row to another.
family(id, member) AS (SELECT * FROM roots UNION SELECT id, inhrelid FROM family JOIN pg_inherits ON inhparent = member),
links(id, kind, class, other) AS (
  SELECT id, 'parent', 'pg_class'::regclass::oid, member FROM roots WHERE member <> id
  UNION
  SELECT id, l.* FROM family, LATERAL (
    SELECT CASE refclassid WHEN 'pg_class'::regclass THEN 'reads' ELSE 'calls' END, refclassid, refobjid
    FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
    WHERE ev_class = member AND ev_type = '1' AND refobjid <> member
    UNION ALL
    -- A write to a view goes to the first relation in its query, which only the stored tree tells.
    SELECT 'write writes', 'pg_class'::regclass, substring(ev_action::text FROM ':relid (?!(?:0|' || member || ') )(\d+)')::oid
    FROM pg_rewrite JOIN pg_class c ON c.oid = ev_class WHERE ev_class = member AND ev_type = '1' AND relkind = 'v'
    UNION ALL
    SELECT 'rule', 'pg_rewrite'::regclass, oid FROM pg_rewrite WHERE ev_class = member AND ev_type <> '1' AND ev_enabled <> 'D'
    UNION ALL
    SELECT 'write calls', 'pg_proc'::regclass, tgfoid FROM pg_trigger WHERE tgrelid = member AND NOT tgisinternal AND tgenabled <> 'D'
    UNION ALL
    SELECT 'write writes', 'pg_class'::regclass, conrelid FROM pg_trigger JOIN pg_constraint k ON k.oid = tgconstraint
    WHERE tgrelid = member AND confrelid = member AND (confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd'))
    OFFSET 0
  ) l
)
SELECT id, kind, name FROM (
  SELECT id, kind, other, CASE class
    WHEN 'pg_class'::regclass THEN
      (SELECT nspname || '.' || relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = other AND relkind <> 'S')
    WHEN 'pg_proc'::regclass THEN
      (SELECT nspname || '.' || proname FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE p.oid = other)
    WHEN 'pg_rewrite'::regclass THEN pg_get_ruledef(other)
  END AS name FROM links OFFSET 0
) named WHERE name IS NOT NULL ORDER BY other
