package changes

import (
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/tasktest"
)

func applying(rows, more string) string {
	return "type: apply_changes, target: '@dim', keys: [id], sequence_by: lsn, delete_when: op = 'd', except_columns: [op], " + more +
		"source: " + tasktest.ValuesQuery("id, city, lsn, op", rows)
}

const dim = "SELECT * FROM @dim ORDER BY id, lsn"

func TestApplyChanges(t *testing.T) {
	tasktest.OnEveryEngine(t, map[string]func(*tasktest.Warehouse){
		"Debezium's codes, and a late update after a delete": func(w *tasktest.Warehouse) {
			w.Run(applying("(1, 'Oslo', 1, 'r'), (1, 'Oslo', 1, 'c'), (2, 'Rome', 2, 'c'), (1, 'Bern', 3, 'u'), (2, NULL, 9, 'd')", ""),
				"changes=4 deletes=1 rows=4")
			w.Run(applying("(2, 'Nice', 5, 'u'), (1, 'Bern', 3, 'u')", ""), "changes=0 deletes=0 rows=0")
			w.Want(dim, "1|Bern|3")
		},
		"Delta's change data feed": func(w *tasktest.Warehouse) {
			w.Run("type: apply_changes, target: '@dim', keys: [id], sequence_by: _commit_version, except_columns: [_commit_version], scd_type: 2, source: "+
				tasktest.ValuesQuery("id, city, _change_type, _commit_version, _commit_timestamp",
					"(1, 'Oslo', 'insert', 1, 0), (1, 'Oslo', 'update_preimage', 2, 0), (1, 'Bern', 'update_postimage', 2, 0), (1, 'Bern', 'delete', 3, 0)"), "")
			w.Want("SELECT * FROM @dim ORDER BY valid_from", "1|Oslo|1|2|false; 1|Bern|2|3|false")
		},
		"a change that is delivered in two files is one": func(w *tasktest.Warehouse) {
			w.Run("type: apply_changes, target: '@dim', keys: [id], sequence_by: lsn, source: "+
				tasktest.ValuesQuery("id, city, lsn, _source_file", "(1, 'Oslo', 1, 'a.csv'), (1, 'Oslo', 1, 'b.csv')"), "")
			w.Want(dim, "1|Oslo|1")
		},
		"a hard delete leaves no value in the log either": func(w *tasktest.Warehouse) {
			w.Run(applying("(1, 'Oslo', 1, 'c')", "scd_type: 2, deletes: hard, "), "")
			w.Run(applying("(1, 'Oslo', 1, 'c'), (1, 'Oslo', 2, 'd')", "scd_type: 2, deletes: hard, "), "")
			w.Want("SELECT (SELECT count(*) FROM @dim), count(city) FROM @dim__changes", "0|0")
		},
		"a clash in one batch fails, and writes no target": func(w *tasktest.Warehouse) {
			task := applying("(1, 'Oslo', 1, 'c'), (1, NULL, 1, 'c'), (2, 'Rome', 1, 'c')", "")
			w.Fails(task, engine.RuleFailed, "@dim: different changes have the same key (id) and sequence (lsn), in 1 case")
			query, _ := w.BrokenRows(task, 10)
			w.Want("SELECT count(*), max(id) FROM ("+query+") AS q", "2|1")
			w.Do("CREATE TABLE @dim AS SELECT 1 AS free")
		},
		"a clash with an earlier batch fails, and none of the batch is kept": func(w *tasktest.Warehouse) {
			w.Run(applying("(1, 'Oslo', 1, 'c'), (1, 'Bern', 2, 'u')", ""), "")
			w.Fails(applying("(1, 'Rome', 1, 'c'), (2, 'Nice', 1, 'c')", ""), engine.RuleFailed, "different changes")
			w.Run(applying("(3, 'Linz', 1, 'c')", ""), "")
			w.Want(dim, "1|Bern|2; 3|Linz|1")
		},
		"NULL keys and sequences fail": func(w *tasktest.Warehouse) {
			w.Fails(applying("(1, 'Oslo', 1, 'c'), (NULL, 'Rome', 1, 'c')", ""), engine.RuleFailed, "the key (id) is NULL in 1 change")
			w.Fails(applying("(1, 'Oslo', 1, 'c'), (2, 'Rome', NULL, 'c')", ""), engine.RuleFailed, "the sequence lsn is NULL in 1 change")
		},
		"a new column is added": func(w *tasktest.Warehouse) {
			w.Run(applying("(1, 'Oslo', 1, 'c'), (2, 'Rome', 1, 'c')", "scd_type: 3, "), "")
			w.Run("type: apply_changes, target: '@dim', keys: [id], sequence_by: lsn, scd_type: 3, source: "+
				tasktest.ValuesQuery("tier, id, city, lsn", "(5, 1, 'Bern', 2)"), "")
			w.Want(dim, "1|Bern|2|Oslo|5|NULL; 2|Rome|1|NULL|NULL|NULL")
		},
		"a column that the source loses is NULL from then on, in either order": func(w *tasktest.Warehouse) {
			const task = "type: apply_changes, target: '@dim', keys: [id], sequence_by: lsn, source: "
			older, newer := task+tasktest.ValuesQuery("id, lsn, city", "(1, 1, 'Oslo')"), task+tasktest.ValuesQuery("id, lsn", "(1, 2)")
			for _, order := range [][]string{{older, newer}, {newer, older}} {
				w = w.Fresh(w.T)
				w.Run(order[0], "")
				w.Run(order[1], "")
				w.Want(dim, "1|2|NULL")
			}
		},
		"a column that is only NULL at first takes values later": func(w *tasktest.Warehouse) {
			w.SkipOn("bigquery", "a bare NULL is an INT64 there")
			w.Run(applying("(1, NULL, 1, 'c')", ""), "")
			w.Run(applying("(1, 'Oslo', 2, 'u')", ""), "")
			w.Want(dim, "1|Oslo|2")
		},
		"delete_when adds to the feed's deletes": func(w *tasktest.Warehouse) {
			w.Run("type: apply_changes, target: '@dim', keys: [id], sequence_by: lsn, delete_when: id = 2, source: "+
				tasktest.ValuesQuery("id, lsn, _change_type", "(1, 1, 'delete'), (2, 1, 'insert'), (3, 1, 'insert')"), "")
			w.Want(dim, "3|1")
		},
		"text that sorts out of order fails, and names the cast": func(w *tasktest.Warehouse) {
			w.Run(applying("(1, 'Oslo', '9', 'c')", ""), "changes=1 deletes=0 rows=1")
			w.Fails(applying("(1, 'Bern', '10', 'u')", ""), engine.RuleFailed, "CAST(lsn AS BIGINT)")
			w.Want(dim, "1|Oslo|9")
			w.Fresh(w.T).Fails(applying(`(1, 'a', '31/12/2025', 'c'), (2, 'a', '12-31-25 10:00', 'c'), (3, 'a', '31-Dec-2025', 'c'), (4, 'a', 'Q4 2025', 'c'),
				(5, 'a', '2026-10-25T02:30:00+02:00', 'c'), (5, 'b', '2026-10-25T02:10:00+01:00', 'u'), (6, 'a', '9.50', 'c'), (6, 'b', '10.5', 'u'),
				(7, 'a', '2026-01-01T00:00:00Z', 'c'), (7, 'b', '2026-01-01T00:00:00.5Z', 'u'), (8, 'a', '2026-01-01 11:00 AM', 'c'), (9, 'a', '-1', 'c'),
				(10, 'a', '2026-9-10', 'c'), (10, 'b', '2026-10-1', 'u'), (11, 'a', 'March 3, 2026', 'c'), (12, 'a', '31DEC2025', 'c')`, ""),
				engine.RuleFailed, "for 12 keys")
		},
		"text that sorts in order is taken": func(w *tasktest.Warehouse) {
			w.Run(applying(`(1, 'old', '009', 'c'), (1, 'new', '010', 'u'), (2, 'old', '2025-12-31T23:00:00+01:00', 'c'),
				(2, 'new', '2026-01-01T01:30:59+01:00', 'u'), (3, 'old', '0027:0dec:0009', 'c'), (3, 'new', '0027:0dec:000a', 'u'),
				(4, 'old', '2025-12-31', 'c'), (4, 'new', '2026-01-01', 'u')`, ""), "changes=8 deletes=0 rows=8")
			w.Want("SELECT city, count(*) FROM @dim GROUP BY city", "new|4")
		},
		"several columns order the changes": func(w *tasktest.Warehouse) {
			w.Run("type: apply_changes, target: '@dim', keys: [id], sequence_by: [lsn, n], except_columns: [lsn, n], scd_type: 2, source: "+
				tasktest.ValuesQuery("id, qty, lsn, n", "(1, 7, 100, 10), (1, 6, 100, 2), (1, 5, 99, 50)"), "")
			w.Want("SELECT qty, valid_from, valid_from_n, valid_to, valid_to_n FROM @dim ORDER BY qty", "5|99|50|100|2; 6|100|2|100|10; 7|100|10|NULL|NULL")
		},
		"a tombstone is passed over, with or without its key or offset": func(w *tasktest.Warehouse) {
			w.Run(applying("(1, 'Oslo', 1, 'c'), (1, NULL, 2, 'd'), (NULL, NULL, NULL, NULL), (1, NULL, NULL, NULL), (1, NULL, 3, NULL), (2, NULL, 4, 'c')", ""),
				"changes=3 deletes=1 rows=3")
			w.Want(dim, "2|NULL|4")
			w.Fails(applying("(2, NULL, NULL, 'd'), (3, 'Rome', 5, 'c')", ""), engine.RuleFailed, "the sequence lsn is NULL in 1 change")
			w.Fails(applying("(NULL, 'Rome', NULL, NULL), (3, 'Rome', 5, 'c')", ""), engine.RuleFailed, "the key (id) is NULL in 1 change")
		},
		"each spelling of the placeholder keeps the earlier value": func(w *tasktest.Warehouse) {
			w.Run(applying(`(1, 'Oslo', 1, 'c'), (1, '[\"__debezium_unavailable_value\"]', 2, 'u'), (1, 'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==', 3, 'u'),
				(1, '{\"__debezium_unavailable_value\":\"__debezium_unavailable_value\"}', 4, 'u'), (2, 'on __debezium_unavailable_value', 1, 'c'),
				(3, '__debezium_unavailable_value', 2, 'u')`, ""),
				"changes=6 deletes=0 rows=6 city is NULL for 1 change with Debezium's placeholder and no earlier value.")
			w.Want(dim, "1|Oslo|4; 2|on __debezium_unavailable_value|1; 3|NULL|2")
		},
		"full copies make a version only when a kept value changes": func(w *tasktest.Warehouse) {
			const task = "type: apply_changes, target: '@dim', keys: [id], sequence_by: day, except_columns: [day], scd_type: 2, source: "
			w.Run(task+tasktest.ValuesQuery("id, city, day", "(1, 'Rome', 2), (1, 'Rome', 3), (1, 'Rome', 5), (1, 'Oslo', 6)"), "")
			w.Want("SELECT * FROM @dim ORDER BY valid_from", "1|Rome|2|6|false; 1|Oslo|6|NULL|true")
			w.Run(task+tasktest.ValuesQuery("id, city, day", "(1, 'Rome', 1), (1, 'Bern', 4), (1, 'Oslo', 7)"), "")
			w.Want("SELECT * FROM @dim ORDER BY valid_from", "1|Rome|1|4|false; 1|Bern|4|5|false; 1|Rome|5|6|false; 1|Oslo|6|NULL|true")
		},
		"a source may have columns named like working ones": func(w *tasktest.Warehouse) {
			w.Run("type: apply_changes, target: '@dim', keys: [id], sequence_by: lsn, source: "+
				tasktest.ValuesQuery("id, lsn, _number", "(1, 1, 7), (1, 2, 8)"), "")
			w.Want(dim, "1|2|8")
		},
		"other settings are refused until the target is dropped": func(w *tasktest.Warehouse) {
			w.Run(applying("(1, 'Oslo', 1, 'c')", ""), "")
			w.Fails(applying("(1, 'Bern', 1, 'c')", "scd_type: 2, "), engine.SQLError, "was built with other settings")
			w.Do("DROP TABLE @dim")
			w.Run(applying("(1, 'Bern', 1, 'c')", "scd_type: 2, "), "")
			w.Want(dim, "1|Bern|1|1|NULL|true")
		},
		"an emptied target is filled again": func(w *tasktest.Warehouse) {
			w.Run(applying("(1, 'Oslo', 1, 'c')", ""), "")
			w.Do("DELETE FROM @dim WHERE id = 1")
			w.Run(applying("(1, 'Oslo', 1, 'c')", ""), "")
			w.Want(dim, "1|Oslo|1")
		},
		"a table of the user's is taken only while empty": func(w *tasktest.Warehouse) {
			w.Do("CREATE TABLE @dim AS SELECT CAST(7 AS BIGINT) AS lsn, 1 AS id")
			w.Fails(applying("(1, 'Oslo', 1, 'c')", ""), engine.SQLError, "has rows that apply_changes did not write")
			w.Do("DELETE FROM @dim WHERE id = 1")
			w.Run(applying("(1, 'Oslo', 1, 'c')", ""), "")
			w.Want(dim, "1|1|Oslo")
		},
		"a column that the task adds is refused in the source": func(w *tasktest.Warehouse) {
			w.Fails("type: apply_changes, target: '@dim', keys: [id], sequence_by: lsn, scd_type: 2, source: "+
				tasktest.ValuesQuery("id, lsn, valid_to", "(1, 1, 1)"),
				engine.SQLError, "adds the column valid_to")
		},
		"a first load survives a cut anywhere": func(w *tasktest.Warehouse) {
			w.AfterEveryCut(func(*tasktest.Warehouse) {}, applying("(1, 'Oslo', 1, 'c'), (2, 'Rome', 1, 'c'), (2, NULL, 2, 'd')", ""),
				func(w *tasktest.Warehouse) { w.Want(dim, "1|Oslo|1") })
		},
		"and so does a later one": func(w *tasktest.Warehouse) {
			const hard = "scd_type: 2, deletes: hard, "
			w.AfterEveryCut(func(w *tasktest.Warehouse) { w.Run(applying("(1, 'Oslo', 1, 'c'), (2, 'Rome', 1, 'c')", hard), "") },
				applying("(1, 'Bern', 2, 'u'), (2, NULL, 2, 'd')",
					hard), func(w *tasktest.Warehouse) { w.Want(dim, "1|Oslo|1|1|2|false; 1|Bern|2|2|NULL|true") })
		},
	})
}

