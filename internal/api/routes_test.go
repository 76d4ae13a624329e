package api

import (
	"bufio"
	"context"
	"fmt"
	"image/png"
	"io"
	"strings"
	"testing"

	"medallion-bot/internal/report"
)

func TestARunIsStartedAndAwaited(t *testing.T) {
	r := start(t)
	r.call("GET "+runsPath, "").is(200, `{"runs":[]}`)
	started := r.call("POST "+daily+"/run", goodDay, "Content-Type", "application/json").is(202)
	run := r.call("GET "+started.header.Get("Location")+untilDone, "").is(200).run()
	equal(t, run.ID, started.run().ID)
	equal(t, run.Status, report.Completed)
	equal(t, run.Trigger, report.Trigger{Type: "api", By: "lead"})
	equal(t, run.Tasks[0].Output["value"].Raw, "WAREHOUSE VALUE")
	r.as(analystToken).call("GET "+runsPath+"/"+run.ID, "").is(200).lacks("WAREHOUSE VALUE")
}

func TestBodiesAsClientsSendThem(t *testing.T) {
	r := start(t)
	for _, body := range []string{"", "{}", `{"parameters": null}`, "\ufeff{}\r\n", "\xff\xfe{\x00}\x00"} {
		r.call("POST "+nightly+"/run"+untilDone, body, "Content-Type", "application/x-www-form-urlencoded").is(202, `"status":"completed"`)
	}
	for _, number := range []string{"9007199254740993", "123456789012345678901234567890", "0.10000000000000000001"} {
		r.call("POST "+daily+"/run?wait=300", `{"parameters": {"day": "1995-03-15", "batch": `+number+`}}`).is(202, `"output":{"batch":`+number, "SELECT "+number)
	}
}

func TestRefusalsAreProblemsThatStartNothing(t *testing.T) {
	r := start(t)
	run := "POST " + daily + "/run"
	for _, c := range []struct {
		route, body string
		status      int
		field, says string
	}{
		{"POST /api/lakeflow/jobs/dialy/run", goodDay, 404, "", "daily"},
		{run, `{"parameters": {"dya": "1995-03-15"}}`, 422, "dya", "day"},
		{run, `{"parameters": {"day": "1995-02-30"}}`, 422, "day", "1995-02-30"},
		{run, `{"parameters": {"day": "03/04/1995"}}`, 422, "day", "03/04/1995"},
		{run, `{"parameters": {"day": ["1995-03-15"]}}`, 422, "day", "must be text"},
		{run, ``, 422, "day", "day"},
		{run, `{"paramters": {}}`, 422, "paramters", "unexpected"},
		{run, `{"task": 7}`, 422, "task", "string"},
		{run, `{"downstream": true}`, 422, "task", "needs"},
		{run, `{"parameters": `, 400, "", "not JSON"},
		{run, goodDay + goodDay, 400, "", "more after"},
		{run, "{\"task\": \"caf\xe9\"}", 400, "", "UTF-8"},
		{run, strings.Repeat("[", 100_000), 400, "", "depth"},
		{run + "?dry_run=true", goodDay, 422, "dry_run", "unknown"},
		{run + "?wait=soon", goodDay, 422, "wait", "30s"},
		{run + "?wait=2h", goodDay, 422, "wait", "1h"},
		{"POST " + daily + "/backfill", `{"from": "1995-03-01"}`, 422, "to", "required"},
		{"POST " + daily + "/backfill", `{"from": "1995-03-02", "to": "1995-03-01"}`, 422, "to", "before"},
		{"PUT " + nightly + "/schedule", `{}`, 422, "enabled", "required"},
		{"PUT " + daily + "/schedule", `{"enabled": true}`, 409, "", "no schedule"},
		{"GET " + runsPath + "?status=done", "", 422, "status", "completed"},
		{"GET " + runsPath + "?limit=1001", "", 422, "limit", "1000"},
		{"GET " + runsPath + "?cursor=x", "", 422, "cursor", "cursor"},
		{"GET " + runsPath + "/9", "", 404, "", "9"},
		{"GET " + runsPath + "/9/events", "", 404, "", "9"},
		{"POST " + runsPath + "/9/reload", goodDay, 422, "parameters", "unexpected"},
		{"POST " + runsPath + "/b1/cancel", "", 404, "", "backfills"},
		{"POST " + backfillsPath + "/1/cancel", "", 404, "", "b7"},
		{"POST /api/ask", `{"text": "jobs", "timezone": "Mars/Base"}`, 422, "timezone", "Mars"},
		{"GET /api/nothing", "", 404, "", "openapi"},
		{"POST /slack/events", "", 404, "", "route"},
		{"GET " + daily + "/run", "", 405, "", "POST"},
		{"POST /healthz", "", 405, "", "GET"},
	} {
		t.Run(c.route, func(t *testing.T) {
			each := *r
			each.t = t
			each.call(c.route, c.body).problem(c.status, c.field, c.says)
		})
	}
	r.wantRuns(0)
}

