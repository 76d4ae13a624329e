package sqltext

import (
	"strings"
	"testing"
)

// summary writes effects as "reads > writes flags".
func summary(e Effects) string {
	parts := append(append(e.Reads, ">"), e.Writes...)
	for i, set := range []bool{e.Unknown, e.Query, e.Rule, e.MovesRows} {
		if set {
			parts = append(parts, []string{"?", "Q", "R", "M"}[i])
		}
	}
	return strings.Join(parts, " ")
}

func TestEffects(t *testing.T) {
	for _, c := range [][2]string{
		{"SELECT 'FROM x', `from` /* FROM y */ FROM `Lake`.S.`a b` -- JOIN z", "lake.s.a b > Q"},
		{"SELECT extract(year FROM d), trim(BOTH 'x' FROM n), trim(FROM n), substring(n FROM 2), t.from FROM t", "t > Q"},
		{"SELECT a IS DISTINCT FROM b, a IS NOT DISTINCT FROM c FROM t", "t > Q"},
		{"SELECT 1 FROM a x, b JOIN c ON CASE WHEN p THEN [q, r] END = f(s, u), (SELECT 1 FROM d) y, e ORDER BY g, h", "a b c d e > Q"},
		{"SELECT * FROM (a JOIN b USING (k, l)) LEFT ANTI JOIN c ON k IN (SELECT k FROM d)", "a b c d > Q"},
		{"WITH a AS (SELECT * FROM a), b(x) AS MATERIALIZED (FROM a JOIN c ON 1) SELECT p, q FROM b, s.b", "a c s.b > Q"},
		{"WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT * FROM r", "> Q"},
		{"SELECT * FROM (WITH a AS (SELECT 1) SELECT * FROM a) x, a", "a > Q"},
		{"SELECT * FROM range(3), unnest(x) WITH ORDINALITY u(a, b), read_csv('f'), 'g.csv', t LATERAL VIEW explode(m) e AS k, v", "t > Q"},
		{"SELECT * FROM VALUES (1), (2) v(a)", "> Q"},
		{"SELECT * FROM table_changes('s.T', 5)", "s.t > Q"},
		{"SELECT * FROM IDENTIFIER({{ params.t }})", "> ? Q"},
		{"SELECT CAST(x AS TIMESTAMP WITH TIME ZONE), (update), (delete) FROM t FOR UPDATE OF a, b", "t > Q"},
		{"SELECT assert_true(count(*) = 0, 'm') FROM t;", "t > Q R"},
		{"SELECT 'assert_true(' AS assert_true", "> Q"},
		{"SELECT * INTO n FROM t", "t > n M"},
		{"MERGE INTO t USING s ON a WHEN MATCHED THEN UPDATE SET a = 1, b = 2 WHEN NOT MATCHED THEN INSERT (a, b) VALUES (1, 2)", "s > t M"},
		{"MERGE INTO t x USING (SELECT * FROM a JOIN b USING (k)) s USING (k) WHEN MATCHED THEN DELETE", "a b > t M"},
		{"WITH s AS (SELECT * FROM a) INSERT INTO t (x, y) SELECT x, y FROM s ON CONFLICT (x) DO UPDATE SET x = 1, y = 2", "a > t M"},
		{"INSERT INTO t WITH s AS (FROM a) FROM s", "a > t M"},
		{"INSERT INTO t BY NAME FROM a", "a > t M"},
		{"INSERT OVERWRITE TABLE t TABLE a", "a > t M"},
		{"WITH gone AS (DELETE FROM a RETURNING x, y) SELECT * FROM gone", "> a M"},
		{"UPDATE t AS x SET a = 1, b = 2 FROM s, u WHERE c", "s u > t M"},
		{"DELETE FROM t USING s, u WHERE k", "s u > t M"},
		{"CREATE OR REPLACE TABLE t USING DELTA AS WITH a AS (SELECT * FROM s) SELECT * FROM a", "s > t M"},
		{"CREATE TABLE IF NOT EXISTS t (a INT GENERATED ALWAYS AS (b), b INT)", "> t"},
		{"CREATE TABLE t AS FROM s", "s > t M"},
		{"CREATE TABLE t DEEP CLONE s", "s > t"},
		{"CREATE OR REPLACE TEMP VIEW v AS SELECT * FROM s", "s >"},
		{"CREATE SCHEMA s", ">"},
		{"DROP TABLE IF EXISTS a, b", "> a b"},
		{"ALTER TABLE s.a RENAME TO b", "> s.a s.b"},
		{"TRUNCATE t", "> t"},
		{"COPY INTO t FROM 'path' FILEFORMAT = CSV", "> t M"},
		{"COPY t (a, b) FROM 'f'", "> t M"},
		{"COPY (SELECT * FROM t) TO 'f'", "t > M"},
		{"INSERT INTO IDENTIFIER('t') VALUES (1)", "> ? M"},
		{"SET VAR x = (SELECT max(a) FROM t)", "t >"},
		{"CALL refresh()", "> ?"},
		{"EXPLAIN ANALYZE DELETE FROM t", "> ?"},
	} {
		if got := summary(Analyze(c[0], spark)); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestTogetherLeavesOutTemporaryTables(t *testing.T) {
	var each []Effects
	for _, sql := range []string{"CREATE TEMP TABLE v AS SELECT * FROM s", "INSERT INTO t SELECT * FROM v", "DROP TABLE v"} {
		each = append(each, Analyze(sql, standard))
	}
	if got := summary(Together(each...)); got != "s > t M" {
		t.Errorf("got %s", got)
	}
}

func TestBrokenRows(t *testing.T) {
	for _, c := range [][2]string{
		{"SELECT assert_true(count(*) = 0, 'a, b') AS ok FROM t WHERE a < 0 OR b -- why\n;", "SELECT * FROM t WHERE (a < 0 OR b) LIMIT 5"},
		{"SELECT assert_true(0 = COUNT(1), 'm') FROM l LEFT ANTI JOIN o ON l.k = o.k", "SELECT * FROM l LEFT ANTI JOIN o ON l.k = o.k LIMIT 5"},
		{"WITH w AS (SELECT 1) SELECT assert_true(a > f(b, c), 'm') FROM w WHERE d",
			"WITH w AS (SELECT 1) SELECT * FROM w WHERE (d) AND (a > f(b, c)) IS NOT TRUE LIMIT 5"},
		{"SELECT assert_true(count_if(a < 0) = 0, 'm') FROM t", "SELECT * FROM t WHERE (a < 0) LIMIT 5"},
		{"SELECT assert_true(count(*) = 1, 'm') FROM t GROUP BY k", "SELECT k, count(*) AS row_count FROM t GROUP BY k HAVING (count(*) = 1) IS NOT TRUE LIMIT 5"},
		{"SELECT assert_true(NOT EXISTS (SELECT 1 FROM t WHERE a), 'm')", "SELECT * FROM t WHERE a LIMIT 5"},
		{"SELECT assert_true((SELECT count(*) FROM t WHERE a) = 0, 'm')", "SELECT * FROM t WHERE a LIMIT 5"},
		{"SELECT assert_true(count(*) > 0, 'm') FROM t", ""},
		{"SELECT assert_true(count(*) = 0 OR sum(a) > 1, 'm') FROM t", ""},
		{"SELECT assert_true(a, 'm'), assert_true(b, 'n') FROM t", ""},
		{"SELECT assert_true(a, 'm') FROM t LIMIT 1", ""},
		{"SELECT assert_true(false, 'm')", ""},
		{"WITH d AS (DELETE FROM t RETURNING *) SELECT assert_true(count(*) = 0, 'm') FROM d", ""},
		{"SELECT assert_true(a, 'm') FROM t; DROP TABLE t", ""},
	} {
		if got, ok := BrokenRows(c[0], spark, 5); got != c[1] || ok != (c[1] != "") {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}
