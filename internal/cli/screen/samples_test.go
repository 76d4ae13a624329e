package screen

import (
	"fmt"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
)

func at(ms int) time.Time { return time.Date(2027, 1, 1, 3, 0, 0, ms*int(time.Millisecond), time.UTC) }

func running() *report.Run {
	return &report.Run{
		ID: "42", Job: "medallion-tpch", Status: report.Running, Summary: "Running", Parameters: sqltext.Values{"day": sqltext.TextValue("1995-03-15")},
		Trigger: report.Trigger{Type: "slack", By: "lead"}, CreatedAt: at(0), StartedAt: at(0),
		Tasks: []report.Task{
			{Name: "silver-orders", Status: report.Completed, Detail: "150,000 inserted", StartedAt: at(0), FinishedAt: at(600)},
			{Name: "silver-lineitem", Status: report.Completed, Detail: "0 inserted, 249 updated · attempt 2", StartedAt: at(0), FinishedAt: at(300)},
			{Name: "dq-silver", Status: report.Running, Gate: true, StartedAt: at(600)},
			{Name: "gold-revenue", Status: dag.Pending},
		},
	}
}

func completed() *report.Run {
	r := running()
	r.Status, r.Summary, r.FinishedAt = report.Completed, "Completed in 1.0 s", at(1000)
	r.Tasks[1].Figures = []dag.Figure{{Name: "quarantined", Value: sqltext.IntValue(3)}}
	r.Warnings, r.Tasks[1].Warnings = 1, []string{"3 rows broke positive_amount."}
	r.Tasks[2].Status, r.Tasks[2].FinishedAt, r.Tasks[2].Output = report.Completed, at(700), sqltext.Values{"assert_true(…)": {}}
	r.Tasks[3] = report.Task{Name: "count", Status: report.Completed, Gate: true, StartedAt: at(700), FinishedAt: at(1000),
		Output: sqltext.Values{"n": sqltext.IntValue(25)}}
	return r
}

func failed() *report.Run {
	r := running()
	r.Status, r.Summary, r.FinishedAt = report.Failed, "Failed at dq-silver", at(1000)
	r.Failure = &report.Failure{Task: "dq-silver", Message: "silver.lineitem: negative net revenue", Code: "P0001", Kind: "USER_RAISED_EXCEPTION",
		Advice: "The data is wrong, so running the gate again on its own will fail again. Fix the source, then reload."}
	r.Tasks[2] = report.Task{Name: "dq-silver", Status: report.Failed, Detail: "rule failed", StartedAt: at(600), FinishedAt: at(1000),
		Failure: r.Failure, Statements: []report.Statement{
			{SQL: "SELECT assert_true(count(*) > 0, 'silver.orders: empty')\nFROM lakehouse.silver.orders", Status: report.Completed},
			{SQL: "SELECT assert_true(count(*) = 0, 'silver.lineitem: negative net revenue') AS checked\nFROM lakehouse.silver.lineitem WHERE net < 0",
				Status: report.Failed},
		}}
	r.Tasks[3] = report.Task{Name: "gold-revenue", Status: report.Skipped, SkipReason: "upstream_failed", Detail: "upstream failed"}
	r.Tables = []report.Table{{Name: "lakehouse.gold.revenue", State: "stale",
		Text: "not written; it still holds the data of run 41 (2026-12-31 03:00 UTC)"}}
	r.Actions = []report.Action{
		{Label: "Reload", Command: command.Command{Verb: command.Reload, Run: "42"}},
		{Label: "Show the rows", Command: command.Command{Verb: command.Rows, Run: "42"}},
	}
	return r
}

func backfillOf(n int) *report.Backfill {
	days := make([]report.Day, n)
	for i := range days {
		days[i] = report.Day{Day: time.Date(1995, 2, 20+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), State: report.DayLoaded}
	}
	days[1].State, days[n-2].State, days[n-2].Run, days[n-1].State = report.DayEmpty, report.DayFailed, "42", report.DayPending
	return &report.Backfill{ID: "b7", Job: "medallion-tpch", Status: report.Failed, Summary: fmt.Sprintf("%d of %d days loaded", n-2, n),
		From: days[0].Day, To: days[n-1].Day, Days: days, FailedRun: failed()}
}

