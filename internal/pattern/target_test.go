package pattern

import (
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/enginetest"
)

func rebuilding(query string) string {
	return `type: expect, target: '@silver', quarantine: '@bad', expectations: [{name: any, rule: id > 0, on_violation: drop}], source: "` + query + `"`
}

func TestARebuildKeepsAHandMadeTable(t *testing.T) {
	onEveryEngine(t, map[string]func(*warehouse){
		"its columns and their types": func(w *warehouse) {
			w.do("CREATE TABLE @silver (note VARCHAR(9), amount DECIMAL(9, 2), id BIGINT)")
			w.run(rebuilding("SELECT 1 AS id, 5 AS amount"), "")
			w.run(rebuilding("SELECT 2 AS id, 'Oslo' AS city, 7 AS amount"), "")
			w.want(silver, "NULL|7.00|2|Oslo")
		},
	})
}

func TestARebuildKeepsDuckDBsKeysAndIndexes(t *testing.T) {
	t.Parallel()
	w := engines["duckdb"](t)
	w.do("CREATE TABLE @silver (id INT PRIMARY KEY, amount INT, note TEXT DEFAULT 'mine')", "CREATE INDEX by_note ON @silver (note)",
		"COMMENT ON TABLE @silver IS 'ours'")
	for _, amount := range []string{"1", "2", "2.5"} {
		w.run(rebuilding("SELECT n AS id, "+amount+" AS amount FROM generate_series(1, 5000) AS g(n)"), "")
	}
	w.fails(rebuilding("SELECT 1 AS id, 100.25 AS amount UNION ALL SELECT 1, 2"), engine.SQLError, "PRIMARY KEY")
	w.want("SELECT count(*), max(amount), max(note) FROM @silver", "5000|2.5|mine")
	w.want("SELECT comment, has_primary_key, (SELECT index_name FROM duckdb_indexes()) FROM duckdb_tables() WHERE table_name = '@silver'", "ours|true|by_note")
}

func TestASmallMergeKeepsDuckDBsOwnColumnsAndReferences(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ target, then, want string }{
		{", note TEXT", "UPDATE @silver SET note = 'mine'", "1|2|1995-03-15T12:02:00Z|mine"},
		{"", "CREATE TABLE @notes (id INT REFERENCES @silver (id)); INSERT INTO @notes VALUES (1)", "1|2|1995-03-15T12:02:00Z"},
		{"", "SELECT 1", "1|2|1995-03-15T12:02:00Z"},
	} {
		w := engines["duckdb"](t)
		w.do("CREATE TABLE @silver (id INT PRIMARY KEY, amount INT, changed TIMESTAMP" + c.target + ")")
		w.order("(1, 1, 1)")
		w.run(merging("cursor: changed, "), "")
		w.do(c.then)
		w.order("(1, 2, 2)")
		w.run(merging("cursor: changed, "), "")
		w.want(silver, c.want)
	}
}

func TestARebuildOnPostgres(t *testing.T) {
	t.Parallel()
	engines["postgres"](t).together(t, map[string]func(*warehouse){
		"keeps grants, policies, keys, indexes and views when the source gains a column": func(w *warehouse) {
			w.do("CREATE ROLE analyst", "CREATE TABLE @silver (id INT PRIMARY KEY, note TEXT DEFAULT 'mine') WITH (fillfactor = 70)",
				"CREATE INDEX ON @silver (note)", "GRANT SELECT ON @silver TO analyst", "ALTER TABLE @silver ENABLE ROW LEVEL SECURITY",
				"CREATE POLICY only_one ON @silver USING (id = 1)", "CREATE VIEW report AS SELECT id FROM @silver")
			w.run(rebuilding("SELECT 1 AS id"), "")
			w.run(rebuilding("SELECT n AS id, '{}'::json AS doc FROM generate_series(1, 3) AS g(n)"), "")
			w.want("SELECT count(*) FROM report", "3")
			w.want("SELECT reloptions::text, (SELECT count(*) FROM pg_index WHERE indrelid = c.oid) FROM pg_class AS c WHERE oid = '@silver'::regclass",
				"{fillfactor=70}|2")
			w.want("SET ROLE analyst; SELECT * FROM @silver", "1|mine|{}")
		},
		"shows an older snapshot the older rows": func(w *warehouse) {
			w.run(rebuilding("SELECT generate_series(1, 1000) AS id"), "")
			reader := enginetest.Connect(w.t, w.engine)
			reader.Do("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1")
			w.run(rebuilding("SELECT 1 AS id, 'Oslo' AS city"), "")
			reader.Want(w.own("SELECT count(*) FROM @silver"), "1000")
		},
		"deletes no rows of another table": func(w *warehouse) {
			w.do("CREATE TABLE @silver (id INT PRIMARY KEY)", "CREATE TABLE @notes (id INT REFERENCES @silver ON DELETE CASCADE)",
				"INSERT INTO @silver VALUES (1)", "INSERT INTO @notes VALUES (1)")
			w.fails(rebuilding("SELECT 1 AS id"), engine.RuleFailed, "a foreign key would change the rows of another table")
			w.want("SELECT * FROM @notes", "1")
		},
		"adds an index for a cursor only where the keys have none": func(w *warehouse) {
			w.order("(1, 1, 1)")
			w.do("CREATE TABLE @keyed (id INT PRIMARY KEY)")
			for _, target := range []string{"@silver", "@keyed"} {
				for range 2 {
					w.run(strings.Replace(merging("cursor: changed, "), "@silver", target, 1), "")
				}
				w.want("SELECT count(*) FROM pg_index WHERE indrelid = '"+target+"'::regclass", "1")
			}
		},
	})
}

