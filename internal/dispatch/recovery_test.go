package dispatch_test

import (
	"context"
	"strings"
	"testing"

	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	. "medallion-bot/internal/testrig/scenario"
)

// crashDuringRun leaves run 1 cut off in its second task, and run 2 queued.
func crashDuringRun(t *testing.T, keys string) Bot {
	b := Start(t)
	b.Job("nightly", "", Task("a", "", "SELECT 'done'"), Task("b", "depends_on: [a]"+keys, "SELECT 'before'", "SELECT 'held'"))
	reached, release := b.Hold("held")
	b.Begin("run nightly")
	b.Begin("run nightly")
	<-reached
	b.Crash()
	release()
	return b
}

func TestACrashSettlesTheRunAndTheQueueGoesOn(t *testing.T) {
	b := crashDuringRun(t, "")
	b.Open(core.Serving)
	run := b.Ends("1", "failed: a=completed b=failed")
	Equal(t, run.Failure.Class, "outcome_unknown")
	Contains(t, run.Failure.Message, "statement 2")
	Equal(t, run.Tasks[1].Statements[0].Status, report.Completed)
	b.Ends("2", "completed: a=completed b=completed")
	Equal(t, b.Sent("before"), 2)
}

func TestACrashRestartsATaskWithRetries(t *testing.T) {
	b := crashDuringRun(t, ", retry_count: 1, retry_delay_seconds: 0")
	b.WriteJob("nightly", "not: [a job") // the runs keep the version that they began with
	b.Open(core.Serving)
	Equal(t, b.Ends("1", "completed: a=completed b=completed").Tasks[1].Attempts, 2)
	b.Ends("2", "completed: a=completed b=completed")
	Equal(t, b.Sent("done"), 2)
}

func TestARunWhoseDatasourceIsGoneFailsAtStartUp(t *testing.T) {
	b := crashDuringRun(t, "")
	delete(b.Config.Datasources, "warehouse")
	b.Open(core.Serving)
	Contains(t, b.Ends("1", "failed: a=completed b=failed").Failure.Message, "warehouse")
	b.Ends("2", "failed: a=fail_fast b=fail_fast")
}

func TestWithNoServerOnlyWhatBlocksAStartIsRun(t *testing.T) {
	b := crashDuringRun(t, ", retry_count: 1, retry_delay_seconds: 0")
	b.Job("other", "", Task("a", "", "SELECT 1"))
	b.Open(core.OnDemand)
	b.Ask("status nightly", report.Answered)
	b.Runs("run other", "completed: a=completed")
	if err := b.Drain(t.Context()); err != nil {
		t.Fatal(err)
	}
	Equal(t, b.Sent("held"), 0)
	Contains(t, AsJSON(b.Runs("run nightly", "completed: a=completed b=completed").Notes), "run 1, run 2")
	Equal(t, b.Sent("held"), 3)
}

func TestStoppingLetsRunningStatementsFinishAndKeepsTheQueue(t *testing.T) {
	b := Start(t)
	b.Job("nightly", "", Task("a", "", "SELECT 'held'"), Task("b", "depends_on: [a]", "SELECT 'later'"))
	b.Job("probe", "", Task("a", "", "SELECT 1"))
	reached, release := b.Hold("held")
	first, queued := b.Begin("run nightly"), b.Begin("run nightly")
	<-reached
	closed := make(chan error)
	go func() { closed <- b.Close(context.Background()) }()
	for b.Dispatcher.Handle(t.Context(), dispatch.Request{Caller: Lead, Text: "run probe"}).Code != fault.Unavailable {
	}
	release()
	if err := <-closed; err != nil {
		t.Fatal(err)
	}
	Equal(t, b.Sent("later"), 0)
	b.Open(core.Serving)
	Equal(t, b.Ends(first, "completed: a=completed b=completed").Tasks[0].Attempts, 1)
	b.Ends(queued, "completed: a=completed b=completed")
}

func TestAStatementThatOutlastsTheStopIsNotInDoubt(t *testing.T) {
	b := Start(t)
	b.Job("nightly", "", Task("a", "", "SELECT 'held'"))
	reached, _ := b.Hold("held")
	id := b.Begin("run nightly")
	<-reached
	b.Restart()
	run := b.Ends(id, "failed: a=failed")
	Equal(t, run.Failure.Class, "interrupted")
	Equal(t, strings.HasPrefix(run.Actions[0].Label, "Re-run"), true)
}
