package trust_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

func approval(name, keys string) string {
	return fmt.Sprintf("    - {name: %s, type: approval, message: Publish?, %s}\n", name, keys)
}

// closeJob loads s, checks it, waits for a yes, and sums it into gold.
func (b bot) closeJob(spec, approvalKeys string) {
	b.Job("close", spec, task("load", "", "DELETE FROM s", "INSERT INTO s SELECT * FROM bronze"), task("dq", "depends_on: [load]", rule),
		approval("sign-off", "depends_on: [dq], "+approvalKeys), task("gold", "depends_on: [sign-off]", sumUp))
}

func (b bot) parked(id string) *report.Run {
	b.T.Helper()
	return b.Until(id, func(r *report.Run) bool { return r.Parked })
}

func (b bot) waits(text string) string {
	b.T.Helper()
	return b.parked(b.begin(text)).ID
}

const signedOff = "completed: load=completed dq=completed sign-off=completed gold=completed"

func TestAnApprovalIsGivenOnceByAnAdmin(t *testing.T) {
	onBoth(t, func(b bot) {
		b.closeJob("", "")
		id := b.waits("run close")
		run := b.Read(id)
		b.is("running Waiting for approval at sign-off waiting pending", run.Status, run.Summary, run.Tasks[2].Status, run.Tasks[3].Status)
		b.is("24h0m0s", run.Tasks[2].Approval.ExpiresAt.Sub(run.Tasks[2].StartedAt).Round(time.Hour))
		b.is("[sign-off]", report.ResultOf[report.RunList](b.ask("runs close", report.Answered)).Runs[0].Waiting)
		b.Handle(dispatch.Request{Caller: analyst, Text: "approve " + id}, report.Refused, "Only an admin")

		b.press(run.Actions[0], report.Started, "deputy approved sign-off")
		b.ask("approve "+id, report.Refused, "deputy already approved")
		b.ask("decline "+id, report.Refused, "deputy already approved")
		b.is("deputy", b.Ends(id, signedOff).Tasks[2].Approval.ApprovedBy)
		b.has("115", "total", "gold")
		audit, _ := json.Marshal(b.ask("audit by deputy", report.Answered))
		b.contains(string(audit), `"verb":"approve"`)
	})
}

func TestNothingButAnOrderApproves(t *testing.T) {
	b := onDuckDB(t)
	b.closeJob("", "")
	say := func(text string) report.Reply {
		return b.Dispatcher.Handle(t.Context(), dispatch.Request{Caller: lead, Text: text, Conversation: "thread"})
	}
	id := b.parked(say("run close").Run.ID).ID
	for _, text := range []string{
		"yes", "ok", "go ahead", "approved", "approve", "lgtm", "no", "approve N?", "should I approve N", "can we approve run N?", "did you approve N",
		"who approved N?", "is N approved", "don't approve N", "do not approve it yet", "I will approve N tomorrow", "approve N if the numbers are right",
		"how do I approve N", "what happens if I decline N", "why would I reject N", "I approve of N", "approve N at 5pm", "lead said approve N",
	} {
		text = strings.ReplaceAll(text, "N", id)
		if reply := say(text); reply.Outcome == report.Started || !b.Read(id).Parked {
			t.Fatalf("%q: %s", text, reply.Text)
		}
	}
	b.contains(say("sign off on run "+id).Text, "lead approved")
	b.Ends(id, signedOff)

	for _, text := range []string{"approve close", "please approve it", "approve N only sign-off", "approve run N"} {
		id = b.parked(say("run close").Run.ID).ID
		b.contains(say(strings.ReplaceAll(text, "N", id)).Text, "lead approved")
		b.Ends(id, signedOff)
	}
}

