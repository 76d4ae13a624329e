package chat_test

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/testrig/slackfake"
	"medallion-bot/internal/trigger"
)

func TestAMentionGetsOneReplyThatFollowsTheRun(t *testing.T) {
	overBoth(t, func(w *world) {
		_, release := w.Hold("then-marker")
		root := w.ask(lead, "run quick")
		w.shows(w.thread(root, 1)[0], "🔄 *quick*", "<https://bot.example.com/runs/1|run 1>", "first", "[Cancel")
		release()
		w.settle()
		w.shows(w.thread(root, 1)[0], "✅ *quick*", "![Cancel", "!🔄")
		w.drained()
	})
}

func TestTheThreadSeesAFailureThroughToTheFix(t *testing.T) {
	overBoth(t, func(w *world) {
		w.unattended(runOn("spoil", "1995-03-15"))
		root := w.ask(lead, "run\u00a0sales with day = “<tel:19950315|1995-03-15>”")
		thread := w.thread(root, 3)
		w.shows(thread[0], "❌ *sales*", "day = 1995-03-15")
		w.shows(thread[1], "SQLSTATE P0001", "✅ 1. `SELECT", "❌ 2. *failed*\n```\nSELECT", "*Skipped:* gold", "*Tables*", "*Next:*", "[Reload]")
		if headline, _, _ := strings.Cut(thread[1].Shown(), "\n"); headline != "silver: negative net revenue" {
			w.t.Errorf("the headline is %q", headline)
		}
		if _, err := png.Decode(bytes.NewReader(thread[2].File.Content)); err != nil || !strings.Contains(thread[2].File.AltText, "sales") {
			w.t.Errorf("the picture: %v, %q", err, thread[2].File.AltText)
		}

		w.unattended(runOn("mend", ""))
		w.send(w.slack.Say(lead, data, root, "reload"))
		w.shows(w.thread(root, 4)[3], "✅ *sales*")
		w.send(w.slack.Say(lead, data, root, "timeline"))
		if w.thread(root, 6)[5].File == nil {
			w.t.Error("no picture on request")
		}
		w.drained()
	})
}

func TestOneMentionMakesOneRunThroughCopiesAndARestart(t *testing.T) {
	overBoth(t, func(w *world) {
		thrice := w.slack.Mention(lead, data, "", "run quick")
		w.deliver(thrice.With("type", "message"))
		w.send(thrice)
		w.restart()
		thrice.Retry = 2
		w.send(thrice)

		onlyRetried := w.slack.Mention(lead, data, "", "run quick")
		onlyRetried.Retry = 1
		w.send(onlyRetried)

		question := w.slack.Mention(lead, data, "", "jobs")
		w.send(question)
		w.send(question)

		w.runs("quick", 2)
		for _, e := range []slackfake.Envelope{thrice, onlyRetried, question} {
			w.thread(e.TS, 1)
		}
	})
}

func TestAnEditStartsNothing(t *testing.T) {
	overBoth(t, func(w *world) {
		yesterday := w.slack.Mention(lead, data, "", "run quick")
		w.send(yesterday.With("edited", map[string]string{"user": lead}))
		w.send(yesterday.With("type", "message").With("subtype", "message_changed"))
		w.runs("quick", 0)
		w.thread(yesterday.TS, 0)
	})
}

func TestOtherTalkIsAcknowledgedAndNeverStored(t *testing.T) {
	overBoth(t, func(w *world) {
		root := w.ask(lead, "run quick")
		w.send(w.slack.Say(lead, data, "", "run quick"))
		w.send(w.slack.Say(lead, data, root, "lunch at the quokka bar?"))
		w.send(w.slack.Say(lead, data, root, "<@"+second+"> reload"))
		w.send(w.slack.Say(lead, data, w.slack.Say(lead, data, "", "hi").TS, "run quick"))
		w.send(w.slack.Mention(lead, data, "", "run quick").With("bot_id", "B0OTHER"))
		w.send(w.slack.Say(lead, data, "", "").With("type", "an_event_of_the_future").With("user", map[string]string{"id": lead}))
		w.runs("quick", 1)
		w.exactly(1, w.slack.Posts(data))
		w.notStored("quokka")
	})
}

