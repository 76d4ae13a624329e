package chat_test

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/chat/mailbox"
	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	. "medallion-bot/internal/testrig/chattest"
	"medallion-bot/internal/testrig/coretest"
	"medallion-bot/internal/testrig/slackfake"
	"medallion-bot/internal/trigger"
)

func TestAMentionGetsOneReplyThatFollowsTheRun(t *testing.T) {
	OverBoth(t, func(w *World) {
		_, release := w.Hold("then-marker")
		root := w.Ask(Lead, "run quick")
		w.Shows(w.Thread(root, 1)[0], "🔄 *quick*", "<https://bot.example.com/runs/1|run 1>", "first", "[Cancel")
		release()
		w.Settle()
		w.Shows(w.Thread(root, 1)[0], "✅ *quick*", "![Cancel", "!🔄")
		w.Drained()
	})
}

func TestTheThreadSeesAFailureThroughToTheFix(t *testing.T) {
	OverBoth(t, func(w *World) {
		w.Unattended(RunOn("spoil", "1995-03-15"))
		root := w.Ask(Lead, "run\u00a0sales with day = “<tel:19950315|1995-03-15>”")
		thread := w.Thread(root, 3)
		w.Shows(thread[0], "❌ *sales*", "day = 1995-03-15")
		w.Shows(thread[1], "SQLSTATE P0001", "✅ 1. `SELECT", "❌ 2. *failed*\n```\nSELECT", "*Skipped:* gold", "*Tables*", "*Next:*", "[Reload]")
		if headline, _, _ := strings.Cut(thread[1].Shown(), "\n"); headline != "silver: negative net revenue" {
			w.T.Errorf("the headline is %q", headline)
		}
		if _, err := png.Decode(bytes.NewReader(thread[2].File.Content)); err != nil || !strings.Contains(thread[2].File.AltText, "sales") {
			w.T.Errorf("the picture: %v, %q", err, thread[2].File.AltText)
		}

		w.Unattended(RunOn("mend", ""))
		w.Send(w.Slack.Say(Lead, Data, root, "reload"))
		w.Shows(w.Thread(root, 4)[3], "✅ *sales*")
		w.Send(w.Slack.Say(Lead, Data, root, "timeline"))
		if w.Thread(root, 6)[5].File == nil {
			w.T.Error("no picture on request")
		}
		w.Drained()
	})
}

func TestOneMentionMakesOneRunThroughCopiesAndARestart(t *testing.T) {
	OverBoth(t, func(w *World) {
		thrice := w.Slack.Mention(Lead, Data, "", "run quick")
		w.Deliver(thrice.With("type", "message"))
		w.Send(thrice)
		w.RestartAll()
		thrice.Retry = 2
		w.Send(thrice)

		onlyRetried := w.Slack.Mention(Lead, Data, "", "run quick")
		onlyRetried.Retry = 1
		w.Send(onlyRetried)

		question := w.Slack.Mention(Lead, Data, "", "jobs")
		w.Send(question)
		w.Send(question)

		w.Runs("quick", 2)
		for _, e := range []slackfake.Envelope{thrice, onlyRetried, question} {
			w.Thread(e.TS, 1)
		}
	})
}

func TestAnEditStartsNothing(t *testing.T) {
	OverBoth(t, func(w *World) {
		yesterday := w.Slack.Mention(Lead, Data, "", "run quick")
		w.Send(yesterday.With("edited", map[string]string{"user": Lead}))
		w.Send(yesterday.With("type", "message").With("subtype", "message_changed"))
		w.Runs("quick", 0)
		w.Thread(yesterday.TS, 0)
	})
}

func TestOtherTalkIsAcknowledgedAndNeverStored(t *testing.T) {
	OverBoth(t, func(w *World) {
		root := w.Ask(Lead, "run quick")
		w.Send(w.Slack.Say(Lead, Data, "", "run quick"))
		w.Send(w.Slack.Say(Lead, Data, root, "lunch at the quokka bar?"))
		w.Send(w.Slack.Say(Lead, Data, root, "<@"+Second+"> reload"))
		w.Send(w.Slack.Say(Lead, Data, w.Slack.Say(Lead, Data, "", "hi").TS, "run quick"))
		w.Send(w.Slack.Mention(Lead, Data, "", "run quick").With("bot_id", "B0OTHER"))
		w.Send(w.Slack.Say(Lead, Data, "", "").With("type", "an_event_of_the_future").With("user", map[string]string{"id": Lead}))
		w.Runs("quick", 1)
		w.Exactly(1, w.Slack.Posts(Data))
		w.NotStored("quokka")
	})
}

