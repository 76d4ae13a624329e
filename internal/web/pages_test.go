package web

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/report"
	"medallion-bot/internal/view"
)

func TestAFailedRunSaysWhatBrokeAndLeadsWithTheRepair(t *testing.T) {
	r := start(t, "")
	r.say("run sales with day = 1995-03-12")
	r.say(`run sales with day = 1995-03-13, note = "<script>alert(1)</script>"`)
	run := r.signedIn(leadToken).get("/runs/2").is(200,
		"an &lt;b&gt;unlucky&lt;/b&gt; day", "Fix the source", "gold_sales", "still holds the data of run 1", "Since the last good run",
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
	for _, command := range []string{`{"verb":"run","job":"sales"}`, `{"verb":"rows","run":"2"}`,
		`{"verb":"backfill","job":"sales","from":"1995-03-01","to":"1995-03-02"}`} {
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
	job.press("Resume schedule").at("/jobs/sales").is(200, "Next run at").press("Pause schedule").at("/jobs/sales").is(200, "The schedule is off")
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
	lead.get("/runs?status=completed").is(200, `"/runs/52"`, `href="/runs?cursor=3&amp;status=completed"`).lacks(`"/runs/2"`)
	lead.get("/runs?cursor=3").is(200, `"/runs/2"`).lacks("Older")
	lead.get("/runs?status=failed").is(200, "0 failed runs")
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
	lead := start(t, "").signedIn(leadToken)
	const sunday, thursday = "1995-01-01", "1996-02-01"
	for day, blanks := range map[string]int{sunday: 6, thursday: 3} {
		lead.get("/ask/days?job=sales&from="+day+"&to="+day).is(200, "<b>S</b>"+strings.Repeat("<span></span>", blanks)+`<span class="day s-missing"`)
	}
}

func TestAnyReadVerbHasAPageAndNoChangeHasOne(t *testing.T) {
	r := start(t, "")
	r.say("run sales with day = 1995-03-13")
	lead, viewer := r.signedIn(leadToken), r.signedIn(analystToken)
	for path, holding := range map[string]string{
		"help": "backfill JOB", "jobs": "Loads a day of &lt;sales&gt;", "show?job=sales": "gold_sales", "explain?run=1": "Fix the source",
		"runs?job=sales&status=failed": `href="/runs/1"`, "days?job=sales": "1995-03-13: failed",
	} {
		viewer.get("/ask/"+path).is(200, holding).lacks("/do", "WAREHOUSE VALUE")
	}
	lead.get("/ask/explain?run=1").press("Reload").at("/runs/2")
	lead.get("/ask/rows?run=1").is(200).lacks("WAREHOUSE VALUE")
	lead.get("/ask/login").lacks("token=")
	for _, path := range []string{"reload?run=2", "runs?verb=reload&run=2", "frobnicate", "runs?limit=many"} {
		lead.get("/ask/" + path).is(422)
	}
	viewer.get("/ask/audit").is(403)
	r.wantRuns(2)
}

func TestTheFieldsOfARunReachItsPageAndEveryList(t *testing.T) {
	repair := report.Run{ID: "7", Job: "silver", Status: report.Completed, Warnings: 2}
	for _, blocked := range []string{"5", "6"} {
		repair.Actions = append(repair.Actions, report.Action{Label: "Re-run " + blocked, Command: command.Command{Verb: command.Rerun, Run: blocked}})
	}
	queued := report.Run{ID: "8", Job: "gold", Status: report.Queued, WaitsFor: "run 7",
		Tasks: []report.Task{{Status: dag.Pending, Detail: "after a"}}}
	for _, c := range []struct {
		reply report.Reply
		want  []string
	}{
		{report.Reply{Run: &repair}, []string{"s-warning", "2 warnings", "Re-run 5</button>", "Re-run 6</button>", "Reload</button>"}},
		{report.Reply{Run: &queued}, []string{"It waits for run 7.", "after a"}},
		{report.Reply{Result: report.RunList{Runs: []report.Run{queued, repair}}}, []string{"mark s-warning", "2 warnings", "waits for run 7"}},
		{report.Reply{Result: report.JobList{Jobs: []report.Job{{Name: "silver", LastRun: &repair}}}}, []string{"s-warning", "2 warnings"}},
		{report.Reply{Outcome: report.Refused, Actions: repair.Actions}, []string{"Re-run 5</button>"}},
	} {
		drawn, err := newRenderer("", time.UTC).blocks(controls{Admin: true}, c.reply.View(view.Large))
		for _, want := range c.want {
			if !strings.Contains(string(drawn), want) {
				t.Errorf("%v; no %q in\n%s", err, want, drawn)
			}
		}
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
	lead.get("/jobs/sales").is(200, "back-fill b1", "repeats run 12", `href="/jobs/sales?cursor=4"`, `href="/jobs/sales?to=1995-03-11#days"`)
	lead.get("/jobs/sales?cursor=4&to=1995-03-11").is(200, ">run 1</a>", "11 loaded").lacks("Older", "Earlier")
	lead.get("/jobs/undated").is(200).lacks(`id="days"`)
}