func (w *world) notStored(text string) {
	w.t.Helper()
	file, err := os.ReadFile(filepath.Join(w.Config.DataDir, "bot.db"))
	if err != nil || bytes.Contains(file, []byte(text)) {
		w.t.Errorf("the store holds %q (%v)", text, err)
	}
}

func TestASecretInAMessageIsRefusedAndNeverStored(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.shows(w.thread(w.ask(lead, "run sales with day = "+slackfake.BotToken), 1)[0], "change the secret")
		w.notStored(slackfake.BotToken)
	})
}

func TestARelativeDateIsReadInTheAskersZone(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		// The fake clock starts at midnight on 2000-01-01, UTC.
		w.slack.SetUser(slackfake.User{ID: second, Zone: "America/Los_Angeles"})
		w.shows(w.thread(w.ask(lead, "run sales for yesterday"), 1)[0], "1999-12-31", "[Confirm]")
		w.shows(w.thread(w.ask(second, "run sales for yesterday"), 1)[0], "1999-12-30", "[Confirm]")
	})
}

func TestADirectMessageNeedsNoMention(t *testing.T) {
	overBoth(t, func(w *world) {
		dm := slackfake.DM(lead)
		root := w.send(w.slack.Say(lead, dm, "", "run sales"))
		w.send(w.slack.Say(lead, dm, root, "1995-03-15"))
		w.shows(w.exactly(2, w.slack.Replies(dm, root))[1], "✅ *sales*", "1995-03-15")
	})
}

func TestAnAcknowledgedRequestSurvivesACrash(t *testing.T) {
	for downtime, wantRuns := range map[time.Duration]int{time.Minute: 1, time.Hour: 0} {
		inWorld(t, signedHTTP, func(w *world) {
			heal := w.slack.Inject(slackfake.Fault{Method: "users.info", Hang: true})
			root := w.deliver(w.slack.Mention(lead, data, "", "run quick"))
			w.stop()
			w.Crash()
			heal()
			w.pass(downtime)
			w.Open(core.Serving)
			w.startChat()
			w.settle()
			w.runs("quick", wantRuns)
			if wantRuns == 0 {
				w.click(lead, w.thread(root, 1)[0], "Confirm")
				w.runs("quick", 1)
			}
			w.drained()
		})
	}
}

func TestAMessageReplayedAfterItsRunBeganStartsNoOther(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.stop()
		root := w.deliver(w.slack.Mention(lead, data, "", "run quick"))
		messages, _ := mailbox.Of(w.Dispatcher).InboxAfter("")
		l := messages[0]
		w.Dispatcher.Handle(w.t.Context(), dispatch.Request{
			Caller: dispatch.Caller{Name: "lead", Role: config.Admin, Via: dispatch.ViaSlack}, Text: "run quick", Key: l.Key, Place: &l.Place,
		})
		w.pass(time.Hour)
		w.restart()
		w.settle()
		w.runs("quick", 1)
		w.shows(w.thread(root, 1)[0], "✅ *quick*")
		w.drained()
	})
}

func TestARequestThatComesWhileTheBotStopsRunsAtTheNextStart(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		_, release := w.Hold("then-marker")
		w.ask(lead, "run quick")
		closed := make(chan error)
		go func() { closed <- w.Close(w.t.Context()) }()
		w.settle()
		root := w.ask(lead, "run sales with day = 1995-03-15")
		release()
		if err := <-closed; err != nil {
			w.t.Fatal(err)
		}
		w.restart()
		w.settle()
		w.shows(w.thread(root, 1)[0], "✅ *sales*")
	})
}

func TestACopyThatComesHoursLateIsAskedAbout(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		delayed := w.slack.Mention(lead, data, "", "run quick")
		delayed.Retry = 4
		w.pass(2 * time.Hour)
		w.shows(w.thread(w.send(delayed), 1)[0], "[Confirm]")
		w.runs("quick", 0)
	})
}

func TestASlowLookupHoldsUpOnlyItsOwnThread(t *testing.T) {
	overBoth(t, func(w *world) {
		heal := w.slack.Inject(slackfake.Fault{Method: "users.info", User: second, Hang: true})
		slow := w.deliver(w.slack.Mention(second, data, "", "run quick"))
		w.deliver(w.slack.Mention(lead, data, slow, "status"))
		w.thread(w.ask(lead, "jobs"), 1)
		w.thread(slow, 0)
		heal()
		w.settle()
		w.shows(w.thread(slow, 2)[1], "run 1")
	})
}

