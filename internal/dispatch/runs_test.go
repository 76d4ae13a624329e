package dispatch_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/sqltext"
)

const broken = "SELECT * FROM no_such_table"

func TestValuesKeepTheirSpellingThroughRestartAndRerun(t *testing.T) {
	b := start(t)
	b.job("values", "parameters: {day: 1995-03-15, store: 0042, cutoff: 06:45, country: NO, nothing: {default: null}}",
		task("big", "gate: false", "SELECT 25000000000 AS n"),
		task("use", "depends_on: [big]", "SELECT {{ params.day }}, {{ params.store }}, {{ params.cutoff }}, {{ params.country }}, "+
			"{{ params.nothing }}, {{ params.batch }}, {{ tasks.big.n }} FROM later"))
	id := b.handle(dispatch.Request{Caller: lead, Command: &command.Command{
		Verb: command.Run, Job: "values", Parameters: sqltext.Values{"batch": sqltext.Typed("9007199254740993")},
	}}, report.Started).Run.ID
	b.ends(id, "failed: big=completed use=failed")
	b.Restart()
	b.sql("CREATE TABLE later AS SELECT 1")
	run := b.runs("rerun "+id, "completed: big=not_selected use=completed")
	equal(t, run.Tasks[1].Statements[0].SQL, "SELECT '1995-03-15', '0042', '06:45', 'NO', NULL, 9007199254740993, 25000000000 FROM later")
	contains(t, asJSON(run), `"batch":9007199254740993`, `"n":25000000000`)
}

func TestABadRequestMakesNoRun(t *testing.T) {
	b := start(t)
	b.job("daily", "parameters: {mode: {default: a, enum: [a, b]}}", task("load", "", "SELECT DATE {{ params.day }}, {{ params.mode }}"))
	b.WriteJob("bad", "kind: Job\nspec: [")
	b.ask("run daily with dya = 1995-03-15", report.Refused, `"day"`)
	b.ask("run daily with day = 1995-02-30", report.Refused, "1995-02-30")
	b.ask("run daily with day = 1995-03-15, mode = c", report.Refused, "mode")
	b.ask("run daily with day = 1995-03-15 only laod", report.Refused, "load")
	b.ask("run daily with day = 03/04/1995", report.Clarify)
	b.ask("run dialy", report.Clarify, "daily")
	b.ask("run bad", report.Refused, "jobs/bad.yaml:")
	equal(t, b.ask("run daily", report.Clarify, "day (date)").Missing[0].Name, "day")
	equal(t, len(report.ResultOf[report.RunList](b.ask("runs", report.Answered)).Runs), 0)
	equal(t, b.Sent(""), 0)
}

func TestAJoinFollowsTheChosenBranch(t *testing.T) {
	b := start(t)
	b.job("branchy", "parameters: {mode: incr}",
		"    - {name: pick, type: condition, branches: [{when: \"params.mode == 'full'\", tasks: [full]}, {when: \"params.mode == 'incr'\", tasks: [incr]}]}\n",
		task("seed", "", "SELECT 1"),
		task("full", "depends_on: [seed]", broken), task("after-full", "depends_on: [full]", "SELECT 1"),
		task("incr", "depends_on: [seed]", "SELECT 1"), task("join", "depends_on: [after-full, incr]", "SELECT 1"))
	b.runs("run branchy", "completed: pick=completed seed=completed full=condition after-full=condition incr=completed join=completed")
	b.runs("run branchy with mode = full", "failed: pick=completed seed=completed full=failed after-full=upstream_failed incr=condition join=upstream_failed")
	b.runs("run branchy with mode = other", "completed: pick=completed seed=completed full=condition after-full=condition incr=condition join=condition")
	// A partial run does not take both sides, and a re-run keeps the choice.
	b.runs("run branchy from seed", "completed: pick=completed seed=completed full=condition after-full=condition incr=completed join=completed")
	b.sql("CREATE TABLE no_such_table AS SELECT 1")
	b.runs("rerun 2", "completed: pick=not_selected seed=not_selected full=completed after-full=completed incr=condition join=completed")

	plan := report.ResultOf[report.PlanResult](b.ask("plan branchy", report.Answered, "4 tasks")).Plan
	equal(t, plan.Tasks[2].Skipped, true)
}

