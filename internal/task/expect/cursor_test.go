package expect

import (
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/testrig/tasktest"
)

const positive = "expectations: [{name: positive, rule: amount > 0, on_violation: drop}]"

func merging(more string) string {
	return "type: expect, source: '@orders', target: '@silver', quarantine: '@bad', keys: [id], " + more + positive
}

// order adds rows of id, amount and minutes past noon to the source.
func order(w *tasktest.Warehouse, rows string) {
	w.T.Helper()
	w.Do("CREATE TABLE IF NOT EXISTS @orders (id INT, amount INT, changed TIMESTAMP)",
		"INSERT INTO @orders SELECT id, amount, TIMESTAMP '1995-03-15 12:00:00' + m * INTERVAL '1' MINUTE FROM (VALUES "+rows+") AS v(id, amount, m)")
}

// reads runs a task, and checks how many rows it read.
func reads(w *tasktest.Warehouse, task, want string) {
	w.T.Helper()
	if outcome, err := w.Try(task); err != nil || outcome.Output["checked"].Raw != want {
		w.T.Fatalf("got %s, %v; want checked=%s", tasktest.Summary(outcome), err, want)
	}
}

const amounts = "SELECT id, amount FROM @silver ORDER BY id"

func TestCursor(t *testing.T) {
	task := merging("cursor: changed, ")
	tasktest.OnEveryEngine(t, map[string]func(*tasktest.Warehouse){
		"a run reads only what is new, and the newest row wins": func(w *tasktest.Warehouse) {
			order(w, "(1, 1, 1), (1, 2, 2), (2, -1, 2)")
			reads(w, task, "3")
			reads(w, task, "0")
			order(w, "(1, 3, 3), (3, 3, 3)")
			reads(w, task, "2")
			w.Want(amounts, "1|3; 3|3")
		},
		"a row that comes or changes at the place, or has no cursor, is not missed": func(w *tasktest.Warehouse) {
			w.SkipIfSlow()
			order(w, "(1, 1, 1), (2, 2, 2)")
			reads(w, task, "2")
			w.Do("UPDATE @orders SET amount = 20 WHERE id = 2")
			reads(w, task, "1")
			order(w, "(3, 3, 2), (4, 4, NULL), (1, 9, NULL)")
			reads(w, task, "4")
			reads(w, task, "0")
			w.Want(amounts, "1|1; 2|20; 3|3; 4|4")
		},
		"a lookback finds a late commit, which replaces no newer row": func(w *tasktest.Warehouse) {
			task := merging("cursor: changed, lookback_seconds: 300, ")
			order(w, "(1, 1, 1), (2, 2, 10)")
			reads(w, task, "2")
			order(w, "(3, 3, 5), (2, 7, 6), (4, 4, 4)")
			reads(w, task, "3")
			w.Want(amounts, "1|1; 2|2; 3|3")
		},
		"a stand-in date hides no later row": func(w *tasktest.Warehouse) {
			order(w, "(1, 1, 1)")
			w.Do("INSERT INTO @orders VALUES (2, 2, TIMESTAMP '9999-12-31 00:00:00')")
			w.Run(task, "")
			order(w, "(3, 3, 2)")
			w.Run(task, "")
			w.Want(amounts, "1|1; 2|2; 3|3")
		},
		"nor does a time that is a little ahead, which can be mended": func(w *tasktest.Warehouse) {
			order(w, "(1, 1, 1)")
			w.Do("INSERT INTO @orders VALUES (2, 2, TIMESTAMP '" + time.Now().AddDate(0, 1, 0).Format(time.DateTime) + "')")
			w.Run(task, "")
			order(w, "(3, 3, 2)")
			w.Run(task, "")
			w.Want(amounts, "1|1; 2|2; 3|3")
			w.Do("DELETE FROM @orders WHERE id = 2")
			order(w, "(2, 20, 3)")
			w.Run(task, "")
			w.Want(amounts, "1|1; 2|20; 3|3")
		},
		"a restored target gets its rows back, though the last row was dropped": func(w *tasktest.Warehouse) {
			order(w, "(1, 1, 1), (2, 2, 2), (3, -3, 3)")
			reads(w, task, "3")
			reads(w, task, "0")
			w.Do("DELETE FROM @silver WHERE id = 2")
			reads(w, task, "3")
			w.Want(amounts, "1|1; 2|2")
			w.Want("SELECT id FROM @bad", "3")
		},
		"other keys repeat and overwrite no row": func(w *tasktest.Warehouse) {
			order(w, "(1, 1, 1), (1, 2, 2)")
			w.Run(strings.Replace(task, "[id]", "[id, amount]", 1), "")
			w.Fails(task, engine.SQLError, "has several rows for 1 key (id)")
			w.Fails(strings.NewReplacer("[id]", "[code]", "'@orders'", "'SELECT amount AS code, amount, changed FROM @orders'").Replace(task),
				engine.SQLError, "has no column code")
			w.Want(amounts+", amount", "1|1; 1|2")
		},
		"NaN hides no later row": func(w *tasktest.Warehouse) {
			w.Do("CREATE TABLE @orders AS SELECT 1 AS id, 1 AS amount, CAST('NaN' AS FLOAT) AS v")
			for _, row := range []string{"(2, 2, 0.1)", "(3, 3, 0.2)"} {
				w.Do("INSERT INTO @orders VALUES " + row)
				w.Run(merging("cursor: v, "), "")
			}
			w.Want(amounts, "1|1; 2|2; 3|3")
		},
		"a change that is delivered again later is one change": func(w *tasktest.Warehouse) {
			w.SkipIfSlow()
			const task = "type: apply_changes, source: '@orders', target: '@dim', keys: [id], sequence_by: amount, cursor: changed"
			order(w, "(1, 5, 1)")
			w.Run(task, "")
			order(w, "(1, 5, 2), (1, 4, 2)")
			w.Run(task, "changes=1 deletes=0 rows=1")
			w.Want("SELECT amount FROM @dim", "5")
		},
		"everything is read again after an edit, a drop, or a new source": func(w *tasktest.Warehouse) {
			w.SkipIfSlow()
			order(w, "(1, 1, 1), (2, -2, 2), (3, 3, 3)")
			reads(w, task, "3")
			reads(w, strings.Replace(task, "amount > 0", "amount < 0", 1), "3")
			reads(w, task, "3")
			for _, sql := range []string{"DROP TABLE @silver", "DELETE FROM @silver WHERE id > 0", "DROP TABLE @bad", "DROP TABLE @silver__cursor"} {
				w.Do(sql)
				reads(w, task, "3")
			}
			w.Run(strings.Replace(merging(""), "keys: [id], ", "", 1), "")
			reads(w, task, "3")
			w.Do("DROP TABLE @orders")
			order(w, "(4, 4, 0)")
			reads(w, task, "1")
		},
		"each value of a parameter is read whole": func(w *tasktest.Warehouse) {
			order(w, "(1, 1, 1), (2, 2, 2)")
			work := w.Work(strings.Replace(task, "'@orders'", `"SELECT * FROM @orders WHERE id = {{ params.id }}"`, 1))
			for _, id := range []int64{2, 1} {
				work.Scope.Params = sqltext.Values{"id": sqltext.IntValue(id)}
				_, err := w.Attempt(work, func(sql, public string) {
					if strings.Contains(sql, "1995") && (public == "" || strings.Contains(public, "1995")) {
						w.T.Error("a viewer would see the cursor's place in", sql)
					}
				})
				if err != nil {
					w.T.Fatal(err)
				}
			}
			w.Want(amounts, "1|1; 2|2")
		},
		"a failed rule leaves the place where it was": func(w *tasktest.Warehouse) {
			w.SkipIfSlow()
			task := strings.Replace(task, "drop", "fail", 1)
			order(w, "(1, 1, 1)")
			w.Run(task, "")
			order(w, "(2, -2, 2), (3, 3, 3)")
			w.Fails(task, engine.RuleFailed, "1 of 2 rows")
			w.Do("UPDATE @orders SET amount = 2 WHERE id = 2")
			reads(w, task, "2")
		},
		"a cursor must have an order": func(w *tasktest.Warehouse) {
			const task = "type: expect, target: '@silver', keys: [id], " + positive + ", source: \"SELECT 1 AS id, 1 AS amount, '9' AS v\", cursor: "
			w.Fails(task+"v", engine.SQLError, "as in CAST(v AS BIGINT)")
			w.Fails(task+"id, lookback_seconds: 5", engine.SQLError, "lookback_seconds needs a cursor that is a date or a timestamp")
			w.Fails(task+"nothing", engine.SQLError, "cursor names the column nothing")
		},
		"a cut anywhere neither skips nor repeats": func(w *tasktest.Warehouse) {
			for _, between := range []string{"SELECT 1", "DROP TABLE @silver"} {
				w.AfterEveryCut(func(w *tasktest.Warehouse) {
					order(w, "(1, 1, 1), (2, -2, 2)")
					w.Run(task, "")
					w.Do(between)
					order(w, "(3, 3, 2), (4, -4, 3), (5, 5, 3)")
				}, task, func(w *tasktest.Warehouse) {
					w.Want(amounts, "1|1; 3|3; 5|5")
					w.Want("SELECT id FROM @bad ORDER BY id", "2; 4")
				})
			}
		},
	})
}

