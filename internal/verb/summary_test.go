package verb_test

import (
	"testing"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	. "medallion-bot/internal/testrig/scenario"
	"medallion-bot/internal/verb"
)

func TestSummaryNamesWhatNeedsAPersonUntilItIsRepaired(t *testing.T) {
	b := lake(t)
	summary := func(text string, saying ...string) *report.Summary {
		t.Helper()
		return report.ResultOf[report.SummaryResult](b.Handle(dispatch.Request{Caller: Analyst, Text: text}, report.Answered, saying...)).Summary
	}
	b.Runs("run clean", cleaned)
	b.Runs("run publish", published)
	Equal(t, summary("is everything ok?", "Nothing needs a person. Started in the last 24 hours, 3 runs: 3 completed.").AllRight, true)

	b.SQL("UPDATE bronze.orders SET amount = -1")
	bad := b.Runs("run clean", rejected)
	blocked := b.Runs("run publish", "failed: sum=failed after=upstream_failed")
	s := summary("summary", "Needs a person: 1 job failed, 1 job blocked, 1 table not sound.")
	Equal(t, s.Failed[0].Run+" "+s.Blocked[0].Run, bad.ID+" "+blocked.ID)
	Contains(t, AsJSON(s), `"all_right":false`, "negative amount", `silver.orders","state":"unchecked"`)
	Contains(t, AsJSON(b.Read(bad.ID).AtRisk), "gold.sales", "top sales", `"jobs":["board","publish"]`)
	Equal(t, AsJSON(summary("summary for 2019-03-01", "Started on 2019-03-01, 0 runs.").Failed), "null")

	b.SQL("UPDATE bronze.orders SET amount = 1")
	b.Runs("run clean", cleaned)
	Equal(t, b.Read(bad.ID).AtRisk, nil)
	summary("summary", "Needs a person: 1 job blocked.")
	b.Runs("run publish", published)
	Equal(t, len(summary("summary for the last 2 days", "Nothing needs a person.").Failures), 2)

	s2 := report.ResultOf[verb.StatsResult](b.Ask("how often has clean failed?", report.Answered, "clean failed in 1 of 3 runs", "It usually takes"))
	Contains(t, AsJSON(s2), `"timed_runs":2`, `"failed_at":{"dq":1}`, `"usual_ms"`)
	b.Ask("stats clean from 2019-03-01 to 2019-03-02", report.Answered, "clean has had no run from 2019-03-01 to 2019-03-02.")
}

func TestInTheSummaryAGoodDayHidesNoBadOne(t *testing.T) {
	b := Start(t)
	b.Job("daily", "", Task("load", "", "SELECT assert_true(DATE {{ params.day }} > DATE '1995-03-02', 'too early')"))
	b.Runs("run daily with day = 1995-03-01", "failed: load=failed")
	b.Runs("run daily with day = 1995-03-02", "failed: load=failed")
	b.Runs("run daily with day = 1995-03-03", "completed: load=completed")
	Contains(t, AsJSON(b.Ask("summary", report.Answered, "1 job failed")), `"day":"1995-03-02"`, `"other_days":1`)
}

func TestRefreshRunsThroughTheTablesGateAfterAYes(t *testing.T) {
	b := lake(t)
	say := func(text string, want report.Outcome, saying ...string) report.Reply {
		t.Helper()
		return b.Handle(dispatch.Request{Caller: Lead, Text: text, Conversation: "thread"}, want, saying...)
	}
	asked := say("refresh silver.orders", report.Confirm, "`run clean through dq`")
	Equal(t, asked.Command.Table, "local.silver.orders")
	b.Ends(say("yes", report.Started).Run.ID, cleaned)
	b.Ask("table silver.orders", report.Answered, "is fresh and sound")
	say("refresh the sales table", report.Confirm, "`run publish through sum`")
	b.Ends(say("yes", report.Started).Run.ID, "completed: sum=completed after=not_selected")

	b.Job("patch", "", Task("fix", "", "UPDATE gold.sales SET total = {{ params.total }} FROM bronze.raw"),
		Task("note", "", "CREATE OR REPLACE TABLE notes AS SELECT {{ params.total }} AS total"))
	b.Ask("refresh gold.sales", report.Clarify, "`run patch through fix`, `run publish through sum`")
	b.Ask("refresh notes", report.Clarify, "needs a value for total")
	b.Ask("refresh bronze.raw", report.Refused, "No job writes")
}

func TestSummaryNamesALateJobAndWhatComesNext(t *testing.T) {
	b := Start(t)
	b.Job("nightly", `triggers: [{type: schedule, cron: "0 3 * * *"}]`+"\n  "+`deadline: {cron: "0 6 * * *"}`, Task("load", "", "SELECT 1"))
	b.Ask("resume nightly", report.Started)
	j, _ := b.Dispatcher.Jobs().Find("nightly")
	Equal(t, b.Dispatcher.Commit(t.Context(), func(c dispatch.Commit) error { verb.BeginDeadline(c.Tx, j, c.Now.AddDate(0, 0, -3)); return nil }), nil)
	Contains(t, AsJSON(b.Ask("is anything late?", report.Answered, "1 job late")), "It never started", `"next":[{"job":"nightly"`)
}
