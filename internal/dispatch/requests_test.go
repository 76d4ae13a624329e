package dispatch_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
	. "medallion-bot/internal/testrig/scenario"
)

func startWithDaily(t *testing.T) Bot {
	b := Start(t)
	b.Job("daily", "", Task("load", "", "SELECT DATE {{ params.day }}"))
	return b
}

// together calls f from many goroutines, and counts the replies that were the first to act.
func together(t *testing.T, f func() report.Reply) (firsts int) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			reply := f()
			mu.Lock()
			defer mu.Unlock()
			if reply.Outcome != report.Started || reply.Run.ID != "1" {
				t.Errorf("got %s", AsJSON(reply))
			}
			if reply.FirstBy == "" {
				firsts++
			}
		})
	}
	wg.Wait()
	return firsts
}

func TestOneKeyMakesOneRun(t *testing.T) {
	b := startWithDaily(t)
	request := dispatch.Request{Caller: Lead, Text: "run daily with day = 1995-03-15", Key: "k"}
	Equal(t, together(t, func() report.Reply { return b.Dispatcher.Handle(t.Context(), request) }), 1)
	b.Wait("1")
	b.Restart()
	Equal(t, b.Handle(request, report.Started).FirstBy, "lead")
	request.Text = "run daily with day = 1995-03-16"
	Equal(t, b.Handle(request, report.Refused).Code, fault.Conflict)
	Equal(t, b.Sent(""), 1)
}

func TestAViewersRequestWaitsForAnAdmin(t *testing.T) {
	b := startWithDaily(t)
	const text = "run daily with day = 1995-03-15"
	b.Handle(dispatch.Request{Caller: dispatch.Caller{Name: "analyst", Role: config.Viewer, Via: coretest.ViaAPI}, Text: text}, report.Refused, "admin")
	stranger := b.Handle(dispatch.Request{Caller: dispatch.Caller{Name: "guest", Role: config.None, Via: coretest.ViaSlack}, Text: "jobs"},
		report.Refused, "access")
	Equal(t, strings.Contains(AsJSON(stranger), "daily"), false)

	pending := b.Handle(dispatch.Request{Caller: Analyst, Text: text, Yes: true, Conversation: "c"}, report.Confirm, "approval").Pending
	b.Handle(dispatch.Request{Caller: Analyst, Text: "yes", Conversation: "c"}, report.Refused, "Only an admin")
	b.Restart()
	Equal(t, together(t, func() report.Reply {
		return b.Dispatcher.Decide(t.Context(), dispatch.Request{Caller: Deputy}, pending.ID, true)
	}), 1)
	Equal(t, b.Ends("1", "completed: load=completed").Trigger, report.Trigger{Type: "slack", By: "analyst", ApprovedBy: "deputy"})

	entry := report.ResultOf[report.AuditList](b.Ask("audit by deputy", report.Answered)).Audit[0]
	Equal(t, AsJSON([]string{entry.By, entry.Via, entry.Text, entry.ApprovedBy, entry.Run, string(entry.RunStatus)}),
		`["analyst","slack","`+text+`","deputy","1","completed"]`)
	Equal(t, report.ResultOf[report.AuditList](b.Ask("audit by guest", report.Answered)).Audit[0].Outcome, report.Refused)

	zone := time.FixedZone("", -11*60*60)
	for shift, want := range map[int]int{-1: 0, 0: 1} {
		to := entry.At.In(zone).AddDate(0, 0, shift).Format(time.DateOnly)
		filter := &command.Command{Verb: command.Audit, User: "deputy", Run: "1", To: to}
		Equal(t, len(report.ResultOf[report.AuditList](b.Handle(dispatch.Request{Caller: dispatch.Caller{Name: "lead", Role: config.Admin, Zone: zone},
			Command: filter}, report.Answered)).Audit), want)
	}
}

func TestAYesIsForExactlyWhatWasShown(t *testing.T) {
	b := startWithDaily(t)
	say := func(c dispatch.Caller, text string, want report.Outcome, saying ...string) report.Reply {
		t.Helper()
		return b.Handle(dispatch.Request{Caller: c, Text: text, Conversation: "c"}, want, saying...)
	}
	first := say(Analyst, "run daily with day = 1995-03-15", report.Confirm).Pending.ID
	swapped := say(Analyst, "run daily with day = 1995-03-16", report.Confirm).Pending.ID
	say(Deputy, "yes", report.Clarify, "2 requests")
	Equal(t, b.Dispatcher.Decide(t.Context(), dispatch.Request{Caller: Deputy}, swapped, false).Outcome, report.Answered)
	Equal(t, b.Dispatcher.Decide(t.Context(), dispatch.Request{Caller: LeadInSlack}, swapped, true).FirstBy, "deputy")

	b.Job("daily", "", Task("load", "", "SELECT 'other SQL', DATE {{ params.day }}"))
	Contains(t, b.Dispatcher.Decide(t.Context(), dispatch.Request{Caller: Deputy}, first, true).Text, "has changed")
	say(Analyst, "no", report.Answered, "declined")

	say(LeadInSlack, "run daily for yesterday", report.Confirm)
	say(Deputy, "yes", report.Clarify, "Nothing here")
	b.Handle(dispatch.Request{Caller: LeadInSlack, Text: "run daily for 1995-03-15", Late: true}, report.Confirm, "late")
	Equal(t, b.Sent(""), 0)
}