func TestASecretInAMessageIsRefusedAndNeverStored(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Shows(w.Thread(w.Ask(Lead, "run sales with day = "+slackfake.BotToken), 1)[0], "change the secret")
		w.NotStored(slackfake.BotToken)
	})
}

func TestARelativeDateIsReadInTheAskersZone(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		// The fake clock starts at midnight on 2000-01-01, UTC.
		w.Slack.SetUser(slackfake.User{ID: Second, Zone: "America/Los_Angeles"})
		w.Shows(w.Thread(w.Ask(Lead, "run sales for yesterday"), 1)[0], "1999-12-31", "[Confirm]")
		w.Shows(w.Thread(w.Ask(Second, "run sales for yesterday"), 1)[0], "1999-12-30", "[Confirm]")
	})
}

func TestADirectMessageNeedsNoMention(t *testing.T) {
	OverBoth(t, func(w *World) {
		dm := slackfake.DM(Lead)
		root := w.Send(w.Slack.Say(Lead, dm, "", "run sales"))
		w.Send(w.Slack.Say(Lead, dm, root, "1995-03-15"))
		w.Shows(w.Exactly(2, w.Slack.Replies(dm, root))[1], "✅ *sales*", "1995-03-15")
	})
}

func TestAnAcknowledgedRequestSurvivesACrash(t *testing.T) {
	for downtime, wantRuns := range map[time.Duration]int{time.Minute: 1, time.Hour: 0} {
		InWorld(t, SignedHTTP, func(w *World) {
			heal := w.Slack.Inject(slackfake.Fault{Method: "users.info", Hang: true})
			root := w.Deliver(w.Slack.Mention(Lead, Data, "", "run quick"))
			w.StopChat()
			w.Crash()
			heal()
			w.Pass(downtime)
			w.Open(core.Serving)
			w.StartChat()
			w.Settle()
			w.Runs("quick", wantRuns)
			if wantRuns == 0 {
				w.Click(Lead, w.Thread(root, 1)[0], "Confirm")
				w.Runs("quick", 1)
			}
			w.Drained()
		})
	}
}

func TestAMessageReplayedAfterItsRunBeganStartsNoOther(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.StopChat()
		root := w.Deliver(w.Slack.Mention(Lead, Data, "", "run quick"))
		messages, _ := mailbox.Of(w.Dispatcher).InboxAfter("")
		l := messages[0]
		w.Dispatcher.Handle(w.T.Context(), dispatch.Request{
			Caller: dispatch.Caller{Name: "lead", Role: config.Admin, Via: coretest.ViaSlack}, Text: "run quick", Key: l.Key, Place: &l.Place,
		})
		w.Pass(time.Hour)
		w.RestartAll()
		w.Settle()
		w.Runs("quick", 1)
		w.Shows(w.Thread(root, 1)[0], "✅ *quick*")
		w.Drained()
	})
}

func TestARequestThatComesWhileTheBotStopsRunsAtTheNextStart(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		_, release := w.Hold("then-marker")
		w.Ask(Lead, "run quick")
		closed := make(chan error)
		go func() { closed <- w.Close(w.T.Context()) }()
		w.Settle()
		root := w.Ask(Lead, "run sales with day = 1995-03-15")
		release()
		if err := <-closed; err != nil {
			w.T.Fatal(err)
		}
		w.RestartAll()
		w.Settle()
		w.Shows(w.Thread(root, 1)[0], "✅ *sales*")
	})
}

func TestACopyThatComesHoursLateIsAskedAbout(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		delayed := w.Slack.Mention(Lead, Data, "", "run quick")
		delayed.Retry = 4
		w.Pass(2 * time.Hour)
		w.Shows(w.Thread(w.Send(delayed), 1)[0], "[Confirm]")
		w.Runs("quick", 0)
	})
}

func TestASlowLookupHoldsUpOnlyItsOwnThread(t *testing.T) {
	OverBoth(t, func(w *World) {
		heal := w.Slack.Inject(slackfake.Fault{Method: "users.info", User: Second, Hang: true})
		slow := w.Deliver(w.Slack.Mention(Second, Data, "", "run quick"))
		w.Deliver(w.Slack.Mention(Lead, Data, slow, "status"))
		w.Thread(w.Ask(Lead, "jobs"), 1)
		w.Thread(slow, 0)
		heal()
		w.Settle()
		w.Shows(w.Thread(slow, 2)[1], "run 1")
	})
}

