package verb_test

import (
	"testing"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
	. "medallion-bot/internal/testrig/scenario"
)

// say is a message in a thread of the caller's own, with no yes in advance.
func say(b Bot, who dispatch.Caller, text string, want report.Outcome, saying ...string) report.Reply {
	b.T.Helper()
	return b.Handle(dispatch.Request{Caller: who, Text: text, Conversation: who.Name}, want, saying...)
}

func summaryOf(b Bot) *report.Summary {
	b.T.Helper()
	return report.ResultOf[report.SummaryResult](b.Ask("summary", report.Answered)).Summary
}

func TestAnAckLastsUntilItsFailureIsRepaired(t *testing.T) {
	b := lake(t)
	b.SQL("UPDATE bronze.orders SET amount = -1")
	bad := b.Runs("run clean", rejected)
	Contains(t, AsJSON(bad.Actions), `"verb":"ack"`, `"verb":"dismiss"`)
	say(b, Lead, "ack clean", report.Started, "lead has the failure of clean (run "+bad.ID+")")
	say(b, Lead, "ack "+bad.ID, report.Answered, "lead already has")
	say(b, Deputy, "ack "+bad.ID, report.Confirm, "lead has had", "takes it over")
	say(b, Deputy, "yes", report.Started, "deputy has", "in place of lead")

	b.Restart()
	again := b.Runs("run clean", rejected)
	Equal(t, again.Incident.By+" "+summaryOf(b).Failed[0].Incident.By, "deputy deputy")
	Contains(t, AsJSON(b.Ask("audit "+bad.ID, report.Answered)), `"by":"deputy"`, `"verb":"ack"`)

	b.SQL("UPDATE bronze.orders SET amount = 1")
	good := b.Runs("run clean", cleaned)
	b.Ask("ack "+bad.ID, report.Refused, "already repaired by run "+good.ID)
	b.Ask("dismiss "+good.ID, report.Refused, "no failure to dismiss")
	b.SQL("UPDATE bronze.orders SET amount = -1")
	Equal(t, b.Runs("run clean", rejected).Incident, nil)

	say(b, Analyst, "ack clean", report.Confirm, "needs an admin's approval")
	b.Handle(dispatch.Request{Caller: Deputy, Text: "yes", Conversation: Analyst.Name}, report.Started, "analyst has")
	b.SQL("DROP TABLE bronze.orders")
	Equal(t, b.Runs("run clean", "failed: load=failed dq=upstream_failed").Incident, nil)
}

func TestADismissalClosesAnIncidentAndLeavesItsTablesUnsound(t *testing.T) {
	b := lake(t)
	b.SQL("UPDATE bronze.orders SET amount = -1")
	bad := b.Runs("run clean", rejected)
	say(b, Deputy, "ack "+bad.ID, report.Started)
	say(b, Lead, "dismiss "+bad.ID, report.Confirm, "deputy has had")
	say(b, Lead, "yes", report.Started, "lead dismissed", "silver.orders (unchecked)")
	say(b, Deputy, "dismiss "+bad.ID, report.Answered, "lead already dismissed")
	b.Restart()
	b.Ask("summary", report.Answered, "Needs a person: 1 table not sound.")
	b.Ask("rerun all failed", report.Answered, "No failure is waiting")
	b.Runs("run publish", "failed: sum=failed after=upstream_failed")

	say(b, Deputy, "ack "+bad.ID, report.Confirm, "opens it again")
	say(b, Deputy, "yes", report.Started)
	Equal(t, summaryOf(b).Failed[0].Incident.By, "deputy")
	b.Ask("dismiss "+bad.ID, report.Started)
	again := b.Runs("run clean", rejected)
	Equal(t, again.Incident, nil)
	Equal(t, summaryOf(b).Failed[0].Run, again.ID)
}

func TestADismissalCoversTheDaysThatFailedTheSameWay(t *testing.T) {
	b := Start(t)
	b.Job("daily", "", Task("load", "", "SELECT assert_true(DATE {{ params.day }} > DATE '1995-03-02', 'too early')",
		"SELECT assert_true(DATE {{ params.day }} < DATE '1995-03-09', 'too late')"))
	for _, day := range []string{"09", "01", "02"} {
		b.Runs("run daily with day = 1995-03-"+day, "failed: load=failed")
	}
	b.Ask("dismiss 2", report.Started, "Still not loaded: 1995-03-01, 1995-03-02.")
	left := summaryOf(b).Failed[0]
	Equal(t, left.Day, "1995-03-09")
	Equal(t, left.OtherDays, 0)
}

func TestAMuteNamesItsEndAndHidesNoFailure(t *testing.T) {
	b := lake(t)
	inTokyo := Lead
	inTokyo.Zone = time.FixedZone("JST", 9*60*60)
	say(b, inTokyo, "mute clean until Monday 9am", report.Started, "clean is muted until Monday ", " 09:00 JST.")
	say(b, Deputy, "mute clean for 2 hours", report.Started, "lead had muted it until")
	say(b, Lead, "mute clean until 2020-01-01", report.Refused, "has passed")
	say(b, Lead, "mute clean for 900 days", report.Refused, "over a year")
	say(b, Lead, "mute clean until it is fixed", report.Clarify, `I cannot tell when "it is fixed" is`)
	b.Handle(dispatch.Request{Caller: Lead, Command: &command.Command{Verb: command.Mute, Job: "clean"}}, report.Refused, "needs an end")

	b.Restart()
	b.SQL("UPDATE bronze.orders SET amount = -1")
	bad := b.Runs("run clean", rejected)
	s := summaryOf(b)
	Equal(t, s.Failed[0].Muted && s.Muted[0].By == "deputy", true)
	b.Ask("unmute clean", report.Started, "1 run failed meanwhile: "+bad.ID, "is not yet repaired")
	b.Ask("unmute clean", report.Answered, "is not muted")
}

const asks = "    - {name: ask, type: approval, message: Go on}\n"

func TestAnyViewerMayWatch(t *testing.T) {
	b := Start(t)
	b.Job("slow", "", asks)
	id := b.Begin("run slow")
	byAPI := Analyst
	byAPI.Via = coretest.ViaAPI
	Equal(t, say(b, byAPI, "watch slow", report.Started, "I cannot reach you in Slack").Run.ID, id)
	b.Ask("cancel "+id, report.Started)
	b.Wait(id)
	Equal(t, say(b, Analyst, "watch "+id, report.Answered, "has already ended: it is cancelled").Run.ID, id)
}
