package outbox_test

import (
	"slices"
	"testing"
	"time"

	"medallion-bot/internal/command"
	. "medallion-bot/internal/testrig/chattest"
	"medallion-bot/internal/testrig/slackfake"
)

func TestAnIncidentIsTakenAndDismissedInItsThread(t *testing.T) {
	InWorld(t, SocketMode, func(w *World) {
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("sales", BadDay))
		root := w.Roots(Data, 1)[0]
		w.Click(Lead, root, "Ack")
		w.Click(Second, root, "Ack")
		w.Shows(w.Roots(Data, 1)[0], "lead", "[Reload]", "[Dismiss]", "![Ack]")
		w.Shows(w.Thread(root.TS, 2)[1], "lead has the failure of sales (run 2)")

		w.RestartAll()
		w.Unattended(RunOn("sales", NextDay))
		w.Unattended(RunOn("sales", BadDay))
		w.Shows(w.Thread(root.TS, 3)[2], "Failed again", "taken by lead")
		w.Send(w.Slack.Say(Second, Data, root.TS, "ack"))
		w.Click(Second, w.Thread(root.TS, 4)[3], "Confirm")
		w.Shows(w.Roots(Data, 1)[0], "taken by second", "[Dismiss]")

		reply := w.Unattended(command.Command{Verb: command.Dismiss, Job: "sales"})
		w.Shows(w.Thread(root.TS, 6)[5], "Dismissed", "lead")
		w.Shows(w.Roots(Data, 1)[0], "Dismissed", "not repaired", "![Reload]")
		w.Incidents(0)
		w.Drained()
		w.Unattended(RunOn("sales", BadDay))
		if anew := w.Roots(Data, 2)[1]; len(anew.Pings()) != 1 {
			w.T.Error("after", reply.Text, "it pings", anew.Pings())
		}
	})
}

func TestAFailureThatWasAskedForInSlackNamesWhoHasIt(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("other", JobFile("other", "  tasks:\n"+Task("a", "", "SELECT * FROM missing")))
		thread := w.Ask(Lead, "run other")
		w.Send(w.Slack.Say(Second, Data, thread, "ack"))
		w.Shows(w.Thread(thread, 3)[1], "taken by second", "[Reload]", "![Ack]")
		w.Send(w.Slack.OpenHome(Lead))
		home, _ := w.Slack.Home(Lead)
		w.Shows(home, "taken by second", "[Pause all]")
		w.Drained()
	})
}

func TestWhatAMuteHeldBackIsToldWhenItEnds(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("hourly", JobFile("hourly", hourlyDeadline+Task("a", "", "SELECT 1")))
		for _, job := range []string{"hourly", "sales"} {
			w.Unattended(command.Command{Verb: command.Mute, Job: job, Until: "90m"})
		}
		w.Unattended(RunOn("spoil", BadDay))
		w.Unattended(RunOn("sales", BadDay))
		w.Unattended(RunOn("sales", BadDay))
		watching(w, 70*time.Minute)
		w.Roots(Data, 0)
		w.RestartAll()
		watching(w, 25*time.Minute)
		told := w.Roots(Data, 3)
		w.Shows(told[0], "hourly is no longer muted", "It is late")
		w.Shows(told[1], "sales is no longer muted", "2 runs failed meanwhile: 3, 2", "Run 3 is not yet repaired")
		if w.Shows(told[2], "negative net revenue", "[Ack]"); len(told[2].Pings()) != 1 {
			w.T.Error("it pings", told[2].Pings())
		}

		w.Click(Lead, told[2], "Mute for 2 hours")
		w.Shows(w.Thread(told[2].TS, 2)[1], "sales is muted until Saturday 2000-01-01 04:3", "CET")
		w.Shows(w.Roots(Data, 3)[2], "[Reload]", "![Mute")
		w.Unattended(RunOn("sales", BadDay))
		w.Thread(told[2].TS, 2)
		w.Drained()
	})
}

func TestAFailureThatIsRepairedDuringAMuteIsOnlyCounted(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.Unattended(command.Command{Verb: command.Mute, Job: "sales", Until: "10m"})
		for _, c := range []command.Command{RunOn("spoil", BadDay), RunOn("sales", BadDay), RunOn("mend", ""), RunOn("sales", BadDay)} {
			w.Unattended(c)
		}
		watching(w, 15*time.Minute)
		w.Shows(w.Roots(Data, 1)[0], "1 run failed meanwhile", "No failure of it is still open")
		w.Incidents(0)
	})
}

func TestAPauseEndsByItselfAndItsFirstSlotRuns(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		w.WriteJob("hourly", JobFile("hourly", "  triggers: [{type: schedule, cron: \"0 * * * *\"}]\n"+
			"  deadline: {cron: \"30 * * * *\"}\n  tasks:\n"+Task("a", "", "SELECT 1")))
		w.Unattended(command.Command{Verb: command.Resume, Job: "hourly"})
		w.Shows(w.Thread(w.Ask(Lead, "pause hourly until 3am"), 1)[0], "is off until Saturday 2000-01-01 03:00 CET")
		watching(w, 100*time.Minute)
		w.Runs("hourly", 0)
		w.RestartAll()
		watching(w, 55*time.Minute)
		w.Runs("hourly", 1)
		w.Shows(w.Roots(Data, 1)[0], "lead's pause has ended", "is on again")
		w.Ask(Lead, "audit hourly by timer")
		w.Shows(w.Slack.Private(Lead)[0], "resume hourly")
	})
}

func TestAPauseWaitsForAJobFileThatDoesNotLoad(t *testing.T) {
	InWorld(t, SignedHTTP, func(w *World) {
		source := JobFile("hourly", "  triggers: [{type: schedule, cron: \"0 * * * *\"}]\n  tasks:\n"+Task("a", "", "SELECT 1"))
		w.WriteJob("hourly", source)
		w.Unattended(command.Command{Verb: command.Pause, Job: "hourly", Until: "5m"})
		w.WriteJob("hourly", source+"  nonsense: 1\n")
		watching(w, 10*time.Minute)
		w.Shows(w.Roots(Data, 1)[0], "its file does not load")
		w.WriteJob("hourly", source)
		watching(w, time.Minute)
		w.Shows(w.Roots(Data, 2)[1], "is on again")
	})
}

func TestAWatcherIsToldOnceAndAfterARestart(t *testing.T) {
	InWorld(t, SocketMode, func(w *World) {
		w.WriteJob("slow", JobFile("slow", "  tasks:\n    - {name: ask, type: approval, message: Go on}\n"))
		w.Unattended(RunOn("slow", ""))
		thread := w.Ask(Analyst, "status slow")
		w.Click(Analyst, w.Thread(thread, 1)[0], "Tell me when it ends")
		w.Send(w.Slack.Say(Analyst, Data, thread, "watch"))
		w.Shows(w.Thread(thread, 3)[2], "already watching")
		w.Unattended(command.Command{Verb: command.Watch, Run: "1"})

		w.RestartAll()
		w.Unattended(command.Command{Verb: command.Approve, Run: "1"})
		told := w.Thread(thread, 4)[3]
		if w.Shows(told, "run 1 has ended", "Completed"); !slices.Equal(told.Pings(), []string{"<@" + Analyst + ">"}) {
			w.T.Error("it pings", told.Pings())
		}
		w.Shows(w.Roots(slackfake.DM(Lead), 1)[0], "run 1 has ended")
		w.Drained()
	})
}
