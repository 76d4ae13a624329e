package english_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/english"
	"medallion-bot/internal/job"
)

var teams = job.NewLibrary(os.DirFS("../../prompts/on-call/jobs"), "jobs", environment)

// onCall is Wednesday 20 March 2024, with the jobs of several teams.
func onCall() command.Context {
	return command.Context{Jobs: teams, Now: time.Date(2024, 3, 20, 10, 0, 0, 0, time.UTC)}
}

func inIncident() command.Context {
	c := onCall()
	c.Run, c.Last, c.Failed = "42", &command.Command{Verb: command.Run, Job: "silver-nightly"}, true
	return c
}

func TestLabelledOnCallRequests(t *testing.T) {
	report := score(t, "../../prompts/on-call/requests.jsonl", onCall())
	if !report.Passed() || report.WrongProposals > 0 || report.Understood != report.Commands {
		t.Errorf("\n%s", report)
	}
}

func TestARemarkIsNamedAndAChangeBesideItWaits(t *testing.T) {
	for text, remark := range map[string]string{
		"pause everything, we are migrating":                          "we are migrating",
		"rebuild gold.fact_sales, the numbers are old":                "the numbers are old",
		"is gold fresh? my grumpy colleague Priya pesters me nonstop": "my grumpy colleague Priya pesters me nonstop",
	} {
		r := english.Parse(text, onCall())
		if r.Kind != command.Understood || !r.Guessed || r.LeftOut != "I left out “"+remark+"”." {
			t.Errorf("%s: %+v", text, r)
		}
	}
}

func TestAPartOfAJobsNameIsProposed(t *testing.T) {
	expect(t, onCall(), `
		kick off the attribution job for 2024-03-15 => ~run ads-attribution-v2 with day = 2024-03-15
		pause the finance close job => ~pause finance_close_monthly
		rerun dq-silver => ~run silver-nightly only dq-silver
		refresh gold => ~run gold-nightly
		refresh attribution => refresh attribution`)
	c := onCall()
	c.Jobs = library("sales-eu", "sales-us", "2024-sales-daily-load", "2024-03-15-2024-03-1x")
	expect(t, c, `
		run the sales job => unclear: Several jobs fit "sales": 2024-sales-daily-load, sales-eu, sales-us. Which one?
		run the eu sales job => ~run sales-eu
		run 2024-sales-daily-load => run "2024-sales-daily-load"
		why did 2024-03-15-2024-03-1x fail? => explain "2024-03-15-2024-03-1x"
		days sales-eu 2024-03-15-2024-03-16 => days sales-eu from 2024-03-15 to 2024-03-16`)
}

func TestHowLong(t *testing.T) {
	expect(t, onCall(), `
		mute hr-sync 2h => mute hr-sync until 2024-03-20T12:00:00Z
		silence hr-sync for the next two hours => mute hr-sync until 2024-03-20T12:00:00Z
		mute hr-sync for the rest of the day => ~mute hr-sync until 2024-03-21T00:00:00Z
		pause hr-sync til monday morning => ~pause hr-sync until 2024-03-25T09:00:00Z
		pause hr-sync until further notice => pause hr-sync
		pause everything for an hour => pause all until 2024-03-20T11:00:00Z
		pause hr-sync in 2 hours => unclear: I do things now…
		pause hr-sync on Monday => unclear: I do things now…
		pause hr-sync from Monday until Friday => unclear: …
		pause hr-sync until it is fixed => unclear: I cannot tell when…
		cancel all queued runs => invalid: I act on one job or run, or on all…
		pause hr-sync through Friday => pause hr-sync until 2024-03-23T00:00:00Z
		mute hr-sync thru the weekend => ~mute hr-sync until 2024-03-25T00:00:00Z
		pause hr-sync until the 25th => pause hr-sync until 2024-03-25T00:00:00Z
		pause hr-sync until 5 April => pause hr-sync until 2024-04-05T00:00:00Z
		mute hr-sync till 8 => ~mute hr-sync until 2024-03-20T20:00:00Z
		mute hr-sync till 11 o'clock => ~mute hr-sync until 2024-03-20T11:00:00Z
		mute hr-sync till 11 tonight => mute hr-sync until 2024-03-20T23:00:00Z
		mute hr-sync till 8pm tonight => mute hr-sync until 2024-03-20T20:00:00Z
		mute hr-sync until tomorrow at 8 => ~mute hr-sync until 2024-03-21T08:00:00Z
		mute hr-sync until Friday at 5 => ~mute hr-sync until 2024-03-22T17:00:00Z
		mute hr-sync until Friday evening => ~mute hr-sync until 2024-03-22T18:00:00Z`)
	c := onCall()
	c.Question = english.Parse("mute hr-sync", c).Question
	expect(t, c, `
		2 hours => mute hr-sync until 2024-03-20T12:00:00Z
		until Friday, thanks => mute hr-sync until 2024-03-22T00:00:00Z
		no idea => not understood`)
}

func TestRerunAllFailedTakesAPeriod(t *testing.T) {
	expect(t, onCall(), `
		rerun everything that failed last night => rerun all failed from 2024-03-19 to 2024-03-20
		rerun all failed jobs from yesterday => rerun all failed from 2024-03-19
		retry whatever broke over the weekend => rerun all failed from 2024-03-16 to 2024-03-17
		retry all the failures since Monday => rerun all failed from 2024-03-18 to 2024-03-20
		rerun all failed from 2024-03-01 to 2024-03-05 => rerun all failed from 2024-03-01 to 2024-03-05
		rerun all failed for 2024-03-01 => invalid: I act on one job or run, or on all…
		rerun all failed tomorrow => invalid: I act on one job or run, or on all…
		rerun silver-nightly from 2024-03-01 to 2024-03-05 => ~backfill silver-nightly from 2024-03-01 to 2024-03-05`)
	expect(t, inIncident(), "rerun whatever failed => rerun 42")
}

