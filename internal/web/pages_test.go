package web

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"medallion-bot/internal/report"
)

func TestAFailedRunSaysWhatBrokeAndLeadsWithTheRepair(t *testing.T) {
	r := start(t, "")
	r.say("run sales with day = 1995-03-12")
	r.say(`run sales with day = 1995-03-13, note = "<script>alert(1)</script>"`)
	run := r.signedIn(leadToken).get("/runs/2").is(200,
		"an &lt;b&gt;unlucky&lt;/b&gt; day", "Fix the source", "gold_sales", "still holds the data of run 1", "Against the last good run",
		"CREATE OR REPLACE TABLE silver_sales", "WAREHOUSE VALUE", `class="lead">Reload`).lacks("<script>alert", "<b>unlucky", "data-live")
	if policy := run.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("policy: %s", policy)
	}
	run.press("Show the rows").is(200, "<td>WAREHOUSE VALUE</td>").lacks("<script>alert")
	run.press("Reload").at("/runs/3")
	run.press("Reload").at("/runs/3")
	r.wantRuns(3)
	run.get("/audit?user=lead").is(200, "reload 2", "via web").lacks("<script>alert")
	run.get("/audit?from=never").is(422, "never", "Filter")
}

func TestAViewerSeesNoButtonsOrValues(t *testing.T) {
	r := start(t, "")
	r.say("backfill sales from 1995-03-12 to 1995-03-14")
	viewer := r.signedIn(analystToken)
	for _, path := range []string{"/", "/jobs/sales", "/runs", "/runs/2", "/runs/2/live", "/backfills/b1", "/backfills/b1/live"} {
		viewer.get(path).is(200, "sales").lacks("/do", "WAREHOUSE VALUE", "/audit")
	}
	viewer.get("/audit").is(403)
	for _, command := range []string{`{"verb":"run","job":"sales"}`, `{"verb":"rows","run":"2"}`, `{"verb":"backfill","job":"sales","from":"1995-03-01","to":"1995-03-02"}`} {
		viewer.post("/do", url.Values{"command": {command}}).is(403)
	}
	r.wantRuns(2)
}

func TestTheRunForm(t *testing.T) {
	r := start(t, "")
	job := r.signedIn(leadToken).get("/jobs/sales").is(200, "Loads a day of &lt;sales&gt;", "<svg", "gold_sales", "apiVersion", "Europe/Madrid")
	job.press("Run now", "verb", "run", "p.day", "1995-02-30", "p.note", "kept").is(422, "1995-02-30", `value="kept"`)
	plan := job.press("Show the plan", "verb", "plan", "p.day", "1995-03-15", "p.note", "0042", "p.mode", "").is(200, "&#39;0042&#39; AS note")
	r.wantRuns(0)
	plan.press("Run it").at("/runs/1").is(200, "mode = incremental")
	for range 2 {
		job.press("Run now", "verb", "run", "p.day", "1995-03-16", "downstream", "on").at("/runs/2")
	}
	job.press("Run now", "verb", "run", "p.day", "1995-03-17").at("/runs/3")
	job.get("/jobs/sales").press("Run now", "verb", "run", "p.day", "1995-03-17").at("/runs/4")
}

func TestAScheduleIsResumedAndPaused(t *testing.T) {
	job := start(t, "").signedIn(leadToken).get("/jobs/sales").is(200, "The schedule is off")
	job.press("Resume").at("/jobs/sales").is(200, "Next run at").press("Pause").at("/jobs/sales").is(200, "The schedule is off")
}

func TestGapsAreBackfilledAfterTheirPlanIsShown(t *testing.T) {
	r := start(t, "")
	r.say("run sales with day = 1995-03-01")
	r.say("run sales with day = 1995-03-04")
	job := r.signedIn(leadToken).get("/jobs/sales").is(200, "1995-03-01: loaded", "1995-03-02: missing")
	job.press("Review…", "verb", "backfill", "from", "1995-03-01", "to", "1995-03-09").is(200, "9 days", "Start the back-fill")
	plan := job.press("Back-fill the missing days").is(200, "2 days and 6 task runs")
	r.wantRuns(2)
	plan.press("Start the back-fill").at("/backfills/b1")
	plan.press("Start the back-fill").at("/backfills/b1")
	r.await("b1")
	r.wantRuns(4)
	job.get("/jobs/sales").lacks(": missing", "Back-fill the missing days")
}