func TestACursorIsImpliedForWhatIngestWrote(t *testing.T) {
	t.Parallel()
	w := tasktest.Engines["duckdb"](t)
	const task = "type: expect, source: '@bronze', target: '@silver', keys: [id], " + positive
	const changes = "type: apply_changes, source: '@bronze', target: '@dim', keys: [id], sequence_by: lsn, scd_type: 3"
	load := func(name, rows, read string) {
		t.Helper()
		w.Save(name, "id,lsn,amount,tier\n"+rows)
		w.Run(w.Ingesting("*.csv"), "")
		reads(w, task, read)
		w.Run(changes, "")
	}
	load("a.csv", "1,1,5,\n2,1,6,\n", "2")
	load("b.csv", "3,1,7,\n", "1")
	reads(w, task, "0")

	w.Do("INSERT INTO @bronze (id, lsn, amount, _ingested_at) VALUES (4, 1, 8, '1995-03-15')") // behind the place
	reads(w, task, "4")

	load("c.csv", "1,2,2.5,3\n", "5") // both tables follow the wider types
	w.Want("SELECT amount = 2.5, tier + 1 FROM @silver WHERE id = 1", "true|4")
	w.Want("SELECT amount = 2.5, previous_amount = 5, tier + 1 FROM @dim WHERE id = 1", "true|true|4")

	// An old row may pass once another table has changed, and a copy's _ingested_at need not rise.
	for _, whole := range []string{strings.Replace(task, "amount > 0", "id IN (SELECT id FROM @dim)", 1),
		strings.Replace(task, "@bronze", "@copy", 1)} {
		w.Do("CREATE OR REPLACE TABLE @copy AS FROM @bronze")
		reads(w, whole, "5")
		reads(w, whole, "5")
	}
}

