package chat_test

import (
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/report"
	. "medallion-bot/internal/testrig/chattest"
	"medallion-bot/internal/testrig/slackfake"
)

func TestTwoPressesMakeOneAction(t *testing.T) {
	OverBoth(t, func(w *World) {
		w.Unattended(RunOn("spoil", "1995-03-15"))
		root := w.Ask(Lead, "run sales with day = 1995-03-15")
		w.Unattended(RunOn("mend", ""))
		failure := w.Thread(root, 3)[1]
		w.Deliver(w.Must(w.Slack.Click(Lead, failure, "Reload")))
		w.Pass(20 * time.Millisecond)
		w.Click(Second, failure, "Reload")

		w.Runs("sales", 2)
		thread := w.Thread(root, 4)
		w.Shows(thread[1], "negative net revenue", "![Reload]", "reload 2", "by lead")
		w.Shows(thread[3], "✅ *sales*")
		w.Shows(w.Exactly(1, w.Slack.Private(Second))[0], "lead")
		w.Drained()
	})
}

func TestAnApprovalSurvivesARestartAndIsUsedOnce(t *testing.T) {
	OverBoth(t, func(w *World) {
		root := w.Ask(Analyst, "run sales with day = 1995-03-15")
		request := w.Thread(root, 1)[0]
		w.Shows(request, "run sales with day = 1995-03-15", "[Approve] [Decline]")
		w.RestartAll()

		w.Click(Analyst, request, "Approve")
		w.Exactly(1, w.Slack.Private(Analyst))
		w.Shows(w.Thread(root, 1)[0], "[Approve]")

		w.Deliver(w.Must(w.Slack.Click(Lead, request, "Approve")))
		w.Click(Second, request, "Approve")
		thread := w.Thread(root, 2)
		w.Shows(thread[0], "![Approve]", "lead", "!second")
		w.Shows(thread[1], "✅ *sales*", "approved by lead")
		w.Shows(w.Exactly(1, w.Slack.Private(Second))[0], "lead")
		w.Runs("sales", 1)
	})
}

func TestADeclinedOrExpiredRequestStartsNothing(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		declined, expired := w.Ask(Analyst, "run quick"), w.Ask(Analyst, "run quick")
		request := w.Thread(declined, 1)[0]
		w.Click(Lead, request, "Decline")
		w.Click(Second, request, "Approve")
		w.Shows(w.Slack.Replies(Data, declined)[0], "![Approve]")

		w.Pass(25 * time.Hour)
		w.Click(Lead, w.Thread(expired, 1)[0], "Approve")
		w.Shows(w.Slack.Replies(Data, expired)[0], "![Approve]", "expired")
		w.Runs("quick", 0)
	})
}

func TestRightsAreEstablishedAtTheClick(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		root := w.Ask(Member, "backfill sales from 1995-03-01 to 1995-03-02")
		confirmation := w.Thread(root, 1)[0]
		w.Slack.SetUser(slackfake.User{ID: Member, Name: "member", Guest: true})
		w.Click(Member, confirmation, "Confirm")
		w.Slack.SetUser(slackfake.User{ID: Member, Name: "member"})
		w.Slack.SetGroup(OnCall)
		w.Click(Member, confirmation, "Confirm")
		w.Runs("sales", 0)
		w.Exactly(2, w.Slack.Private(Member))
		w.Shows(w.Thread(root, 1)[0], "[Confirm]")
	})
}

func TestAViewersPressAsksForApprovalAndLeavesTheButton(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Unattended(RunOn("spoil", "1995-03-15"))
		root := w.Ask(Lead, "run sales with day = 1995-03-15")
		w.Click(Analyst, w.Thread(root, 3)[1], "Reload")
		w.Shows(w.Thread(root, 4)[3], "[Approve]")
		w.Click(Lead, w.Thread(root, 4)[1], "Reload")
		w.Runs("sales", 2)
	})
}

func TestAViewersDirectMessageIsApprovedInTheChannel(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Send(w.Slack.Say(Analyst, slackfake.DM(Analyst), "", "run quick"))
		w.Shows(w.Exactly(1, w.Slack.Posts(slackfake.DM(Analyst)))[0], "approval")
		request := w.Roots(Data, 1)[0]
		w.Click(Lead, request, "Approve")
		w.Shows(w.Thread(request.TS, 1)[0], "✅ *quick*")
	})
}

func TestTheCancelButtonStopsARun(t *testing.T) {
	OverBoth(t, func(w *World) {
		w.Hold("first-marker")
		root := w.Ask(Lead, "run quick")
		w.Click(Second, w.Thread(root, 1)[0], "Cancel")
		if status := w.Runs("quick", 1)[0].Status; status != report.Cancelled {
			w.T.Error(status)
		}
		w.Shows(w.Thread(root, 2)[0], "🛑 *quick*", "![Cancel]")
		w.Drained()
	})
}

