package verb_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
	. "medallion-bot/internal/testrig/scenario"
)

const broken = "SELECT * FROM no_such_table"

func TestValuesKeepTheirSpellingThroughRestartAndRerun(t *testing.T) {
	b := Start(t)
	b.Job("values", "parameters: {day: 1995-03-15, store: 0042, cutoff: 06:45, country: NO, nothing: {default: null}}",
		Task("big", "gate: false", "SELECT 25000000000 AS n"),
		Task("use", "depends_on: [big]", "SELECT {{ params.day }}, {{ params.store }}, {{ params.cutoff }}, {{ params.country }}, "+
			"{{ params.nothing }}, {{ params.batch }}, {{ tasks.big.n }} FROM later"))
	id := b.Handle(dispatch.Request{Caller: Lead, Command: &command.Command{
		Verb: command.Run, Job: "values", Parameters: sqltext.Values{"batch": sqltext.Typed("9007199254740993")},
	}}, report.Started).Run.ID
	b.Ends(id, "failed: big=completed use=failed")
	b.Restart()
	b.SQL("CREATE TABLE later AS SELECT 1")
	run := b.Runs("rerun "+id, "completed: big=not_selected use=completed")
	Equal(t, run.Tasks[1].Statements[0].SQL, "SELECT '1995-03-15', '0042', '06:45', 'NO', NULL, 9007199254740993, 25000000000 FROM later")
	Contains(t, AsJSON(run), `"batch":9007199254740993`, `"n":25000000000`)
}

func TestABadRequestMakesNoRun(t *testing.T) {
	b := Start(t)
	b.Job("daily", "parameters: {mode: {default: a, enum: [a, b]}}", Task("load", "", "SELECT DATE {{ params.day }}, {{ params.mode }}"))
	b.WriteJob("bad", "kind: Job\nspec: [")
	b.Ask("run daily with dya = 1995-03-15", report.Refused, `"day"`)
	b.Ask("run daily with day = 1995-02-30", report.Refused, "1995-02-30")
	b.Ask("run daily with day = 1995-03-15, mode = c", report.Refused, "mode")
	b.Ask("run daily with day = 1995-03-15 only laod", report.Refused, "load")
	b.Ask("run daily with day = 03/04/1995", report.Clarify)
	b.Ask("run dialy", report.Clarify, "daily")
	b.Ask("run bad", report.Refused, "jobs/bad.yaml:")
	Equal(t, b.Ask("run daily", report.Clarify, "day (date)").Missing[0].Name, "day")
	Equal(t, len(report.ResultOf[report.RunList](b.Ask("runs", report.Answered)).Runs), 0)
	Equal(t, b.Sent(""), 0)
}

func TestAJoinFollowsTheChosenBranch(t *testing.T) {
	b := Start(t)
	b.Job("branchy", "parameters: {mode: incr}",
		"    - {name: pick, type: condition, branches: [{when: \"params.mode == 'full'\", tasks: [full]}, {when: \"params.mode == 'incr'\", tasks: [incr]}]}\n",
		Task("seed", "", "SELECT 1"),
		Task("full", "depends_on: [seed]", broken), Task("after-full", "depends_on: [full]", "SELECT 1"),
		Task("incr", "depends_on: [seed]", "SELECT 1"), Task("join", "depends_on: [after-full, incr]", "SELECT 1"))
	b.Runs("run branchy", "completed: pick=completed seed=completed full=condition after-full=condition incr=completed join=completed")
	b.Runs("run branchy with mode = full", "failed: pick=completed seed=completed full=failed after-full=upstream_failed incr=condition join=upstream_failed")
	b.Runs("run branchy with mode = other", "completed: pick=completed seed=completed full=condition after-full=condition incr=condition join=condition")
	// A partial run does not take both sides, and a re-run keeps the choice.
	b.Runs("run branchy from seed", "completed: pick=completed seed=completed full=condition after-full=condition incr=completed join=completed")
	b.SQL("CREATE TABLE no_such_table AS SELECT 1")
	b.Runs("rerun 2", "completed: pick=not_selected seed=not_selected full=completed after-full=completed incr=condition join=completed")

	plan := report.ResultOf[report.PlanResult](b.Ask("plan branchy", report.Answered, "4 tasks")).Plan
	Equal(t, plan.Tasks[2].Skipped, true)
}

