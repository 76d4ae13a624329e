package outbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "medallion-bot/internal/testrig/chattest"
	"medallion-bot/internal/testrig/slackfake"
)

func TestALostReplyPostsNothingTwice(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Unattended(RunOn("spoil", "1995-03-15"))
		w.Slack.Inject(slackfake.Fault{Method: "chat.postMessage", DropReply: true})
		w.Slack.Inject(slackfake.Fault{Method: "files.completeUploadExternal", DropReply: true, Times: 1})
		w.Shows(w.Thread(w.Ask(Lead, "run sales with day = 1995-03-15"), 3)[0], "❌ *sales*")
		w.Thread(w.Ask(Lead, "jobs"), 1)
		w.Send(w.Slack.Slash(Lead, Data, "run quick"))
		w.Shows(w.Roots(Data, 1)[0], "✅ *quick*")
		w.Drained()
	})
}

func TestACrashAfterAPostPostsNothingTwice(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Slack.Inject(slackfake.Fault{Method: "chat.postMessage", DropReply: true, Times: 1})
		heal := w.Slack.Inject(slackfake.Fault{Method: "conversations.replies", Hang: true})
		root := w.Ask(Lead, "run quick")
		w.StopChat()
		heal()
		w.RestartAll()
		w.Settle()
		w.Shows(w.Thread(root, 1)[0], "✅ *quick*")
		w.Drained()
	})
}

func TestARunCutOffByARestartIsSettledInItsThread(t *testing.T) {
	InWorld(t, SocketMode, func(w *World) {
		w.Hold("first-marker")
		root := w.Ask(Lead, "run quick")
		w.RestartAll()
		w.Settle()
		thread := w.Thread(root, 3)
		w.Shows(thread[0], "❌ *quick*")
		w.Shows(thread[1], "*Next:*")
		w.Drained()
	})
}

func TestAnOutageStallsNoRunAndLosesNoFinalState(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		_, release := w.Hold("then-marker")
		root := w.Ask(Lead, "run quick")
		heal := w.Slack.Inject(Unavailable)
		unposted := w.Ask(Lead, "run quick")
		release()
		w.Pass(10 * time.Minute)
		if w.Sent("then-marker") != 2 || w.Chat.Link() == nil {
			w.T.Errorf("%d runs got on, and the link reads %v", w.Sent("then-marker"), w.Chat.Link())
		}
		w.RestartAll()
		heal()
		w.Pass(time.Minute)
		w.Shows(w.Thread(root, 1)[0], "✅ *quick*")
		w.Shows(w.Thread(unposted, 1)[0], "✅ *quick*")
		w.Drained()
	})
}

func TestRetryAfterIsHonouredAndHoldsUpOneChannel(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		const other = "C0OTHER"
		w.Slack.SetChannel(other, slackfake.Joined)
		w.Slack.Inject(slackfake.Fault{Method: "chat.postMessage", Channel: Data, RetryAfter: time.Minute, Times: 1})
		first, next := w.Ask(Lead, "run quick"), w.Ask(Lead, "jobs")
		w.Send(w.Slack.Mention(Lead, other, "", "jobs"))
		w.Exactly(1, w.Slack.Posts(other))
		if calls := w.Slack.Calls("chat.postMessage"); calls != 2 {
			w.T.Errorf("%d posts were tried", calls)
		}
		w.Pass(time.Minute)
		w.Shows(w.Thread(first, 1)[0], "✅ *quick*")
		w.Thread(next, 1)
	})
}

func TestADeletedMessageIsPostedAgainAtTheEnd(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		_, releaseFirst := w.Hold("first-marker")
		_, releaseThen := w.Hold("then-marker")
		root := w.Ask(Lead, "run quick")
		w.Slack.Delete(w.Thread(root, 1)[0])
		releaseFirst()
		w.Settle()
		w.Thread(root, 0)
		releaseThen()
		w.Settle()
		w.Shows(w.Thread(root, 1)[0], "✅ *quick*")
		w.Drained()
	})
}

func TestAnArchivedChannelSendsTheEndToWhoAsked(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		const doomed = "C0DOOMED"
		w.Slack.SetChannel(doomed, slackfake.Joined)
		_, release := w.Hold("then-marker")
		w.Send(w.Slack.Mention(Lead, doomed, "", "run quick"))
		w.Slack.SetChannel(doomed, slackfake.Archived)
		release()
		w.Thread(w.Ask(Lead, "jobs"), 1)
		w.Shows(w.Roots(slackfake.DM(Lead), 1)[0], "✅ *quick*")
		w.Drained()
	})
}

