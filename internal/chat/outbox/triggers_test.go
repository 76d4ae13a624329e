package outbox_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	. "medallion-bot/internal/testrig/chattest"
	"medallion-bot/internal/trigger"
)

const hourlyDeadline = "  deadline: {cron: \"0 * * * *\"}\n  notify: {mention: [on-call]}\n  tasks:\n"

// watching lets time pass with the triggers running.
func watching(w *World, d time.Duration) {
	ctx, stop := context.WithCancel(w.T.Context())
	var running sync.WaitGroup
	running.Go(func() { trigger.Run(ctx, w.Dispatcher, slog.New(slog.DiscardHandler)) })
	w.Pass(d)
	stop()
	running.Wait()
}

func TestMissedDeadlinesShareAThreadAndResolveThere(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("hourly", JobFile("hourly", hourlyDeadline+Task("a", "", "SELECT 1")))
		watching(w, 61*time.Minute)
		root := w.Roots(Data, 1)[0]
		if w.Shows(root, "Late", "hourly", "never started"); len(root.Pings()) != 1 {
			w.T.Error("it pings", root.Pings())
		}
		w.Shows(w.Thread(w.Ask(Lead, "jobs"), 1)[0], "late")
		w.RestartAll()
		watching(w, time.Hour)
		w.Shows(w.Thread(root.TS, 1)[0], "Late again")
		w.Unattended(RunOn("hourly", ""))
		watching(w, time.Minute)
		w.Shows(w.Thread(root.TS, 2)[1], "Resolved", "Run 1 completed")
		w.Shows(w.Roots(Data, 1)[0], "Resolved", "It was late")
		w.Incidents(0)
		w.Drained()
	})
}

func TestADeadlineSpeaksInTheThreadOfTheFailureThatCausedIt(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("hourly", JobFile("hourly", hourlyDeadline+Task("a", "", "SELECT * FROM bad")))
		watching(w, time.Minute)
		w.Unattended(RunOn("hourly", ""))
		watching(w, time.Hour)
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("hourly", ""))
		watching(w, time.Minute)
		all := Transcript(w.Slack.Replies(Data, w.Roots(Data, 1)[0].TS))
		if !strings.Contains(all, "Run 1 failed at a.") || !strings.Contains(all, "no longer late") {
			w.T.Error(all)
		}
		w.Incidents(0)
		w.Drained()
	})
}

func TestADeadlineNamesTheApprovalThatARunWaitsFor(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("hourly", JobFile("hourly", hourlyDeadline+"    - {name: sign-off, type: approval, message: Publish?}\n"))
		w.Ask(Lead, "run hourly")
		watching(w, 61*time.Minute)
		w.Shows(w.Roots(Data, 1)[0], "Run 1 is waiting for approval at sign-off.")
	})
}

func TestAContinuousJobIsSilentUntilItHasAQuestion(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("stream", JobFile("stream", "  triggers: [{type: continuous}]\n  notify: {events: [success]}\n  tasks:\n"+
			Task("load", "", "CREATE TABLE IF NOT EXISTS bad (day DATE)", "CREATE TABLE IF NOT EXISTS copied (day DATE)", "INSERT INTO copied SELECT * FROM bad")+
			Task("count", "load", "SELECT count(*) AS n FROM copied")+
			"    - {name: sign-off, type: approval, message: Publish?, depends_on: [count], condition: tasks.count.n > 0}\n"))
		w.Ask(Lead, "resume stream")
		watching(w, time.Minute)
		if w.Roots(Data, 0); w.Sent("INSERT INTO copied") < 10 {
			w.T.Errorf("%d rounds in a minute", w.Sent("INSERT INTO copied"))
		}
		w.Runs("stream", 0)
		w.Ask(Lead, "run spoil day="+BadDay)
		watching(w, time.Minute)
		w.Shows(w.Roots(Data, 1)[0], "Publish?")
	})
}
