package sqltext_test

import (
	"slices"
	"strings"
	"testing"

	"medallion-bot/internal/engine/googlesql"
	"medallion-bot/internal/sqltext"
)

var emails = sqltext.Tracing{Columns: []string{"email"}, Others: []string{"id", "name", "sales"}, Stops: func(f string) bool { return f == "count" }}

func TestFollow(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(`
		SELECT count(*), count(DISTINCT email) AS n, id * 2 FROM people WHERE email LIKE '%x' GROUP BY email ORDER BY lower(email) =>
		SELECT * EXCLUDE (email) FROM people p JOIN others o ON p.email = o.email JOIN more USING (email) =>
		SELECT email IS NULL AS lacks, CASE WHEN email = '' THEN 1 END AS empty, rank() OVER (PARTITION BY email) r FROM people =>
		SELECT name, sales FROM gold.sales WHERE id IN (SELECT id FROM people WHERE email <> '') =>
		WITH total AS (SELECT sum(id) AS total FROM people) SELECT total FROM total =>
		SELECT count(*) FROM (SELECT email FROM people GROUP BY 1 HAVING count(*) > 1) AS twice =>
		SELECT 'email' AS channel, name FROM people, range(3) t(i), (VALUES (1, 2)) AS v(a, b) UNION ALL SELECT 'b', name FROM people =>
		SELECT p."EMAIL" AS Contact, upper(email) shout, email mail FROM people p => contact mail shout
		WITH a AS (SELECT email AS e FROM people), b AS (SELECT e || '!' AS f FROM a) SELECT f AS g, id FROM b => e f g
		SELECT DISTINCT ON (id) email AS e, 1 AS where, [email] AS list, {'k': email} AS s FROM people => e list s
		SELECT (SELECT email FROM people LIMIT 1) AS one, (FROM people) AS two, (SELECT * FROM people) AS three => one three two
		SELECT CASE WHEN id > 1 THEN email ELSE name END AS c, extract(year FROM email) y, id IS DISTINCT FROM 2, email e FROM people => c e y
		SELECT p, to_json(people) AS j, struct(p.*) AS s, p.to_json() AS k FROM people p => j k p s
		SELECT mode() WITHIN GROUP (ORDER BY email) AS commonest FROM people => commonest
		FROM people WHERE id = 1 SELECT email AS e => e
		SELECT qualify, ARRAY(SELECT AS STRUCT * FROM people) AS a FROM people => a
		SELECT $2 AS x FROM people => lost
		SELECT lower(email) FROM people => lost
		SELECT CASE WHEN id > 1 THEN email END FROM people => lost
		SELECT e: email FROM people => lost
		SELECT name FROM others UNION ALL SELECT email FROM people => lost
		(SELECT * FROM others) UNION (SELECT * FROM people) => lost
		SELECT * FROM others UNION ALL TABLE people => lost
		SELECT b FROM people AS t(a, b) => lost
		SELECT b FROM (SELECT * FROM people) t(a, b) => lost
		WITH t(a, b) AS (SELECT * FROM people) SELECT b FROM t => lost
		CREATE TEMP TABLE t (a, b) AS SELECT * FROM people => lost
		SELECT * RENAME (email AS e) FROM people => lost
		SELECT * REPLACE (email AS name) FROM people => lost
		SELECT COLUMNS('e.*') AS x FROM people => lost
		SELECT #2 AS x FROM people => lost
		SELECT x FROM people, unnest([email]) u(x) => lost
		SELECT x FROM people p JOIN others ON true, LATERAL (VALUES (p.email)) v(x) => lost
		SELECT x FROM people LATERAL VIEW explode(array(email)) t AS x => lost
		SELECT unnest({'a': email}) AS x FROM people => lost
		SELECT * FROM (UNPIVOT people ON name, email) => lost
		SELECT min FROM (SUMMARIZE people) => lost`)) {
		sql, want, _ := strings.Cut(line, "=>")
		trace := emails.Follow(sqltext.Dialect{}, sql)
		got := strings.Join(slices.DeleteFunc(trace.Names, func(name string) bool { return name == "email" }), " ")
		if trace.Lost != "" {
			got = "lost"
		}
		if got != strings.TrimSpace(want) {
			t.Errorf("%s\n got %q %s\nwant %q", strings.TrimSpace(sql), got, trace.Lost, strings.TrimSpace(want))
		}
	}
}