func TestDebeziumsWholeEnvelope(t *testing.T) {
	w := tasktest.Engines["duckdb"](t)
	w.Save("a.jsonl", `{"before":null,"after":{"id":1,"city":"Oslo"},"source":{"lsn":9},"op":"r"}
{"before":null,"after":{"id":2,"city":"Rome"},"source":{"lsn":9},"op":"r"}
{"before":null,"after":{"id":1,"city":"Bern"},"source":{"lsn":10},"op":"u"}
{"before":{"id":2},"after":null,"source":{"lsn":11},"op":"d"}
null
`)
	w.Run(w.Ingesting("*.jsonl"), "")
	w.Run(`type: apply_changes, target: '@dim', keys: [id], sequence_by: lsn, delete_when: op = 'd', except_columns: [op], source: "
		SELECT CAST(coalesce(after, before) ->> 'id' AS BIGINT) AS id, after ->> 'city' AS city, CAST(source ->> 'lsn' AS BIGINT) AS lsn, op
		FROM @bronze"`, "changes=4 deletes=1 rows=4")
	w.Want(dim, "1|Bern|10")
}

func TestThePlaceholderIsFoundInOtherTypes(t *testing.T) {
	t.Parallel()
	const numbers = "95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101"
	for _, name := range []string{"duckdb", "postgres"} {
		w := tasktest.Engines[name](t)
		w.Do("CREATE TABLE @feed (id INT, lsn INT, doc JSON, tags TEXT[], photo BYTEA, scores INT[])",
			`INSERT INTO @feed VALUES (1, 1, '[1]', ARRAY['a'], 'x', ARRAY[7])`,
			`INSERT INTO @feed VALUES (1, 2, '"`+unavailable+`"', ARRAY['`+unavailable+`'], '`+unavailable+`', ARRAY[`+numbers+`])`)
		w.Run("type: apply_changes, source: '@feed', target: '@dim', keys: [id], sequence_by: lsn", "changes=2 deletes=0 rows=2")
		w.Want("SELECT lsn, doc, tags[1], photo, scores[1] FROM @dim", "2|[1]|a|78|7")
	}
}

