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

var closing = JobFile("closing", "  notify: {mention: [on-call]}\n  tasks:\n"+
	"    - {name: sign-off, type: approval, message: 'Publish <!channel>?'}\n"+Task("gold", "sign-off", "SELECT 1"))

func TestAQuestionIsAskedInTheRunsThreadAndAnsweredOnce(t *testing.T) {
	OverBoth(t, func(w *World) {
		w.WriteJob("closing", closing)
		root := w.Ask(Lead, "run closing")
		w.RestartAll()
		w.Settle()
		thread := w.Thread(root, 2)
		w.Shows(thread[0], "Waiting for approval at sign-off")
		question := thread[1]
		w.Shows(question, "Publish", "expires", "[Approve] [Decline]")
		if pings := question.Pings(); len(pings) > 0 {
			t.Errorf("the question pings %q", pings)
		}

		w.Click(Analyst, question, "Approve")
		w.Shows(w.Exactly(1, w.Slack.Private(Analyst))[0], "Only an admin")
		for _, stray := range []string{"yes", "approved", "approve it?"} {
			w.Send(w.Slack.Say(Lead, Data, root, stray))
		}
		w.Shows(w.Slack.Replies(Data, root)[1], "[Approve]")

		w.Click(Lead, question, "Approve")
		w.Click(Second, question, "Approve")
		w.Click(Second, question, "Decline")
		for _, told := range w.Exactly(2, w.Slack.Private(Second)) {
			w.Shows(told, "lead", "approved")
		}
		thread = w.Slack.Replies(Data, root)
		w.Shows(thread[0], "✅ *closing*")
		w.Shows(thread[1], "approved by lead", "![Approve]", "![Decline]")
		w.Drained()
	})
}

func TestAQuestionGoesUnderTheMessageOfASlashCommand(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("closing", closing)
		w.Send(w.Slack.Slash(Lead, Data, "run closing"))
		root := w.Roots(Data, 1)[0].TS
		w.Shows(w.Thread(root, 1)[0], "[Approve]")
		w.Pass(25 * time.Hour)
		w.Shows(w.Slack.Replies(Data, root)[0], "expired", "![Approve]")
		w.Drained()
	})
}

func TestAnUnattendedQuestionPingsOnce(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("closing", closing)
		id := w.Unattended(RunOn("closing", "")).Run.ID
		w.RestartAll()
		w.Settle()
		question := w.Roots(Data, 1)[0]
		if pings := strings.Join(slices.Compact(question.Pings()), " "); !strings.Contains(pings, OnCall) || strings.Contains(pings, "channel") {
			t.Errorf("the question pings %q", pings)
		}
		w.Unattended(command.Command{Verb: command.Approve, Run: id})
		w.Shows(w.Roots(Data, 1)[0], "approved by lead", "![Approve]")

		// One that was answered before Slack could be told is not asked.
		w.StopChat()
		id = w.Unattended(RunOn("closing", "")).Run.ID
		w.Unattended(command.Command{Verb: command.Approve, Run: id})
		w.StartChat()
		w.Settle()
		w.Exactly(1, w.Slack.Posts(slackfake.Channel))
		w.Drained()
	})
}
