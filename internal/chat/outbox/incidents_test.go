package outbox_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/command"
	. "medallion-bot/internal/testrig/chattest"
	"medallion-bot/internal/testrig/slackfake"
)

func TestOneIncidentHasOneThread(t *testing.T) {
	InWorld(t, SocketMode, func(w *World) {
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("sales", BadDay))
		root := w.Roots(Data, 1)[0]
		if !slices.Equal(root.Pings(), []string{"<!subteam^" + OnCall + ">"}) {
			w.T.Error("it pings", root.Pings())
		}

		w.RestartAll()
		w.Unattended(RunOn("sales", BadDay))
		again := w.Thread(root.TS, 2)[1]
		if w.Shows(again, "Failed again"); len(again.Pings()) > 0 {
			w.T.Error("it pings anew")
		}

		w.Unattended(RunOn("sales", NextDay))
		w.Unattended(RunOn("mend", ""))
		partial := RunOn("sales", BadDay)
		partial.Task = "silver"
		w.Unattended(partial)
		w.Shows(w.Roots(Data, 1)[0], "!Resolved")
		w.Thread(root.TS, 2)

		w.Send(w.Slack.Say(Member, Data, root.TS, "reload"))
		w.Shows(w.Roots(Data, 1)[0], "Resolved", "![Reload]")
		if all := Transcript(w.Thread(root.TS, 4)); !strings.Contains(all, "repaired "+BadDay) {
			w.T.Error(all)
		}
		w.Incidents(0)
		w.Drained()

		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("sales", BadDay))
		w.Roots(Data, 2)
	})
}

func TestALatePressDoesNotUndoResolved(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("sales", BadDay))
		w.Unattended(RunOn("mend", ""))
		root := w.Roots(Data, 1)[0]
		w.Click(Lead, root, "Reload")
		w.Click(Second, root, "Reload")
		w.Shows(w.Roots(Data, 1)[0], "Resolved")
		w.Drained()
	})
}

func TestAnIncidentIsResolvedWhenItsLastDayIs(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		for _, day := range []string{BadDay, NextDay} {
			w.Unattended(RunOn("spoil", day))
			w.Unattended(RunOn("sales", day))
		}
		w.Unattended(RunOn("mend", ""))
		w.Unattended(RunOn("sales", NextDay))
		root := w.Roots(Data, 1)[0]
		w.Shows(root, "!Resolved")
		w.Shows(w.Thread(root.TS, 3)[2], "Still failed: "+BadDay)

		w.Unattended(command.Command{Verb: command.Backfill, Job: "sales", From: "1995-03-14", To: BadDay})
		w.Shows(w.Roots(Data, 1)[0], "*Resolved*", "back-fill b1 repaired")
		w.Incidents(0)
	})
}

func TestAJobThatReadsNoDateIsRepairedByItsNextSuccess(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Unattended(RunOn("mend", ""))
		w.Pass(24 * time.Hour)
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("mend", ""))
		w.Shows(w.Roots(Data, 1)[0], "Resolved")
	})
}

func TestAnIncidentKeepsItsOrderThroughAnOutage(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		heal := w.Slack.Inject(Unavailable)
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("sales", BadDay))
		w.StopChat()
		w.Unattended(RunOn("sales", BadDay))
		w.Unattended(RunOn("mend", ""))
		w.Unattended(RunOn("sales", BadDay))
		heal()
		w.RestartAll()
		w.Settle()
		root := w.Roots(Data, 1)[0]
		w.Shows(root, "Resolved")
		thread := w.Thread(root.TS, 3)
		w.Shows(thread[1], "Failed again")
		w.Shows(thread[2], "Resolved")
		w.Drained()
	})
}

func TestNotifyChoosesTheChannelAndEvents(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		const sales = "C0SALES"
		w.Slack.SetChannel(sales, slackfake.Joined)
		w.WriteJob("loud", JobFile("loud", "  notify: {channel: C0SALES, events: [success]}\n  tasks:\n"+Task("only", "", "SELECT * FROM bad")))
		w.WriteJob("lost", JobFile("lost", "  notify: {channel: C0MISSING}\n  tasks:\n"+Task("only", "", "SELECT * FROM nowhere")))
		w.Unattended(RunOn("loud", ""))
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("loud", ""))
		w.Shows(w.Roots(sales, 1)[0], "✅ *loud*")
		w.Roots(Data, 0)

		w.Unattended(RunOn("lost", ""))
		w.Shows(w.Roots(Data, 1)[0], "❌ *lost*")
		w.Incidents(1)
		w.Pass(36 * 24 * time.Hour)
		w.Incidents(0)
		w.Drained()
	})
}

func TestAnUnattendedBackfillThatFailsShowsItsDays(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(command.Command{Verb: command.Backfill, Job: "sales", From: "1995-03-14", To: NextDay})
		root := w.Roots(Data, 1)[0]
		w.Shows(w.Thread(root.TS, 2)[0], "🟩🟥⬜")
		w.Unattended(RunOn("mend", ""))
		w.Send(w.Slack.Say(Lead, Data, root.TS, "rerun"))
		w.Shows(w.Roots(Data, 1)[0], "Resolved")
	})
}