func TestFailFastStartsNothingMore(t *testing.T) {
	b := start(t)
	tasks := []string{task("bad", "", broken), task("slow", "", "SELECT 'slow'"), task("next", "depends_on: [slow]", "SELECT 1")}
	b.job("fast", "", tasks...)
	b.job("steady", "settings: {fail_fast: false}", tasks...)
	_, release := b.Hold("slow")
	fast, steady := b.begin("run fast"), b.begin("run steady")
	for _, id := range []string{fast, steady} {
		b.until(id, func(r *report.Run) bool { return r.Tasks[0].Status == report.Failed })
	}
	release()
	b.ends(fast, "failed: bad=failed slow=completed next=fail_fast")
	b.ends(steady, "failed: bad=failed slow=completed next=completed")
}

func TestOnErrorContinueDoesNotPassARule(t *testing.T) {
	b := start(t)
	b.job("tidy", "", task("a", "on_error: continue", broken, "SELECT 7 AS v"),
		task("b", "depends_on: [a], on_error: continue, retry_count: 3, retry_delay_seconds: 0", "SELECT assert_true(false, 'wrong')", "SELECT 'never'"))
	run := b.runs("run tidy", "failed: a=completed b=failed")
	equal(t, run.Tasks[0].Statements[0].Status, report.Failed)
	equal(t, run.Tasks[0].Output["v"].Raw, "7")
	equal(t, run.Tasks[1].Attempts, 1)
	equal(t, run.Tasks[1].Statements[1].Status, report.Skipped)
	equal(t, asJSON([]string{run.Failure.Task, run.Failure.Message, run.Failure.Code}), `["b","wrong","P0001"]`)
}

func TestALostAnswerIsSentAgainOnlyWithRetries(t *testing.T) {
	b := start(t)
	b.sql("CREATE TABLE t (n INT)")
	b.job("once", "", task("load", "on_error: continue", "INSERT INTO t VALUES (1)"))
	b.job("twice", "", task("load", "retry_count: 1, retry_delay_seconds: 0.001", "SELECT 'first'", "INSERT INTO t VALUES (2)"))
	b.LoseAnswer("VALUES (1)")
	b.LoseAnswer("VALUES (2)")
	run := b.runs("run once", "failed: load=failed")
	equal(t, run.Failure.Class, "outcome_unknown")
	contains(t, run.Failure.Advice, "First check", "are in t")
	equal(t, b.runs("run twice", "completed: load=completed").Tasks[0].Attempts, 2)
	equal(t, b.Sent("'first'"), 2)
	equal(t, b.sql("SELECT string_agg(n::TEXT, '' ORDER BY n) AS v FROM t"), "122")
}

func TestTimeoutsStopTheStatement(t *testing.T) {
	b := start(t)
	const endless = "SELECT sum(a.range * b.range) FROM range(1000000) a, range(1000000) b"
	b.job("task-limit", "", task("slow", "timeout_seconds: 0.05, retry_count: 1, retry_delay_seconds: 0", endless))
	b.job("run-limit", "settings: {max_duration_minutes: 0.01}", task("slow", "retry_count: 5", endless), task("next", "depends_on: [slow]", "SELECT 1"))
	run := b.runs("run task-limit", "failed: slow=failed")
	contains(t, run.Failure.Message, "timeout_seconds")
	equal(t, run.Tasks[0].Attempts, 2)
	contains(t, b.runs("run run-limit", "failed: slow=failed next=upstream_failed").Failure.Message, "max_duration_minutes")
}

