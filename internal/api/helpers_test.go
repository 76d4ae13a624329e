package api

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"medallion-bot/internal/api/httpkit"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
)

const (
	leadToken    = "lead-token-0123456789"
	secondToken  = "second-token-0123456789"
	analystToken = "analyst-token-0123456789"
	plainSecret  = "a plain loader secret"
	whsecSecret  = "whsec_c2VjcmV0LW9mLXRoZS1zZWNvbmQtbG9hZGVy"

	settings = `users:
  lead: {role: admin, api_token: ` + leadToken + `}
  second: {role: admin, api_token: ` + secondToken + `}
  analyst: {role: viewer, api_token: ` + analystToken + `}
webhook_secrets:
  plain: ` + plainSecret + `
  encoded: ` + whsecSecret + `
`
	dailyJob = `apiVersion: qry.dev/v1
kind: Job
metadata: {name: daily}
spec:
  parameters:
    day: {type: date, required: true}
    batch: 1
  triggers:
    - {type: webhook, secret: plain, when: "payload.kind == 'loaded'", parameters: {day: payload.day}}
    - {type: webhook, secret: encoded, parameters: {day: payload.day}}
  tasks:
    - name: load
      type: sql
      datasource: warehouse
      statements: ["SELECT {{ params.batch }} AS batch, 'loading' AS step, upper('warehouse value') AS value"]
    - name: check
      type: sql
      datasource: warehouse
      depends_on: [load]
      statements: ["SELECT assert_true(DATE {{ params.day }} <> DATE '1995-03-13', 'an unlucky day')"]
`
	nightlyJob = `apiVersion: qry.dev/v1
kind: Job
metadata: {name: nightly}
spec:
  triggers: [{type: schedule, cron: "0 3 * * *"}]
  tasks: [{name: one, type: sql, datasource: warehouse, statements: [SELECT 1]}]
`

	daily     = "/api/lakeflow/jobs/daily"
	nightly   = "/api/lakeflow/jobs/nightly"
	goodDay   = `{"parameters": {"day": "1995-03-15"}}`
	badDay    = `{"parameters": {"day": "1995-03-13"}}`
	untilDone = "?wait=5m"
)

// rig is the real server on a real Core.
type rig struct {
	*coretest.Bot
	t      testing.TB
	server *httptest.Server
	token  string
}

func start(t *testing.T, options ...func(*Options)) *rig {
	t.Parallel()
	return serve(t, options...)
}

func serve(t testing.TB, options ...func(*Options)) *rig {
	r := &rig{Bot: coretest.Start(t, settings, map[string]string{"daily": dailyJob, "nightly": nightlyJob}), t: t, token: leadToken}
	r.listen(options...)
	return r
}

func (r *rig) listen(options ...func(*Options)) {
	o := Options{Dispatcher: r.Dispatcher, Log: slog.New(slog.NewTextHandler(r.t.Output(), nil)), Version: "test"}
	for _, option := range options {
		option(&o)
	}
	server := httptest.NewUnstartedServer(nil)
	server.Config = New(o)
	server.Start()
	r.server = server
	r.t.Cleanup(func() {
		_ = server.Config.Shutdown(context.Background())
		server.Close()
	})
}

func (r *rig) as(token string) *rig {
	other := *r
	other.token = token
	return &other
}

type response struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

// open sends "METHOD /path"; headers come as name, value.
func (r *rig) open(route string, body io.Reader, headers ...string) *http.Response {
	r.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.server.URL+path, body)
	if err != nil {
		r.t.Fatal(err)
	}
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	got, err := r.server.Client().Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	return got
}

func (r *rig) call(route, body string, headers ...string) response {
	r.t.Helper()
	return r.send(route, strings.NewReader(body), headers...)
}

func (r *rig) send(route string, body io.Reader, headers ...string) response {
	r.t.Helper()
	got := r.open(route, body, headers...)
	defer got.Body.Close()
	text, err := io.ReadAll(got.Body)
	if err != nil {
		r.t.Fatal(err)
	}
	return response{r.t, got.StatusCode, got.Header, string(text)}
}

func (r response) is(status int, holding ...string) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %s", r.status, status, r.body)
	}
	for _, text := range holding {
		if !strings.Contains(r.body, text) {
			r.t.Fatalf("no %s in %s", text, r.body)
		}
	}
	return r
}

func (r response) lacks(text string) {
	r.t.Helper()
	if strings.Contains(r.body, text) {
		r.t.Errorf("%s is in %s", text, r.body)
	}
}

func (r response) problem(status int, field string, holding ...string) response {
	r.t.Helper()
	p := decode[httpkit.Problem](r.is(status, holding...))
	if kind := r.header.Get("Content-Type"); kind != "application/problem+json" || p.Status != status || p.Title == "" || p.Detail == "" || p.Field != field {
		r.t.Errorf("%s %s, want a problem at %q", kind, r.body, field)
	}
	return r
}

func (r response) run() report.Run { r.t.Helper(); return decode[report.Run](r) }

func decode[T any](r response) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		r.t.Fatalf("%v in %s", err, r.body)
	}
	return value
}

func (r *rig) wantRuns(want int) {
	r.t.Helper()
	if runs := decode[report.RunList](r.as(leadToken).call("GET "+runsPath, "").is(200)).Runs; len(runs) != want {
		r.t.Fatalf("%d runs, want %d", len(runs), want)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
