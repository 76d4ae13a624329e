package chat_test

import (
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/slackfake"
)

func TestTwoPressesMakeOneAction(t *testing.T) {
	overBoth(t, func(w *world) {
		w.unattended(runOn("spoil", "1995-03-15"))
		root := w.ask(lead, "run sales with day = 1995-03-15")
		w.unattended(runOn("mend", ""))
		failure := w.thread(root, 3)[1]
		w.deliver(w.must(w.slack.Click(lead, failure, "Reload")))
		w.pass(20 * time.Millisecond)
		w.click(second, failure, "Reload")

		w.runs("sales", 2)
		thread := w.thread(root, 4)
		w.shows(thread[1], "negative net revenue", "![Reload]", "reload 2", "by lead")
		w.shows(thread[3], "✅ *sales*")
		w.shows(w.exactly(1, w.slack.Private(second))[0], "lead")
		w.drained()
	})
}

func TestAnApprovalSurvivesARestartAndIsUsedOnce(t *testing.T) {
	overBoth(t, func(w *world) {
		root := w.ask(analyst, "run sales with day = 1995-03-15")
		request := w.thread(root, 1)[0]
		w.shows(request, "run sales with day = 1995-03-15", "[Approve] [Decline]")
		w.restart()

		w.click(analyst, request, "Approve")
		w.exactly(1, w.slack.Private(analyst))
		w.shows(w.thread(root, 1)[0], "[Approve]")

		w.deliver(w.must(w.slack.Click(lead, request, "Approve")))
		w.click(second, request, "Approve")
		thread := w.thread(root, 2)
		w.shows(thread[0], "![Approve]", "lead", "!second")
		w.shows(thread[1], "✅ *sales*", "approved by lead")
		w.shows(w.exactly(1, w.slack.Private(second))[0], "lead")
		w.runs("sales", 1)
	})
}

func TestADeclinedOrExpiredRequestStartsNothing(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		declined, expired := w.ask(analyst, "run quick"), w.ask(analyst, "run quick")
		request := w.thread(declined, 1)[0]
		w.click(lead, request, "Decline")
		w.click(second, request, "Approve")
		w.shows(w.slack.Replies(data, declined)[0], "![Approve]")

		w.pass(25 * time.Hour)
		w.click(lead, w.thread(expired, 1)[0], "Approve")
		w.shows(w.slack.Replies(data, expired)[0], "![Approve]", "expired")
		w.runs("quick", 0)
	})
}

func TestRightsAreEstablishedAtTheClick(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		root := w.ask(member, "backfill sales from 1995-03-01 to 1995-03-02")
		confirmation := w.thread(root, 1)[0]
		w.slack.SetUser(slackfake.User{ID: member, Name: "member", Guest: true})
		w.click(member, confirmation, "Confirm")
		w.slack.SetUser(slackfake.User{ID: member, Name: "member"})
		w.slack.SetGroup(onCall)
		w.click(member, confirmation, "Confirm")
		w.runs("sales", 0)
		w.exactly(2, w.slack.Private(member))
		w.shows(w.thread(root, 1)[0], "[Confirm]")
	})
}

func TestAViewersPressAsksForApprovalAndLeavesTheButton(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.unattended(runOn("spoil", "1995-03-15"))
		root := w.ask(lead, "run sales with day = 1995-03-15")
		w.click(analyst, w.thread(root, 3)[1], "Reload")
		w.shows(w.thread(root, 4)[3], "[Approve]")
		w.click(lead, w.thread(root, 4)[1], "Reload")
		w.runs("sales", 2)
	})
}

func TestAViewersDirectMessageIsApprovedInTheChannel(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.send(w.slack.Say(analyst, slackfake.DM(analyst), "", "run quick"))
		w.shows(w.exactly(1, w.slack.Posts(slackfake.DM(analyst)))[0], "approval")
		request := w.roots(data, 1)[0]
		w.click(lead, request, "Approve")
		w.shows(w.thread(request.TS, 1)[0], "✅ *quick*")
	})
}