func TestRights(t *testing.T) {
	inWorld(t, signedHTTP+", default_role: viewer", func(w *world) {
		for _, u := range []slackfake.User{{ID: "U0GUEST", Guest: true}, {ID: "U0EXTERNAL", Team: "T0OTHER"}, {ID: "U0STRANGER", Stranger: true},
			{ID: "U0GONE", Deleted: true}} {
			w.slack.SetUser(u)
			w.slack.SetGroup(onCall, member, u.ID)
			w.shows(w.thread(w.ask(u.ID, "jobs"), 1)[0], "access", "!quick")
		}
		w.slack.SetUser(slackfake.User{ID: "U0APP", Bot: true})
		w.thread(w.ask("U0APP", "run quick"), 0)
		w.shows(w.thread(w.ask(nobody, "jobs"), 1)[0], "quick")
		w.shows(w.thread(w.ask(nobody, "run quick"), 1)[0], "[Approve]")
		w.runs("quick", 0)

		w.slack.Inject(slackfake.Fault{Method: "usergroups.users.list", Status: http.StatusBadGateway, Times: 3})
		w.shows(w.thread(w.ask(member, "run quick"), 1)[0], "✅ *quick*")
		w.drained()
	})
}

func TestAnUnlistedMemberIsToldHowToGetAccess(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.shows(w.thread(w.ask(nobody, "jobs"), 1)[0], "access", "!quick")
		w.send(w.slack.OpenHome(nobody))
		home, _ := w.slack.Home(nobody)
		w.shows(home, "access", "!quick")
	})
}

func TestPrivateRepliesReachOnlyTheAskerAndAreNeverStored(t *testing.T) {
	overBoth(t, func(w *world) {
		w.thread(w.ask(analyst, "login"), 0)
		link := w.exactly(1, w.slack.Private(analyst))[0].Shown()
		_, token, found := strings.Cut(link, "https://bot.example.com/login?token=")
		if !found {
			w.t.Fatal(link)
		}
		w.notStored(token[:16])

		w.unattended(runOn("spoil", "1995-03-15"))
		root := w.ask(lead, "run sales with day = 1995-03-15")
		w.send(w.slack.Say(lead, data, root, "rows"))
		w.send(w.slack.Slash(lead, data, "audit"))
		private := w.exactly(2, w.slack.Private(lead))
		w.shows(private[0], "```\nday\n1995-03-15")
		w.shows(private[1], "run sales")
		w.thread(root, 3)
		w.notStored("secret-hook")
	})
}

func TestTheSlashCommandAnswersEveryVerb(t *testing.T) {
	overBoth(t, func(w *world) {
		w.send(w.slack.Slash(lead, data, "run sales with day = 1995-03-15"))
		root := w.roots(data, 1)[0]
		w.shows(root, "✅ *sales*")
		w.send(w.slack.Say(lead, data, root.TS, "reload"))
		w.shows(w.thread(root.TS, 1)[0], "✅ *sales*", "run 2")

		for _, spec := range command.Specs() {
			text := map[command.Verb]string{
				command.Run: "run quick", command.Plan: "plan quick", command.Backfill: "backfill sales from 1995-03-01 to 1995-03-02",
				command.Days: "days sales", command.Show: "show sales", command.Pause: "pause sales", command.Resume: "resume sales",
			}[spec.Verb]
			if text == "" {
				if text = string(spec.Verb); strings.Contains(spec.Usage, " RUN") && spec.Verb != command.Audit {
					text += " 1"
				}
			}
			answers := func() int { return len(w.slack.Posts(data)) + len(w.slack.Private(lead)) }
			before := answers()
			if w.send(w.slack.Slash(lead, data, text)); answers() == before {
				w.t.Errorf("%q got no answer", text)
			}
		}
		w.drained()
	})
}