func TestRunsArePagedAndFiltered(t *testing.T) {
	r := start(t, "")
	r.WriteJob("tiny", wideJob("tiny", 1))
	r.say("backfill tiny from 1995-01-01 to 1995-02-21")
	lead := r.signedIn(leadToken)
	lead.get("/runs?status=completed").is(200, `"/runs/52"`, `href="?cursor=3&amp;status=completed#runs"`).lacks(`"/runs/2"`)
	lead.get("/runs?cursor=3").is(200, `"/runs/2"`).lacks("Older")
	lead.get("/runs?status=failed").is(200, "No failed runs")
}

func TestBrokenAndUnknownThingsSaySo(t *testing.T) {
	r := start(t, "")
	r.WriteJob("broken", "apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: broken}\nspec: {taks: []}\n")
	lead := r.signedIn(leadToken)
	lead.get("/?q=BROK").is(200, "cannot run").lacks("/jobs/sales")
	lead.get("/jobs/broken").is(200, "broken.yaml:4").lacks("Run now")
	lead.get("/jobs/slaes").is(404, "sales")
	lead.get("/runs/7").is(404)
	lead.get("/backfills/b7").is(404)
	lead.send("GET", "/nothing", nil, "Accept", "*/*").is(404, `"status":404`)
}

// wideJob has tasks in rows of forty, each after the one above it.
func wideJob(name string, tasks int) string {
	var source strings.Builder
	fmt.Fprintf(&source, "apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec:\n  settings: {concurrency: 32}\n  tasks:\n", name)
	for i := range tasks {
		parent := ""
		if i >= 40 {
			parent = fmt.Sprint("t", i-40)
		}
		fmt.Fprintf(&source, "    - {name: t%d, type: sql, datasource: warehouse, depends_on: [%s], statements: [SELECT %d AS n]}\n", i, parent, i)
	}
	return source.String()
}

func TestPagesStayLightAtTenTimesTheUsualSize(t *testing.T) {
	r := start(t, "")
	for i := range 1000 {
		r.WriteJob(fmt.Sprint("job", i), wideJob(fmt.Sprint("job", i), 1))
	}
	r.WriteJob("wide", wideJob("wide", 2000))
	r.say("run wide")
	lead := r.signedIn(leadToken)
	for path, holding := range map[string]string{
		"/": "job999", "/jobs/wide": "t1999", "/runs/1?task=t1999": "SELECT 1999 AS n", "/jobs/sales?from=1990-01-01&to=1999-12-31": "1999-12-31: missing",
	} {
		if size := len(lead.get(path).is(200, holding).body); size > 1<<20 {
			t.Errorf("%s is %d bytes", path, size)
		}
	}
}

func TestACalendarPutsDaysUnderTheirWeekdays(t *testing.T) {
	months := newCalendar([]report.Day{{Day: "1995-01-01", State: report.DayLoaded}, {Day: "1996-02-29", State: report.DayFailed}}).Months
	sunday, thursday := months[0].Cells[6], months[1].Cells[4*7+3]
	if len(months) != 2 || sunday.State != report.DayLoaded || thursday.State != report.DayFailed || thursday.Number != 29 {
		t.Errorf("got %+v and %+v", sunday, thursday)
	}
}

func TestAJobsPageLeadsToItsOlderRunsAndDays(t *testing.T) {
	r := start(t, "")
	r.WriteJob("undated", wideJob("undated", 1))
	r.say("backfill sales from 1995-03-01 to 1995-03-11")
	r.say("run sales with day = 1998-01-01")
	r.say("reload 12")
	r.say("run undated")
	lead := r.signedIn(leadToken)
	lead.get("/jobs/sales").is(200, "back-fill b1", "repeats run 12", `href="?cursor=4#runs"`, `href="?to=1995-03-11#days"`)
	lead.get("/jobs/sales?cursor=4&to=1995-03-11").is(200, "<b>Run 1</b>", "11 loaded").lacks("Older", "Earlier")
	lead.get("/jobs/undated").is(200).lacks(`id="days"`)
}