func TestFailFastStartsNothingMore(t *testing.T) {
	b := Start(t)
	tasks := []string{Task("bad", "", broken), Task("slow", "", "SELECT 'slow'"), Task("next", "depends_on: [slow]", "SELECT 1")}
	b.Job("fast", "", tasks...)
	b.Job("steady", "settings: {fail_fast: false}", tasks...)
	_, release := b.Hold("slow")
	fast, steady := b.Begin("run fast"), b.Begin("run steady")
	for _, id := range []string{fast, steady} {
		b.Until(id, func(r *report.Run) bool { return r.Tasks[0].Status == report.Failed })
	}
	release()
	b.Ends(fast, "failed: bad=failed slow=completed next=fail_fast")
	b.Ends(steady, "failed: bad=failed slow=completed next=completed")
}

func TestOnErrorContinueDoesNotPassARule(t *testing.T) {
	b := Start(t)
	b.Job("tidy", "", Task("a", "on_error: continue", broken, "SELECT 7 AS v"),
		Task("b", "depends_on: [a], on_error: continue, retry_count: 3, retry_delay_seconds: 0", "SELECT assert_true(false, 'wrong')", "SELECT 'never'"))
	run := b.Runs("run tidy", "failed: a=completed b=failed")
	Equal(t, run.Tasks[0].Statements[0].Status, report.Failed)
	Equal(t, run.Tasks[0].Output["v"].Raw, "7")
	Equal(t, run.Tasks[1].Attempts, 1)
	Equal(t, run.Tasks[1].Statements[1].Status, report.Skipped)
	Equal(t, AsJSON([]string{run.Failure.Task, run.Failure.Message, run.Failure.Code}), `["b","wrong","P0001"]`)
}

func TestALostAnswerIsSentAgainOnlyWithRetries(t *testing.T) {
	b := Start(t)
	b.SQL("CREATE TABLE t (n INT)")
	b.Job("once", "", Task("load", "on_error: continue", "INSERT INTO t VALUES (1)"))
	b.Job("twice", "", Task("load", "retry_count: 1, retry_delay_seconds: 0.001", "SELECT 'first'", "INSERT INTO t VALUES (2)"))
	b.LoseAnswer("VALUES (1)")
	b.LoseAnswer("VALUES (2)")
	run := b.Runs("run once", "failed: load=failed")
	Equal(t, run.Failure.Class, "outcome_unknown")
	Contains(t, run.Failure.Advice, "First check", "are in t")
	Equal(t, b.Runs("run twice", "completed: load=completed").Tasks[0].Attempts, 2)
	Equal(t, b.Sent("'first'"), 2)
	Equal(t, b.SQL("SELECT string_agg(n::TEXT, '' ORDER BY n) AS v FROM t"), "122")
}

func TestTimeoutsStopTheStatement(t *testing.T) {
	b := Start(t)
	const endless = "SELECT sum(a.range * b.range) FROM range(1000000) a, range(1000000) b"
	b.Job("task-limit", "", Task("slow", "timeout_seconds: 0.05, retry_count: 1, retry_delay_seconds: 0", endless))
	b.Job("run-limit", "settings: {max_duration_minutes: 0.01}", Task("slow", "retry_count: 5", endless), Task("next", "depends_on: [slow]", "SELECT 1"))
	run := b.Runs("run task-limit", "failed: slow=failed")
	Contains(t, run.Failure.Message, "timeout_seconds")
	Equal(t, run.Tasks[0].Attempts, 2)
	Contains(t, b.Runs("run run-limit", "failed: slow=failed next=upstream_failed").Failure.Message, "max_duration_minutes")
}

