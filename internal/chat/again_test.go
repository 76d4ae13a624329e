package chat_test

import (
	"testing"
	"time"

	"medallion-bot/internal/command"
	. "medallion-bot/internal/testrig/chattest"
	"medallion-bot/internal/testrig/slackfake"
)

func newest(w *World, thread string) slackfake.Message {
	all := w.Slack.Replies(Data, thread)
	return all[len(all)-1]
}

func TestAButtonAsksAgainWhenItsYesNeverCame(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		report := func(statement string) {
			w.WriteJob("report", JobFile("report", "  tasks:\n"+Task("copy", "", statement)))
		}
		report("CREATE TABLE shown AS FROM silver")
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("sales", BadDay))
		root := w.Ask(Lead, "run report")
		blocked := w.Slack.Replies(Data, root)[1]
		press := func() slackfake.Message {
			before := newest(w, root)
			w.Click(Lead, blocked, "Run anyway")
			if newest(w, root).TS == before.TS {
				w.T.Fatal("the press asked nothing")
			}
			return newest(w, root)
		}
		w.Click(Lead, press(), "Cancel")
		press()
		w.Pass(time.Hour)
		w.RestartAll()
		outdated := press()
		report("CREATE OR REPLACE TABLE shown AS FROM silver")
		w.Click(Lead, outdated, "Confirm")
		w.Runs("report", 1)
		asked := press()
		w.Click(Second, blocked, "Run anyway")
		w.Click(Lead, asked, "Confirm")
		w.Click(Second, blocked, "Run anyway")
		w.Exactly(2, w.Slack.Private(Second))
		w.Runs("report", 2)
	})
}

func TestAnIncidentThatWasOpenedAgainCanBeDismissedAgain(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("sales", BadDay))
		for range 2 {
			w.Click(Lead, w.Slack.Replies(Data, w.Ask(Lead, "status 2"))[0], "Dismiss")
			w.Shows(newest(w, w.Ask(Lead, "status 2")), "dismissed by lead")
			thread := w.Ask(Lead, "ack 2")
			w.Click(Lead, newest(w, thread), "Confirm")
		}
	})
}

func TestEachWhoPressesWatchIsTold(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("slow", JobFile("slow", "  tasks:\n    - {name: ask, type: approval, message: Go on}\n"))
		w.Unattended(RunOn("slow", ""))
		thread := w.Ask(Lead, "status slow")
		for _, user := range []string{Lead, Second} {
			w.Click(user, w.Slack.Replies(Data, thread)[0], "Tell me when it ends")
		}
		w.Unattended(command.Command{Verb: command.Approve, Run: "1"})
		for _, told := range w.Thread(thread, 5)[3:] {
			w.Shows(told, "run 1 has ended")
		}
	})
}