func TestAThreadIsAConversation(t *testing.T) {
	b := startWithDaily(t)
	say := func(text string, want report.Outcome) report.Reply {
		t.Helper()
		return b.Handle(dispatch.Request{Caller: LeadInSlack, Text: text, Conversation: "c"}, want)
	}
	addressed := func(text string) bool {
		bare, err := b.Dispatcher.Addressed(t.Context(), "c", text)
		Equal(t, err, nil)
		return bare
	}
	Equal(t, addressed("status"), false)
	say("run daily", report.Clarify)
	b.Handle(dispatch.Request{Caller: Deputy, Text: "1995-01-01", Conversation: "c"}, report.Clarify)
	say("03/04/1995", report.Clarify)
	b.Restart()
	b.Wait(say("1995-03-15", report.Started).Run.ID)
	Equal(t, addressed("status"), true)
	Equal(t, addressed("lunch, anyone?"), false)
	Equal(t, say("status", report.Answered).Run.ID, "1")
	Equal(t, say("same for the 16th", report.Confirm).Command.Parameters["day"].Raw, "1995-03-16")
	b.Wait(say("yes", report.Started).Run.ID)
	Equal(t, say("reload", report.Started).Run.Day, "1995-03-16")
}

func TestADryRunChangesAndRecordsNothing(t *testing.T) {
	b := startWithDaily(t)
	for text, want := range map[string]report.Outcome{
		"run daily for 1995-03-15": report.Started, "backfill daily for March 1995": report.Confirm, "run daily": report.Clarify, "jobs": report.Answered,
	} {
		b.Handle(dispatch.Request{Caller: Lead, Text: text, DryRun: true, Key: "k"}, want)
	}
	Equal(t, len(report.ResultOf[report.AuditList](b.Ask("audit", report.Answered)).Audit), 0)
	Equal(t, len(report.ResultOf[report.RunList](b.Ask("runs", report.Answered)).Runs), 0)
}

func TestAPastedSecretIsNeitherStoredNorShown(t *testing.T) {
	b := Start(t)
	const secret = "lead-token-0123456789"
	b.Job("echo", "", Task("load", "", "SELECT {{ params.word }}"))
	var seen strings.Builder
	for _, text := range []string{"run echo with word = " + secret, "run " + secret, "my token is " + secret, "audit by " + secret, "audit"} {
		seen.WriteString(AsJSON(b.Dispatcher.Handle(t.Context(), dispatch.Request{Caller: Lead, Text: text, Conversation: "c"})))
	}
	if err := b.Dispatcher.Backup(dispatch.Caller{Name: config.Operator, Via: coretest.ViaCLI}, &seen); err != nil {
		t.Fatal(err)
	}
	Equal(t, strings.Count(seen.String(), secret), 0)
}

func TestListsArePaged(t *testing.T) {
	b := startWithDaily(t)
	b.Wait(b.Begin("backfill daily from 1995-03-01 to 1995-03-05"))
	request := dispatch.Request{Caller: Lead, Command: b.Ask("runs daily completed limit 2", report.Answered).Command}
	var ids string
	for more := true; more; more = request.Command.Cursor != "" {
		reply := b.Handle(request, report.Answered)
		for _, run := range report.ResultOf[report.RunList](reply).Runs {
			ids += run.ID
		}
		request.Command.Cursor = report.ResultOf[report.RunList](reply).NextCursor
	}
	Equal(t, ids, "54321")
}

func TestASignInLinkWorksOnce(t *testing.T) {
	b := Start(t)
	reply := b.Handle(dispatch.Request{Caller: Analyst, Text: "login"}, report.Answered)
	_, token, _ := strings.Cut(report.ResultOf[report.SignIn](reply).Link, "token=")
	caller, ok := b.Dispatcher.Redeem(token, coretest.ViaWeb)
	Equal(t, AsJSON([]any{reply.Private, ok, caller.Name, caller.Role}), `[true,true,"analyst","viewer"]`)
	_, ok = b.Dispatcher.Redeem(token, coretest.ViaWeb)
	Equal(t, ok, false)
}
