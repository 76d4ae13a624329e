package pattern

import (
	"context"
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/testrig/enginetest"
)

const positive = "expectations: [{name: positive, rule: amount > 0, on_violation: drop}]"

func merging(more string) string {
	return "type: expect, source: '@orders', target: '@silver', quarantine: '@bad', keys: [id], " + more + positive
}

// order adds rows of id, amount and minutes past noon to the source.
func (w *warehouse) order(rows string) {
	w.t.Helper()
	w.do("CREATE TABLE IF NOT EXISTS @orders (id INT, amount INT, changed TIMESTAMP)",
		"INSERT INTO @orders SELECT id, amount, TIMESTAMP '1995-03-15 12:00:00' + m * INTERVAL '1' MINUTE FROM (VALUES "+rows+") AS v(id, amount, m)")
}

// reads runs a task, and checks how many rows it read.
func (w *warehouse) reads(task, want string) {
	w.t.Helper()
	if outcome, err := w.try(task); err != nil || outcome.Output["checked"].Raw != want {
		w.t.Fatalf("got %s, %v; want checked=%s", summary(outcome), err, want)
	}
}

const amounts = "SELECT id, amount FROM @silver ORDER BY id"

func TestCursor(t *testing.T) {
	task := merging("cursor: changed, ")
	onEveryEngine(t, map[string]func(*warehouse){
		"a run reads only what is new, and the newest row wins": func(w *warehouse) {
			w.order("(1, 1, 1), (1, 2, 2), (2, -1, 2)")
			w.reads(task, "3")
			w.reads(task, "0")
			w.order("(1, 3, 3), (3, 3, 3)")
			w.reads(task, "2")
			w.want(amounts, "1|3; 3|3")
		},
		"a row that comes or changes at the place, or has no cursor, is not missed": func(w *warehouse) {
			w.skipIfSlow()
			w.order("(1, 1, 1), (2, 2, 2)")
			w.reads(task, "2")
			w.do("UPDATE @orders SET amount = 20 WHERE id = 2")
			w.reads(task, "1")
			w.order("(3, 3, 2), (4, 4, NULL), (1, 9, NULL)")
			w.reads(task, "4")
			w.reads(task, "0")
			w.want(amounts, "1|1; 2|20; 3|3; 4|4")
		},
		"a lookback finds a late commit, which replaces no newer row": func(w *warehouse) {
			task := merging("cursor: changed, lookback_seconds: 300, ")
			w.order("(1, 1, 1), (2, 2, 10)")
			w.reads(task, "2")
			w.order("(3, 3, 5), (2, 7, 6), (4, 4, 4)")
			w.reads(task, "3")
			w.want(amounts, "1|1; 2|2; 3|3")
		},
		"a stand-in date hides no later row": func(w *warehouse) {
			w.order("(1, 1, 1)")
			w.do("INSERT INTO @orders VALUES (2, 2, TIMESTAMP '9999-12-31 00:00:00')")
			w.run(task, "")
			w.order("(3, 3, 2)")
			w.run(task, "")
			w.want(amounts, "1|1; 2|2; 3|3")
		},
		"nor does NaN": func(w *warehouse) {
			w.do("CREATE TABLE @orders AS SELECT 1 AS id, 1 AS amount, CAST('NaN' AS FLOAT) AS v")
			for _, row := range []string{"(2, 2, 0.1)", "(3, 3, 0.2)"} {
				w.do("INSERT INTO @orders VALUES " + row)
				w.run(merging("cursor: v, "), "")
			}
			w.want(amounts, "1|1; 2|2; 3|3")
		},
		"a change that is delivered again later is one change": func(w *warehouse) {
			w.skipIfSlow()
			const task = "type: apply_changes, source: '@orders', target: '@dim', keys: [id], sequence_by: amount, cursor: changed"
			w.order("(1, 5, 1)")
			w.run(task, "")
			w.order("(1, 5, 2), (1, 4, 2)")
			w.run(task, "changes=1 deletes=0 rows=1")
			w.want("SELECT amount FROM @dim", "5")
		},
		"everything is read again after an edit, a drop, or a new source": func(w *warehouse) {
			w.skipIfSlow()
			w.order("(1, 1, 1), (2, -2, 2), (3, 3, 3)")
			w.reads(task, "3")
			w.reads(strings.Replace(task, "amount > 0", "amount < 0", 1), "3")
			w.reads(task, "3")
			for _, sql := range []string{"DROP TABLE @silver", "DELETE FROM @silver WHERE id > 0", "DROP TABLE @bad", "DROP TABLE @silver__cursor"} {
				w.do(sql)
				w.reads(task, "3")
			}
			w.run(strings.Replace(merging(""), "keys: [id], ", "", 1), "")
			w.reads(task, "3")
			w.do("DROP TABLE @orders")
			w.order("(4, 4, 0)")
			w.reads(task, "1")
		},
		"each value of a parameter is read whole": func(w *warehouse) {
			w.order("(1, 1, 1), (2, 2, 2)")
			work := w.work(strings.Replace(task, "'@orders'", `"SELECT * FROM @orders WHERE id = {{ params.id }}"`, 1))
			for _, id := range []int64{2, 1} {
				work.Scope.Params = sqltext.Values{"id": sqltext.IntValue(id)}
				s := enginetest.Connect(w.t, w.engine)
				_, err := Run(w.t.Context(), work, func(ctx context.Context, q engine.Statement, public string) (engine.Result, error) {
					if strings.Contains(q.SQL, "1995") && (public == "" || strings.Contains(public, "1995")) {
						w.t.Error("a viewer would see the cursor's place in", q.SQL)
					}
					return s.Exec(ctx, q)
				})
				if s.Close(); err != nil {
					w.t.Fatal(err)
				}
			}
			w.want(amounts, "1|1; 2|2")
		},
		"a failed rule leaves the place where it was": func(w *warehouse) {
			w.skipIfSlow()
			task := strings.Replace(task, "drop", "fail", 1)
			w.order("(1, 1, 1)")
			w.run(task, "")
			w.order("(2, -2, 2), (3, 3, 3)")
			w.fails(task, engine.RuleFailed, "1 of 2 rows")
			w.do("UPDATE @orders SET amount = 2 WHERE id = 2")
			w.reads(task, "2")
		},
		"a cursor must have an order": func(w *warehouse) {
			const task = "type: expect, target: '@silver', keys: [id], " + positive + ", source: \"SELECT 1 AS id, 1 AS amount, '9' AS v\", cursor: "
			w.fails(task+"v", engine.SQLError, "as in CAST(v AS BIGINT)")
			w.fails(task+"id, lookback_seconds: 5", engine.SQLError, "lookback_seconds needs a cursor that is a date or a timestamp")
			w.fails(task+"nothing", engine.SQLError, "cursor names the column nothing")
		},
		"a cut anywhere neither skips nor repeats": func(w *warehouse) {
			for _, between := range []string{"SELECT 1", "DROP TABLE @silver"} {
				w.afterEveryCut(func(w *warehouse) {
					w.order("(1, 1, 1), (2, -2, 2)")
					w.run(task, "")
					w.do(between)
					w.order("(3, 3, 2), (4, -4, 3), (5, 5, 3)")
				}, task, func(w *warehouse) {
					w.want(amounts, "1|1; 3|3; 5|5")
					w.want("SELECT id FROM @bad ORDER BY id", "2; 4")
				})
			}
		},
	})
}