func TestCancelSendsNoMoreSQL(t *testing.T) {
	b := start(t)
	b.job("held", "", task("a", "", "SELECT 'held'", "SELECT 'never'"), task("b", "depends_on: [a]", "SELECT 'never'"))
	b.job("retrying", "", task("a", "retry_count: 3, retry_delay_seconds: 600", broken))
	reached, _ := b.Hold("held")
	running := b.begin("run held")
	queued := b.ask("run held", report.Started, "queued behind run "+running).Run.ID
	<-reached
	b.ask("cancel held", report.Started, "Run "+queued)
	b.ends(queued, "cancelled: a=cancelled b=cancelled")
	b.ask("cancel held", report.Started, "Run "+running)
	equal(t, b.ends(running, "cancelled: a=cancelled b=cancelled").Summary, "Cancelled by lead")
	b.ask("cancel "+running, report.Refused, "already ended")

	waiting := b.begin("run retrying")
	b.until(waiting, func(r *report.Run) bool { return r.Tasks[0].Failure != nil })
	b.ask("cancel "+waiting, report.Started)
	b.ends(waiting, "cancelled: a=cancelled")
	equal(t, b.Sent("no_such_table"), 1)
	equal(t, b.Sent("never"), 0)
}

func TestRunsQueueByJobAndByTable(t *testing.T) {
	b := start(t)
	b.sql("CREATE TABLE shared (n INT)", "CREATE TABLE apart (n INT)")
	b.job("first", "", task("a", "", "INSERT INTO main.shared /* held */ VALUES (1)"))
	b.job("rival", "", task("a", "", "INSERT INTO shared VALUES (2)"))
	b.job("other", "", task("a", "", "INSERT INTO apart VALUES (3)"))
	b.job("pair", "settings: {max_concurrent_runs: 2}", task("a", "", "SELECT 'held'"))
	_, release := b.Hold("held")
	ids := []string{b.begin("run first"), b.begin("run rival"), b.begin("run first"), b.begin("run pair"), b.begin("run pair"), b.begin("run pair")}
	b.runs("run other", "completed: a=completed")
	var states []string
	for _, id := range ids {
		states = append(states, string(b.read(id).Status))
	}
	equal(t, strings.Join(states, " "), "running queued queued running running queued")
	release()
	for _, id := range ids {
		b.ends(id, "completed: a=completed")
	}
	equal(t, b.sql("SELECT string_agg(n::TEXT, '' ORDER BY rowid) AS v FROM shared"), "121")
}

func TestADatasourcesSessionsAreCapped(t *testing.T) {
	t.Parallel()
	b := bot{coretestWith(t, "  narrow: {type: duckdb, max_sessions: 1}\n"), t}
	narrow := func(name string) string {
		return strings.Replace(task(name, "", "SELECT 'held'"), "warehouse", "narrow", 1)
	}
	b.job("wide", "", narrow("a"), narrow("b"), task("elsewhere", "", "SELECT 1"))
	b.job("more", "", narrow("a"))
	reached, release := b.Hold("held")
	wide, more := b.begin("run wide"), b.begin("run more")
	<-reached
	b.until(wide, func(r *report.Run) bool { return r.Tasks[2].Status == report.Completed })
	equal(t, b.read(wide).Tasks[1].Status, report.Waiting)
	equal(t, b.read(more).Tasks[0].Status, report.Waiting)
	release()
	b.ends(wide, "completed: a=completed b=completed elsewhere=completed")
	b.ends(more, "completed: a=completed")
}

func TestAJobOfSomeoneWhoIsNoAdminSendsNothing(t *testing.T) {
	b := start(t)
	b.WriteJob("owned", strings.Replace(jobFile("owned", "", task("a", "", "SELECT 1")), "name: owned", "name: owned, owner: analyst", 1))
	b.job("served", "settings: {execution_identity: service_account, service_account: nobody}", task("a", "", "SELECT 1"))
	contains(t, b.runs("run owned", "failed: a=fail_fast").Failure.Message, "analyst", "not an admin")
	contains(t, b.runs("run served", "failed: a=fail_fast").Failure.Message, "nobody", "not an admin")
	equal(t, b.Sent(""), 0)
}
