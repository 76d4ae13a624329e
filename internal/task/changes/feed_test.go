package changes

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/databricks"
	"medallion-bot/internal/task/script"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/tasktest"
)

// withDelta gives an engine the SQL that Databricks uses for change feeds.
type withDelta struct{ engine.Settings }

func (s withDelta) Flavour() engine.Flavour {
	return struct {
		engine.Flavour
		engine.ChangeFeeder
	}{s.Settings.Flavour(), new(databricks.Settings).Flavour().(engine.ChangeFeeder)}
}

// delta stands in for the Delta table @orders. It turns only Delta's exact syntax into queries on @commits, and the engine runs those.
type delta struct {
	*tasktest.Warehouse
	id, enabled string
	latest      int
	logFrom     int // earlier versions have left the log, which Delta does not report
	filesFrom   int // earlier versions' change files were vacuumed
}

func newDelta(w *tasktest.Warehouse) *delta {
	d := &delta{Warehouse: w, id: "first", enabled: "true"}
	w.Settings, w.Intercept = withDelta{w.Settings}, d.translate
	text := w.Settings.Flavour().TextType()
	w.Do("CREATE TABLE @commits (id INT, city " + text + ", _change_type " + text + ", _commit_version BIGINT, _commit_timestamp TIMESTAMP)")
	return d
}

func (d *delta) commit(rows string) {
	d.latest++
	d.Do(fmt.Sprintf("INSERT INTO @commits SELECT *, %d, TIMESTAMP '1995-03-15 12:00:00' FROM (VALUES %s) AS v(a, b, c)", d.latest, rows))
}

func (d *delta) translate(_ enginetest.Session, sql string) (_ string, err error) {
	table := regexp.QuoteMeta(d.Expand("@orders"))
	rewrite := func(pattern string, into func(numbers []int) string) {
		form := regexp.MustCompile(strings.ReplaceAll(pattern, "@", table))
		sql = form.ReplaceAllStringFunc(sql, func(found string) string {
			return d.Expand(into(script.Map(form.FindStringSubmatch(found)[1:], func(s string) int { n, _ := strconv.Atoi(s); return n })))
		})
	}
	rewrite(`^SHOW TBLPROPERTIES @ \('delta.enableChangeDataFeed'\)$`, func([]int) string { return "SELECT 'k' AS key, '" + d.enabled + "' AS value" })
	rewrite(`^DESCRIBE DETAIL @$`, func([]int) string { return "SELECT 'delta' AS format, '" + d.id + "' AS id" })
	rewrite(`\(DESCRIBE HISTORY @\)`, func([]int) string {
		return fmt.Sprintf("(SELECT n AS version, TIMESTAMP '1995-03-15 12:00:00' AS timestamp FROM (VALUES (%d), (%d)) AS v(n))", d.logFrom, d.latest)
	})
	rewrite(`@ VERSION AS OF (\d+)`, func(n []int) string {
		return fmt.Sprintf(`(SELECT id, city FROM @commits WHERE _commit_version <= %[1]d AND _change_type IN ('insert', 'update_postimage')
			EXCEPT ALL SELECT id, city FROM @commits WHERE _commit_version <= %[1]d AND _change_type IN ('delete', 'update_preimage'))`, n[0])
	})
	rewrite(`table_changes\('@', (\d+), (\d+)\)`, func(n []int) string {
		switch {
		case n[0] > d.latest || n[1] < n[0]:
			err = &engine.Error{Class: engine.SQLError, Code: "22003", Kind: "DELTA_INVALID_CDC_RANGE"}
		case max(n[0], d.logFrom) < d.filesFrom && !strings.Contains(sql, "DESCRIBE"):
			err = &engine.Error{Class: engine.SQLError, Code: "42K03", Kind: "DELTA_CHANGE_DATA_FILE_NOT_FOUND"}
		}
		return fmt.Sprintf("(SELECT * FROM @commits WHERE _commit_version BETWEEN %d AND %d)", max(n[0], d.logFrom), n[1])
	})
	return sql, err
}