func TestACursorIsImpliedForWhatIngestWrote(t *testing.T) {
	t.Parallel()
	w := engines["duckdb"](t)
	const task = "type: expect, source: '@bronze', target: '@silver', keys: [id], " + positive
	const changes = "type: apply_changes, source: '@bronze', target: '@dim', keys: [id], sequence_by: lsn, scd_type: 3"
	load := func(name, rows, read string) {
		t.Helper()
		w.save(name, "id,lsn,amount,tier\n"+rows)
		w.run(w.ingesting("*.csv"), "")
		w.reads(task, read)
		w.run(changes, "")
	}
	load("a.csv", "1,1,5,\n2,1,6,\n", "2")
	load("b.csv", "3,1,7,\n", "1")
	w.reads(task, "0")

	w.do("INSERT INTO @bronze (id, lsn, amount, _ingested_at) VALUES (4, 1, 8, '1995-03-15')") // behind the place
	w.reads(task, "4")

	load("c.csv", "1,2,2.5,3\n", "5") // both tables follow the wider types
	w.want("SELECT amount = 2.5, tier + 1 FROM @silver WHERE id = 1", "true|4")
	w.want("SELECT amount = 2.5, previous_amount = 5, tier + 1 FROM @dim WHERE id = 1", "true|true|4")

	// An old row may pass once another table has changed, and a copy's _ingested_at need not rise.
	for _, whole := range []string{strings.Replace(task, "amount > 0", "id IN (SELECT id FROM @dim)", 1), strings.Replace(task, "@bronze", "@copy", 1)} {
		w.do("CREATE OR REPLACE TABLE @copy AS FROM @bronze")
		w.reads(whole, "5")
		w.reads(whole, "5")
	}
}
