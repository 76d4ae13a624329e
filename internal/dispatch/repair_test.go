package dispatch_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

func TestAFailedRuleExplainsItselfAndReloadRepairsIt(t *testing.T) {
	b := start(t)
	b.medallion()
	good := b.runs("run sales with day = 1995-03-01", allPassed)
	b.sql("INSERT INTO bronze VALUES ('1995-03-02', -77)")
	run := b.runs("run sales with day = 1995-03-02", gateFailed)
	equal(t, run.Failure.Message, "negative amount")
	equal(t, asJSON(run.StaleTables), `["gold"]`)
	contains(t, asJSON(run.Tables), `"name":"silver","state":"unchecked"`, `"name":"gold","state":"stale","held_run":"`+good.ID+`"`)
	equal(t, run.Actions[0].Command.Verb, command.Reload)
	equal(t, b.sql("SELECT total AS v FROM gold"), "10")

	contains(t, strings.Join(b.ask("explain sales", report.Answered).Run.Differences, "\n"), "day is 1995-03-02", "silver wrote 2 rows")
	rows := b.handle(dispatch.Request{Caller: leadInSlack, Text: "rows " + run.ID}, report.Answered)
	equal(t, asJSON(report.ResultOf[report.RowsResult](rows).Rows)+asJSON(rows.Private), `{"columns":["day","amount"],"rows":[["1995-03-02",-77]]}true`)
	b.handle(dispatch.Request{Caller: analyst, Text: "rows " + run.ID}, report.Refused, "admin")
	audit := asJSON(report.ResultOf[report.AuditList](b.ask("audit "+run.ID, report.Answered)).Audit)
	contains(t, audit, `"verb":"rows"`, `"outcome":"refused"`)
	equal(t, strings.Contains(audit, "-77"), false)

	b.sql("DELETE FROM bronze WHERE amount < 0")
	b.runs("rerun "+run.ID, "failed: dims=not_selected silver=not_selected dq=failed gold=upstream_failed")
	reloaded := b.runs("reload "+run.ID, allPassed)
	equal(t, reloaded.Parameters["day"].Raw, "1995-03-02")
	equal(t, b.sql("SELECT total AS v FROM gold"), "20")
	b.ask("rerun "+run.ID, report.Refused, "already repaired by run "+reloaded.ID)
}

func TestGoldIsNeverBuiltOnUncheckedSilver(t *testing.T) {
	const gateFirst = "completed: dims=not_selected silver=not_selected dq=completed gold=completed"
	b := start(t)
	b.medallion()
	for range 2 { // no pass is carried from one run to the next
		contains(t, asJSON(b.runs("run sales only gold", gateFirst).Notes), "builds on the gate dq")
	}

	// Silver goes bad while the partial run waits in the queue.
	b.sql("INSERT INTO bronze VALUES ('1995-03-02', -1)")
	_, release := b.Hold("INSERT INTO silver")
	b.begin("run sales with day = 1995-03-02 only silver")
	queued := b.begin("run sales only gold")
	release()
	b.ends(queued, "failed: dims=not_selected silver=not_selected dq=failed gold=upstream_failed")
}

func TestAGateThatRunsAgainDoesNotRepeatItsWrites(t *testing.T) {
	b := start(t)
	b.sql("CREATE TABLE t (n INT)")
	b.job("mixed", "", task("load", "", "INSERT INTO t VALUES (1)", "SELECT assert_true(min(n) > 0, 'bad') FROM t"), task("use", "depends_on: [load]", broken))
	run := b.runs("run mixed", "failed: load=completed use=failed")
	b.sql("INSERT INTO t VALUES (2)", "CREATE TABLE no_such_table AS SELECT 1")
	b.runs("rerun "+run.ID, "completed: load=completed use=completed")
	equal(t, b.Sent("VALUES (1)"), 1)
	equal(t, b.Sent("assert_true"), 2)
}

func TestARerunUsesTodaysFileAndARunKeepsItsOwn(t *testing.T) {
	b := start(t)
	version := func(first, last string) {
		b.job("edited", "", task("same", "gate: false", "SELECT 'held'"), task("a", "gate: false", first),
			task("b", "gate: false, depends_on: [a]", "SELECT 1"), task("c", "depends_on: [b, same]", last))
	}
	version("SELECT 1", broken)
	_, release := b.Hold("held")
	id := b.begin("run edited")
	version("SELECT 2", "SELECT 3")
	release()
	b.ends(id, "failed: same=completed a=completed b=completed c=failed")
	run := b.runs("rerun "+id, "completed: same=not_selected a=completed b=completed c=completed")
	contains(t, asJSON(run.Notes), "job file has changed", "a, c")
}

func TestAPartialRunNeedsItsOutputs(t *testing.T) {
	b := start(t)
	b.job("chain", "parameters: {n: 1}", task("give", "gate: false", "SELECT {{ params.n }} + 40 AS answer"),
		task("take", "depends_on: [give]", "SELECT {{ tasks.give.answer }} AS v"))
	b.ask("run chain only take", report.Refused, "tasks.give.answer")
	b.runs("run chain", "completed: give=completed take=completed")
	equal(t, b.runs("run chain only take", "completed: give=not_selected take=completed").Tasks[1].Output["v"].Raw, "41")
	b.ask("run chain with n = 2 only take", report.Refused, "tasks.give.answer")
}

func TestWarehouseValuesAreForAdminsOutsideSlack(t *testing.T) {
	b := start(t)
	b.job("private", "", task("give", "", "SELECT reverse('terces') AS word"),
		task("take", "depends_on: [give]", "SELECT CAST({{ tasks.give.word }} AS INT)"))
	run := b.runs("run private", "failed: give=completed take=failed")
	contains(t, run.Failure.Message, "secret")
	for _, caller := range []dispatch.Caller{analyst, leadInSlack, {Name: "analyst", Role: analyst.Role, Via: dispatch.ViaAPI}} {
		for _, text := range []string{"status private", "explain private", "runs", "jobs", "show private", "plan private"} {
			reply := b.handle(dispatch.Request{Caller: caller, Text: text}, report.Answered)
			if asked := caller == leadInSlack && reply.Private; !asked && strings.Contains(asJSON(reply), "secret") {
				t.Errorf("%s shows %s a value: %s", text, caller.Name, asJSON(reply))
			}
		}
	}
}

func TestShowTracesTablesAcrossJobs(t *testing.T) {
	b := start(t)
	b.medallion()
	b.job("landing", "", task("in", "", "INSERT INTO bronze SELECT * FROM raw"))
	var lines []string
	for _, line := range report.ResultOf[report.JobResult](b.ask("show sales", report.Answered)).Job.Lineage {
		lines = append(lines, strings.Repeat(">", line.Depth)+line.Table+":"+line.Job)
	}
	contains(t, strings.Join(lines, " "), "gold:sales >silver:sales >>bronze:", ">>>raw:")
}
