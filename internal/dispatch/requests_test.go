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
)

func startWithDaily(t *testing.T) bot {
	b := start(t)
	b.job("daily", "", task("load", "", "SELECT DATE {{ params.day }}"))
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
				t.Errorf("got %s", asJSON(reply))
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
	request := dispatch.Request{Caller: lead, Text: "run daily with day = 1995-03-15", Key: "k"}
	equal(t, together(t, func() report.Reply { return b.Dispatcher.Handle(t.Context(), request) }), 1)
	b.wait("1")
	b.Restart()
	equal(t, b.handle(request, report.Started).FirstBy, "lead")
	request.Text = "run daily with day = 1995-03-16"
	equal(t, b.handle(request, report.Refused).Code, fault.Conflict)
	equal(t, b.Sent(""), 1)
}

func TestAViewersRequestWaitsForAnAdmin(t *testing.T) {
	b := startWithDaily(t)
	const text = "run daily with day = 1995-03-15"
	b.handle(dispatch.Request{Caller: dispatch.Caller{Name: "analyst", Role: config.Viewer, Via: dispatch.ViaAPI}, Text: text}, report.Refused, "admin")
	stranger := b.handle(dispatch.Request{Caller: dispatch.Caller{Name: "guest", Role: config.None, Via: dispatch.ViaSlack}, Text: "jobs"}, report.Refused, "access")
	equal(t, strings.Contains(asJSON(stranger), "daily"), false)

	pending := b.handle(dispatch.Request{Caller: analyst, Text: text, Yes: true, Conversation: "c"}, report.Confirm, "approval").Pending
	b.handle(dispatch.Request{Caller: analyst, Text: "yes", Conversation: "c"}, report.Refused, "Only an admin")
	b.Restart()
	equal(t, together(t, func() report.Reply {
		return b.Dispatcher.Decide(t.Context(), dispatch.Request{Caller: deputy}, pending.ID, true)
	}), 1)
	equal(t, b.ends("1", "completed: load=completed").Trigger, report.Trigger{Type: "slack", By: "analyst", ApprovedBy: "deputy"})

	entry := report.ResultOf[report.AuditList](b.ask("audit by deputy", report.Answered)).Audit[0]
	equal(t, asJSON([]string{entry.By, entry.Via, entry.Text, entry.ApprovedBy, entry.Run, string(entry.RunStatus)}),
		`["analyst","slack","`+text+`","deputy","1","completed"]`)
	equal(t, report.ResultOf[report.AuditList](b.ask("audit by guest", report.Answered)).Audit[0].Outcome, report.Refused)

	zone := time.FixedZone("", -11*60*60)
	for shift, want := range map[int]int{-1: 0, 0: 1} {
		to := entry.At.In(zone).AddDate(0, 0, shift).Format(time.DateOnly)
		filter := &command.Command{Verb: command.Audit, User: "deputy", Run: "1", To: to}
		equal(t, len(report.ResultOf[report.AuditList](b.handle(dispatch.Request{Caller: dispatch.Caller{Name: "lead", Role: config.Admin, Zone: zone}, Command: filter}, report.Answered)).Audit), want)
	}
}

func TestAYesIsForExactlyWhatWasShown(t *testing.T) {
	b := startWithDaily(t)
	say := func(c dispatch.Caller, text string, want report.Outcome, saying ...string) report.Reply {
		t.Helper()
		return b.handle(dispatch.Request{Caller: c, Text: text, Conversation: "c"}, want, saying...)
	}
	first := say(analyst, "run daily with day = 1995-03-15", report.Confirm).Pending.ID
	swapped := say(analyst, "run daily with day = 1995-03-16", report.Confirm).Pending.ID
	say(deputy, "yes", report.Clarify, "2 requests")
	equal(t, b.Dispatcher.Decide(t.Context(), dispatch.Request{Caller: deputy}, swapped, false).Outcome, report.Answered)
	equal(t, b.Dispatcher.Decide(t.Context(), dispatch.Request{Caller: leadInSlack}, swapped, true).FirstBy, "deputy")

	b.job("daily", "", task("load", "", "SELECT 'other SQL', DATE {{ params.day }}"))
	contains(t, b.Dispatcher.Decide(t.Context(), dispatch.Request{Caller: deputy}, first, true).Text, "has changed")
	say(analyst, "no", report.Answered, "declined")

	say(leadInSlack, "run daily for yesterday", report.Confirm)
	say(deputy, "yes", report.Clarify, "Nothing here")
	b.handle(dispatch.Request{Caller: leadInSlack, Text: "run daily for 1995-03-15", Late: true}, report.Confirm, "late")
	equal(t, b.Sent(""), 0)
}