func TestADeclinedOrCancelledRunWritesNoGoldAndItsRerunAsksAgain(t *testing.T) {
	b := onDuckDB(t)
	b.closeJob("", "")
	id := b.waits("run close")
	b.ask("decline "+id, report.Started)
	run := b.Ends(id, "failed: load=completed dq=completed sign-off=failed gold=upstream_failed")
	b.is("declined Declined at sign-off", run.Failure.Class, run.Summary)
	b.ask("approve "+id, report.Refused, "lead already declined")

	id = b.waits("rerun " + id)
	b.ask("cancel "+id, report.Started)
	b.Ends(id, "cancelled: load=not_selected dq=completed sign-off=cancelled gold=cancelled")
	b.ask("approve "+id, report.Refused, "was stopped")
	b.has("", "total", "gold")

	id = b.waits("rerun " + id)
	b.ask("approve "+id, report.Started)
	b.Ends(id, "completed: load=not_selected dq=completed sign-off=completed gold=completed")
}

func TestLeavingTasksOutIsNoWayRoundAnApproval(t *testing.T) {
	b := onDuckDB(t)
	b.closeJob("", "")
	id := b.waits("run close")
	b.ask("approve "+id, report.Started)
	b.Ends(id, signedOff)
	for _, text := range []string{"run close only gold", "run close from gold"} {
		id = b.waits(text)
		b.ask("decline "+id, report.Started)
		b.Ends(id, "failed: load=not_selected dq=completed sign-off=failed gold=upstream_failed")
	}
	b.has("115", "total", "gold")
}

func TestAWaitHoldsNoTurnAndBadRowsFailTheRecheck(t *testing.T) {
	onBoth(t, func(b bot) {
		b.closeJob("", "")
		id := b.waits("run close")
		b.SQL("INSERT INTO s VALUES ('2020-03-01', -5)", "DELETE FROM gold")
		b.ask("approve "+id, report.Started)
		b.contains(b.Ends(id, "failed: load=completed dq=failed sign-off=upstream_failed gold=upstream_failed").Failure.Message, "negative amount")
		b.has("", "total", "gold")
		b.is("unchecked", b.state("s"))
	})
}

func TestStagingThatWasReplacedDuringAWaitIsMadeAgain(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("close", "settings: {max_concurrent_runs: 2}", task("load", "", "DELETE FROM s", loadDay), task("dq", "depends_on: [load]", rule),
			approval("sign-off", "depends_on: [dq]"), task("gold", "depends_on: [sign-off]", sumUp))
		first, second := b.waits("run close with day = 2020-03-01"), b.waits("run close with day = 2020-03-02")
		b.ask("approve close", report.Clarify, "Several runs")
		b.ask("approve "+first, report.Started)
		b.ask("approve "+second, report.Started)
		b.contains(strings.Join(b.Ends(first, signedOff).Notes, " "), "ran again after it: load, dq")
		b.Ends(second, signedOff)
		b.has("7 100", "total", "gold")
	})
}

func TestAWaitSurvivesAStopAndAKillAtAnyCommit(t *testing.T) {
	b := onDuckDB(t)
	b.Job("close", "", task("dq", "retry_count: 1, retry_delay_seconds: 0", rule), approval("sign-off", "depends_on: [dq]"),
		task("gold", "depends_on: [sign-off], retry_count: 1, retry_delay_seconds: 0", "DELETE FROM gold", sumUp))
	var snapshots [][]byte
	stop := b.Dispatcher.Subscribe(func(dispatch.Change) { snapshots = append(snapshots, b.Snapshot()) })
	id := b.waits("run close")
	b.ask("approve "+id, report.Started)
	b.Wait(id)
	stop()
	for _, snapshot := range snapshots {
		b.CrashTo(snapshot)
		b.Open(core.Serving)
		if asked := b.Read(id).Tasks[1].Approval; asked == nil || asked.ApprovedBy == "" {
			b.parked(id)
			b.Restart()
			b.ask("approve "+id, report.Started)
		}
		b.Ends(id, "completed: dq=completed sign-off=completed gold=completed")
	}
}

