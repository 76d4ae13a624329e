package report_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

var began = time.Date(2027, time.January, 1, 3, 0, 0, 0, time.UTC)

func readAt(elapsed time.Duration, run *dag.Run) *report.Run {
	return report.Reader{Now: began.Add(elapsed), ShowsRows: func(datasource string) bool { return datasource == "open" }}.Run(run)
}

// runOf is run 7, whose one task is in the same state.
func runOf(status dag.Status) *dag.Run {
	run := &dag.Run{ID: 7, Job: "sales", Day: "1995-03-15", Status: status, StartedAt: began, Tasks: []dag.Task{{Name: "silver", Status: status}}}
	if status.Ended() {
		run.FinishedAt = began.Add(2 * time.Second)
	}
	return run
}

func offered(r *report.Run) string {
	var commands []string
	for _, action := range r.Actions {
		commands = append(commands, action.Command.String())
	}
	return strings.Join(commands, ", ")
}

func TestAdviceFitsTheFailure(t *testing.T) {
	const (
		rerunFirst  = "rerun 7, reload 7"
		reloadFirst = "reload 7, rerun 7"
		fixSource   = "The data is wrong, so running the gate again on its own will fail again. Fix the source, then reload."
		mend        = "Mend the statement, or what it reads, then re-run. A re-run uses the job file as it is then."
		sentAgain   = " The task starts over, so its statements that completed are sent again."
		undo        = ". A re-run sends the whole task again, so undo what is there unless the task is safe to repeat."
	)
	wrote := func(rows int64) []dag.Statement {
		return []dag.Statement{{Outcome: dag.Outcome{Status: dag.Completed, Affected: &rows}}}
	}
	for name, c := range map[string]struct {
		failure         dag.Failure
		gate            bool
		statements      []dag.Statement
		tables          []dag.Table
		advice, actions string
	}{
		"a rule":                 {failure: dag.Failure{Class: dag.RuleFailed}, gate: true, advice: fixSource, actions: reloadFirst},
		"a rule, with show_rows": {failure: dag.Failure{Class: dag.RuleFailed, Datasource: "open"}, gate: true, advice: fixSource, actions: reloadFirst + ", rows 7"},
		"drift, with show_rows": {failure: dag.Failure{Class: dag.RuleFailed, Datasource: "open", Rowless: true}, gate: true, advice: fixSource,
			actions: reloadFirst},
		"a refused file": {failure: dag.Failure{Class: dag.RuleFailed, Rowless: true}, actions: reloadFirst,
			advice: "The task will refuse the same input again. Mend the input or the job file, then reload."},
		"a bad cast in a gate": {failure: dag.Failure{Class: dag.SQLError, Code: "22018", Datasource: "open"}, gate: true, advice: fixSource,
			actions: reloadFirst},
		"a bad cast elsewhere":      {failure: dag.Failure{Class: dag.SQLError, Code: "22018"}, advice: mend, actions: rerunFirst},
		"a missing table in a gate": {failure: dag.Failure{Class: dag.SQLError, Code: "42P01"}, gate: true, advice: mend, actions: rerunFirst},
		"an error after a write":    {failure: dag.Failure{Class: dag.SQLError}, statements: wrote(3), advice: mend + sentAgain, actions: rerunFirst},
		"an error after no rows":    {failure: dag.Failure{Class: dag.SQLError}, statements: wrote(0), advice: mend, actions: rerunFirst},
		"transient": {failure: dag.Failure{Class: dag.Transient}, actions: rerunFirst,
			advice: "This kind of error usually passes. Re-run when the warehouse is back."},
		"transient after a write": {failure: dag.Failure{Class: dag.Transient}, statements: wrote(3), actions: rerunFirst,
			advice: "This kind of error usually passes. Re-run when the warehouse is back." + sentAgain},
		"timeout": {failure: dag.Failure{Class: dag.Timeout}, actions: rerunFirst,
			advice: "Re-run when the warehouse is less busy, or raise the limit in the job file first."},
		"interrupted": {failure: dag.Failure{Class: dag.Interrupted}, statements: wrote(3), advice: "Re-run to finish it." + sentAgain, actions: rerunFirst},
		"not run":     {failure: dag.Failure{Class: dag.NotRun}, advice: "Mend the job file or bot.yaml, then re-run.", actions: rerunFirst},
		"unknown, of unnamed tables": {failure: dag.Failure{Class: dag.OutcomeUnknown}, actions: rerunFirst,
			tables: []dag.Table{{Name: dag.UnknownTable, State: dag.InDoubt}}, advice: "First check whether the statement took effect" + undo},
		"unknown, with a table and a query id": {failure: dag.Failure{Class: dag.OutcomeUnknown}, actions: rerunFirst,
			tables:     []dag.Table{{Name: "silver.orders", State: dag.InDoubt}, {Name: "gold.totals", State: dag.Stale}},
			statements: []dag.Statement{{Outcome: dag.Outcome{Status: dag.Failed, QueryID: "q1"}}},
			advice:     "First check whether the statement's rows are in silver.orders (query q1 in the warehouse's history)" + undo},
	} {
		t.Run(name, func(t *testing.T) {
			run := runOf(dag.Failed)
			c.failure.Task = "silver"
			run.Failure, run.Tables, run.Tasks[0].Gate, run.Tasks[0].Statements = &c.failure, c.tables, c.gate, c.statements
			if r := readAt(time.Hour, run); r.Summary != "Failed at silver" || r.Failure.Advice != c.advice || offered(r) != c.actions {
				t.Errorf("%s\n got %s [%s]\nwant %s [%s]", r.Summary, r.Failure.Advice, offered(r), c.advice, c.actions)
			}
		})
	}
}

