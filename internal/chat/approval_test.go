package chat_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/testrig/slackfake"
)

var closing = jobFile("closing", "  notify: {mention: [on-call]}\n  tasks:\n"+
	"    - {name: sign-off, type: approval, message: 'Publish <!channel>?'}\n"+task("gold", "sign-off", "SELECT 1"))

func TestAQuestionIsAskedInTheRunsThreadAndAnsweredOnce(t *testing.T) {
	overBoth(t, func(w *world) {
		w.WriteJob("closing", closing)
		root := w.ask(lead, "run closing")
		w.restart()
		w.settle()
		thread := w.thread(root, 2)
		w.shows(thread[0], "Waiting for approval at sign-off")
		question := thread[1]
		w.shows(question, "Publish", "expires", "[Approve] [Decline]")
		if pings := question.Pings(); len(pings) > 0 {
			t.Errorf("the question pings %q", pings)
		}

		w.click(analyst, question, "Approve")
		w.shows(w.exactly(1, w.slack.Private(analyst))[0], "Only an admin")
		for _, stray := range []string{"yes", "approved", "approve it?"} {
			w.send(w.slack.Say(lead, data, root, stray))
		}
		w.shows(w.slack.Replies(data, root)[1], "[Approve]")

		w.click(lead, question, "Approve")
		w.click(second, question, "Approve")
		w.click(second, question, "Decline")
		for _, told := range w.exactly(2, w.slack.Private(second)) {
			w.shows(told, "lead", "approved")
		}
		thread = w.slack.Replies(data, root)
		w.shows(thread[0], "✅ *closing*")
		w.shows(thread[1], "approved by lead", "![Approve]", "![Decline]")
		w.drained()
	})
}

func TestAQuestionGoesUnderTheMessageOfASlashCommand(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.WriteJob("closing", closing)
		w.send(w.slack.Slash(lead, data, "run closing"))
		root := w.roots(data, 1)[0].TS
		w.shows(w.thread(root, 1)[0], "[Approve]")
		w.pass(25 * time.Hour)
		w.shows(w.slack.Replies(data, root)[0], "expired", "![Approve]")
		w.drained()
	})
}

func TestAnUnattendedQuestionPingsOnce(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.WriteJob("closing", closing)
		id := w.unattended(runOn("closing", "")).Run.ID
		w.restart()
		w.settle()
		question := w.roots(data, 1)[0]
		if pings := strings.Join(slices.Compact(question.Pings()), " "); !strings.Contains(pings, onCall) || strings.Contains(pings, "channel") {
			t.Errorf("the question pings %q", pings)
		}
		w.unattended(command.Command{Verb: command.Approve, Run: id})
		w.shows(w.roots(data, 1)[0], "approved by lead", "![Approve]")

		// One that was answered before Slack could be told is not asked.
		w.stop()
		id = w.unattended(runOn("closing", "")).Run.ID
		w.unattended(command.Command{Verb: command.Approve, Run: id})
		w.startChat()
		w.settle()
		w.exactly(1, w.slack.Posts(slackfake.Channel))
		w.drained()
	})
}