func TestAnIdempotencyKeyMakesOneRunForItsUser(t *testing.T) {
	r := start(t)
	route, key := "POST "+daily+"/run"+untilDone, []string{"Idempotency-Key", "k"}
	first := r.call(route, goodDay, key...).is(202).run()
	r.Restart()
	r.listen()
	again := r.call(route, goodDay, key...).is(202)
	equal(t, again.run().ID, first.ID)
	equal(t, again.header.Get("Idempotent-Replayed"), "true")
	r.call(route, badDay, key...).problem(409, "Idempotency-Key")
	r.call("POST /api/ask", `{"text": "run nightly"}`, key...).problem(409, "Idempotency-Key")
	r.wantRuns(1)
	r.as(secondToken).call(route, goodDay, key...).is(202)
	r.wantRuns(2)
}

func TestAFailedRunIsExplainedAndRepeated(t *testing.T) {
	r := start(t)
	r.call("POST "+daily+"/run"+untilDone, goodDay).is(202)
	failed := r.call("POST "+daily+"/run"+untilDone, badDay).is(202).run()
	equal(t, failed.Failure.Message, "an unlucky day")
	path := runsPath + "/" + failed.ID
	r.call("GET "+path+"/explain", "").is(200, `"differences"`, "1995-03-15")
	if _, err := png.Decode(strings.NewReader(r.call("GET "+path+"/timeline.png", "").is(200).body)); err != nil {
		t.Error(err)
	}
	rerun := r.call("POST "+path+"/rerun"+untilDone, "").is(202).run()
	equal(t, rerun.RerunOf, failed.ID)
	equal(t, r.Sent("'loading'"), 2)
	r.call("POST "+runsPath+"/"+rerun.ID+"/reload"+untilDone, "{}").is(202, `"status":"failed"`)
	equal(t, r.Sent("'loading'"), 3)
}

func TestRunsArePagedNewestFirst(t *testing.T) {
	r := start(t)
	for _, body := range []string{goodDay, badDay, goodDay, goodDay} {
		r.call("POST "+daily+"/run"+untilDone, body).is(202)
	}
	r.call("POST "+nightly+"/run"+untilDone, "").is(202)
	var pages []string
	for cursor, more := "", true; more; more = cursor != "" {
		page := decode[report.RunList](r.call("GET "+runsPath+"?job=daily&status=completed&limit=2&cursor="+cursor, "").is(200))
		for _, run := range page.Runs {
			pages = append(pages, run.ID)
		}
		pages, cursor = append(pages, "|"), page.NextCursor
	}
	equal(t, strings.Join(pages, ""), "43|1|")
}

func TestJobsPlansAndSchedules(t *testing.T) {
	r := start(t)
	viewer := r.as(analystToken)
	equal(t, len(decode[report.JobList](viewer.call("GET /api/lakeflow/jobs", "").is(200)).Jobs), 2)
	equal(t, decode[report.Job](viewer.call("GET "+daily, "").is(200)).Source, dailyJob)
	viewer.call("POST "+daily+"/plan", goodDay).is(200, "DATE '1995-03-15'")
	equal(t, r.Sent("SELECT"), 0)
	r.call("PUT "+nightly+"/schedule", `{"enabled": true}`).is(200, `"enabled":true`, `"next_run"`)
	r.call("PUT "+nightly+"/schedule", `{"enabled": false}`).is(200, `"enabled":false`)
}

func TestABackfillStopsAtItsFailedDay(t *testing.T) {
	r := start(t)
	states := func(days []report.Day) (text string) {
		for _, day := range days {
			text += string(day.Status) + " "
		}
		return text
	}
	started := r.call("POST "+daily+"/backfill"+untilDone, `{"from": "1995-03-12", "to": "1995-03-14"}`).is(202)
	equal(t, states(decode[report.Backfill](started).Days), "completed failed pending ")
	path := started.header.Get("Location")
	r.call("GET "+path+"/events", "").is(200, "event: backfill\n", `"status":"failed"`)
	r.call("POST "+path+"/rerun"+untilDone, "").is(202, `"status":"failed"`)
	equal(t, r.Sent("DATE '1995-03-12'"), 1)
	r.call("GET "+daily+"/days?from=1995-03-13&to=1995-03-14", "").is(200, `"state":"failed"`, `{"day":"1995-03-14","state":"missing"`)
	r.call("POST "+daily+"/backfill", `{"from": "1995-03-12", "to": "1995-03-12", "missing_only": true}`).problem(409, "", "No day")

	reached, _ := r.Hold("'loading'")
	path = r.call("POST "+daily+"/backfill", `{"from": "1995-04-01", "to": "1995-04-09"}`).is(202).header.Get("Location")
	<-reached
	r.call("POST "+path+"/cancel", "").is(202)
	equal(t, decode[report.Backfill](r.call("GET "+path+untilDone, "").is(200)).Status, report.Cancelled)
}