func TestABackfillIsOneMessageAndCanBeResumedEachTimeItStops(t *testing.T) {
	InWorld(t, SocketMode, func(w *World) {
		w.Unattended(RunOn("spoil", "1995-03-04"))
		root := w.Ask(Lead, "backfill sales from 1995-03-01 to 1995-03-05")
		w.Send(w.Slack.Say(Lead, Data, root, "yes"))
		thread := w.Thread(root, 4)
		w.Shows(thread[0], "![Confirm]")
		w.Shows(thread[1], "🟩🟩🟩🟥⬜")
		w.Shows(thread[2], "negative net revenue", "1995-03-04")

		_, resume, _ := strings.Cut(thread[2].Shown()[strings.LastIndex(thread[2].Shown(), "\n"):], "[")
		resume, _, _ = strings.Cut(resume, "]")
		w.Click(Lead, thread[2], resume)
		w.Unattended(RunOn("mend", ""))
		w.Click(Lead, w.Thread(root, 7)[5], resume)
		w.Shows(w.Thread(root, 8)[7], "🟩🟩🟩🟩🟩")
		w.Drained()
	})
}

func TestAFormAsksForWhatIsMissing(t *testing.T) {
	OverBoth(t, func(w *World) {
		w.WriteJob("typed", JobFile("typed", `  parameters:
    day: {type: date, required: true}
    at: {type: timestamp, required: true}
    batch: {type: integer, required: true}
    full: {type: boolean, required: true}
    mode: {enum: [fast, slow], required: true}
    store: {type: string, required: true}
  tasks:
`+Task("all", "", "SELECT {{ params.day }}, {{ params.at }}, {{ params.batch }}, {{ params.full }}, {{ params.mode }}, {{ params.store }}")))
		w.Send(w.Slack.Slash(Lead, Data, "run typed with mode = slow"))
		form, _ := w.Slack.Modal(Lead)
		w.Shows(form, "day (datepicker)", "at (datetimepicker)", "batch (number_input)", "full (static_select)", "store (plain_text_input)", "!mode (")
		submission := w.Must(w.Slack.Submit(Lead,
			map[string]string{"day": "1995-03-15", "at": "795225600", "batch": "9007199254740993", "full": "true", "store": "0042"}))
		w.Deliver(submission)
		w.Send(submission)
		w.Shows(w.Roots(Data, 1)[0], "✅ *typed*", "batch = 9007199254740993, day = 1995-03-15, full = true, mode = slow, store = 0042")

		root := w.Ask(Lead, "run sales")
		w.Click(Lead, w.Thread(root, 1)[0], "Fill in…")
		w.Send(w.Must(w.Slack.Submit(Lead, map[string]string{"day": "1995-03-16"})))
		w.Shows(w.Thread(root, 2)[1], "✅ *sales*", "1995-03-16")

		w.Slack.Inject(slackfake.Fault{Method: "views.open", Error: "expired_trigger_id", Times: 1})
		w.Send(w.Slack.Slash(Lead, Data, "run sales"))
		w.Click(Lead, w.Exactly(1, w.Slack.Private(Lead))[0], "Fill in…")
		w.Send(w.Must(w.Slack.Submit(Lead, map[string]string{"day": "1995-03-17"})))
		w.Shows(w.Roots(Data, 2)[1], "✅ *sales*", "1995-03-17")
	})
}

func TestTheAppHomeShowsJobsAndRunsAndActs(t *testing.T) {
	OverBoth(t, func(w *World) {
		w.WriteJob("a-nightly", JobFile("a-nightly", "  triggers: [{type: schedule, cron: \"0 3 * * *\"}]\n  tasks:\n"+Task("only", "", "SELECT 'nightly-marker'")))
		w.Unattended(RunOn("quick", ""))
		home := func() slackfake.View {
			view, _ := w.Slack.Home(Lead)
			return view
		}
		w.Send(w.Slack.OpenHome(Lead))
		w.Shows(home(), "Nothing needs a person", "Nothing is running", "✅ *quick*", "03:00", "[Resume schedule]")

		w.Send(w.Must(w.Slack.ClickHome(Lead, "Resume schedule")))
		w.Shows(home(), "[Pause schedule]")
		_, release := w.Hold("nightly-marker")
		w.Send(w.Must(w.Slack.ClickHome(Lead, "Run")))
		w.Shows(home(), "*a-nightly*", "[Cancel]")
		release()
		w.Settle()
		w.Send(w.Must(w.Slack.ClickHome(Lead, "Refresh")))
		w.Shows(home(), "Nothing is running")
		w.Shows(w.Roots(slackfake.DM(Lead), 2)[1], "✅ *a-nightly*")
		w.Drained()
	})
}