func TestTheCancelButtonStopsARun(t *testing.T) {
	overBoth(t, func(w *world) {
		w.Hold("first-marker")
		root := w.ask(lead, "run quick")
		w.click(second, w.thread(root, 1)[0], "Cancel")
		if status := w.runs("quick", 1)[0].Status; status != report.Cancelled {
			w.t.Error(status)
		}
		w.shows(w.thread(root, 2)[0], "🛑 *quick*", "![Cancel]")
		w.drained()
	})
}

func TestABackfillIsOneMessageAndCanBeResumedEachTimeItStops(t *testing.T) {
	inWorld(t, socketMode, func(w *world) {
		w.unattended(runOn("spoil", "1995-03-04"))
		root := w.ask(lead, "backfill sales from 1995-03-01 to 1995-03-05")
		w.send(w.slack.Say(lead, data, root, "yes"))
		thread := w.thread(root, 4)
		w.shows(thread[0], "![Confirm]")
		w.shows(thread[1], "🟩🟩🟩🟥⬜")
		w.shows(thread[2], "negative net revenue", "1995-03-04")

		_, resume, _ := strings.Cut(thread[2].Shown()[strings.LastIndex(thread[2].Shown(), "\n"):], "[")
		resume, _, _ = strings.Cut(resume, "]")
		w.click(lead, thread[2], resume)
		w.unattended(runOn("mend", ""))
		w.click(lead, w.thread(root, 7)[5], resume)
		w.shows(w.thread(root, 8)[7], "🟩🟩🟩🟩🟩")
		w.drained()
	})
}

func TestAFormAsksForWhatIsMissing(t *testing.T) {
	overBoth(t, func(w *world) {
		w.WriteJob("typed", jobFile("typed", `  parameters:
    day: {type: date, required: true}
    at: {type: timestamp, required: true}
    batch: {type: integer, required: true}
    full: {type: boolean, required: true}
    mode: {enum: [fast, slow], required: true}
    store: {type: string, required: true}
  tasks:
`+task("all", "", "SELECT {{ params.day }}, {{ params.at }}, {{ params.batch }}, {{ params.full }}, {{ params.mode }}, {{ params.store }}")))
		w.send(w.slack.Slash(lead, data, "run typed with mode = slow"))
		form, _ := w.slack.Modal(lead)
		w.shows(form, "day (datepicker)", "at (datetimepicker)", "batch (number_input)", "full (static_select)", "store (plain_text_input)", "!mode (")
		submission := w.must(w.slack.Submit(lead,
			map[string]string{"day": "1995-03-15", "at": "795225600", "batch": "9007199254740993", "full": "true", "store": "0042"}))
		w.deliver(submission)
		w.send(submission)
		w.shows(w.roots(data, 1)[0], "✅ *typed*", "batch = 9007199254740993, day = 1995-03-15, full = true, mode = slow, store = 0042")

		root := w.ask(lead, "run sales")
		w.click(lead, w.thread(root, 1)[0], "Fill in…")
		w.send(w.must(w.slack.Submit(lead, map[string]string{"day": "1995-03-16"})))
		w.shows(w.thread(root, 2)[1], "✅ *sales*", "1995-03-16")

		w.slack.Inject(slackfake.Fault{Method: "views.open", Error: "expired_trigger_id", Times: 1})
		w.send(w.slack.Slash(lead, data, "run sales"))
		w.click(lead, w.exactly(1, w.slack.Private(lead))[0], "Fill in…")
		w.send(w.must(w.slack.Submit(lead, map[string]string{"day": "1995-03-17"})))
		w.shows(w.roots(data, 2)[1], "✅ *sales*", "1995-03-17")
	})
}

