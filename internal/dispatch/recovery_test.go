package dispatch_test

import (
	"context"
	"strings"
	"testing"

	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

// crashDuringRun leaves run 1 cut off in its second task, and run 2 queued.
func crashDuringRun(t *testing.T, keys string) bot {
	b := start(t)
	b.job("nightly", "", task("a", "", "SELECT 'done'"), task("b", "depends_on: [a]"+keys, "SELECT 'before'", "SELECT 'held'"))
	reached, release := b.Hold("held")
	b.begin("run nightly")
	b.begin("run nightly")
	<-reached
	b.Crash()
	release()
	return b
}

func TestACrashSettlesTheRunAndTheQueueGoesOn(t *testing.T) {
	b := crashDuringRun(t, "")
	b.Open(core.Serving)
	run := b.ends("1", "failed: a=completed b=failed")
	equal(t, run.Failure.Class, "outcome_unknown")
	contains(t, run.Failure.Message, "statement 2")
	equal(t, run.Tasks[1].Statements[0].Status, report.Completed)
	b.ends("2", "completed: a=completed b=completed")
	equal(t, b.Sent("before"), 2)
}

func TestACrashRestartsATaskWithRetries(t *testing.T) {
	b := crashDuringRun(t, ", retry_count: 1, retry_delay_seconds: 0")
	b.WriteJob("nightly", "not: [a job") // the runs keep the version that they began with
	b.Open(core.Serving)
	equal(t, b.ends("1", "completed: a=completed b=completed").Tasks[1].Attempts, 2)
	b.ends("2", "completed: a=completed b=completed")
	equal(t, b.Sent("done"), 2)
}

func TestARunWhoseDatasourceIsGoneFailsAtStartUp(t *testing.T) {
	b := crashDuringRun(t, "")
	delete(b.Config.Datasources, "warehouse")
	b.Open(core.Serving)
	contains(t, b.ends("1", "failed: a=completed b=failed").Failure.Message, "warehouse")
	b.ends("2", "failed: a=fail_fast b=fail_fast")
}

func TestWithNoServerOnlyWhatBlocksAStartIsRun(t *testing.T) {
	b := crashDuringRun(t, ", retry_count: 1, retry_delay_seconds: 0")
	b.job("other", "", task("a", "", "SELECT 1"))
	b.Open(core.OnDemand)
	b.ask("status nightly", report.Answered)
	b.runs("run other", "completed: a=completed")
	if err := b.Drain(t.Context()); err != nil {
		t.Fatal(err)
	}
	equal(t, b.Sent("held"), 0)
	contains(t, asJSON(b.runs("run nightly", "completed: a=completed b=completed").Notes), "run 1, run 2")
	equal(t, b.Sent("held"), 3)
}

func TestStoppingLetsRunningStatementsFinishAndKeepsTheQueue(t *testing.T) {
	b := start(t)
	b.job("nightly", "", task("a", "", "SELECT 'held'"), task("b", "depends_on: [a]", "SELECT 'later'"))
	b.job("probe", "", task("a", "", "SELECT 1"))
	reached, release := b.Hold("held")
	first, queued := b.begin("run nightly"), b.begin("run nightly")
	<-reached
	closed := make(chan error)
	go func() { closed <- b.Close(context.Background()) }()
	for b.Dispatcher.Handle(t.Context(), dispatch.Request{Caller: lead, Text: "run probe"}).Code != fault.Unavailable {
	}
	release()
	if err := <-closed; err != nil {
		t.Fatal(err)
	}
	equal(t, b.Sent("later"), 0)
	b.Open(core.Serving)
	equal(t, b.ends(first, "completed: a=completed b=completed").Tasks[0].Attempts, 1)
	b.ends(queued, "completed: a=completed b=completed")
}

func TestAStatementThatOutlastsTheStopIsNotInDoubt(t *testing.T) {
	b := start(t)
	b.job("nightly", "", task("a", "", "SELECT 'held'"))
	reached, _ := b.Hold("held")
	id := b.begin("run nightly")
	<-reached
	b.Restart()
	run := b.ends(id, "failed: a=failed")
	equal(t, run.Failure.Class, "interrupted")
	equal(t, strings.HasPrefix(run.Actions[0].Label, "Re-run"), true)
}