func TestStored(t *testing.T) {
	emails := emails
	emails.ColumnsOf = func(table sqltext.Table) []string {
		return map[string][]string{"people": {"id", "email"}, "known": {"n", "reach"}}[table]
	}
	for line := range strings.Lines(strings.TrimSpace(`
		INSERT INTO t (a, b, c) SELECT DISTINCT id, p.email, count(email) FROM people p => b
		INSERT INTO t (a, b) WITH x AS (SELECT id, email AS e FROM people), y AS (SELECT 1) SELECT e, id FROM x => a e
		INSERT INTO t (a, b) (SELECT 1, name FROM people UNION ALL SELECT email, 2 FROM people) => a
		INSERT INTO t (a, b) SELECT id, name FROM people WHERE email IN (SELECT email FROM others) =>
		CREATE VIEW v (a, b) AS SELECT id, email FROM people => b
		CREATE TABLE t AS WITH x(a, b) AS (SELECT email, id FROM people) SELECT a AS kept, b AS n FROM x => a kept
		CREATE TABLE t AS SELECT 1 AS n, 'x' AS contact UNION ALL (SELECT id, email FROM people) => contact
		CREATE TABLE t AS SELECT id, email FROM others UNION ALL BY NAME SELECT email, id FROM people =>
		CREATE TABLE t AS SELECT * RENAME (id AS n, email AS e) FROM people => e
		UPDATE t SET n = 1, contact = lower(p.email), (a, b) = (p.email, 2) FROM people p WHERE t.key = p.email => a b contact
		MERGE INTO t USING people p ON t.k = p.email WHEN MATCHED THEN UPDATE SET t.a = p.email WHEN NOT MATCHED THEN INSERT (n, b) VALUES (id, email) => a b
		ALTER TABLE people RENAME COLUMN email TO contact => contact
		CREATE TABLE j AS SELECT id, to_json(p) AS j, p AS whole, struct(p.*) AS s, p.id AS n FROM people p => j s whole
		CREATE TABLE stock AS SELECT stock, o.orders AS n FROM people, orders o =>
		CREATE TABLE t AS SELECT row_to_json(p), id FROM people p => ?column? p row_to_json
		UPDATE t SET a = b, raw = to_json(p) FROM people p => raw
		MERGE INTO t USING people p ON t.k = k WHEN MATCHED THEN UPDATE SET raw = p, a = k => raw
		INSERT INTO t SELECT id, email FROM people => (column 2)
		INSERT INTO t AS x WITH a AS (SELECT email AS e FROM people) SELECT e, 1 FROM a => (column 1) e
		INSERT INTO t VALUES (1, 'a'), (2, (SELECT max(email) FROM people)) => (column 2)
		MERGE INTO t USING people p ON t.k = p.id WHEN NOT MATCHED THEN INSERT VALUES (id, p) => (column 2)
		INSERT INTO known SELECT id, email FROM people => reach
		INSERT INTO known SELECT p.* FROM people AS p WHERE id > 1 => reach
		INSERT INTO t (a, b) OVERRIDING SYSTEM VALUE SELECT * FROM people => b
		INSERT INTO known SELECT * FROM others => (any column)
		INSERT INTO known SELECT * FROM people JOIN others ON true => (any column)
		INSERT INTO known SELECT * EXCLUDE (id) FROM people => (any column)
		INSERT INTO known FROM people => (any column)
		INSERT INTO known PARTITION (n = 1) SELECT email FROM people => (any column)
		MERGE INTO known USING people ON false WHEN NOT MATCHED THEN INSERT => (any column)
		INSERT INTO t BY NAME SELECT * FROM people =>
		INSERT INTO t DEFAULT VALUES =>
		INSERT INTO t SELECT id, count(email) FROM people GROUP BY 1 =>
		ALTER TABLE people RENAME TO contacts =>`)) {
		sql, want, _ := strings.Cut(line, "=>")
		got := slices.DeleteFunc(emails.Stored(sqltext.Dialect{}, sql), func(name string) bool { return name == "email" })
		if strings.Join(got, " ") != strings.TrimSpace(want) {
			t.Errorf("%s\n got %q\nwant %q", strings.TrimSpace(sql), got, strings.TrimSpace(want))
		}
	}
}

func FuzzFollow(f *testing.F) {
	f.Add("WITH t(a) AS (SELECT DISTINCT ON (id) p.* EXCLUDE (x), CASE WHEN 1 THEN [email] END e FROM people p, f(x) u(y)) TABLE t UNION (FROM t")
	f.Add("MERGE t (a, b) AS (SELECT DISTINCT ON UNION (VALUES (email SET (a) = , = x, ) = email RENAME (email AS")
	f.Add("INSERT INTO t AS PARTITION ( THEN INSERT (a SELECT p.*, * FROM a.b AS")
	f.Fuzz(func(t *testing.T, sql string) {
		if trace := emails.Follow(sqltext.Dialect{}, sql); !slices.Contains(trace.Names, "email") {
			t.Errorf("the column itself is dropped: %+v", trace)
		}
		if stored := emails.Stored(sqltext.Dialect{}, sql); !slices.Contains(stored, "email") {
			t.Errorf("the column itself is not stored: %q", stored)
		}
	})
}

func TestSpellTableKeepsTheAuthorsLetterCaseAndOnlyAName(t *testing.T) {
	for want, given := range map[string][]string{
		`"db".Silver."Order Lines"`: {"db.silver.order lines", `SELECT "order lines" FROM Silver /* c */ . "Order Lines"; DROP TABLE x`},
		`"db"."s"."Sales"`:          {"db.s.sales", "SELECT 1 FROM other.sales", `"Sales"`},
		`"db"."s"."a""; --"`:        {`db.s.a"; --`},
	} {
		if got := (sqltext.Dialect{}).SpellTable(given[0], given[1:]...); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARowIsKnownByTheLastPartOfAQuotedName(t *testing.T) {
	if got := emails.Follow(googlesql.Dialect, "SELECT TO_JSON_STRING(people) AS j FROM `shop.raw.people`"); !slices.Contains(got.Names, "j") {
		t.Errorf("got %+v", got)
	}
}
