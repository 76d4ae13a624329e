package chat_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"medallion-bot/internal/trigger"
)

const hourlyDeadline = "  deadline: {cron: \"0 * * * *\"}\n  notify: {mention: [on-call]}\n  tasks:\n"

// watching lets time pass with the triggers running.
func (w *world) watching(d time.Duration) {
	ctx, stop := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() { trigger.Run(ctx, w.Dispatcher, slog.New(slog.DiscardHandler)) })
	w.pass(d)
	stop()
	running.Wait()
}

func TestMissedDeadlinesShareAThreadAndResolveThere(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.WriteJob("hourly", jobFile("hourly", hourlyDeadline+task("a", "", "SELECT 1")))
		w.watching(61 * time.Minute)
		root := w.roots(data, 1)[0]
		if w.shows(root, "Late", "hourly", "never started"); len(root.Pings()) != 1 {
			w.t.Error("it pings", root.Pings())
		}
		w.shows(w.thread(w.ask(lead, "jobs"), 1)[0], "late")
		w.restart()
		w.watching(time.Hour)
		w.shows(w.thread(root.TS, 1)[0], "Late again")
		w.unattended(runOn("hourly", ""))
		w.watching(time.Minute)
		w.shows(w.thread(root.TS, 2)[1], "Resolved", "Run 1 completed")
		w.shows(w.roots(data, 1)[0], "Resolved", "It was late")
		w.incidents(0)
		w.drained()
	})
}

func TestADeadlineSpeaksInTheThreadOfTheFailureThatCausedIt(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.WriteJob("hourly", jobFile("hourly", hourlyDeadline+task("a", "", "SELECT * FROM bad")))
		w.watching(time.Minute)
		w.unattended(runOn("hourly", ""))
		w.watching(time.Hour)
		w.unattended(runOn("spoil", badDay))
		w.unattended(runOn("hourly", ""))
		w.watching(time.Minute)
		all := transcript(w.slack.Replies(data, w.roots(data, 1)[0].TS))
		if !strings.Contains(all, "Run 1 failed at a.") || !strings.Contains(all, "no longer late") {
			w.t.Error(all)
		}
		w.incidents(0)
		w.drained()
	})
}

func TestADeadlineNamesTheApprovalThatARunWaitsFor(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.WriteJob("hourly", jobFile("hourly", hourlyDeadline+"    - {name: sign-off, type: approval, message: Publish?}\n"))
		w.ask(lead, "run hourly")
		w.watching(61 * time.Minute)
		w.shows(w.roots(data, 1)[0], "Run 1 is waiting for approval at sign-off.")
	})
}

func TestAContinuousJobIsSilentUntilItHasAQuestion(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.WriteJob("stream", jobFile("stream", "  triggers: [{type: continuous}]\n  notify: {events: [success]}\n  tasks:\n"+
			task("load", "", "CREATE TABLE IF NOT EXISTS bad (day DATE)", "CREATE TABLE IF NOT EXISTS copied (day DATE)", "INSERT INTO copied SELECT * FROM bad")+
			task("count", "load", "SELECT count(*) AS n FROM copied")+
			"    - {name: sign-off, type: approval, message: Publish?, depends_on: [count], condition: tasks.count.n > 0}\n"))
		w.ask(lead, "resume stream")
		w.watching(time.Minute)
		if w.roots(data, 0); w.Sent("INSERT INTO copied") < 10 {
			w.t.Errorf("%d rounds in a minute", w.Sent("INSERT INTO copied"))
		}
		w.runs("stream", 0)
		w.ask(lead, "run spoil day="+badDay)
		w.watching(time.Minute)
		w.shows(w.roots(data, 1)[0], "Publish?")
	})
}