func TestRights(t *testing.T) {
	InWorld(t, SignedHTTP+", default_role: viewer", func(w *World) {
		for _, u := range []slackfake.User{{ID: "U0GUEST", Guest: true}, {ID: "U0EXTERNAL", Team: "T0OTHER"}, {ID: "U0STRANGER", Stranger: true},
			{ID: "U0GONE", Deleted: true}} {
			w.Slack.SetUser(u)
			w.Slack.SetGroup(OnCall, Member, u.ID)
			w.Shows(w.Thread(w.Ask(u.ID, "jobs"), 1)[0], "access", "!quick")
		}
		w.Slack.SetUser(slackfake.User{ID: "U0APP", Bot: true})
		w.Thread(w.Ask("U0APP", "run quick"), 0)
		w.Shows(w.Thread(w.Ask(Nobody, "jobs"), 1)[0], "quick")
		w.Shows(w.Thread(w.Ask(Nobody, "run quick"), 1)[0], "[Approve]")
		w.Runs("quick", 0)

		w.Slack.Inject(slackfake.Fault{Method: "usergroups.users.list", Status: http.StatusBadGateway, Times: 3})
		w.Shows(w.Thread(w.Ask(Member, "run quick"), 1)[0], "✅ *quick*")
		w.Drained()
	})
}

func TestAnUnlistedMemberIsToldHowToGetAccess(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Shows(w.Thread(w.Ask(Nobody, "jobs"), 1)[0], "access", "!quick")
		w.Send(w.Slack.OpenHome(Nobody))
		home, _ := w.Slack.Home(Nobody)
		w.Shows(home, "access", "!quick")
	})
}

func TestPrivateRepliesReachOnlyTheAskerAndAreNeverStored(t *testing.T) {
	OverBoth(t, func(w *World) {
		w.Thread(w.Ask(Analyst, "login"), 0)
		link := w.Exactly(1, w.Slack.Private(Analyst))[0].Shown()
		_, token, found := strings.Cut(link, "https://bot.example.com/login?token=")
		if !found {
			w.T.Fatal(link)
		}
		w.NotStored(token[:16])

		w.Unattended(RunOn("spoil", "1995-03-15"))
		root := w.Ask(Lead, "run sales with day = 1995-03-15")
		w.Send(w.Slack.Say(Lead, Data, root, "rows"))
		w.Send(w.Slack.Slash(Lead, Data, "audit"))
		private := w.Exactly(2, w.Slack.Private(Lead))
		w.Shows(private[0], "```\nday\n1995-03-15")
		w.Shows(private[1], "run sales")
		w.Thread(root, 3)
		w.NotStored("secret-hook")
	})
}

func TestTheSlashCommandAnswersEveryVerb(t *testing.T) {
	OverBoth(t, func(w *World) {
		w.Send(w.Slack.Slash(Lead, Data, "run sales with day = 1995-03-15"))
		root := w.Roots(Data, 1)[0]
		w.Shows(root, "✅ *sales*")
		w.Send(w.Slack.Say(Lead, Data, root.TS, "reload"))
		w.Shows(w.Thread(root.TS, 1)[0], "✅ *sales*", "run 2")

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
			answers := func() int { return len(w.Slack.Posts(Data)) + len(w.Slack.Private(Lead)) }
			before := answers()
			if w.Send(w.Slack.Slash(Lead, Data, text)); answers() == before {
				w.T.Errorf("%q got no answer", text)
			}
		}
		w.Drained()
	})
}

func TestTheSlashCommandWorksWhereTheBotIsAbsent(t *testing.T) {
	OverBoth(t, func(w *World) {
		const elsewhere = "C0ELSE"
		w.Slack.SetChannel(elsewhere, slackfake.Absent)
		w.Send(w.Slack.Slash(Lead, elsewhere, ""))
		w.Shows(w.Exactly(1, w.Slack.Private(Lead))[0], "backfill JOB")

		_, release := w.Hold("then-marker")
		w.Send(w.Slack.Slash(Lead, elsewhere, "run quick"))
		release()
		w.Settle()
		private := w.Exactly(3, w.Slack.Private(Lead))
		w.Shows(private[1], "direct messages")
		w.Shows(private[2], "✅ *quick*")
		w.Shows(w.Roots(slackfake.DM(Lead), 1)[0], "✅ *quick*")

		w.Send(w.Slack.Slash(Analyst, elsewhere, "run quick"))
		w.Click(Second, w.Roots(elsewhere, 1)[0], "Approve")
		w.Runs("quick", 2)
		w.Drained()
	})
}