func TestAWaitThatRunsOutGivesThePresentState(t *testing.T) {
	r := start(t)
	reached, _ := r.Hold("'loading'")
	path := r.call("POST "+daily+"/run?wait=1ms", goodDay).is(202).header.Get("Location")
	<-reached
	equal(t, r.call("GET "+path+"?wait=1ms", "").is(200).run().Status, report.Running)
	equal(t, r.call("POST "+path+"/cancel"+untilDone, "").is(202).run().Status, report.Cancelled)
}

func TestEventsFollowARunToItsEnd(t *testing.T) {
	r := start(t)
	reached, release := r.Hold("'loading'")
	path := r.call("POST "+daily+"/run", goodDay).is(202).header.Get("Location")
	<-reached
	stream := r.open("GET "+path+"/events", nil)
	defer stream.Body.Close()
	equal(t, stream.Header.Get("Content-Type"), "text/event-stream")
	var states []report.Status
	for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			if states = append(states, response{t: t, body: data}.run().Status); len(states) == 1 {
				release()
			}
		}
	}
	equal(t, states[0], report.Running)
	equal(t, states[len(states)-1], report.Completed)
}

func TestShutdownEndsWaitsAndStreams(t *testing.T) {
	r := start(t)
	reached, _ := r.Hold("'loading'")
	waited := make(chan response)
	go func() { waited <- r.call("POST "+daily+"/run?wait=1h", goodDay) }()
	<-reached
	stream := r.open("GET "+runsPath+"/1/events", nil)
	defer stream.Body.Close()
	if err := r.server.Config.Shutdown(context.Background()); err != nil {
		t.Fatal(err)
	}
	(<-waited).is(202, `"status":"running"`)
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Error(err)
	}
}

func TestAskAnswersWhateverTheOutcome(t *testing.T) {
	r := start(t)
	ask := func(who *rig, body string, want report.Outcome) report.Reply {
		t.Helper()
		reply := decode[report.Reply](who.call("POST /api/ask"+untilDone, body).is(200))
		equal(t, reply.Outcome, want)
		return reply
	}
	ask(r, `{"text": "jobs"}`, report.Answered)
	ask(r, `{"text": "run daily with dya = 1995-03-15"}`, report.Refused)
	ask(r, `{"text": "run nightly", "dry_run": true}`, report.Started)
	ask(r, `{"text": "run daily", "conversation": "c"}`, report.Clarify)
	ask(r.as(secondToken), `{"text": "1995-03-15", "conversation": "c"}`, report.Clarify)
	r.wantRuns(0)
	equal(t, ask(r, `{"text": "1995-03-15", "conversation": "c"}`, report.Started).Run.Status, report.Completed)

	pending := ask(r, `{"text": "run daily with day = yesterday", "timezone": "Asia/Tokyo"}`, report.Confirm).Pending
	decide := "POST /api/pending/" + pending.ID + untilDone
	r.call(decide, `{}`).problem(422, "yes")
	r.as(analystToken).call(decide, `{"yes": true}`).is(403)
	r.call(decide, `{"yes": true}`).is(200, `"outcome":"started"`, `"status":"completed"`)
	r.call(decide, `{"yes": true}`).is(200, `"first_by":"lead"`)
	r.wantRuns(2)
	equal(t, ask(r, `{"text": "backfill daily from 1995-03-01 to 1995-03-02", "yes": true}`, report.Started).Backfill.Status, report.Completed)
}

func TestTheAuditIsFilteredPagedAndExported(t *testing.T) {
	r := start(t)
	r.call("GET /api/lakeflow/audit", "").is(200, `{"audit":[]}`)
	r.call("POST "+nightly+"/run"+untilDone, "").is(202)
	const refusals = exportPageSize + 2
	for range refusals {
		r.as(analystToken).call("POST "+daily+"/run", goodDay).is(403)
	}
	page := decode[report.AuditList](r.call("GET /api/lakeflow/audit?user=analyst&limit=2", "").is(200))
	equal(t, fmt.Sprint(len(page.Audit), page.Audit[0].Outcome, page.NextCursor != ""), fmt.Sprint(2, report.Refused, true))
	equal(t, len(decode[report.AuditList](r.call("GET /api/lakeflow/audit?job=nightly", "").is(200, `"run_status":"completed"`)).Audit), 1)
	seen := map[string]bool{}
	for line := range strings.Lines(r.call("GET /api/lakeflow/audit.jsonl?user=analyst", "").is(200).body) {
		seen[decode[report.AuditEntry](response{t: t, body: line}).ID] = true
	}
	equal(t, len(seen), refusals)
	r.as(analystToken).call("GET /api/lakeflow/audit.jsonl", "").problem(403, "")
}

func BenchmarkRunAndWait(b *testing.B) {
	r := serve(b)
	for b.Loop() {
		r.call("POST "+nightly+"/run"+untilDone, "{}").is(202)
	}
}