func TestAThreadIsAConversation(t *testing.T) {
	b := startWithDaily(t)
	say := func(text string, want report.Outcome) report.Reply {
		t.Helper()
		return b.handle(dispatch.Request{Caller: leadInSlack, Text: text, Conversation: "c"}, want)
	}
	addressed := func(text string) bool {
		bare, err := b.Dispatcher.Addressed(t.Context(), "c", text)
		equal(t, err, nil)
		return bare
	}
	equal(t, addressed("status"), false)
	say("run daily", report.Clarify)
	b.handle(dispatch.Request{Caller: deputy, Text: "1995-01-01", Conversation: "c"}, report.Clarify)
	say("03/04/1995", report.Clarify)
	b.Restart()
	b.wait(say("1995-03-15", report.Started).Run.ID)
	equal(t, addressed("status"), true)
	equal(t, addressed("lunch, anyone?"), false)
	equal(t, say("status", report.Answered).Run.ID, "1")
	equal(t, say("same for the 16th", report.Confirm).Command.Parameters["day"].Raw, "1995-03-16")
	b.wait(say("yes", report.Started).Run.ID)
	equal(t, say("reload", report.Started).Run.Day, "1995-03-16")
}

func TestADryRunChangesAndRecordsNothing(t *testing.T) {
	b := startWithDaily(t)
	for text, want := range map[string]report.Outcome{
		"run daily for 1995-03-15": report.Started, "backfill daily for March 1995": report.Confirm, "run daily": report.Clarify, "jobs": report.Answered,
	} {
		b.handle(dispatch.Request{Caller: lead, Text: text, DryRun: true, Key: "k"}, want)
	}
	equal(t, len(report.ResultOf[report.AuditList](b.ask("audit", report.Answered)).Audit), 0)
	equal(t, len(report.ResultOf[report.RunList](b.ask("runs", report.Answered)).Runs), 0)
}

func TestAPastedSecretIsNeitherStoredNorShown(t *testing.T) {
	b := start(t)
	const secret = "lead-token-0123456789"
	b.job("echo", "", task("load", "", "SELECT {{ params.word }}"))
	var seen strings.Builder
	for _, text := range []string{"run echo with word = " + secret, "run " + secret, "my token is " + secret, "audit by " + secret, "audit"} {
		seen.WriteString(asJSON(b.Dispatcher.Handle(t.Context(), dispatch.Request{Caller: lead, Text: text, Conversation: "c"})))
	}
	if err := b.Dispatcher.Backup(dispatch.Caller{Name: config.Operator, Via: dispatch.ViaCLI}, &seen); err != nil {
		t.Fatal(err)
	}
	equal(t, strings.Count(seen.String(), secret), 0)
}

func TestListsArePaged(t *testing.T) {
	b := startWithDaily(t)
	b.wait(b.begin("backfill daily from 1995-03-01 to 1995-03-05"))
	request := dispatch.Request{Caller: lead, Command: b.ask("runs daily completed limit 2", report.Answered).Command}
	var ids string
	for more := true; more; more = request.Command.Cursor != "" {
		reply := b.handle(request, report.Answered)
		for _, run := range report.ResultOf[report.RunList](reply).Runs {
			ids += run.ID
		}
		request.Command.Cursor = report.ResultOf[report.RunList](reply).NextCursor
	}
	equal(t, ids, "54321")
}

func TestASignInLinkWorksOnce(t *testing.T) {
	b := start(t)
	reply := b.handle(dispatch.Request{Caller: analyst, Text: "login"}, report.Answered)
	_, token, _ := strings.Cut(report.ResultOf[report.SignIn](reply).Link, "token=")
	caller, ok := b.Dispatcher.Redeem(token)
	equal(t, asJSON([]any{reply.Private, ok, caller.Name, caller.Role}), `[true,true,"analyst","viewer"]`)
	_, ok = b.Dispatcher.Redeem(token)
	equal(t, ok, false)
}
