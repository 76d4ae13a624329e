package api

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"medallion-bot/internal/api/httpkit"
)

type openAPI struct {
	Paths      map[string]map[string]struct{ Security []any }
	Components struct{ Schemas map[string]any }
}

func TestEveryRouteInOpenAPINeedsATokenUnlessItSaysNot(t *testing.T) {
	r := start(t)
	published := r.as("").call("GET /openapi.json", "").is(200, `"rows_affected"`, "Idempotency-Key", "/hooks/{job}")
	document := decode[openAPI](published)
	for _, reference := range regexp.MustCompile(`#/components/schemas/(\w+)`).FindAllStringSubmatch(published.body, -1) {
		if document.Components.Schemas[reference[1]] == nil {
			t.Errorf("no schema %s", reference[1])
		}
	}
	published.lacks(`"Raw"`)
	var open int
	for path, methods := range document.Paths {
		for method, operation := range methods {
			if operation.Security != nil {
				open++
				continue
			}
			route := strings.ToUpper(method) + " " + strings.NewReplacer("{job}", "daily", "{id}", "1").Replace(path)
			for _, token := range []string{"", plainSecret} {
				equal(t, r.as(token).call(route, "{}").problem(401, "").header.Get("WWW-Authenticate"), "Bearer")
			}
		}
	}
	equal(t, open, 2)
}

func TestAViewerChangesNothing(t *testing.T) {
	r := start(t)
	r.call("POST "+daily+"/run"+untilDone, badDay).is(202)
	for route, body := range map[string]string{
		"POST " + daily + "/run":               goodDay,
		"POST " + daily + "/backfill":          `{"from": "1995-03-01", "to": "1995-03-02"}`,
		"PUT " + nightly + "/schedule":         `{"enabled": true}`,
		"POST " + runsPath + "/1/rerun":        "",
		"POST " + runsPath + "/1/reload":       "",
		"POST " + runsPath + "/1/cancel":       "",
		"POST " + backfillsPath + "/b1/cancel": "",
		"POST /api/ask":                        `{"text": "run nightly", "yes": true}`,
	} {
		r.as(analystToken).call(route, body).problem(403, "")
	}
	r.wantRuns(1)
}

func TestABodyPastTheLimitIsRefused(t *testing.T) {
	r := start(t)
	padded := func(size int) string { return "{}" + strings.Repeat(" ", size-2) }
	r.call("POST "+nightly+"/run"+untilDone, padded(maxBodyBytes)).is(202)
	for _, route := range []string{"POST " + nightly + "/run", "POST /hooks/daily"} {
		r.call(route, padded(maxBodyBytes+1)).problem(413, "", "1 MiB")
		r.call(route, padded(20*maxBodyBytes)).problem(413, "", "1 MiB")
		r.send(route, io.MultiReader(strings.NewReader(padded(maxBodyBytes+1)))).problem(413, "", "1 MiB") // of no stated length
	}
	r.wantRuns(1)
}

func TestEachUserHasARateOfTheirOwn(t *testing.T) {
	r := start(t, func(o *Options) { o.allowance = httpkit.Allowance{PerSecond: 0.0001, Burst: 2} })
	r.call("GET "+runsPath, "").is(200)
	r.call("GET "+runsPath, "").is(200)
	equal(t, r.call("GET "+runsPath, "").problem(429, "").header.Get("Retry-After"), "5")
	r.as(secondToken).call("GET "+runsPath, "").is(200)
}

func TestWrongTokensAreLimitedButLockNobodyOut(t *testing.T) {
	r := start(t)
	tries := 0
	for r.as("wrong").call("GET "+runsPath, "").status == http.StatusUnauthorized {
		if tries++; tries > 1000 {
			t.Fatal("never limited")
		}
	}
	r.call("GET "+runsPath, "").is(200)
}

func TestHealthShowsTheStoreAndSlack(t *testing.T) {
	r := start(t)
	r.as("").call("GET /healthz", "").is(200, `{"status":"ok","store":"ok","slack":"off"}`)
	r.listen(func(o *Options) { o.SlackLink = func() error { return errors.New("no ping for a minute") } })
	r.as("").call("GET /healthz", "").is(200, `"status":"degraded"`, `"slack":"down"`).lacks("ping")
	r.call("GET /healthz", "").is(200, "no ping for a minute")
	r.Stop()
	r.as("").call("GET /healthz", "").is(503, `"store":"down"`)
}

func TestAStoppedBotIsUnavailable(t *testing.T) {
	r := start(t)
	r.Stop()
	equal(t, r.call("POST "+nightly+"/run", "").problem(503, "").header.Get("Retry-After"), "5")
}

func TestMetricsCountRunsAndTheQueue(t *testing.T) {
	r := start(t)
	r.call("POST "+daily+"/backfill"+untilDone, `{"from": "1995-03-11", "to": "1995-03-13"}`).is(202)
	reached, _ := r.Hold("'loading'")
	for range 3 {
		r.call("POST "+daily+"/run", goodDay).is(202)
	}
	<-reached
	r.as(analystToken).call("GET /metrics", "").is(200,
		`bot_runs_total{job_name="daily",status="completed"} 2`, `bot_runs_total{job_name="daily",status="failed"} 1`,
		`bot_run_duration_seconds_count{job_name="daily"} 3`, "bot_runs_queued 2", "bot_runs_running 1", "bot_outbox_notices 0",
		`bot_job_last_success_timestamp_seconds{job_name="daily"}`)
}

func TestAJobsCountersAreThereBeforeItsFirstRunAfterARestart(t *testing.T) {
	r := start(t)
	r.call("POST "+nightly+"/run"+untilDone, "").is(202)
	r.Restart()
	r.listen()
	r.call("GET /metrics", "").is(200, `bot_runs_total{job_name="nightly",status="failed"} 0`, `bot_runs_total{job_name="nightly",status="completed"} 0`)
}

func TestSlackAndPagesGetTheirPathsAndCannotBringTheServerDown(t *testing.T) {
	r := start(t, func(o *Options) {
		o.Log = slog.New(slog.DiscardHandler)
		o.Slack = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path) })
		o.Pages = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("inner detail") })
	}).as("")
	r.call("POST /slack/events", "").is(200, "/slack/events")
	r.call("GET /jobs/daily", "").problem(500, "").lacks("inner detail")
	r.call("GET /api/other", "").problem(404, "")
}

func BenchmarkNew(b *testing.B) {
	options := Options{Dispatcher: serve(b).Dispatcher, Log: slog.New(slog.DiscardHandler)}
	b.Run("server", func(b *testing.B) {
		for b.Loop() {
			New(options)
		}
	})
	b.Run("routes", func(b *testing.B) {
		for b.Loop() {
			New(options).Handler.(*server).routes()
		}
	})
}
