package expect

import (
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/tasktest"
)

func rebuilding(query string) string {
	return `type: expect, target: '@silver', quarantine: '@bad', expectations: [{name: any, rule: id > 0, on_violation: drop}], source: "` +
		query + `"`
}

func TestARebuildKeepsAHandMadeTable(t *testing.T) {
	tasktest.OnEveryEngine(t, map[string]func(*tasktest.Warehouse){
		"its columns and their types": func(w *tasktest.Warehouse) {
			w.SkipOn("bigquery", "a decimal has no zeros at its end there, so the adapter has its own case")
			w.Do("CREATE TABLE @silver (note VARCHAR(9), amount DECIMAL(9, 2), id BIGINT)")
			w.Run(rebuilding("SELECT 1 AS id, 5 AS amount"), "")
			w.Run(rebuilding("SELECT 2 AS id, 'Oslo' AS city, 7 AS amount"), "")
			w.Want(silver, "NULL|7.00|2|Oslo")
		},
	})
}

func TestARebuildKeepsDuckDBsKeysAndIndexes(t *testing.T) {
	t.Parallel()
	w := tasktest.Engines["duckdb"](t)
	w.Do("CREATE TABLE @silver (id INT PRIMARY KEY, amount INT, note TEXT DEFAULT 'mine')", "CREATE INDEX by_note ON @silver (note)",
		"COMMENT ON TABLE @silver IS 'ours'")
	for _, amount := range []string{"1", "2", "2.5"} {
		w.Run(rebuilding("SELECT n AS id, "+amount+" AS amount FROM generate_series(1, 5000) AS g(n)"), "")
	}
	w.Fails(rebuilding("SELECT 1 AS id, 100.25 AS amount UNION ALL SELECT 1, 2"), engine.SQLError, "PRIMARY KEY")
	w.Want("SELECT count(*), max(amount), max(note) FROM @silver", "5000|2.5|mine")
	w.Want("SELECT comment, has_primary_key, (SELECT index_name FROM duckdb_indexes()) FROM duckdb_tables() WHERE table_name = '@silver'",
		"ours|true|by_note")
}

func TestASmallMergeKeepsDuckDBsOwnColumnsAndReferences(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ target, then, want string }{
		{", note TEXT", "UPDATE @silver SET note = 'mine'", "1|2|1995-03-15T12:02:00Z|mine"},
		{"", "CREATE TABLE @notes (id INT REFERENCES @silver (id)); INSERT INTO @notes VALUES (1)", "1|2|1995-03-15T12:02:00Z"},
		{"", "SELECT 1", "1|2|1995-03-15T12:02:00Z"},
	} {
		w := tasktest.Engines["duckdb"](t)
		w.Do("CREATE TABLE @silver (id INT PRIMARY KEY, amount INT, changed TIMESTAMP" + c.target + ")")
		order(w, "(1, 1, 1)")
		w.Run(merging("cursor: changed, "), "")
		w.Do(c.then)
		order(w, "(1, 2, 2)")
		w.Run(merging("cursor: changed, "), "")
		w.Want(silver, c.want)
	}
}

func TestARebuildOnPostgres(t *testing.T) {
	t.Parallel()
	tasktest.Engines["postgres"](t).Together(t, map[string]func(*tasktest.Warehouse){
		"keeps grants, policies, keys, indexes and views when the source gains a column": func(w *tasktest.Warehouse) {
			w.Do("CREATE ROLE analyst", "CREATE TABLE @silver (id INT PRIMARY KEY, note TEXT DEFAULT 'mine') WITH (fillfactor = 70)",
				"CREATE INDEX ON @silver (note)", "GRANT SELECT ON @silver TO analyst", "ALTER TABLE @silver ENABLE ROW LEVEL SECURITY",
				"CREATE POLICY only_one ON @silver USING (id = 1)", "CREATE VIEW report AS SELECT id FROM @silver")
			w.Run(rebuilding("SELECT 1 AS id"), "")
			w.Run(rebuilding("SELECT n AS id, '{}'::json AS doc FROM generate_series(1, 3) AS g(n)"), "")
			w.Want("SELECT count(*) FROM report", "3")
			w.Want("SELECT reloptions::text, (SELECT count(*) FROM pg_index WHERE indrelid = c.oid) FROM pg_class AS c WHERE oid = '@silver'::regclass",
				"{fillfactor=70}|2")
			w.Want("SET ROLE analyst; SELECT * FROM @silver", "1|mine|{}")
		},
		"shows an older snapshot the older rows": func(w *tasktest.Warehouse) {
			w.Run(rebuilding("SELECT generate_series(1, 1000) AS id"), "")
			reader := enginetest.Connect(w.T, w.Engine)
			reader.Do("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1")
			w.Run(rebuilding("SELECT 1 AS id, 'Oslo' AS city"), "")
			reader.Want(w.Expand("SELECT count(*) FROM @silver"), "1000")
		},
		"deletes no rows of another table": func(w *tasktest.Warehouse) {
			w.Do("CREATE TABLE @silver (id INT PRIMARY KEY)", "CREATE TABLE @notes (id INT REFERENCES @silver ON DELETE CASCADE)",
				"INSERT INTO @silver VALUES (1)", "INSERT INTO @notes VALUES (1)")
			w.Fails(rebuilding("SELECT 1 AS id"), engine.RuleFailed, "a foreign key would change the rows of another table")
			w.Want("SELECT * FROM @notes", "1")
		},
		"adds an index for a cursor only where the keys have none": func(w *tasktest.Warehouse) {
			order(w, "(1, 1, 1)")
			w.Do("CREATE TABLE @keyed (id INT PRIMARY KEY)")
			for _, target := range []string{"@silver", "@keyed"} {
				for range 2 {
					w.Run(strings.Replace(merging("cursor: changed, "), "@silver", target, 1), "")
				}
				w.Want("SELECT count(*) FROM pg_index WHERE indrelid = '"+target+"'::regclass", "1")
			}
		},
	})
}

func TestAWideStructKeepsItsWholeType(t *testing.T) {
	t.Parallel()
	w := tasktest.Engines["spark"](t)
	var fields []string
	for i := range 30 {
		fields = append(fields, fmt.Sprintf("'f%d', %[1]d", i))
	}
	w.Run("type: apply_changes, target: '@dim', keys: [id], sequence_by: lsn, source: \"SELECT 1 AS id, 1 AS lsn, named_struct("+
		script.List(fields)+") AS s\"", "")
	w.Want("SELECT s.f29 FROM @dim", "29")
}

func TestATargetWithAnIdentityColumn(t *testing.T) {
	t.Parallel()
	w := tasktest.Engines["postgres"](t)
	w.Do("CREATE TABLE @silver (id bigint GENERATED ALWAYS AS IDENTITY, name text)")
	const keys = "type: expect, target: '@silver', expectations: [{name: named, rule: name IS NOT NULL}], source: "
	w.Run(keys+tasktest.ValuesQuery("id, name", "(7, 'a')"), "")
	w.Run(keys+tasktest.ValuesQuery("id, name", "(7, 'b'), (9, 'c')")+", keys: [id]", "")
	w.Want("SELECT * FROM @silver ORDER BY id", "7|b; 9|c")
}
