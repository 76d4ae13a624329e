package soak_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/report"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/verb"
)

// pairs returns the column n of a query by its column k.
func (r *rig) pairs(datasource, sql string) map[string]int {
	r.t.Helper()
	found := map[string]int{}
	for _, pair := range strings.Fields(r.query(datasource, "SELECT coalesce(string_agg(k || '=' || n, ' '), '') FROM ("+sql+") pairs")) {
		key, value, _ := strings.Cut(pair, "=")
		n, err := strconv.Atoi(value)
		must(r.t, err)
		found[key] = n
	}
	return found
}

// rowsByRun counts a table's rows by the column that names the run that wrote them. rows may go on with a WHERE.
func (r *rig) rowsByRun(datasource, rows, column string) map[string]int {
	r.t.Helper()
	return r.pairs(datasource, fmt.Sprintf("SELECT %s AS k, count(*) AS n FROM %s GROUP BY 1", column, rows))
}

// allCompleted checks that a job with retries to spare has one completed run for each request.
func (l *load) allCompleted(history []report.Run, job string, requests int) {
	made := 0
	for _, run := range history {
		if run.Job == job {
			if made++; run.Status != report.Completed {
				l.t.Errorf("run %s of %s had retries left, and is %s: %+v", run.ID, job, run.Status, run.Failure)
			}
		}
	}
	if made != requests {
		l.t.Errorf("%d requests for %s made %d runs", requests, job, made)
	}
}

// lostSight reports whether a statement of the run ended with an unknown outcome.
func lostSight(run report.Run) bool {
	return slices.ContainsFunc(run.Tasks, func(task report.Task) bool { return task.Failure != nil && task.Failure.Class == "outcome_unknown" })
}

// verifyLedger holds what the ledger says of each table to the history and to the table's rows.
func (l *load) verifyLedger(history []report.Run) {
	list, err := insist[verb.TableList](l.t.Context(), l.rig, get("/api/lakeflow/tables"))
	must(l.t, err)
	inDoubt := slices.ContainsFunc(history, func(run report.Run) bool { return run.Job == "plain" && lostSight(run) })
	for _, table := range list.Tables {
		switch {
		case strings.HasSuffix(table.Name, ".stream"): // the continuous job is writing it now
		case strings.HasSuffix(table.Name, ".plain"):
			if inDoubt != (table.State == tables.Unknown) {
				l.t.Errorf("a write of plain has an unknown outcome: %v; the ledger has it as %s: %s", inDoubt, table.State, table.Cause)
			}
		case table.State != tables.OK:
			l.t.Errorf("every run that writes %s completed, and the ledger has it as %s: %s", table.Name, table.State, table.Cause)
		}
	}
	for _, table := range []string{"plain", "retried", "signed", "edits"} {
		l.verifyCounts("warehouse", table, "run")
	}
	if l.lake != nil {
		l.verifyCounts("warehouse", "events_back", "run")
		l.verifyCounts("lake", "landed", "_batch_id")
	}
}

// verifyCounts checks the rows that the ledger credits a table's last runs with. Only an attempt that was cut off may have written more.
func (l *load) verifyCounts(datasource, name, column string) {
	table, err := insist[verb.TableDetail](l.t.Context(), l.rig, get("/api/lakeflow/tables/"+name))
	must(l.t, err)
	if len(table.Counts) == 0 {
		l.t.Fatalf("the ledger has no counts for %s", name)
	}
	var ids []string
	for _, count := range table.Counts {
		ids = append(ids, "'"+count.Run+"'")
	}
	rows := l.rowsByRun(datasource, fmt.Sprintf("%s WHERE CAST(%s AS TEXT) IN (%s)", name, column, strings.Join(ids, ", ")), column)
	for _, count := range table.Counts {
		run := l.ended(count.Run)
		cutOff := lostSight(run) || slices.ContainsFunc(run.Tasks, func(task report.Task) bool { return task.Attempts > 1 })
		if found := int64(rows[count.Run]); found < count.Written || found > count.Written && !cutOff {
			l.t.Errorf("the ledger says that run %s wrote %d rows of %s, and the warehouse has %d", count.Run, count.Written, name, found)
		}
	}
}