func TestAWideStructKeepsItsWholeType(t *testing.T) {
	t.Parallel()
	w := engines["spark"](t)
	var fields []string
	for i := range 30 {
		fields = append(fields, fmt.Sprintf("'f%d', %[1]d", i))
	}
	w.run("type: apply_changes, target: '@dim', keys: [id], sequence_by: lsn, source: \"SELECT 1 AS id, 1 AS lsn, named_struct("+list(fields)+") AS s\"", "")
	w.want("SELECT s.f29 FROM @dim", "29")
}

// The tables are as b1dd0d9 left them: a version for each of two equal copies, a placeholder taken for a value, and a batch that was cut off.
func TestTheFirstReleasesTablesGoOnWorking(t *testing.T) {
	const task = "type: apply_changes, source: '@feed', target: '@dim', keys: [id], sequence_by: day, except_columns: [day], scd_type: 2, cursor: day"
	const versions, settings = "SELECT * FROM @dim ORDER BY id, valid_from", "'type 2, keys (id), sequence day, deletes closed'"
	onEveryEngine(t, map[string]func(*warehouse){"type 2": func(w *warehouse) {
		w.skipIfSlow()
		text := w.settings.Flavour().TextType()
		w.do("CREATE TABLE @feed (id INT, city "+text+", day INT)",
			"INSERT INTO @feed VALUES (1, 'Rome', 1), (1, 'Rome', 2), (2, 'Oslo', 1), (2, '"+unavailable+"', 2)",
			"CREATE TABLE @dim__changes (id INT, city "+text+", day INT, _deleted BOOLEAN, _batch INT, _mark "+text+", _settings "+text+")",
			"INSERT INTO @dim__changes SELECT *, FALSE, 1, NULL, NULL FROM @feed",
			"INSERT INTO @dim__changes (_batch, _mark, _settings) VALUES (1, 'checked', "+settings+"), (1, 'applied', "+settings+")",
			"INSERT INTO @dim__changes VALUES (9, 'Gent', 1, FALSE, 2, NULL, NULL)",
			"CREATE TABLE @dim AS SELECT id, city, day AS valid_from, nullif(day + 1, 3) AS valid_to, day = 2 AS is_current FROM @feed")
		w.run(task, "changes=0 deletes=0 rows=0")
		w.do("INSERT INTO @feed VALUES (1, 'Rome', 3), (1, 'Bern', 4)")
		w.run(task, "changes=2 deletes=0 rows=2")
		w.want(versions, "1|Rome|1|2|false; 1|Rome|2|4|false; 1|Bern|4|NULL|true; 2|Oslo|1|2|false; 2|"+unavailable+"|2|NULL|true")

		w.do("DELETE FROM @dim WHERE id > 0") // the upgrade step
		w.run(task, "")
		w.want(versions, "1|Rome|1|4|false; 1|Bern|4|NULL|true; 2|Oslo|1|NULL|true")
	}})
}
