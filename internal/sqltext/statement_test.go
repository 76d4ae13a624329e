package sqltext

import (
	"slices"
	"strings"
	"testing"
)

// flags names what is set, and each call with brackets.
func flags(e Effects) string {
	var set []string
	for name, is := range map[string]bool{"unknown": e.Unknown, "dynamic": e.Dynamic, "discards": e.Discards, "view": e.View, "alone": e.Alone,
		"refreshes": e.Refreshes, "removes": e.Removes, "again": e.Idempotent, "redefines": e.Redefines, "raises": e.Raises, "fragile": e.Fragile} {
		if is {
			set = append(set, name)
		}
	}
	slices.Sort(set)
	for _, name := range e.Calls {
		set = append(set, name+"()")
	}
	return strings.Join(set, " ")
}

func TestWhatAStatementDoesToRowsAndNames(t *testing.T) {
	for _, c := range [][2]string{
		{"DELETE FROM t", "again discards removes"},
		{"DELETE FROM t x WHERE 1 = 1 RETURNING a", "again discards removes"},
		{"DELETE FROM t WHERE true AND a", "again removes"},
		{"DELETE FROM t WHERE 1 = 0", "again removes"},
		{"DELETE FROM t USING s", "again removes"},
		{"DELETE FROM ONLY t", "again removes"},
		{"DELETE FROM s.t WHERE a = (SELECT max(a) FROM t)", "removes max()"},
		{"UPDATE t SET a = (SELECT b FROM s WHERE c)", "discards"},
		{"UPDATE t SET a = 1 FROM s", ""},
		{"WITH d AS (DELETE FROM a RETURNING *) SELECT * FROM d WHERE x", "again discards removes"},
		{"WITH d AS (DELETE FROM a RETURNING *) INSERT INTO b SELECT * FROM d", "removes"},
		{"INSERT INTO t (a, b) VALUES (1, s.F(2))", "s.f()"},
		{"INSERT OVERWRITE TABLE t (a) SELECT 1", "again discards"},
		{"INSERT OVERWRITE t PARTITION (d = 1) SELECT 1", "again"},
		{"INSERT OVERWRITE t SELECT a + 1 FROM t", "discards"},
		{"MERGE INTO t USING s ON a WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED BY SOURCE THEN DELETE", "discards"},
		{"MERGE INTO t USING s ON a WHEN NOT MATCHED BY SOURCE AND d = 1 THEN DELETE", ""},
		{"CREATE TABLE t (a varchar(3), b decimal(3, 1))", ""},
		{"CREATE TABLE IF NOT EXISTS t (a int REFERENCES p (a))", "again redefines"},
		{"CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)", "redefines"},
		{"CREATE OR REPLACE TABLE t AS SELECT a / b FROM s", "again discards fragile"},
		{"CREATE OR REPLACE TABLE s.t AS FROM lake.s.t", "discards"},
		{"CREATE OR REPLACE VIEW v AS SELECT f(a) FROM s", "again discards redefines view f()"},
		{"CREATE MATERIALIZED VIEW v AS SELECT 1", "redefines"},
		{"CREATE OR REPLACE FUNCTION f() RETURNS int AS $$ DELETE FROM t $$ LANGUAGE sql", "again redefines"},
		{"CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS i ON t (a)", "again alone"},
		{"CREATE SCHEMA IF NOT EXISTS s", "again"},
		{"DROP TABLE t", "discards removes"},
		{"DROP VIEW IF EXISTS v", "again discards redefines view"},
		{"DROP TABLE t CASCADE", "discards redefines removes unknown"},
		{"DROP FUNCTION f CASCADE", "redefines unknown"},
		{"DROP SCHEMA s", "dynamic redefines unknown"},
		{"TRUNCATE TABLE a, b CASCADE", "again discards removes unknown"},
		{"TRUNCATE TABLE t PARTITION (d = 1)", "again removes"},
		{"REFRESH MATERIALIZED VIEW CONCURRENTLY v", "again discards refreshes"},
		{"REFRESH TABLE t", "again"},
		{"ALTER TABLE a RENAME TO b", "discards redefines"},
		{"ALTER TABLE a ADD COLUMN IF NOT EXISTS b int", "again redefines"},
		{"COPY t FROM 'f'", ""},
		{"ATTACH 'f' AS x", "again alone redefines"},
		{"COMMIT", "again alone"},
		{"USE s", "again"},
		{"CALL s.check(1)", "alone unknown s.check()"},
		{"SELECT * FROM f(1) AS x(a)", "again unknown f()"},
		{"SELECT * FROM query('x')", "again dynamic unknown query()"},
		{"SELECT * FROM IDENTIFIER('x')", "again dynamic unknown"},
		{"EXECUTE p", "alone dynamic redefines unknown"},
		{"SELECT error('x'), CAST(a AS my(3)), b::geo(1) FROM t WHERE a IN (1) AND NOT (b)", "again fragile raises error()"},
		{"SELECT DISTINCT ON (a) load(a), try_cast(a AS int), count(*) FILTER (WHERE a) OVER (ORDER BY (a))", "again count() load()"},
		{"DO $$ BEGIN PERFORM f(); RAISE NOTICE 'x'; END $$", "unknown f()"},
		{"DO $$ BEGIN IF a THEN RAISE 'x'; END IF; COMMIT; END $$", "alone raises unknown"},
		{"DO $$ BEGIN FOR r IN EXECUTE q LOOP NULL; END LOOP; END $$", "alone dynamic unknown"},
		{"DO LANGUAGE plperl $$ 1 $$", "alone dynamic redefines unknown"},
	} {
		if got := flags(Analyze(c[0], standard)); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func touched(e Effects) string {
	return strings.Join(slices.Concat(e.Reads, []string{">"}, e.Writes), " ")
}

func TestABodyListsWhatAnyPathTouches(t *testing.T) {
	for _, c := range [][2]string{
		{"SELECT a FROM s; INSERT INTO t VALUES (1)", "s > t"},
		{"x + (SELECT max(a) FROM s)", "s >"},
		{"CASE WHEN x IN (SELECT a FROM s) THEN (SELECT 1 FROM u) ELSE 0 END", "s u >"},
		{"BEGIN ATOMIC INSERT INTO t SELECT * FROM s; END", "s > t"},
		{"DECLARE n int := (SELECT 1 FROM a); c CURSOR FOR SELECT * FROM b; BEGIN SELECT x INTO n FROM d; FETCH NEXT FROM c INTO n; END", "a b d >"},
		{"BEGIN SELECT x, y FROM d INTO n, m; PERFORM 1 FROM e FOR UPDATE; copy := 1; END", "d e >"},
		{"<<top>> BEGIN IF EXISTS (SELECT FROM a) THEN TRUNCATE b; ELSIF x THEN UPDATE c SET x = 1; ELSE DELETE FROM d; END IF; END top", "a > b c d"},
		{"BEGIN FOR r IN DELETE FROM a RETURNING * LOOP INSERT INTO b VALUES (r.x) RETURNING x INTO n; END LOOP; END", "> a b"},
		{"BEGIN RETURN QUERY WITH w AS (SELECT * FROM a) INSERT INTO b SELECT * FROM w; EXCEPTION WHEN others THEN DROP TABLE c; END", "a > b c"},
		{"BEGIN CREATE TEMP TABLE w AS SELECT * FROM a; INSERT INTO b SELECT * FROM w; END", "a > b"},
		{"BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION DELETE FROM a; l: WHILE x DO MERGE INTO b USING c ON k WHEN MATCHED THEN DELETE; END WHILE; END",
			"c > a b"},
	} {
		if e := Body(c[0], standard); touched(e) != c[1] || e.Dynamic {
			t.Errorf("%s\n got %s %s\nwant %s", c[0], touched(e), flags(e), c[1])
		}
	}
}

func TestABlockIsOneStatement(t *testing.T) {
	const atomic = "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC DELETE FROM t; SELECT CASE WHEN a THEN 1 END AS end; END"
	for sql, one := range map[string]bool{
		atomic + ";":          true,
		atomic + "; SELECT 1": false,
		"BEGIN IF a THEN DELETE FROM t; END IF; BEGIN SELECT 1; END; END":       true,
		"CREATE RULE r AS ON INSERT TO t DO (DELETE FROM a; DELETE FROM b)":     true,
		"BEGIN; DELETE FROM t; END":                                             false,
		"BEGIN TRANSACTION; DELETE FROM t; END":                                 false,
		"BEGIN DELETE FROM t; SELECT 1":                                         false,
		"SELECT begin atomic FROM t; DROP TABLE t; SELECT CASE WHEN a THEN END": false,
	} {
		if _, err := Compile(sql, standard); (err == nil) != one {
			t.Errorf("%s: %v", sql, err)
		}
	}
	if e := Analyze("BEGIN INSERT INTO t SELECT * FROM s; END", spark); touched(e) != "s > t" || flags(e) != "unknown" || e.Transaction != 0 {
		t.Errorf("a script: %+v", e)
	}
}

// Each case gives the effects of its last statement, with temporary tables after a bar.
func TestNamesWithinASession(t *testing.T) {
	for _, c := range [][2]string{
		{"CREATE TEMP TABLE w AS FROM s", "s > | > w"},
		{"CREATE TEMP TABLE w AS FROM s; INSERT INTO t FROM temp.w, x.w", "x.w > t | w >"},
		{"CREATE TEMP TABLE w AS FROM s; DROP TABLE w; DELETE FROM w", "> w | >"},
		{"CREATE TEMP TABLE w AS FROM s; CREATE TABLE w AS FROM w", "> w | w >"},
		{"CREATE TEMP VIEW v AS FROM s; CREATE TEMP VIEW u AS FROM v; INSERT INTO t FROM u", "s > t | u v >"},
		{"CREATE TEMP VIEW v AS FROM s; DELETE FROM v", "> s | > v"},
		{"CREATE TEMP MACRO m() AS (SELECT max(a) FROM s); SELECT m()", "s > | >"},
		{"CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING f()'; SELECT f()", "> t | >"},
		{"USE lake.silver; INSERT INTO t FROM bronze.s, a.b.c", "a.b.c lake.bronze.s > lake.silver.t | >"},
		{"USE CATALOG lake; USE SCHEMA silver; INSERT INTO t FROM bronze.s", "lake.bronze.s > lake.silver.t | >"},
		{"USE lake; INSERT INTO t FROM bronze.s", "bronze.s lake.bronze.s > lake.t | >"},
		{"USE silver; DELETE FROM silver.t", "> silver.t | >"},
		{`SET search_path TO "A", b, pg_catalog; INSERT INTO t FROM c.s`, "c.s > a.t b.t | >"},
		{"SET search_path = 'a, b'; CREATE TABLE t AS FROM s", "a.s b.s > a.t | >"},
		{"SET SCHEMA 'a'; CREATE TEMP TABLE w (x int); INSERT INTO w FROM s", "a.s > | > w"},
		{"SELECT set_config('search_path', 'a', false); FROM s", "a.s > | >"},
		{"SET search_path = a; RESET search_path; FROM s", "s > | >"},
		{"SET search_path = a; BEGIN; SET LOCAL search_path = b; COMMIT; FROM s", "a.s > | >"},
	} {
		var each []Effects
		for sql := range strings.SplitSeq(c[0], ";") {
			each = append(each, Analyze(sql, standard))
		}
		e := InSession(each...)[len(each)-1]
		if got := touched(e) + " | " + touched(Effects{Reads: e.ReadsTemporary, Writes: e.WritesTemporary}); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
	if e := Together(Analyze("SET search_path = {{ params.s }}", standard), Analyze("DELETE FROM t", standard)); !e.Dynamic {
		t.Errorf("a path that is not known gave %+v", e)
	}
}

func TestStatementsAreSafeToRepeatOnlyIfNoneChangesWhatAnEarlierOneRead(t *testing.T) {
	for sql, want := range map[string]bool{
		"CREATE TEMP TABLE w AS FROM s; CREATE OR REPLACE TABLE t AS FROM w; FROM t": true,
		"CREATE TEMP TABLE w AS FROM s; CREATE OR REPLACE TABLE s AS FROM w":         false,
		"FROM s; INSERT INTO t VALUES (1)":                                           false,
	} {
		var each []Effects
		for one := range strings.SplitSeq(sql, ";") {
			each = append(each, Analyze(one, standard))
		}
		if got := Together(each...).Idempotent; got != want {
			t.Errorf("%s: got %v", sql, got)
		}
	}
}

func FuzzEffects(f *testing.F) {
	for _, seed := range []string{
		"DO $$ <<a>> BEGIN FOR r IN DELETE FROM a LOOP NULL; END LOOP; END $$", "USE CATALOG a; USE b; SET LOCAL search_path TO a, 'b'; FROM t",
		"CREATE MACRO m() AS TABLE FROM m(); ALTER TABLE a SET SCHEMA b; SELECT set_config('search_path', 'a', true), m()",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		each := []Effects{Body(sql, standard)}
		for one := range strings.SplitSeq(sql, ";") {
			each = append(each, Analyze(one, standard))
		}
		for _, e := range InSession(each...) {
			if e.Dynamic && !e.Unknown || e.Query && len(e.Writes) > 0 {
				t.Errorf("%q gave %+v", sql, e)
			}
		}
	})
}
