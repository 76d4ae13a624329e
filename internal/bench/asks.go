package main

import (
	"slices"
	"strings"

	"medallion-bot/internal/command"
)

const (
	completed  = "completed in"
	faultFound = "a fault was found"
	nothing    = `\b0 (\w+ runs|requests)|":\[\]}`
	wholeRange = `{"from": "{first}", "to": "{last}"}`
)

// ask is one request.
type ask struct {
	words   string             // as typed
	route   string             // over HTTP; /api/ask when left out
	want    string             // a regular expression that every right answer matches
	prepare func(*world) error // before each sample, and not timed

	needsServer bool
}

func (a ask) is(verb command.Verb) bool { return strings.HasPrefix(a.words+" ", string(verb)+" ") }

func (a ask) changes() bool { return command.Verb(strings.Fields(a.words)[0]).Changes() }

func (a ask) confirms() bool {
	return a.is(command.Backfill) || a.is(command.Refresh) || strings.HasSuffix(a.words, " all")
}

func get(path string) string { return "GET " + lakeflow + path }

func post(path string) string { return "POST " + lakeflow + path + untilDone }

// In questions and pages, {run} is a run of big that failed half-way.
var questions = withBareReads([]ask{
	{words: "help", want: "backfill"},
	{words: "login", want: `login\?token`, needsServer: true},
	{words: "jobs", route: get("/jobs"), want: "daily"},
	{words: "show job-1", route: get("/jobs/job-1"), want: "task_1"},
	{words: "show big", route: get("/jobs/big"), want: "task_1"},
	{words: "plan big", route: "POST " + lakeflow + "/jobs/big/plan", want: "pg_sleep"},
	{words: "status job-0", want: completed},
	{words: "status {run}", route: get("/runs/{run}"), want: faultFound},
	{words: "status {backfill}", route: get("/backfills/{backfill}"), want: completed},
	{words: "explain {run}", route: get("/runs/{run}/explain"), want: faultFound},
	{words: "timeline {run}", route: get("/runs/{run}/timeline.png"), want: `png|"answered"`},
	{words: "rows {run}", want: "no row breaks"},
	{words: "runs", route: get("/runs"), want: "completed"},
	{words: "runs job-1", route: get("/runs?job=job-1"), want: "completed"},
	{words: "runs failed", route: get("/runs?status=failed"), want: "big"},
	{words: "runs job-0 cancelled", route: get("/runs?job=job-0&status=cancelled"), want: nothing},
	{words: "days daily from {first} to {last}", route: get("/jobs/daily/days?from={first}&to={last}"), want: "loaded"},
	{words: "runs failed from {first} to {last}", want: "0 failed runs"},
	{words: "table lake.t1_2", want: "fresh"},
	{words: "lineage lake.t1_2", want: "feeds"},
	{words: "tables t1", route: get("/tables?word=t1"), want: "lake.t1"},
	{words: "show model-1", route: get("/jobs/model-1"), want: "build"},
	{words: "preview public.faults", want: "0 rows"},
	{words: "stats job-1", want: "usually takes"},
	{words: "audit", route: get("/audit"), want: "lead|operator"},
	{words: "audit job-1", route: get("/audit?job=job-1"), want: "started"},
	{words: "audit job-0 by analyst", route: get("/audit?job=job-0&user=analyst"), want: nothing},
	{words: "audit from {first} to {last}", route: get("/audit?from={first}&to={last}"), want: nothing},
})

// withBareReads adds each read that needs no subject and has no row, so that a new one is timed too.
func withBareReads(asks []ask) []ask {
	for _, spec := range command.Specs() {
		if spec.Needs == 0 && !spec.Verb.Changes() && !slices.ContainsFunc(asks, func(a ask) bool { return a.is(spec.Verb) }) {
			asks = append(asks, ask{words: string(spec.Verb)})
		}
	}
	return asks
}

