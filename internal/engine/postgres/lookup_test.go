package postgres

import (
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/enginetest"
)

func TestLookupNeedsNoRight(t *testing.T) {
	dsn := testrig.Postgres(t)
	owner := enginetest.Open(t, &Settings{DSN: dsn})
	const plpgsql = " LANGUAGE plpgsql AS $$ BEGIN "
	long := strings.Repeat("x", 70)
	enginetest.Connect(t, owner).Do(
		"CREATE USER reader PASSWORD 'plum'", "CREATE DATABASE other", "CREATE SCHEMA first", `CREATE SCHEMA "Hidden"`,
		"GRANT USAGE ON SCHEMA first TO reader",
		"CREATE TABLE s (n int PRIMARY KEY)", "CREATE TABLE log (n int)", "CREATE TABLE twice (n int)", "CREATE TABLE first.twice (n int)",
		`CREATE VIEW "Hidden"."ÑanDú" AS SELECT n FROM s WHERE n IN (SELECT n FROM log)`, "CREATE VIEW "+long+" AS SELECT n FROM log",
		`CREATE MATERIALIZED VIEW m AS SELECT n FROM "Hidden"."ÑanDú"`, "CREATE VIEW over_m AS SELECT count(*) FROM m",
		"CREATE TABLE p (n int) PARTITION BY RANGE (n)", "CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (9) PARTITION BY LIST (n)",
		"CREATE TABLE p11 PARTITION OF p1 FOR VALUES IN (1)", "CREATE VIEW over_p AS SELECT * FROM p11",
		"CREATE TABLE mother (n int)", "CREATE TABLE father (n int)", "CREATE TABLE heir () INHERITS (mother, father)",
		"CREATE FUNCTION note() RETURNS trigger"+plpgsql+"INSERT INTO log VALUES (1); RETURN NEW; END $$",
		"CREATE TRIGGER noted AFTER INSERT ON p11 FOR EACH ROW EXECUTE FUNCTION note()",
		"CREATE TABLE keyed (n int PRIMARY KEY)", "CREATE TABLE strict (n int REFERENCES keyed)",
		"CREATE TABLE follows (n int UNIQUE REFERENCES keyed ON DELETE CASCADE)",
		"CREATE TABLE nulled (n int REFERENCES follows (n) ON DELETE SET NULL)",
		"CREATE TABLE ruled (n int)",
		"CREATE RULE r AS ON INSERT TO ruled WHERE new.n IN (SELECT n FROM twice) DO ALSO (DELETE FROM log; INSERT INTO s SELECT n FROM mother)",
		"CREATE FUNCTION load() RETURNS void BEGIN ATOMIC INSERT INTO log SELECT n FROM s; END",
		"CREATE FUNCTION load(depth int) RETURNS void"+plpgsql+"DELETE FROM mother; PERFORM load(depth - 1); END $$",
		"CREATE PROCEDURE nightly()"+plpgsql+"PERFORM load(); REFRESH MATERIALIZED VIEW over_m2; END $$",
		"CREATE MATERIALIZED VIEW over_m2 AS SELECT * FROM father",
		"CREATE FUNCTION total() RETURNS bigint STABLE RETURN (SELECT count(*) FROM s)",
		"CREATE FUNCTION pinned() RETURNS bigint STABLE SET search_path = public LANGUAGE sql AS 'SELECT count(*) FROM twice'",
		"CREATE FUNCTION built(t text) RETURNS void"+plpgsql+"EXECUTE 'TRUNCATE ' || t; END $$",
		"CREATE FUNCTION lent() RETURNS int LANGUAGE sql AS 'SELECT 1'", "ALTER EXTENSION plpgsql ADD FUNCTION lent()",
		"CREATE FUNCTION native(int) RETURNS int LANGUAGE internal AS 'int4abs'")

	address := dsn[strings.LastIndex(dsn, ":"):]
	e := enginetest.Open(t, &Settings{DSN: "postgres://reader:plum@localhost" + address + "&search_path=first,public"})
	enginetest.WantNames(t, e, map[string]string{
		"s":                 "public.s",
		"postgres.public.s": "public.s",
		"twice":             "first.twice",
		"new":               "first.new",
		"$user.new":         "reader.new",
		"it's":              "first.it's",
		long:                "public." + long[:63] + " view reads public.log; on write: writes public.log",
		"hidden.ñandú":      "hidden.ñandú view reads public.log public.s; on write: writes public.s",
		"m":                 "public.m reads hidden.ñandú public.log public.s",
		"over_m":            "public.over_m view reads public.m; on write: writes public.m",
		"p":                 "public.p; on write: writes public.log may-write",
		"p11":               "public.p partition; on write: writes public.log may-write",
		"over_p":            "public.over_p view reads public.p; on write: writes public.log public.p may-write",
		"heir":              "public.mother partition; on write: writes public.father",
		"keyed":             "public.keyed; on write: writes public.follows public.nulled",
		"strict":            "public.strict",
		"ruled":             "public.ruled; on write: reads public.mother public.twice writes public.log public.s",
		"load()":            "function reads public.s writes public.log public.mother may-write",
		"public.nightly()":  "function reads public.father public.s writes public.log public.mother public.over_m2 may-write",
		"total()":           "function reads public.s",
		"pinned()":          "function reads public.twice",
		"built()":           "function may-write dynamic",
		"first.total()":     "",
		"lent()":            "",
		"native()":          "",
		"obj_description()": "",
	})
	elsewhere := enginetest.Open(t, &Settings{DSN: strings.Replace(dsn, "/postgres?", "/other?", 1)})
	if a, b, c := enginetest.Lookup(t, owner), enginetest.Lookup(t, e), enginetest.Lookup(t, elsewhere); a.Database != b.Database ||
		a.Database == c.Database || a.Private {
		t.Errorf("one database is %+v and %+v, and another %+v", a, b, c)
	}
}