func TestAReportWaitsForAChannelThatRefusesIt(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Slack.SetChannel(Data, slackfake.Absent)
		w.Unattended(RunOn("spoil", "1995-03-15"))
		w.Unattended(RunOn("sales", "1995-03-15"))
		w.Pass(time.Hour)
		w.Slack.SetChannel(Data, slackfake.Joined)
		w.Pass(2 * time.Minute)
		w.Shows(w.Roots(Data, 1)[0], "negative net revenue")
		w.Drained()
	})
}

func TestARefusedLayoutGoesAsText(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Slack.Inject(slackfake.Fault{Method: "chat.postMessage", Error: "invalid_blocks", Times: 1})
		w.Slack.Inject(slackfake.Fault{Method: "files.getUploadURLExternal", Status: http.StatusInternalServerError})
		w.Thread(w.Ask(Lead, "jobs"), 1)
		w.Ask(Lead, "run quick")
		root := w.Ask(Lead, "timeline 1")
		w.Pass(5 * time.Minute)
		w.Thread(root, 1)
		w.Drained()
	})
}

// chain is a job of n tasks in a row, whose last runs the given statement.
func chain(name string, n int, last string) string {
	spec := "  settings: {max_concurrent_runs: 20}\n  tasks:\n" + Task("t0", "", "SELECT 'step-0-marker'")
	for i := 1; i < n-1; i++ {
		spec += Task(fmt.Sprint("t", i), fmt.Sprint("t", i-1), fmt.Sprintf("SELECT 'step-%d-marker'", i))
	}
	return JobFile(name, spec+Task("last", fmt.Sprint("t", n-2), last))
}

func TestTwentyRunsAtOnceStayWithinSlacksLimits(t *testing.T) {
	InWorld(t, SocketMode, func(w *World) {
		const steps = 12
		w.WriteJob("busy", chain("busy", steps+1, "SELECT 1"))
		var releases []func()
		for i := range steps {
			_, release := w.Hold(fmt.Sprintf("step-%d-marker", i))
			releases = append(releases, release)
		}
		var roots []string
		for range 20 {
			roots = append(roots, w.Deliver(w.Slack.Mention(Lead, Data, "", "run busy")))
		}
		for _, release := range releases {
			w.Settle()
			release()
		}
		// Twenty final edits take 30 s of the rate, so no progress edit can have gone before them.
		w.Pass(31 * time.Second)
		for _, root := range roots {
			m := w.Thread(root, 1)[0]
			if w.Shows(m, "✅ *busy*"); m.Edits < 2 {
				w.T.Errorf("a run was edited %d times, so it never showed progress", m.Edits)
			}
		}
		w.Drained()
	})
}

func TestALongErrorInALargeJobIsPostedSafely(t *testing.T) {
	for _, tasks := range []int{70, 200} {
		InWorld(t, SignedHTTP, func(w *World) {
			message := "数据 broke <!channel> " + strings.Repeat("数据 & <!channel> ", 560) + "the end"
			w.WriteJob("large", chain("large", tasks, "SELECT assert_true(false, '"+message+"')"))
			thread := w.Thread(w.Ask(Lead, "run large"), 3)
			w.Shows(thread[0], "❌ `", "last", "Not shown")
			w.Shows(thread[1], "数据 broke &lt;!channel&gt; ", "whole message", "[Reload]")
			if pings := append(thread[0].Pings(), thread[1].Pings()...); len(pings) > 0 {
				w.T.Error("it pings", pings)
			}
			if run, err := w.Dispatcher.Run(ViaAPI, "1"); err != nil || run.Failure.Message != message {
				w.T.Error("the API lacks the whole message", err)
			}
		})
	}
}

func TestASlowRunSaysSoWhileItRuns(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		for range 6 {
			_, release := w.Hold("first-marker")
			w.Unattended(RunOn("quick", ""))
			release()
			w.Settle()
		}
		w.Hold("first-marker")
		root := w.Ask(Lead, "run quick")
		w.Shows(w.Thread(root, 1)[0], "!slower")
		w.Pass(20 * time.Minute)
		w.Shows(w.Thread(root, 1)[0], "slower")
	})
}