func TestTheSlashCommandWorksWhereTheBotIsAbsent(t *testing.T) {
	overBoth(t, func(w *world) {
		const elsewhere = "C0ELSE"
		w.slack.SetChannel(elsewhere, slackfake.Absent)
		w.send(w.slack.Slash(lead, elsewhere, ""))
		w.shows(w.exactly(1, w.slack.Private(lead))[0], "backfill JOB")

		_, release := w.Hold("then-marker")
		w.send(w.slack.Slash(lead, elsewhere, "run quick"))
		release()
		w.settle()
		private := w.exactly(3, w.slack.Private(lead))
		w.shows(private[1], "direct messages")
		w.shows(private[2], "✅ *quick*")
		w.shows(w.roots(slackfake.DM(lead), 1)[0], "✅ *quick*")

		w.send(w.slack.Slash(analyst, elsewhere, "run quick"))
		w.click(second, w.roots(elsewhere, 1)[0], "Approve")
		w.runs("quick", 2)
		w.drained()
	})
}

func TestOnlySignedRequestsAreTaken(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		answer := func(r *http.Request) string {
			recorder := httptest.NewRecorder()
			w.chat.Handler().ServeHTTP(recorder, r)
			return fmt.Sprint(recorder.Code, " ", recorder.Body)
		}
		run := w.slack.Mention(lead, data, "", "run quick")
		for name, c := range map[string]struct {
			request *http.Request
			want    string
		}{
			"challenge":    {slackfake.Challenge("abc").Request(slackfake.SigningSecret, time.Now()), "200 abc"},
			"wrong secret": {run.Request("another", time.Now()), "401"},
			"old":          {run.Request(slackfake.SigningSecret, time.Now().Add(-6*time.Minute)), "401"},
			"unsigned":     {httptest.NewRequest(http.MethodPost, "/slack/commands", strings.NewReader("text=run+quick")), "401"},
			"huge":         {run.With("text", strings.Repeat("x", 3<<20)).Request(slackfake.SigningSecret, time.Now()), "413"},
		} {
			if got := answer(c.request); !strings.HasPrefix(got, c.want) {
				w.t.Errorf("%s: %s", name, got)
			}
		}
		w.settle()
		w.runs("quick", 0)
	})
}

func TestTheSocketComesBackAfterSilenceAndAfterARefresh(t *testing.T) {
	inWorld(t, socketMode, func(w *world) {
		w.WriteJob("tick", jobFile("tick", "  triggers: [{type: schedule, cron: \"* * * * *\"}]\n  tasks:\n"+task("tick", "", "SELECT 'tick-marker'")))
		if w.settle(); w.chat.Link() != nil {
			w.t.Fatal(w.chat.Link())
		}
		ctx, stop := context.WithCancel(w.t.Context())
		defer stop()
		go trigger.Run(ctx, w.Dispatcher, slog.New(slog.DiscardHandler))
		w.ask(lead, "resume tick")
		heal := w.slack.Inject(unavailable)
		w.slack.StopPings()
		w.pass(3 * time.Minute)
		if w.chat.Link() == nil || w.Sent("tick-marker") < 3 {
			w.t.Errorf("the link reads %v, and the schedule fired %d times", w.chat.Link(), w.Sent("tick-marker"))
		}
		heal()
		w.pass(6 * time.Minute)
		w.slack.Disconnect()
		w.settle()
		if open, ever := w.slack.Sockets(); w.chat.Link() != nil || open != 1 || ever != 3 {
			w.t.Errorf("the link reads %v, with %d of %d sockets open", w.chat.Link(), open, ever)
		}
		w.thread(w.ask(lead, "jobs"), 1)
	})
}

func TestARefusedTokenShowsAndIsTriedAgain(t *testing.T) {
	for _, transport := range []string{socketMode, signedHTTP} {
		inWorld(t, transport, func(w *world) {
			heal := w.slack.Inject(slackfake.Fault{Error: "invalid_auth"})
			w.restart()
			if w.pass(5 * time.Minute); !strings.Contains(fmt.Sprint(w.chat.Link()), "invalid_auth") {
				w.t.Errorf("the link reads %v", w.chat.Link())
			}
			heal()
			if w.pass(2 * time.Minute); w.chat.Link() != nil {
				w.t.Error(w.chat.Link())
			}
		})
	}
}

func TestOldKeysAreForgotten(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		question := w.slack.Mention(lead, data, "", "jobs")
		w.send(question)
		w.pass(2 * 24 * time.Hour)
		w.thread(w.send(question), 1)
		w.pass(6 * 24 * time.Hour)
		w.thread(w.send(question), 2)
	})
}
