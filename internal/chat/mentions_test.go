package chat_test

import (
	"testing"

	. "medallion-bot/internal/testrig/chattest"
)

func TestAMentionNamesAUserOfTheAudit(t *testing.T) {
	InWorld(t, SocketMode, func(w *World) {
		w.Ask(Analyst, "jobs")
		w.Ask(Member, "help")
		for i, c := range []struct{ asked, shown, left string }{
			{"audit by <@" + Analyst + ">", "jobs", "!help"},
			{"audit by <@" + Member + ">", "help", "!jobs"}, // bot.yaml has only their group
			{"audit by <@" + Member + "|someone>", "help", "!jobs"},
			{"audit by @analyst", "jobs", "!help"},
		} {
			w.Ask(Lead, c.asked)
			w.Shows(w.Exactly(i+1, w.Slack.Private(Lead))[i], "1 request", c.shown, c.left)
		}
	})
}

func TestABareYesIsHeardInAGroupMessage(t *testing.T) {
	InWorld(t, SocketMode, func(w *World) {
		root := w.Ask(Lead, "run sales for yesterday")
		w.Send(w.Slack.Say(Lead, Data, root, "yes").With("channel_type", "mpim"))
		w.Runs("sales", 1)
	})
}