func TestALineThatWasCutShortLeavesNoTrace(t *testing.T) {
	t.Parallel()
	const task = "type: expect, source: '@bronze', target: '@silver', quarantine: '@bad', keys: [id], " + positive
	tasktest.Engines["rehearsal"](t).AfterEveryCut(func(w *tasktest.Warehouse) {
		w.Save("a.csv", "amount,id\n5,1\n")
		w.Run(w.Ingesting("*.csv"), "")
		for _, rest := range [][3]string{{"", "", ""}, {"2\n", "0\n", "0\n"}} {
			w.Save("overwrites.csv", "amount,id\n6,1"+rest[0])
			w.Save("adds.csv", "amount,id\n7,2"+rest[1])
			w.Save("dropped.csv", "amount,id\n-8,3"+rest[2])
			if w.Run(w.Ingesting("*.csv"), ""); rest[0] == "" {
				w.Run(task, "")
			}
		}
	}, task, func(w *tasktest.Warehouse) {
		w.Want(amounts, "1|5; 12|6; 20|7")
		w.Want("SELECT id FROM @bad", "30")
	})
}

func TestAMissingIndexIsNamedOnce(t *testing.T) {
	t.Parallel()
	w, task := tasktest.Engines["postgres"](t), merging("cursor: changed, ")
	suggested := func(want string) {
		t.Helper()
		if outcome, err := w.Try(task); err != nil || outcome.Output["suggested_index"].Raw != w.Expand(want) || outcome.Warnings != nil {
			t.Fatalf("got %s, %v; want %s", tasktest.Summary(outcome), err, want)
		}
	}
	order(w, "(1, 1, 1)")
	suggested(`CREATE INDEX ON @orders ("changed")`)
	suggested("")
	w.Do(`CREATE INDEX ON @orders ("changed")`, "DROP TABLE @silver")
	suggested("")
}

func TestASmallBatchKeepsTheTargetsOwnColumns(t *testing.T) {
	t.Parallel()
	for _, more := range []string{"", ", twice AS (amount * 2)"} {
		w, task := tasktest.Engines["duckdb"](t), merging("cursor: changed, ")
		w.Do("CREATE TABLE @silver (id INT PRIMARY KEY, amount INT, note TEXT DEFAULT 'new'" + more + ")")
		order(w, "(1, 1, 1), (2, 2, 1)")
		reads(w, task, "2")
		w.Do("UPDATE @silver SET note = CASE WHEN id = 1 THEN 'mine' END")
		order(w, "(1, 10, 2), (2, 20, 2), (3, 30, 2)")
		reads(w, task, "3")
		w.Want("SELECT id, amount, note FROM @silver ORDER BY id", "1|10|mine; 2|20|NULL; 3|30|new")
	}
}