func TestAFailureThatWasRepairedInWordsIsNotReloadedByItsButton(t *testing.T) {
	OverBoth(t, func(w *World) {
		w.Unattended(RunOn("spoil", "1995-03-15"))
		root := w.Ask(Lead, "run sales with day = 1995-03-15")
		w.Unattended(RunOn("mend", ""))
		failure := w.Thread(root, 3)[1]
		w.Send(w.Slack.Say(Lead, Data, root, "reload"))
		w.Shows(w.Thread(root, 4)[1], "negative net revenue", "![Reload]", "reload 2 · by lead")

		w.Click(Second, failure, "Reload")
		w.Shows(w.Exactly(1, w.Slack.Private(Second))[0], "already repaired by run 4 (lead)")
		w.Runs("sales", 2)
		w.Drained()
	})
}

func TestAYesThatMayAnswerAPersonDecidesNothing(t *testing.T) {
	OverBoth(t, func(w *World) {
		root := w.Ask(Analyst, "run quick")
		w.Send(w.Slack.Say(Second, Data, root, "<@"+Lead+"> are you on call for the quokka team?"))
		w.RestartAll()
		w.Send(w.Slack.Say(Lead, Data, root, "yes"))
		w.Send(w.Slack.Say(Lead, Data, root, "no"))
		w.Shows(w.Thread(root, 1)[0], "[Approve]")

		w.Send(w.Slack.Say(Lead, Data, root, "approved"))
		w.Runs("quick", 1)
		w.Send(w.Slack.Say(Second, Data, root, "yep"))
		w.Thread(root, 2)
		w.NotStored("quokka")
	})
}

func TestATypedYesAnswersAQuestionThatBeganItsThread(t *testing.T) {
	OverBoth(t, func(w *World) {
		w.Send(w.Slack.Slash(Lead, Data, "backfill sales from 1995-03-01 to 1995-03-02"))
		root := w.Roots(Data, 1)[0].TS
		w.Send(w.Slack.Say(Lead, Data, root, "yes"))
		w.Shows(w.Thread(root, 1)[0], "🟩🟩")
		w.Shows(w.Roots(Data, 1)[0], "![Confirm]", "!Expires")
	})
}

func TestALateYesIsToldSo(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		root := w.Ask(Lead, "backfill sales from 1995-03-01 to 1995-03-02")
		w.Pass(time.Hour)
		w.Send(w.Slack.Say(Lead, Data, root, "yes"))
		w.Shows(w.Thread(root, 2)[1], "did nothing")
	})
}

func TestWhatWaitsForAYesIsShownWholeOrRefused(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("notes", JobFile("notes", "  tasks:\n"+Task("all", "", "SELECT {{ params.note }}, {{ params.zone }}")))
		ask := func(ampersands int) slackfake.Message {
			return w.Thread(w.Ask(Analyst, `run notes with zone = LAST, note = "`+strings.Repeat("&amp;", ampersands)+`"`), 1)[0]
		}
		w.Shows(ask(950), "zone = LAST", "[Approve]", "!does not fit")
		w.Shows(ask(1000), "too long", "![Approve]")
	})
}

func TestEachRunOfRerunAllReportsInTheThread(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("other", JobFile("other", "  tasks:\n"+Task("a", "", "SELECT * FROM missing")))
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("sales", BadDay))
		w.Unattended(RunOn("other", ""))
		thread := w.Ask(Lead, "summary")
		w.Click(Lead, w.Thread(thread, 1)[0], "Re-run all failed")
		asking := w.Thread(thread, 2)[1]
		w.Shows(asking, "It would re-run 2 failures", "sales", "other")
		w.Click(Lead, asking, "Confirm")
		w.Click(Second, asking, "Confirm")
		w.Runs("sales", 2)
		w.Runs("other", 2)
		w.Thread(thread, 8) // each run, its failure, and one picture
		w.Drained()
	})
}

func TestATableOffersItsLineageToAllAndItsRowsToTheAskerAlone(t *testing.T) {
	InWorld(t, SocketMode, func(w *World) {
		w.Unattended(RunOn("sales", BadDay))
		thread := w.Ask(Lead, "table gold")
		answer := w.Thread(thread, 1)[0]
		w.Click(Lead, answer, "Preview")
		w.Shows(w.Slack.Private(Lead)[0], "has 1 row", BadDay)
		w.Click(Analyst, answer, "Preview")
		w.Shows(w.Slack.Private(Analyst)[0], "Only an admin")
		w.Click(Analyst, answer, "Draw its lineage")
		if told := w.Thread(thread, 3); told[2].File == nil {
			w.T.Error("no picture:", Transcript(told))
		}
		w.Drained()
	})
}
