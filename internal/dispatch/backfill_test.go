package dispatch_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/core"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

func states(days []report.Day) string {
	var states []string
	for _, day := range days {
		states = append(states, string(day.State))
	}
	return strings.Join(states, " ")
}

func (b bot) backfillEnds(id, want string) *report.Backfill {
	b.t.Helper()
	b.wait(id)
	backfill := b.ask("status "+id, report.Answered).Backfill
	equal(b.t, string(backfill.Status)+": "+states(backfill.Days), want)
	return backfill
}

func TestABackfillShowsItsPlanAndRunsUndatedTasksOnce(t *testing.T) {
	b := start(t)
	b.medallion()
	b.runs("run sales with day = 1995-03-01", allPassed)
	asked := dispatch.Request{Caller: lead, Text: "backfill sales from 1995-03-02 to 1995-03-06", Conversation: "c"}
	plan := report.ResultOf[report.PlanResult](b.handle(asked, report.Confirm, "5 days and 8 task runs, about")).Plan
	equal(t, plan.TaskRuns, 8)
	equal(t, b.Sent("INSERT INTO silver"), 1)

	asked.Text = "yes"
	b.backfillEnds(b.handle(asked, report.Started).Backfill.ID, "completed: loaded loaded loaded loaded empty")
	equal(t, asJSON([]int{b.Sent("TABLE dims"), b.Sent("INSERT INTO silver"), b.Sent("TABLE gold")}), "[2,6,2]")
	equal(t, b.sql("SELECT total AS v FROM gold"), "50")
}

func TestABackfillResumesAtTheDayThatFailed(t *testing.T) {
	b := start(t)
	b.sql("CREATE TABLE bad AS SELECT DATE '1995-03-04' AS day", "CREATE TABLE log (day DATE)")
	b.job("daily", "", task("seed", "backfill: once, gate: false", "SELECT 5 AS n"),
		task("load", "depends_on: [seed]", "SELECT assert_true(count(*) = 0, 'bad day') FROM bad WHERE day = DATE {{ run_date }}",
			"INSERT INTO log SELECT DATE {{ run_date }} WHERE {{ tasks.seed.n }} = 5"),
		task("close", "depends_on: [load], backfill: once", "SELECT 'closing'"))
	id := b.begin("backfill daily from 1995-03-01 to 1995-03-05")
	const stopped = "failed: unchecked unchecked unchecked failed pending"
	equal(t, b.backfillEnds(id, stopped).FailedRun.Failure.Message, "bad day")
	b.Restart()
	equal(t, b.begin("rerun "+id), id)
	failed := b.backfillEnds(id, stopped).FailedRun
	b.sql("DELETE FROM bad")
	equal(t, b.begin("rerun "+failed.ID), id)
	b.backfillEnds(id, "completed: loaded loaded loaded loaded loaded")
	equal(t, b.sql("SELECT count(*) || ' of ' || count(DISTINCT day) AS v FROM log"), "5 of 5")
	equal(t, b.Sent("5 AS n")+b.Sent("closing"), 2)
}

func TestDaysStayUncheckedUntilTheClosingTasksPass(t *testing.T) {
	b := start(t)
	b.medallion()
	b.sql("INSERT INTO bronze VALUES ('1995-03-02', -1)")
	id := b.begin("backfill sales from 1995-03-01 to 1995-03-02")
	equal(t, b.backfillEnds(id, "failed: unchecked unchecked").Actions[0].Command.String(), "reload "+id)
	equal(t, states(report.ResultOf[report.DaysResult](b.ask("days sales", report.Answered)).Days.Days), "unchecked unchecked")
	b.sql("DELETE FROM silver WHERE amount < 0")
	b.backfillEnds(b.begin("rerun "+id), "completed: loaded loaded")
	equal(t, b.Sent("INSERT INTO silver"), 2)
}

func TestOtherRunsGetInBetweenDaysAndCancelStopsTheRest(t *testing.T) {
	b := start(t)
	b.job("daily", "", task("load", "", "SELECT DATE {{ params.day }}"))
	_, release := b.Hold("1995-03-01")
	reached, resume := b.Hold("1995-03-02")
	id := b.begin("backfill daily from 1995-03-01 to 1995-03-03")
	between := b.begin("run daily with day = 1996-01-01")
	release()
	b.ends(between, "completed: load=completed")
	<-reached
	b.ask("cancel daily", report.Started, "Back-fill "+id)
	b.backfillEnds(id, "cancelled: loaded cancelled pending")
	resume()
	b.backfillEnds(b.begin("rerun "+id), "completed: loaded loaded loaded")
	equal(t, b.Sent("1995-03-01"), 1)
}

func TestABackfillSurvivesACrash(t *testing.T) {
	b := start(t)
	b.job("daily", "", task("load", "retry_count: 1, retry_delay_seconds: 0", "SELECT DATE {{ run_date }}"))
	reached, release := b.Hold("1995-03-02")
	id := b.begin("backfill daily from 1995-03-01 to 1995-03-03")
	<-reached
	b.Crash()
	release()
	b.Open(core.Serving)
	b.backfillEnds(id, "completed: loaded loaded loaded")
	equal(t, b.Sent("1995-03-01"), 1)
}

func TestMissingOnlyClosesTheGaps(t *testing.T) {
	b := start(t)
	b.medallion()
	b.runs("run sales with day = 1995-03-01", allPassed)
	b.runs("run sales with day = 1995-03-04", allPassed)
	equal(t, b.runs("run sales with day = 1995-02-28", allPassed).Empty, true)
	days := b.ask("days sales", report.Answered, "2 loaded, 1 empty, 2 missing")
	equal(t, states(report.ResultOf[report.DaysResult](days).Days.Days), "empty loaded missing missing loaded")
	gaps := days.Actions[0].Command.String()
	b.backfillEnds(b.begin(gaps), "completed: loaded loaded")
	b.ask(gaps, report.Answered, "No day")
}

func TestABackfillIsCheckedFirst(t *testing.T) {
	b := start(t)
	b.job("two", "", task("load", "", "SELECT DATE {{ params.first | default(run_date) }}, DATE {{ params.last | default(run_date) }}"))
	b.ask("backfill two from 1995-03-05 to 1995-03-01", report.Refused, "before it begins")
	b.ask("backfill two from 1900-01-01 to 1995-03-01", report.Refused, "10,000 days")
	asked := dispatch.Request{Caller: lead, Text: "backfill two from 1995-03-01 to 1995-03-01", Conversation: "c"}
	b.handle(asked, report.Clarify, "first, last")
	asked.Text = "last"
	equal(t, b.handle(asked, report.Confirm).Command.DateParameter, "last")
}