func TestARemarkBeforeAnOrderWaitsForAYes(t *testing.T) {
	expect(t, inIncident(), `
		the warehouse is down, pause everything => ~pause all
		crm-hourly is noisy so mute it for 1h => ~mute crm-hourly until 2024-03-20T11:00:00Z
		crm-hourly is late, pause it => ~pause crm-hourly
		gold.fact_sales is stale, refresh it => ~refresh gold.fact_sales
		bronze is ready, rerun it => ~rerun 42
		crm-hourly is noisy, mute for 1h => unclear: …
		Sam told me, pause hr-sync => unclear: That quotes or reports…
		if the vendor is down, pause hr-sync => unclear: I do not act on a condition…`)
	if english.IsBare("the vendor is down, pause hr-sync", inIncident()) {
		t.Error("talk among people is taken for an order")
	}
}

func TestACommentAfterAnOrderWaitsForAYes(t *testing.T) {
	expect(t, inIncident(), `
		on it, give me 10 min => ~ack 42
		looking into it, probably the source file => ~ack 42
		mute hr-sync for an hour while I fix it => ~mute hr-sync until 2024-03-20T11:00:00Z
		pause hr-sync, the vendor is down => ~pause hr-sync
		pause hr-sync, just kidding => unclear: …
		pause hr-sync, starting tomorrow => unclear: …
		pause hr-sync, and crm-hourly too => unclear: …
		on it, no wait => not understood
		watch this => watch 42
		what killed it? => explain 42`)
}

func TestTheReplySaysWhatWasLeftOutOrReadAsAnother(t *testing.T) {
	for text, want := range map[string]string{
		"is gold frehs?":                        "I read “frehs” as “fresh”.",
		"why did the crm job fail?":             "I read “crm” as crm-hourly.",
		"what failed last week except hr-sync?": "I left out “except hr-sync”: this answers `runs failed from 2024-03-11 to 2024-03-17`.",
		"which runs have not finished?":         "I left out “not finished”: this answers `runs`.",
		"what failed in Madrid?":                "I left out “Madrid”: this answers `runs failed`.",
		"did the 6 am job run?":                 "I left out “6 am”: this answers `summary`.",
		"is gold fresh?":                        "",
	} {
		if got := english.Parse(text, onCall()).LeftOut; got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
	c := onCall()
	c.HasModel = true
	expect(t, c, `
		what failed in Madrid? => not understood
		pasue hr-sync => ~pause hr-sync`)
}

func TestTheNearestCommandsHaveTheTeamsNames(t *testing.T) {
	for text, want := range map[string]string{
		"make me a sandwich":          "`summary`, `status ads-attribution-v2`, `tables`.",
		"hr-sync blah blah":           "`status hr-sync`, `explain hr-sync`, `show hr-sync`.",
		"silence hr-sync somehow":     "`mute hr-sync for 2 hours`, `status hr-sync`, `explain hr-sync`.",
		"frobnicate people.employees": "`table people.employees`, ",
	} {
		if r := english.Parse(text, onCall()); r.Kind != command.NotUnderstood || !strings.Contains(r.Text, want) {
			t.Errorf("%s\n got %s %s\nwant %s", text, said(r), r.Text, want)
		}
	}
	expect(t, onCall(), "roll back gold => invalid: I cannot roll a table or a run back. `table gold.fact_sales` says which run last wrote a table, "+
		"and `reload gold-nightly` loads that run's data again.\nis the warehouse up? => invalid: I cannot tell that here…")
}

func TestOnlyAnIncidentIsTakenWithoutAMention(t *testing.T) {
	healthy := inIncident()
	healthy.Failed = false
	for text, want := range map[string]bool{
		"I'm looking into it": true, "on it :eyes:": true, "I'll take this one": true,
		"looking": false, "let me check": false, "Sam is on it": false, "are you on it?": false, "I'll look at it tomorrow": false, "known issue": false,
		"the table is stale": false, "thanks!": false, "let me know when it's done": false, "what about Madrid, is it ok?": false,
	} {
		if got := english.IsBare(text, inIncident()); got != want || english.IsBare(text, healthy) {
			t.Errorf("IsBare(%q) = %v", text, got)
		}
	}
}

func TestNamesAndNumbersInAQuestion(t *testing.T) {
	expect(t, onCall(), `
		why did crm-hurly fail? => unclear: There is no job "crm-hurly". Did you mean "crm-hourly"?
		is fact sales fresh? => table gold.fact_sales
		is score touches slow? => stats ads-attribution-v2
		what failed on 15 March? => runs failed from 2024-03-15 to 2024-03-15
		what failed on 2024-02-30? => invalid: …
		the cfo keeps yelling loudly over zoom about gold.fact_sales, is it fresh => table gold.fact_sales
		what failed in 42? => explain 42`)
}

func TestPeriodsOfAQuestion(t *testing.T) {
	expect(t, onCall(), `
		what failed in the last 24 hours? => runs failed from 2024-03-19 to 2024-03-20
		what failed in the past few days? => runs failed from 2024-03-18 to 2024-03-20
		what failed in the last 2 months? => runs failed from 2024-01-21 to 2024-03-20
		what failed last quarter? => runs failed from 2023-10-01 to 2023-12-31
		what failed this year? => runs failed from 2024-01-01 to 2024-03-20
		what failed after March 5? => runs failed from 2024-03-06 to 2024-03-20
		what failed since last night? => runs failed from 2024-03-19 to 2024-03-20`)
}
