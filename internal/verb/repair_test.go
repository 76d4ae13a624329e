package verb_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
	. "medallion-bot/internal/testrig/scenario"
)

func TestAFailedRuleExplainsItselfAndReloadRepairsIt(t *testing.T) {
	b := Start(t)
	b.Medallion()
	good := b.Runs("run sales with day = 1995-03-01", AllPassed)
	b.SQL("INSERT INTO bronze VALUES ('1995-03-02', -77)")
	run := b.Runs("run sales with day = 1995-03-02", GateFailed)
	Equal(t, run.Failure.Message, "negative amount")
	Equal(t, AsJSON(run.StaleTables), `["gold"]`)
	Contains(t, AsJSON(run.Tables), `"name":"silver","state":"unchecked"`, `"name":"gold","state":"stale","held_run":"`+good.ID+`"`)
	Equal(t, run.Actions[0].Command.Verb, command.Reload)
	Equal(t, b.SQL("SELECT total AS v FROM gold"), "10")

	Contains(t, strings.Join(b.Ask("explain sales", report.Answered).Run.Differences, "\n"), "day is 1995-03-02", "silver wrote 2 rows")
	rows := b.Handle(dispatch.Request{Caller: LeadInSlack, Text: "rows " + run.ID}, report.Answered)
	Equal(t, AsJSON(report.ResultOf[report.RowsResult](rows).Rows)+AsJSON(rows.Private), `{"columns":["day","amount"],"rows":[["1995-03-02",-77]]}true`)
	b.Handle(dispatch.Request{Caller: Analyst, Text: "rows " + run.ID}, report.Refused, "admin")
	audit := AsJSON(report.ResultOf[report.AuditList](b.Ask("audit "+run.ID, report.Answered)).Audit)
	Contains(t, audit, `"verb":"rows"`, `"outcome":"refused"`)
	Equal(t, strings.Contains(audit, "-77"), false)

	b.SQL("DELETE FROM bronze WHERE amount < 0")
	b.Runs("rerun "+run.ID, "failed: dims=not_selected silver=not_selected dq=failed gold=upstream_failed")
	reloaded := b.Runs("reload "+run.ID, AllPassed)
	Equal(t, reloaded.Parameters["day"].Raw, "1995-03-02")
	Equal(t, b.SQL("SELECT total AS v FROM gold"), "20")
	b.Ask("rerun "+run.ID, report.Refused, "already repaired by run "+reloaded.ID)
}

func TestGoldIsNeverBuiltOnUncheckedSilver(t *testing.T) {
	const gateFirst = "completed: dims=not_selected silver=not_selected dq=completed gold=completed"
	b := Start(t)
	b.Medallion()
	for range 2 { // no pass is carried from one run to the next
		Contains(t, AsJSON(b.Runs("run sales only gold", gateFirst).Notes), "builds on the gate dq")
	}

	// Silver goes bad while the partial run waits in the queue.
	b.SQL("INSERT INTO bronze VALUES ('1995-03-02', -1)")
	_, release := b.Hold("INSERT INTO silver")
	b.Begin("run sales with day = 1995-03-02 only silver")
	queued := b.Begin("run sales only gold")
	release()
	b.Ends(queued, "failed: dims=not_selected silver=not_selected dq=failed gold=upstream_failed")
}

func TestAGateThatRunsAgainDoesNotRepeatItsWrites(t *testing.T) {
	b := Start(t)
	b.SQL("CREATE TABLE t (n INT)")
	b.Job("mixed", "", Task("load", "", "INSERT INTO t VALUES (1)", "SELECT assert_true(min(n) > 0, 'bad') FROM t"), Task("use", "depends_on: [load]", broken))
	run := b.Runs("run mixed", "failed: load=completed use=failed")
	b.SQL("INSERT INTO t VALUES (2)", "CREATE TABLE no_such_table AS SELECT 1")
	b.Runs("rerun "+run.ID, "completed: load=completed use=completed")
	Equal(t, b.Sent("VALUES (1)"), 1)
	Equal(t, b.Sent("assert_true"), 2)
}