func TestCancelSendsNoMoreSQL(t *testing.T) {
	b := Start(t)
	b.Job("held", "", Task("a", "", "SELECT 'held'", "SELECT 'never'"), Task("b", "depends_on: [a]", "SELECT 'never'"))
	b.Job("retrying", "", Task("a", "retry_count: 3, retry_delay_seconds: 600", broken))
	reached, _ := b.Hold("held")
	running := b.Begin("run held")
	queued := b.Ask("run held", report.Started, "queued behind run "+running).Run.ID
	<-reached
	b.Ask("cancel held", report.Started, "Run "+queued)
	b.Ends(queued, "cancelled: a=cancelled b=cancelled")
	b.Ask("cancel held", report.Started, "Run "+running)
	Equal(t, b.Ends(running, "cancelled: a=cancelled b=cancelled").Summary, "Cancelled by lead")
	b.Ask("cancel "+running, report.Refused, "already ended")

	waiting := b.Begin("run retrying")
	b.Until(waiting, func(r *report.Run) bool { return r.Tasks[0].Failure != nil })
	b.Ask("cancel "+waiting, report.Started)
	b.Ends(waiting, "cancelled: a=cancelled")
	Equal(t, b.Sent("no_such_table"), 1)
	Equal(t, b.Sent("never"), 0)
}

func TestRunsQueueByJobAndByTable(t *testing.T) {
	b := Start(t)
	b.SQL("CREATE TABLE shared (n INT)", "CREATE TABLE apart (n INT)")
	b.Job("first", "", Task("a", "", "INSERT INTO main.shared /* held */ VALUES (1)"))
	b.Job("rival", "", Task("a", "", "INSERT INTO shared VALUES (2)"))
	b.Job("other", "", Task("a", "", "INSERT INTO apart VALUES (3)"))
	b.Job("pair", "settings: {max_concurrent_runs: 2}", Task("a", "", "SELECT 'held'"))
	_, release := b.Hold("held")
	ids := []string{b.Begin("run first"), b.Begin("run rival"), b.Begin("run first"), b.Begin("run pair"), b.Begin("run pair"), b.Begin("run pair")}
	b.Runs("run other", "completed: a=completed")
	var states []string
	for _, id := range ids {
		states = append(states, string(b.Read(id).Status))
	}
	Equal(t, strings.Join(states, " "), "running queued queued running running queued")
	release()
	for _, id := range ids {
		b.Ends(id, "completed: a=completed")
	}
	Equal(t, b.SQL("SELECT string_agg(n::TEXT, '' ORDER BY rowid) AS v FROM shared"), "121")
}

func TestADatasourcesSessionsAreCapped(t *testing.T) {
	t.Parallel()
	b := Bot{Bot: CoreWith(t, "  narrow: {type: duckdb, max_sessions: 1}\n"), T: t}
	narrow := func(name string) string {
		return strings.Replace(Task(name, "", "SELECT 'held'"), "warehouse", "narrow", 1)
	}
	b.Job("wide", "", narrow("a"), narrow("b"), Task("elsewhere", "", "SELECT 1"))
	b.Job("more", "", narrow("a"))
	reached, release := b.Hold("held")
	wide, more := b.Begin("run wide"), b.Begin("run more")
	<-reached
	b.Until(wide, func(r *report.Run) bool { return r.Tasks[2].Status == report.Completed })
	Equal(t, b.Read(wide).Tasks[1].Status, dag.Pending)
	Equal(t, b.Read(more).Tasks[0].Status, dag.Pending)
	release()
	b.Ends(wide, "completed: a=completed b=completed elsewhere=completed")
	b.Ends(more, "completed: a=completed")
}

func TestAJobOfSomeoneWhoIsNoAdminSendsNothing(t *testing.T) {
	b := Start(t)
	b.WriteJob("owned", strings.Replace(JobFile("owned", "", Task("a", "", "SELECT 1")), "name: owned", "name: owned, owner: analyst", 1))
	b.Job("served", "settings: {execution_identity: service_account, service_account: nobody}", Task("a", "", "SELECT 1"))
	Contains(t, b.Runs("run owned", "failed: a=fail_fast").Failure.Message, "analyst", "not an admin")
	Contains(t, b.Runs("run served", "failed: a=fail_fast").Failure.Message, "nobody", "not an admin")
	Equal(t, b.Sent(""), 0)
}