func TestChangeFeed(t *testing.T) {
	t.Parallel()
	const task, rows = "type: apply_changes, change_feed: '@orders', target: '@dim', keys: [id]", "SELECT * FROM @dim ORDER BY id"
	started := func(w *tasktest.Warehouse) *delta {
		d := newDelta(w)
		d.commit("(1, 'Oslo', 'insert'), (2, 'Rome', 'insert')")
		d.commit("(1, 'Oslo', 'update_preimage'), (1, 'Bern', 'update_postimage')")
		d.logFrom, d.filesFrom = 2, 3
		return d
	}
	cases := map[string]func(*tasktest.Warehouse){
		"starts from the table as it is, and goes on from the last version": func(w *tasktest.Warehouse) {
			d := started(w)
			w.Run(task+", scd_type: 2", "changes=2 deletes=0 rows=2")
			w.Run(task+", scd_type: 2", "changes=0 deletes=0 rows=0")
			d.commit("(1, 'Bern', 'delete'), (2, 'Rome', 'delete'), (1, 'Bern', 'insert'), (2, 'Nice', 'insert')") // an overwrite
			d.commit("(1, 'Bern', 'update_preimage'), (7, 'Bern', 'update_postimage')")
			w.Run(task+", scd_type: 2", "changes=4 deletes=1 rows=4")
			d.logFrom, d.filesFrom = 4, 5
			d.commit("(7, 'Bern', 'delete')")
			w.Run(task+", scd_type: 2", "changes=1 deletes=1 rows=1")
			w.Want(rows+", valid_from", "1|Bern|2|4|false; 2|Rome|2|3|false; 2|Nice|3|NULL|true; 7|Bern|4|5|false")
		},
		"fails when a version that it needs is gone": func(w *tasktest.Warehouse) {
			w.SkipIfSlow()
			d := started(w)
			w.Run(task, "")
			d.commit("(2, 'Rome', 'delete')")
			d.commit("(3, 'Linz', 'insert')")
			d.filesFrom = 4
			w.Fails(task, engine.SQLError, "@orders no longer has the changes that @dim lacks (DELTA_CHANGE_DATA_FILE_NOT_FOUND)")
			d.logFrom = 4
			w.Fails(task, engine.SQLError, "it needs version 3, and the history starts at 4")
			w.Want(rows, "1|Bern; 2|Rome")
			w.Do("DROP TABLE @dim")
			w.Run(task, "")
			w.Want(rows, "1|Bern; 3|Linz")
		},
		"fails on another table of that name, and on one with no feed": func(w *tasktest.Warehouse) {
			w.SkipIfSlow()
			d := started(w)
			w.Run(task, "")
			d.id = "second"
			w.Fails(task, engine.SQLError, "was not built from the table that is now named @orders")
			d.enabled = "Table does not have property"
			w.Fails(task, engine.SQLError, "SET TBLPROPERTIES (delta.enableChangeDataFeed = true)")
		},
		"takes over from a source that called table_changes": func(w *tasktest.Warehouse) {
			d := started(w)
			d.filesFrom, d.logFrom = 0, 0
			w.Run(`type: apply_changes, target: '@dim', keys: [id], sequence_by: _commit_version, except_columns: [_commit_version],
				source: "SELECT * FROM table_changes('@orders', 0, 2)"`, "")
			d.commit("(2, 'Rome', 'delete')")
			w.Run(task, "changes=1 deletes=1 rows=1")
			w.Want(rows, "1|Bern")
		},
		"misses no delete that comes after a cut anywhere": func(w *tasktest.Warehouse) {
			w.SkipIfSlow()
			for statements, more := 0, true; more; statements++ {
				d := started(w.Fresh(w.T))
				_, first := d.CutAtWrite(task, statements)
				d.commit("(2, 'Rome', 'delete')")
				more = d.Cut(task, statements) || first
				d.commit("(3, 'Linz', 'insert')")
				d.Run(task, "")
				d.Want(rows, "1|Bern; 3|Linz")
			}
		},
		"has a plan": func(w *tasktest.Warehouse) {
			newDelta(w)
			if plan := strings.Join(w.Plan(task), "\n"); !strings.Contains(plan, w.Expand("table_changes('@orders', …, …)")) {
				w.T.Error(plan)
			}
		},
	}
	for _, name := range []string{"rehearsal", "spark"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tasktest.Engines[name](t).Together(t, cases)
		})
	}
}