func replies() map[string]report.Reply {
	explained := completed()
	explained.Differences = []string{"day is 1995-03-15; in run 41 it was 1995-03-14."}
	job := report.Job{
		Name: "medallion-tpch", Description: "One day of TPC-H shipments, from bronze through checked silver to gold", Owner: "lead", LastRun: failed(),
		Schedule:   &report.Schedule{Enabled: true, Types: []string{"schedule"}, Words: "Every day at 03:00 · UTC", NextRun: at(0).AddDate(0, 0, 1)},
		Parameters: []report.Parameter{{Name: "day", Type: "date", Required: true, Description: "The ship date to load"}},
		Tasks:      []report.JobTask{{Name: "silver", Type: "sql"}, {Name: "dq", Type: "sql", Level: 1, Gate: true, DependsOn: []string{"silver"}}},
		Lineage:    []report.Lineage{{Table: "gold.revenue", Job: "medallion-tpch", Task: "gold"}, {Table: "bronze.orders", Depth: 1}},
	}
	earlier := completed()
	earlier.ID, earlier.Backfill = "41", "b7"
	queued := &report.Run{ID: "43", Job: "gold", Status: report.Queued, Summary: "Queued", WaitsFor: "run 42, which writes silver.orders",
		Trigger: report.Trigger{Type: "schedule"}, CreatedAt: at(0),
		Tasks: []report.Task{{Name: "gold", Status: dag.Pending, Detail: "waits for silver.orders"}}}
	repaired := completed()
	for _, blocked := range []string{"40", "41"} {
		repaired.Actions = append(repaired.Actions, report.Action{Label: "Re-run " + blocked, Command: command.Command{Verb: command.Rerun, Run: blocked}})
	}
	gaps := backfillOf(20).Days
	return map[string]report.Reply{
		"queued":    {Run: queued},
		"gaps":      {Result: report.DaysResult{Days: &report.Days{Days: []report.Day{gaps[0], gaps[4], gaps[19]}}}},
		"completed": {Run: repaired, Actions: repaired.Actions[1:]},
		"explained": {Run: explained, Actions: repaired.Actions[1:]},
		"failed":    {Run: failed()},
		"backfill":  {Backfill: backfillOf(20)},
		"days":      {Result: report.DaysResult{Days: &report.Days{Days: backfillOf(45).Days}}},
		"runs":      {Text: "2 runs.", Result: report.RunList{Runs: []report.Run{*failed(), *earlier}, NextCursor: "41"}},
		"jobs": {Text: "2 jobs.", Result: report.JobList{Jobs: []report.Job{job,
			{Name: "broken", Problems: []string{"jobs/broken.yaml:3: There are no tasks."}}}}},
		"show": {Result: report.JobResult{Job: &job}},
		"plan": {Result: report.PlanResult{Plan: &report.Plan{Tasks: []report.PlanTask{
			{Name: "silver", Statements: []string{"DELETE FROM sales\nWHERE day = DATE '1995-03-15'"}},
			{Name: "gold", DependsOn: []string{"silver"}, Skipped: true, Detail: "not selected"},
		}}}},
		"rows": {Result: report.RowsResult{Rows: &report.Rows{Columns: []string{"id", "net"}, Rows: [][]sqltext.Value{{sqltext.IntValue(9007199254740993), {}}}}}},
		"audit": {Result: report.AuditList{Audit: []report.AuditEntry{
			{At: at(0), By: "analyst", Via: "slack", Text: "run sales", ApprovedBy: "lead", Outcome: report.Started, Run: "42", RunStatus: report.Failed},
			{At: at(0), By: "analyst", Via: "api", Text: "pause sales", Outcome: report.Refused, Reason: "Only an admin may do that."},
		}}},
	}
}
