package chat_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/command"
	"medallion-bot/internal/testrig/slackfake"
)

const badDay, nextDay = "1995-03-15", "1995-03-16"

func (w *world) incidents(n int) {
	w.t.Helper()
	if all, err := mailbox.Of(w.Dispatcher).Incidents(); err != nil || len(all) != n {
		w.t.Errorf("want %d incidents: %+v, %v", n, all, err)
	}
}

func TestOneIncidentHasOneThread(t *testing.T) {
	inWorld(t, socketMode, func(w *world) {
		w.unattended(runOn("spoil", badDay))
		w.unattended(runOn("sales", badDay))
		root := w.roots(data, 1)[0]
		if !slices.Equal(root.Pings(), []string{"<!subteam^" + onCall + ">"}) {
			w.t.Error("it pings", root.Pings())
		}

		w.restart()
		w.unattended(runOn("sales", badDay))
		again := w.thread(root.TS, 2)[1]
		if w.shows(again, "Failed again"); len(again.Pings()) > 0 {
			w.t.Error("it pings anew")
		}

		w.unattended(runOn("sales", nextDay))
		w.unattended(runOn("mend", ""))
		partial := runOn("sales", badDay)
		partial.Task = "silver"
		w.unattended(partial)
		w.shows(w.roots(data, 1)[0], "!Resolved")
		w.thread(root.TS, 2)

		w.send(w.slack.Say(member, data, root.TS, "reload"))
		w.shows(w.roots(data, 1)[0], "Resolved", "![Reload]")
		if all := transcript(w.thread(root.TS, 4)); !strings.Contains(all, "repaired "+badDay) {
			w.t.Error(all)
		}
		w.incidents(0)
		w.drained()

		w.unattended(runOn("spoil", badDay))
		w.unattended(runOn("sales", badDay))
		w.roots(data, 2)
	})
}

func TestALatePressDoesNotUndoResolved(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.unattended(runOn("spoil", badDay))
		w.unattended(runOn("sales", badDay))
		w.unattended(runOn("mend", ""))
		root := w.roots(data, 1)[0]
		w.click(lead, root, "Reload")
		w.click(second, root, "Reload")
		w.shows(w.roots(data, 1)[0], "Resolved")
		w.drained()
	})
}

func TestAnIncidentIsResolvedWhenItsLastDayIs(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		for _, day := range []string{badDay, nextDay} {
			w.unattended(runOn("spoil", day))
			w.unattended(runOn("sales", day))
		}
		w.unattended(runOn("mend", ""))
		w.unattended(runOn("sales", nextDay))
		root := w.roots(data, 1)[0]
		w.shows(root, "!Resolved")
		w.shows(w.thread(root.TS, 3)[2], "Still failed: "+badDay)

		w.unattended(command.Command{Verb: command.Backfill, Job: "sales", From: "1995-03-14", To: badDay})
		w.shows(w.roots(data, 1)[0], "*Resolved*", "back-fill b1 repaired")
		w.incidents(0)
	})
}

func TestAJobThatReadsNoDateIsRepairedByItsNextSuccess(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.unattended(runOn("mend", ""))
		w.pass(24 * time.Hour)
		w.unattended(runOn("spoil", badDay))
		w.unattended(runOn("mend", ""))
		w.shows(w.roots(data, 1)[0], "Resolved")
	})
}

func TestAnIncidentKeepsItsOrderThroughAnOutage(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		heal := w.slack.Inject(unavailable)
		w.unattended(runOn("spoil", badDay))
		w.unattended(runOn("sales", badDay))
		w.stop()
		w.unattended(runOn("sales", badDay))
		w.unattended(runOn("mend", ""))
		w.unattended(runOn("sales", badDay))
		heal()
		w.restart()
		w.settle()
		root := w.roots(data, 1)[0]
		w.shows(root, "Resolved")
		thread := w.thread(root.TS, 3)
		w.shows(thread[1], "Failed again")
		w.shows(thread[2], "Resolved")
		w.drained()
	})
}

func TestNotifyChoosesTheChannelAndEvents(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		const sales = "C0SALES"
		w.slack.SetChannel(sales, slackfake.Joined)
		w.WriteJob("loud", jobFile("loud", "  notify: {channel: C0SALES, events: [success]}\n  tasks:\n"+task("only", "", "SELECT * FROM bad")))
		w.WriteJob("lost", jobFile("lost", "  notify: {channel: C0MISSING}\n  tasks:\n"+task("only", "", "SELECT * FROM nowhere")))
		w.unattended(runOn("loud", ""))
		w.unattended(runOn("spoil", badDay))
		w.unattended(runOn("loud", ""))
		w.shows(w.roots(sales, 1)[0], "✅ *loud*")
		w.roots(data, 0)

		w.unattended(runOn("lost", ""))
		w.shows(w.roots(data, 1)[0], "❌ *lost*")
		w.incidents(1)
		w.pass(36 * 24 * time.Hour)
		w.incidents(0)
		w.drained()
	})
}

func TestAnUnattendedBackfillThatFailsShowsItsDays(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.unattended(runOn("spoil", badDay))
		w.unattended(command.Command{Verb: command.Backfill, Job: "sales", From: "1995-03-14", To: nextDay})
		root := w.roots(data, 1)[0]
		w.shows(w.thread(root.TS, 2)[0], "🟩🟥⬜")
		w.unattended(runOn("mend", ""))
		w.send(w.slack.Say(lead, data, root.TS, "rerun"))
		w.shows(w.roots(data, 1)[0], "Resolved")
	})
}