func TestAWaitExpiresAndIsNoPartOfTheRunsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := start(t, "type: duckdb", "")
		b.closeJob("settings: {max_duration_minutes: 1}", "timeout_seconds: 7200")
		var id string
		for range 4 {
			id = b.waits("run close")
			time.Sleep(time.Hour)
			b.is("[]", b.Read(id).Notes)
			b.ask("approve "+id, report.Started)
			b.Ends(id, signedOff)
		}
		id = b.waits("run close")
		time.Sleep(2 * time.Hour)
		run := b.Ends(id, "failed: load=completed dq=completed sign-off=failed gold=upstream_failed")
		b.contains(run.Failure.Class+run.Failure.Message, "timeout", "Nobody answered")
		b.ask("approve "+id, report.Refused, "expired")

		id = b.waits("run close")
		b.Stop()
		time.Sleep(3 * time.Hour)
		b.Open(core.Serving)
		b.ask("approve "+id, report.Refused, "expired")
	})
}

func TestAnAnswerIsForOneQuestion(t *testing.T) {
	b := onDuckDB(t)
	b.Job("close", "", approval("finance", ""), approval("legal", ""), approval("board", "depends_on: [finance, legal]"))
	id := b.waits("run close")
	b.ask("approve "+id, report.Clarify, "finance, legal")
	b.ask("approve "+id+" only board", report.Refused, "Nothing of that name")
	finance := b.Read(id).Actions[0]
	b.press(finance, report.Started)
	b.ask("approve "+id, report.Started, "legal")
	b.Until(id, func(r *report.Run) bool { return r.Tasks[2].Status == report.Waiting })
	b.press(finance, report.Refused, "deputy already approved finance")
	b.ask("approve "+id+" only board", report.Started)
	b.Ends(id, "completed: finance=completed legal=completed board=completed")
}

func TestABackfillWaitsForItsApproval(t *testing.T) {
	b := onDuckDB(t)
	b.silverJob(approval("sign-off", "depends_on: [dq], backfill: once"), task("gold", "depends_on: [sign-off], backfill: once", sumUp))
	id, _ := b.Handle(dispatch.Request{Caller: lead, Text: "backfill silver from 2020-03-01 to 2020-03-02", Yes: true}, report.Started).Subject()
	changed, stop := b.Dispatcher.Watch(id)
	defer stop()
	for backfill, _ := b.Dispatcher.Backfill(lead, id); !backfill.Parked; backfill, _ = b.Dispatcher.Backfill(lead, id) {
		<-changed
	}
	b.press(report.Action{Command: command.Command{Verb: command.Approve, Run: id}}, report.Started)
	b.is("completed", b.backfill(id).Status)
	b.has("107", "total", "gold")
}

func TestARunQueuedBehindAWaitKeepsNoOtherJobWaiting(t *testing.T) {
	b := onDuckDB(t)
	b.closeJob("", "")
	first := b.waits("run close")
	second := b.queued("run close", "run "+first)
	b.SQL("INSERT INTO s VALUES ('2020-03-01', 1)")
	b.ask("approve close", report.Started, "run "+first)
	b.ask("approve "+b.parked(second).ID, report.Started)
	b.Ends(second, signedOff)
	b.has("115 116", "total", "gold")
}

func TestARunThatFailsAfterItWasOvertakenLeavesTheDayLoaded(t *testing.T) {
	b := onDuckDB(t)
	b.Job("close", "settings: {max_concurrent_runs: 2}", task("load", "", loadDay), approval("sign-off", "depends_on: [load]"))
	first, second := b.waits("run close with day = 2020-03-01"), b.waits("run close with day = 2020-03-01")
	b.ask("approve "+second, report.Started)
	b.Wait(second)
	b.ask("decline "+first, report.Started)
	b.Wait(first)
	b.is("loaded", b.days("days close from 2020-03-01 to 2020-03-01"))
}