func TestARerunUsesTodaysFileAndARunKeepsItsOwn(t *testing.T) {
	b := Start(t)
	version := func(first, last string) {
		b.Job("edited", "", Task("same", "gate: false", "SELECT 'held'"), Task("a", "gate: false", first),
			Task("b", "gate: false, depends_on: [a]", "SELECT 1"), Task("c", "depends_on: [b, same]", last))
	}
	version("SELECT 1", broken)
	_, release := b.Hold("held")
	id := b.Begin("run edited")
	version("SELECT 2", "SELECT 3")
	release()
	b.Ends(id, "failed: same=completed a=completed b=completed c=failed")
	run := b.Runs("rerun "+id, "completed: same=not_selected a=completed b=completed c=completed")
	Contains(t, AsJSON(run.Notes), "job file has changed", "a, c")
}

func TestAPartialRunNeedsItsOutputs(t *testing.T) {
	b := Start(t)
	b.Job("chain", "parameters: {n: 1}", Task("give", "gate: false", "SELECT {{ params.n }} + 40 AS answer"),
		Task("take", "depends_on: [give]", "SELECT {{ tasks.give.answer }} AS v"))
	b.Ask("run chain only take", report.Refused, "tasks.give.answer")
	b.Runs("run chain", "completed: give=completed take=completed")
	Equal(t, b.Runs("run chain only take", "completed: give=not_selected take=completed").Tasks[1].Output["v"].Raw, "41")
	b.Ask("run chain with n = 2 only take", report.Refused, "tasks.give.answer")
}

func TestWarehouseValuesAreForAdminsOutsideSlack(t *testing.T) {
	b := Start(t)
	b.Job("private", "", Task("give", "", "SELECT reverse('terces') AS word"),
		Task("take", "depends_on: [give]", "SELECT CAST({{ tasks.give.word }} AS INT)"))
	run := b.Runs("run private", "failed: give=completed take=failed")
	Contains(t, run.Failure.Message, "secret")
	for _, caller := range []dispatch.Caller{Analyst, LeadInSlack, {Name: "analyst", Role: Analyst.Role, Via: coretest.ViaAPI}} {
		for _, text := range []string{"status private", "explain private", "runs", "jobs", "show private", "plan private"} {
			reply := b.Handle(dispatch.Request{Caller: caller, Text: text}, report.Answered)
			if asked := caller.Name == LeadInSlack.Name && reply.Private; !asked && strings.Contains(AsJSON(reply), "secret") {
				t.Errorf("%s shows %s a value: %s", text, caller.Name, AsJSON(reply))
			}
		}
	}
}

func TestShowTracesTablesAcrossJobs(t *testing.T) {
	b := Start(t)
	b.Medallion()
	b.Job("landing", "", Task("in", "", "INSERT INTO bronze SELECT * FROM raw"))
	var lines []string
	for _, line := range report.ResultOf[report.JobResult](b.Ask("show sales", report.Answered)).Lineage {
		lines = append(lines, strings.Repeat(">", line.Depth)+line.Table+":"+line.Job)
	}
	Contains(t, strings.Join(lines, " "), "gold:sales >silver:sales >>bronze:", ">>>raw:")
}

func TestASecondReloadInAThreadSaysWhoWasFirst(t *testing.T) {
	b := Start(t)
	b.Medallion()
	say := func(who dispatch.Caller, text string, want report.Outcome, saying ...string) (id string) {
		id, _ = b.Handle(dispatch.Request{Caller: who, Text: text, Conversation: "thread"}, want, saying...).Subject()
		return id
	}
	b.SQL("INSERT INTO bronze VALUES ('1995-03-02', -77)")
	failed := b.Ends(say(LeadInSlack, "run sales with day = 1995-03-02", report.Started), GateFailed)
	b.SQL("DELETE FROM bronze WHERE amount < 0")
	repair := b.Ends(say(LeadInSlack, "reload", report.Started), AllPassed)
	first := "Run " + failed.ID + " was already repaired by run " + repair.ID + " (lead)"
	say(Deputy, "rerun", report.Refused, first)
	say(Deputy, "reload", report.Confirm, first)
	b.Ends(say(Deputy, "yes", report.Started), AllPassed)
}