func TestOnlySignedRequestsAreTaken(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		answer := func(r *http.Request) string {
			recorder := httptest.NewRecorder()
			w.Chat.Handler().ServeHTTP(recorder, r)
			return fmt.Sprint(recorder.Code, " ", recorder.Body)
		}
		run := w.Slack.Mention(Lead, Data, "", "run quick")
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
				w.T.Errorf("%s: %s", name, got)
			}
		}
		w.Settle()
		w.Runs("quick", 0)
	})
}

func TestTheSocketComesBackAfterSilenceAndAfterARefresh(t *testing.T) {
	InWorld(t, SocketMode, func(w *World) {
		w.WriteJob("tick", JobFile("tick", "  triggers: [{type: schedule, cron: \"* * * * *\"}]\n  tasks:\n"+Task("tick", "", "SELECT 'tick-marker'")))
		if w.Settle(); w.Chat.Link() != nil {
			w.T.Fatal(w.Chat.Link())
		}
		ctx, stop := context.WithCancel(w.T.Context())
		defer stop()
		go trigger.Run(ctx, w.Dispatcher, slog.New(slog.DiscardHandler))
		w.Ask(Lead, "resume tick")
		heal := w.Slack.Inject(Unavailable)
		w.Slack.StopPings()
		w.Pass(3 * time.Minute)
		if w.Chat.Link() == nil || w.Sent("tick-marker") < 3 {
			w.T.Errorf("the link reads %v, and the schedule fired %d times", w.Chat.Link(), w.Sent("tick-marker"))
		}
		heal()
		w.Pass(6 * time.Minute)
		w.Slack.Disconnect()
		w.Settle()
		if open, ever := w.Slack.Sockets(); w.Chat.Link() != nil || open != 1 || ever != 3 {
			w.T.Errorf("the link reads %v, with %d of %d sockets open", w.Chat.Link(), open, ever)
		}
		w.Thread(w.Ask(Lead, "jobs"), 1)
	})
}

func TestARefusedTokenShowsAndIsTriedAgain(t *testing.T) {
	for _, transport := range []string{SocketMode, SignedHTTP} {
		InWorld(t, transport, func(w *World) {
			heal := w.Slack.Inject(slackfake.Fault{Error: "invalid_auth"})
			w.RestartAll()
			if w.Pass(5 * time.Minute); !strings.Contains(fmt.Sprint(w.Chat.Link()), "invalid_auth") {
				w.T.Errorf("the link reads %v", w.Chat.Link())
			}
			heal()
			if w.Pass(2 * time.Minute); w.Chat.Link() != nil {
				w.T.Error(w.Chat.Link())
			}
		})
	}
}

func TestOldKeysAreForgotten(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		question := w.Slack.Mention(Lead, Data, "", "jobs")
		w.Send(question)
		w.Pass(2 * 24 * time.Hour)
		w.Thread(w.Send(question), 1)
		w.Pass(6 * 24 * time.Hour)
		w.Thread(w.Send(question), 2)
	})
}

func TestAGroupsRequestsDoNotOutrunSlacksListingOfIt(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		for range 30 {
			w.Deliver(w.Slack.Mention(Member, Data, "", "run quick"))
			w.Pass(time.Second)
		}
		w.Runs("quick", 30)

		w.Pass(time.Minute)
		w.Ask(Member, "jobs")
		w.Slack.SetGroup(OnCall)
		w.Shows(w.Thread(w.Ask(Member, "run quick"), 1)[0], "access")
	})
}

func TestAPanicEndsOneMessageOrNoticeAlone(t *testing.T) {
	for name, c := range map[string]struct {
		message string
		fault   slackfake.Fault
		request string
	}{
		"a message": {"will not say who", slackfake.Fault{Method: "users.info", Error: "user_not_found"}, "jobs"},
		"a notice":  {"picture did not reach", slackfake.Fault{Method: "files.getUploadURLExternal", Error: "missing_scope"}, "timeline 1"},
	} {
		t.Run(name, func(t *testing.T) {
			InWorld(t, SocketMode, func(w *World) {
				w.Unattended(RunOn("quick", ""))
				w.PanicAt = c.message
				w.RestartAll()
				heal := w.Slack.Inject(c.fault)
				root := w.Ask(Lead, c.request)
				replies := w.Slack.Replies(Data, root)
				w.Shows(replies[len(replies)-1], "Something went wrong inside the bot")
				w.Drained()
				w.RestartAll()
				w.Settle()
				heal()
				w.Shows(w.Thread(w.Ask(Second, "jobs"), 1)[0], "quick")
				if n := strings.Count(w.Logged(), "panic contained"); n != 1 {
					w.T.Errorf("%d panics were logged", n)
				}
			})
		})
	}
}
