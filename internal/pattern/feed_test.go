package pattern

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/databricks"
	"medallion-bot/internal/testrig/enginetest"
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
	*warehouse
	id, enabled string
	latest      int
	logFrom     int // earlier versions have left the log, which Delta does not report
	filesFrom   int // earlier versions' change files were vacuumed
}

func newDelta(w *warehouse) *delta {
	d := &delta{warehouse: w, id: "first", enabled: "true"}
	w.settings, w.intercept = withDelta{w.settings}, d.translate
	text := w.settings.Flavour().TextType()
	w.do("CREATE TABLE @commits (id INT, city " + text + ", _change_type " + text + ", _commit_version BIGINT, _commit_timestamp TIMESTAMP)")
	return d
}

func (d *delta) commit(rows string) {
	d.latest++
	d.do(fmt.Sprintf("INSERT INTO @commits SELECT *, %d, TIMESTAMP '1995-03-15 12:00:00' FROM (VALUES %s) AS v(a, b, c)", d.latest, rows))
}

func (d *delta) translate(_ enginetest.Session, sql string) (_ string, err error) {
	table := regexp.QuoteMeta(d.own("@orders"))
	rewrite := func(pattern string, into func(numbers []int) string) {
		form := regexp.MustCompile(strings.ReplaceAll(pattern, "@", table))
		sql = form.ReplaceAllStringFunc(sql, func(found string) string {
			return d.own(into(each(form.FindStringSubmatch(found)[1:], func(s string) int { n, _ := strconv.Atoi(s); return n })))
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
	started := func(w *warehouse) *delta {
		d := newDelta(w)
		d.commit("(1, 'Oslo', 'insert'), (2, 'Rome', 'insert')")
		d.commit("(1, 'Oslo', 'update_preimage'), (1, 'Bern', 'update_postimage')")
		d.logFrom, d.filesFrom = 2, 3
		return d
	}
	cases := map[string]func(*warehouse){
		"starts from the table as it is, and goes on from the last version": func(w *warehouse) {
			d := started(w)
			w.run(task+", scd_type: 2", "changes=2 deletes=0 rows=2")
			w.run(task+", scd_type: 2", "changes=0 deletes=0 rows=0")
			d.commit("(1, 'Bern', 'delete'), (2, 'Rome', 'delete'), (1, 'Bern', 'insert'), (2, 'Nice', 'insert')") // an overwrite
			d.commit("(1, 'Bern', 'update_preimage'), (7, 'Bern', 'update_postimage')")
			w.run(task+", scd_type: 2", "changes=4 deletes=1 rows=4")
			d.logFrom, d.filesFrom = 4, 5
			d.commit("(7, 'Bern', 'delete')")
			w.run(task+", scd_type: 2", "changes=1 deletes=1 rows=1")
			w.want(rows+", valid_from", "1|Bern|2|4|false; 2|Rome|2|3|false; 2|Nice|3|NULL|true; 7|Bern|4|5|false")
		},
		"fails when a version that it needs is gone": func(w *warehouse) {
			w.skipIfSlow()
			d := started(w)
			w.run(task, "")
			d.commit("(2, 'Rome', 'delete')")
			d.commit("(3, 'Linz', 'insert')")
			d.filesFrom = 4
			w.fails(task, engine.SQLError, "@orders no longer has the changes that @dim lacks (DELTA_CHANGE_DATA_FILE_NOT_FOUND)")
			d.logFrom = 4
			w.fails(task, engine.SQLError, "it needs version 3, and the history starts at 4")
			w.want(rows, "1|Bern; 2|Rome")
			w.do("DROP TABLE @dim")
			w.run(task, "")
			w.want(rows, "1|Bern; 3|Linz")
		},
		"fails on another table of that name, and on one with no feed": func(w *warehouse) {
			w.skipIfSlow()
			d := started(w)
			w.run(task, "")
			d.id = "second"
			w.fails(task, engine.SQLError, "was not built from the table that is now named @orders")
			d.enabled = "Table does not have property"
			w.fails(task, engine.SQLError, "SET TBLPROPERTIES (delta.enableChangeDataFeed = true)")
		},
		"takes over from a source that called table_changes": func(w *warehouse) {
			d := started(w)
			d.filesFrom, d.logFrom = 0, 0
			w.run(`type: apply_changes, target: '@dim', keys: [id], sequence_by: _commit_version, except_columns: [_commit_version],
				source: "SELECT * FROM table_changes('@orders', 0, 2)"`, "")
			d.commit("(2, 'Rome', 'delete')")
			w.run(task, "changes=1 deletes=1 rows=1")
			w.want(rows, "1|Bern")
		},
		"misses no delete that comes after a cut anywhere": func(w *warehouse) {
			w.skipIfSlow()
			for statements, more := 0, true; more; statements++ {
				d := started(w.apart(w.t))
				_, first := d.cutAtWrite(task, statements)
				d.commit("(2, 'Rome', 'delete')")
				more = d.cut(task, statements) || first
				d.commit("(3, 'Linz', 'insert')")
				d.run(task, "")
				d.want(rows, "1|Bern; 3|Linz")
			}
		},
		"has a plan": func(w *warehouse) {
			newDelta(w)
			if plan := strings.Join(Plan(w.work(task)), "\n"); !strings.Contains(plan, w.own("table_changes('@orders', …, …)")) {
				w.t.Error(plan)
			}
		},
	}
	for _, name := range []string{"rehearsal", "spark"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			engines[name](t).together(t, cases)
		})
	}
}