func TestReadOnlyCoversFunctionsAndSequences(t *testing.T) {
	s := enginetest.Connect(t, enginetest.Open(t, &Settings{DSN: testrig.Postgres(t)}))
	s.Do("CREATE TABLE t (n int)", "CREATE SEQUENCE q", "CREATE FUNCTION load() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (1) RETURNING n'",
		"CREATE PROCEDURE escape() LANGUAGE plpgsql AS $$ BEGIN COMMIT; PERFORM load(); END $$")
	for _, first := range []string{"SELECT 1", "BEGIN"} {
		s.Do(first)
		s.Refuses("SELECT load()", "SELECT nextval('q')", "CALL escape()", "DO $$ BEGIN PERFORM load(); END $$",
			"CREATE TEMP TABLE w AS SELECT load()", "CREATE TEMP TABLE w AS WITH i AS (INSERT INTO t VALUES (1) RETURNING n) SELECT * FROM i")
		s.Read("DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM t); END $$", "")
	}
	s.Want("SELECT nextval('q'), load(), to_regclass('w')", "1|1|NULL")
}

func BenchmarkLookup(b *testing.B) {
	e := enginetest.Open(b, &Settings{DSN: testrig.Postgres(b)})
	s := enginetest.Connect(b, e)
	s.Do("CREATE TABLE orders (n int)", "CREATE TABLE lines (n int)", "CREATE VIEW joined AS SELECT n FROM orders NATURAL JOIN lines")
	for _, others := range []int{0, 3000} {
		for i := range others {
			s.Do(fmt.Sprintf("CREATE TABLE other_%d (n int)", i))
		}
		for name, table := range map[string]string{"tables": "lines", "a view": "joined"} {
			b.Run(fmt.Sprintf("%s among %d", name, others), func(b *testing.B) {
				for b.Loop() {
					enginetest.Lookup(b, e, "orders", table, "public.new", "count()", "sum()", "coalesce()", "assert_true()")
				}
			})
		}
	}
}
