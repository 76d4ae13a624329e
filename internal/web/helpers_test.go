package web

import (
	"context"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"medallion-bot/internal/api"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
)

const (
	leadToken    = "lead-token-0123456789"
	analystToken = "analyst-token-0123456789"
	users        = `users:
  lead: {role: admin, api_token: ` + leadToken + `}
  analyst: {role: viewer, slack: U0123456789, api_token: ` + analystToken + `}
`
	salesJob = `apiVersion: qry.dev/v1
kind: Job
metadata: {name: sales, description: "Loads a day of <sales>", owner: lead}
spec:
  parameters:
    day: {type: date, description: The day to load}
    mode: {type: string, default: incremental, enum: [incremental, full]}
    note: none
  triggers: [{type: schedule, cron: "0 3 * * *", timezone: Europe/Madrid}]
  tasks:
    - name: silver-sales
      type: sql
      datasource: warehouse
      statements:
        - |
          CREATE OR REPLACE TABLE silver_sales AS
          SELECT 'loading' AS step, {{ params.note }} AS note, upper('warehouse value') AS value,
                 day(DATE {{ params.day | default(run_date) }}) AS amount
        - SELECT value FROM silver_sales
    - name: check
      type: sql
      datasource: warehouse
      depends_on: [silver-sales]
      statements:
        - |
          SELECT assert_true(count(*) = 0, 'an <b>unlucky</b> day') FROM silver_sales WHERE amount = 13
    - name: gold-sales
      type: sql
      datasource: warehouse
      depends_on: [check, silver-sales]
      statements: [CREATE OR REPLACE TABLE gold_sales AS SELECT sum(amount) AS total FROM silver_sales]
`
)

// rig is the pages behind the real server, on a real Core.
type rig struct {
	*coretest.Bot
	t   *testing.T
	url string
}

func start(t *testing.T, extraConfig string) *rig {
	t.Parallel()
	bot := coretest.Start(t, extraConfig+users, map[string]string{"sales": salesJob})
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	server := httptest.NewUnstartedServer(nil)
	server.Config = api.New(api.Options{Dispatcher: bot.Dispatcher, Log: log, Pages: New(bot.Dispatcher, bot.Config.PublicURL, log)})
	server.Start()
	t.Cleanup(func() {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		_ = server.Config.Shutdown(now)
		server.Close()
	})
	return &rig{bot, t, server.URL}
}

// say asks as the lead, and waits for what that starts.
func (r *rig) say(text string) report.Reply {
	r.t.Helper()
	caller := dispatch.Caller{Name: "lead", Role: config.Admin, Via: coretest.ViaSlack}
	reply := r.Dispatcher.Handle(r.t.Context(), dispatch.Request{Caller: caller, Text: text, Yes: true})
	switch {
	case reply.Code != "":
		r.t.Fatalf("%s: %s", text, reply.Text)
	case reply.Run != nil:
		r.await(reply.Run.ID)
	case reply.Backfill != nil:
		r.await(reply.Backfill.ID)
	}
	return reply
}

func (r *rig) await(id string) {
	r.t.Helper()
	if err := r.Dispatcher.Wait(r.t.Context(), id); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) wantRuns(want int) {
	r.t.Helper()
	if got := len(report.ResultOf[report.RunList](r.say("runs")).Runs); got != want {
		r.t.Fatalf("%d runs, want %d", got, want)
	}
}

// reader is a browser without scripts.
type reader struct {
	*rig
	client *http.Client
}

func (r *rig) stranger() reader {
	jar, _ := cookiejar.New(nil)
	return reader{r, &http.Client{Jar: jar}}
}

func (r *rig) signedIn(token string) reader {
	r.t.Helper()
	who := r.stranger()
	who.post("/login", url.Values{"token": {token}}).at("/")
	return who
}

type page struct {
	reader
	status int
	header http.Header
	path   string // where it ended up
	body   string
}

func (r reader) get(path string) page { r.t.Helper(); return r.send(http.MethodGet, path, nil) }

func (r reader) post(path string, form url.Values, headers ...string) page {
	r.t.Helper()
	return r.send(http.MethodPost, path, form, headers...)
}

func (r reader) send(method, path string, form url.Values, headers ...string) page {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(form.Encode()))
	if err != nil {
		r.t.Fatal(err)
	}
	headers = append([]string{"Accept", "text/html", "Content-Type", "application/x-www-form-urlencoded"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := r.client.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		r.t.Fatal(err)
	}
	return page{r, response.StatusCode, response.Header, response.Request.URL.RequestURI(), string(body)}
}

func (p page) is(status int, holding ...string) page {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("%s: status %d, want %d\n%s", p.path, p.status, status, p.body)
	}
	for _, text := range holding {
		if !strings.Contains(p.body, text) {
			p.t.Fatalf("%s: no %s in\n%s", p.path, text, p.body)
		}
	}
	return p
}

func (p page) at(path string) page {
	p.t.Helper()
	if p.is(http.StatusOK).path != path {
		p.t.Fatalf("at %s, want %s", p.path, path)
	}
	return p
}

func (p page) lacks(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.body, text) {
			p.t.Errorf("%s holds %s", p.path, text)
		}
	}
	return p
}

var (
	formElement = regexp.MustCompile(`(?s)<form[^>]* action="([^"]*)".*?</form>`)
	hiddenInput = regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)
)

// press sends the form that has this button; fields come as name, value.
func (p page) press(label string, fields ...string) page {
	p.t.Helper()
	for _, form := range formElement.FindAllStringSubmatch(p.body, -1) {
		if !strings.Contains(form[0], ">"+label+"</button>") {
			continue
		}
		values := url.Values{}
		for _, input := range hiddenInput.FindAllStringSubmatch(form[0], -1) {
			values.Set(input[1], html.UnescapeString(input[2]))
		}
		for i := 0; i < len(fields); i += 2 {
			values.Set(fields[i], fields[i+1])
		}
		return p.post(form[1], values)
	}
	p.t.Fatalf("no button %q in\n%s", label, p.body)
	return p
}