func TestATargetWithAnIdentityColumn(t *testing.T) {
	t.Parallel()
	postgres := tasktest.Engines["postgres"](t)
	for _, c := range []struct{ columns, keys, query, want string }{
		{"id int GENERATED ALWAYS AS IDENTITY", "", "SELECT id, city FROM @dim", "7|Bern; 9|Nice"},
		{"id int GENERATED ALWAYS AS IDENTITY", "scd_type: 3, ", "SELECT id, city, previous_city FROM @dim", "7|Bern|Oslo; 9|Nice|NULL"},
		// A number that the source lacks is the table's own, and a version keeps it when it is closed.
		{"n int GENERATED ALWAYS AS IDENTITY", "scd_type: 2, ", "SELECT city, n <= 2, is_current FROM @dim",
			"Bern|false|true; Nice|false|true; Oslo|true|false; Rome|true|false"},
	} {
		w := postgres.Fresh(t)
		w.Do("CREATE TABLE @dim (" + c.columns + ", city text)")
		w.Run(applying("(7, 'Oslo', 1, 'c'), (8, 'Rome', 2, 'c')", c.keys), "")
		w.Run(applying("(7, 'Bern', 3, 'u'), (8, NULL, 4, 'd'), (9, 'Nice', 5, 'c')", c.keys), "")
		w.Want(c.query+" ORDER BY 1", c.want)
	}
}