var pages = []ask{
	{route: "GET /", want: "daily"},
	{route: "GET /jobs", want: "daily"},
	{route: "GET /tables", want: "lake"},
	{route: "GET /tables/lake.t1_2", want: "t1_3"},
	{route: "GET /backfills", want: "daily"},
	{route: "GET /jobs/job-0", want: "task_1"},
	{route: "GET /jobs/big", want: "task_1"},
	{route: "GET /jobs/daily?from={first}&to={last}", want: "loaded"},
	{route: "GET /runs", want: "big"},
	{route: "GET /runs/{run}", want: faultFound},
	{route: "GET /backfills/{backfill}", want: completed},
	{route: "GET /audit", want: "lead|operator"},
	{route: "GET /login?token=none", want: "sign in"},
	{route: "GET /metrics", want: "daily"},
	{route: "GET /assets/site.css", want: "color"},
	{route: "GET /ask/stats?job=big", want: "usually takes"},
	{route: "GET /runs/{run}/live", want: faultFound},
	{route: "GET /backfills/{backfill}/live", want: completed},
	{route: "GET /runs/{posted}/charts/sales", want: "png"},
	{route: "GET /jobs/big/history", want: "Add the jobs"},
	{route: "GET /jobs/big/history/{commit}", want: "task_1"},
	{route: "GET /editor", want: "new-job"},
	{route: "GET /editor/schema?datasource=warehouse", want: "public"},
	{route: "GET /jobs/big/edit", want: "task_1"},
	{route: "PUT /editor/draft {draft}", want: "task_1", prepare: drafted("big")},
	{route: "PUT /editor/draft?small {draft}", want: "build", prepare: drafted("model-1")},
	{route: "POST /editor/save {draft}", want: `"saved"`, prepare: drafted("model-1")},
	{route: get("/audit.jsonl"), want: "lead"},
}

var (
	backfill = ask{words: "backfill daily from {first} to {last}", route: post("/jobs/daily/backfill") + " " + wholeRange, want: completed}
	changes  = []ask{
		{words: "resume big", route: switchSchedule(true), want: "next", prepare: switched(false)},
		{words: "pause big", route: switchSchedule(false), want: "is off", prepare: switched(true)},
		{words: "resume all", want: "resumed|on", prepare: told("pause all")},
		{words: "pause all", want: "paused|off", prepare: told("resume all")},
		runOf("job-1"),
		runOf("big"),
		{words: "refresh lake.t1_2", want: completed},
		{words: "rerun {run}", route: post("/runs/{run}/rerun"), want: completed, prepare: (*world).failRun},
		{words: "reload {run}", route: post("/runs/{run}/reload"), want: completed, prepare: (*world).failRun},
		{words: "cancel {run}", route: post("/runs/{run}/cancel"), want: "cancell", prepare: (*world).stallRun, needsServer: true},
		{words: "approve {run}", route: post("/runs/{run}/approve"), want: "approved", prepare: (*world).askForSignOff},
		{words: "decline {run}", route: post("/runs/{run}/decline"), want: "declined", prepare: (*world).askForSignOff},
		{words: "ack {run}", want: "has the failure", prepare: (*world).newIncident},
		{words: "dismiss {run}", want: "dismissed", prepare: (*world).newIncident},
		{words: "watch {run}", want: "already ended"},
		{words: "mute big for 2 hours", want: "muted"},
		{words: "unmute big", want: "muted", prepare: told("mute big for 2 hours")},
		{words: "accept lake.t1_1", want: "already ok"},
		backfill,
	}
	// ownCommands are the CLI's, and no verbs.
	ownCommands = []ask{
		{words: "validate", want: "job"}, {words: "doctor", want: "warehouse"}, {words: "query SELECT(6*7)", want: "42"}, {words: "backup -", want: "job-1"},
	}
)

func runOf(job string) ask {
	return ask{words: "run " + job, route: post("/jobs/" + job + "/run"), want: completed}
}
