package chat_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/testrig/slackfake"
)

func TestALostReplyPostsNothingTwice(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.unattended(runOn("spoil", "1995-03-15"))
		w.slack.Inject(slackfake.Fault{Method: "chat.postMessage", DropReply: true})
		w.slack.Inject(slackfake.Fault{Method: "files.completeUploadExternal", DropReply: true, Times: 1})
		w.shows(w.thread(w.ask(lead, "run sales with day = 1995-03-15"), 3)[0], "❌ *sales*")
		w.thread(w.ask(lead, "jobs"), 1)
		w.send(w.slack.Slash(lead, data, "run quick"))
		w.shows(w.roots(data, 1)[0], "✅ *quick*")
		w.drained()
	})
}

func TestACrashAfterAPostPostsNothingTwice(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.slack.Inject(slackfake.Fault{Method: "chat.postMessage", DropReply: true, Times: 1})
		heal := w.slack.Inject(slackfake.Fault{Method: "conversations.replies", Hang: true})
		root := w.ask(lead, "run quick")
		w.stop()
		heal()
		w.restart()
		w.settle()
		w.shows(w.thread(root, 1)[0], "✅ *quick*")
		w.drained()
	})
}

func TestARunCutOffByARestartIsSettledInItsThread(t *testing.T) {
	inWorld(t, socketMode, func(w *world) {
		w.Hold("first-marker")
		root := w.ask(lead, "run quick")
		w.restart()
		w.settle()
		thread := w.thread(root, 3)
		w.shows(thread[0], "❌ *quick*")
		w.shows(thread[1], "*Next:*")
		w.drained()
	})
}

func TestAnOutageStallsNoRunAndLosesNoFinalState(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		_, release := w.Hold("then-marker")
		root := w.ask(lead, "run quick")
		heal := w.slack.Inject(unavailable)
		unposted := w.ask(lead, "run quick")
		release()
		w.pass(10 * time.Minute)
		if w.Sent("then-marker") != 2 || w.chat.Link() == nil {
			w.t.Errorf("%d runs got on, and the link reads %v", w.Sent("then-marker"), w.chat.Link())
		}
		w.restart()
		heal()
		w.pass(time.Minute)
		w.shows(w.thread(root, 1)[0], "✅ *quick*")
		w.shows(w.thread(unposted, 1)[0], "✅ *quick*")
		w.drained()
	})
}

func TestRetryAfterIsHonouredAndHoldsUpOneChannel(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		const other = "C0OTHER"
		w.slack.SetChannel(other, slackfake.Joined)
		w.slack.Inject(slackfake.Fault{Method: "chat.postMessage", Channel: data, RetryAfter: time.Minute, Times: 1})
		first, next := w.ask(lead, "run quick"), w.ask(lead, "jobs")
		w.send(w.slack.Mention(lead, other, "", "jobs"))
		w.exactly(1, w.slack.Posts(other))
		if calls := w.slack.Calls("chat.postMessage"); calls != 2 {
			w.t.Errorf("%d posts were tried", calls)
		}
		w.pass(time.Minute)
		w.shows(w.thread(first, 1)[0], "✅ *quick*")
		w.thread(next, 1)
	})
}

func TestADeletedMessageIsPostedAgainAtTheEnd(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		_, releaseFirst := w.Hold("first-marker")
		_, releaseThen := w.Hold("then-marker")
		root := w.ask(lead, "run quick")
		w.slack.Delete(w.thread(root, 1)[0])
		releaseFirst()
		w.settle()
		w.thread(root, 0)
		releaseThen()
		w.settle()
		w.shows(w.thread(root, 1)[0], "✅ *quick*")
		w.drained()
	})
}

func TestAnArchivedChannelSendsTheEndToWhoAsked(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		const doomed = "C0DOOMED"
		w.slack.SetChannel(doomed, slackfake.Joined)
		_, release := w.Hold("then-marker")
		w.send(w.slack.Mention(lead, doomed, "", "run quick"))
		w.slack.SetChannel(doomed, slackfake.Archived)
		release()
		w.thread(w.ask(lead, "jobs"), 1)
		w.shows(w.roots(slackfake.DM(lead), 1)[0], "✅ *quick*")
		w.drained()
	})
}