func TestActionsFollowTheState(t *testing.T) {
	for _, c := range []struct {
		status           dag.Status
		cancelledBy      string
		rerunAs          uint64
		summary, actions string
	}{
		{dag.Queued, "", 0, "Queued", "cancel 7"},
		{dag.Running, "", 0, "Running", "cancel 7"},
		{dag.Running, "lead", 0, "Cancelling", ""},
		{dag.Completed, "", 0, "Completed in 2.0 s", ""},
		{dag.Cancelled, "lead", 0, "Cancelled by lead", "rerun 7, reload 7"},
		{dag.Cancelled, "lead", 9, "Cancelled by lead", "status 9"},
	} {
		run := runOf(c.status)
		run.CancelledBy, run.RerunAs = c.cancelledBy, c.rerunAs
		if r := readAt(time.Hour, run); r.Summary != c.summary || offered(r) != c.actions {
			t.Errorf("%+v: got %s [%s]", c, r.Summary, offered(r))
		}
	}
}

func TestARunIsSlowAtThriceItsUsualTimeAndFiveSecondsMore(t *testing.T) {
	for usual, slow := range map[time.Duration]time.Duration{time.Second: 6 * time.Second, time.Minute: 3 * time.Minute} {
		run := runOf(dag.Running)
		run.Usual = usual
		if r := readAt(slow-1, run); len(r.Notes) > 0 || !r.SlowAt.Equal(began.Add(slow)) {
			t.Errorf("just before %v: %q, slow at %v", slow, r.Notes, r.SlowAt)
		}
		want := []string{"It is far slower than usual: this job mostly takes " + words.Duration(usual) + "."}
		if r := readAt(slow, run); !slices.Equal(r.Notes, want) || !r.SlowAt.IsZero() {
			t.Errorf("at %v: %q, slow at %v", slow, r.Notes, r.SlowAt)
		}
	}

	ended := runOf(dag.Completed)
	ended.Usual = time.Millisecond
	for name, run := range map[string]*dag.Run{"with no history": runOf(dag.Running), "that has ended": ended} {
		if r := readAt(time.Hour, run); len(r.Notes) > 0 || !r.SlowAt.IsZero() {
			t.Errorf("a run %s: %q, slow at %v", name, r.Notes, r.SlowAt)
		}
	}
}

func TestAnEmptyRunNamesItsDayUnlessTheJobReadsNone(t *testing.T) {
	for undated, want := range map[bool][]string{false: {"It loaded no rows for 1995-03-15. Check that the source has that day."}, true: nil} {
		run := runOf(dag.Completed)
		run.Empty, run.Undated = true, undated
		if r := readAt(time.Hour, run); !r.Empty || r.Summary != "Completed in 2.0 s, but loaded no rows" || !slices.Equal(r.Notes, want) {
			t.Errorf("undated %v: %s %q", undated, r.Summary, r.Notes)
		}
	}
}

func TestOnlyAReaderOfValuesSeesThem(t *testing.T) {
	run := runOf(dag.Failed)
	run.Failure = &dag.Failure{Class: dag.SQLError, Message: "cannot cast 'private'", Public: "cannot cast '…'"}
	task := &run.Tasks[0]
	task.Failure, task.Output = run.Failure, sqltext.Values{"name": sqltext.TextValue("private")}
	task.Statements = []dag.Statement{{SQL: "SELECT 'private'", Public: "SELECT …", Outcome: dag.Outcome{Failure: run.Failure}}}
	for values, want := range map[bool]int{true: 5, false: 0} {
		shown, err := json.Marshal(report.Reader{Values: values}.Run(run))
		if got := strings.Count(string(shown), "private"); err != nil || got != want {
			t.Errorf("the value is shown %d times, not %d: %v\n%s", got, want, err, shown)
		}
	}
}