func TestTheAppHomeShowsJobsAndRunsAndActs(t *testing.T) {
	overBoth(t, func(w *world) {
		w.WriteJob("a-nightly", jobFile("a-nightly", "  triggers: [{type: schedule, cron: \"0 3 * * *\"}]\n  tasks:\n"+task("only", "", "SELECT 'nightly-marker'")))
		w.unattended(runOn("quick", ""))
		home := func() slackfake.View {
			view, _ := w.slack.Home(lead)
			return view
		}
		w.send(w.slack.OpenHome(lead))
		w.shows(home(), "Nothing needs a person", "Nothing is running", "✅ *quick*", "03:00", "[Resume schedule]")

		w.send(w.must(w.slack.ClickHome(lead, "Resume schedule")))
		w.shows(home(), "[Pause schedule]")
		_, release := w.Hold("nightly-marker")
		w.send(w.must(w.slack.ClickHome(lead, "Run")))
		w.shows(home(), "*a-nightly*", "[Cancel]")
		release()
		w.settle()
		w.send(w.must(w.slack.ClickHome(lead, "Refresh")))
		w.shows(home(), "Nothing is running")
		w.shows(w.roots(slackfake.DM(lead), 2)[1], "✅ *a-nightly*")
		w.drained()
	})
}

func TestAFailureThatWasRepairedInWordsIsNotReloadedByItsButton(t *testing.T) {
	overBoth(t, func(w *world) {
		w.unattended(runOn("spoil", "1995-03-15"))
		root := w.ask(lead, "run sales with day = 1995-03-15")
		w.unattended(runOn("mend", ""))
		failure := w.thread(root, 3)[1]
		w.send(w.slack.Say(lead, data, root, "reload"))
		w.shows(w.thread(root, 4)[1], "negative net revenue", "![Reload]", "reload 2 · by lead")

		w.click(second, failure, "Reload")
		w.shows(w.exactly(1, w.slack.Private(second))[0], "already repaired by run 4 (lead)")
		w.runs("sales", 2)
		w.drained()
	})
}

func TestAYesThatMayAnswerAPersonDecidesNothing(t *testing.T) {
	overBoth(t, func(w *world) {
		root := w.ask(analyst, "run quick")
		w.send(w.slack.Say(second, data, root, "<@"+lead+"> are you on call for the quokka team?"))
		w.restart()
		w.send(w.slack.Say(lead, data, root, "yes"))
		w.send(w.slack.Say(lead, data, root, "no"))
		w.shows(w.thread(root, 1)[0], "[Approve]")

		w.send(w.slack.Say(lead, data, root, "approved"))
		w.runs("quick", 1)
		w.send(w.slack.Say(second, data, root, "yep"))
		w.thread(root, 2)
		w.notStored("quokka")
	})
}

func TestATypedYesAnswersAQuestionThatBeganItsThread(t *testing.T) {
	overBoth(t, func(w *world) {
		w.send(w.slack.Slash(lead, data, "backfill sales from 1995-03-01 to 1995-03-02"))
		root := w.roots(data, 1)[0].TS
		w.send(w.slack.Say(lead, data, root, "yes"))
		w.shows(w.thread(root, 1)[0], "🟩🟩")
		w.shows(w.roots(data, 1)[0], "![Confirm]", "!Expires")
	})
}

func TestALateYesIsToldSo(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		root := w.ask(lead, "backfill sales from 1995-03-01 to 1995-03-02")
		w.pass(time.Hour)
		w.send(w.slack.Say(lead, data, root, "yes"))
		w.shows(w.thread(root, 2)[1], "did nothing")
	})
}

func TestWhatWaitsForAYesIsShownWholeOrRefused(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.WriteJob("notes", jobFile("notes", "  tasks:\n"+task("all", "", "SELECT {{ params.note }}, {{ params.zone }}")))
		ask := func(ampersands int) slackfake.Message {
			return w.thread(w.ask(analyst, `run notes with zone = LAST, note = "`+strings.Repeat("&amp;", ampersands)+`"`), 1)[0]
		}
		w.shows(ask(950), "zone = LAST", "[Approve]", "!does not fit")
		w.shows(ask(1000), "too long", "![Approve]")
	})
}