func TestAReportWaitsForAChannelThatRefusesIt(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.slack.SetChannel(data, slackfake.Absent)
		w.unattended(runOn("spoil", "1995-03-15"))
		w.unattended(runOn("sales", "1995-03-15"))
		w.pass(time.Hour)
		w.slack.SetChannel(data, slackfake.Joined)
		w.pass(2 * time.Minute)
		w.shows(w.roots(data, 1)[0], "negative net revenue")
		w.drained()
	})
}

func TestARefusedLayoutGoesAsText(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		w.slack.Inject(slackfake.Fault{Method: "chat.postMessage", Error: "invalid_blocks", Times: 1})
		w.slack.Inject(slackfake.Fault{Method: "files.getUploadURLExternal", Status: http.StatusInternalServerError})
		w.thread(w.ask(lead, "jobs"), 1)
		w.ask(lead, "run quick")
		root := w.ask(lead, "timeline 1")
		w.pass(5 * time.Minute)
		w.thread(root, 1)
		w.drained()
	})
}

// chain is a job of n tasks in a row, whose last runs the given statement.
func chain(name string, n int, last string) string {
	spec := "  settings: {max_concurrent_runs: 20}\n  tasks:\n" + task("t0", "", "SELECT 'step-0-marker'")
	for i := 1; i < n-1; i++ {
		spec += task(fmt.Sprint("t", i), fmt.Sprint("t", i-1), fmt.Sprintf("SELECT 'step-%d-marker'", i))
	}
	return jobFile(name, spec+task("last", fmt.Sprint("t", n-2), last))
}

func TestTwentyRunsAtOnceStayWithinSlacksLimits(t *testing.T) {
	inWorld(t, socketMode, func(w *world) {
		const steps = 12
		w.WriteJob("busy", chain("busy", steps+1, "SELECT 1"))
		var releases []func()
		for i := range steps {
			_, release := w.Hold(fmt.Sprintf("step-%d-marker", i))
			releases = append(releases, release)
		}
		var roots []string
		for range 20 {
			roots = append(roots, w.deliver(w.slack.Mention(lead, data, "", "run busy")))
		}
		for _, release := range releases {
			w.settle()
			release()
		}
		// Twenty final edits take 30 s of the rate, so no progress edit can have gone before them.
		w.pass(31 * time.Second)
		for _, root := range roots {
			m := w.thread(root, 1)[0]
			if w.shows(m, "✅ *busy*"); m.Edits < 2 {
				w.t.Errorf("a run was edited %d times, so it never showed progress", m.Edits)
			}
		}
		w.drained()
	})
}

func TestALongErrorInALargeJobIsPostedSafely(t *testing.T) {
	for _, tasks := range []int{70, 200} {
		inWorld(t, signedHTTP, func(w *world) {
			message := "数据 broke <!channel> " + strings.Repeat("数据 & <!channel> ", 560) + "the end"
			w.WriteJob("large", chain("large", tasks, "SELECT assert_true(false, '"+message+"')"))
			thread := w.thread(w.ask(lead, "run large"), 3)
			w.shows(thread[0], "❌ `", "last", "Not shown")
			w.shows(thread[1], "数据 broke &lt;!channel&gt; ", "whole message", "[Reload]")
			if pings := append(thread[0].Pings(), thread[1].Pings()...); len(pings) > 0 {
				w.t.Error("it pings", pings)
			}
			if run, err := w.Dispatcher.Run(viaAPI, "1"); err != nil || run.Failure.Message != message {
				w.t.Error("the API lacks the whole message", err)
			}
		})
	}
}

func TestASlowRunSaysSoWhileItRuns(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		for range 6 {
			_, release := w.Hold("first-marker")
			w.unattended(runOn("quick", ""))
			release()
			w.settle()
		}
		w.Hold("first-marker")
		root := w.ask(lead, "run quick")
		w.shows(w.thread(root, 1)[0], "!slower")
		w.pass(20 * time.Minute)
		w.shows(w.thread(root, 1)[0], "slower")
	})
}

func TestAGroupsRequestsDoNotOutrunSlacksListingOfIt(t *testing.T) {
	inWorld(t, signedHTTP, func(w *world) {
		for range 30 {
			w.deliver(w.slack.Mention(member, data, "", "run quick"))
			w.pass(time.Second)
		}
		w.runs("quick", 30)

		w.pass(time.Minute)
		w.ask(member, "jobs")
		w.slack.SetGroup(onCall)
		w.shows(w.thread(w.ask(member, "run quick"), 1)[0], "access")
	})
}
