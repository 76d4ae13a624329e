package intent_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"medallion-bot/internal/command"
	"medallion-bot/internal/config"
	"medallion-bot/internal/intent"
	"medallion-bot/internal/job"
	_ "medallion-bot/internal/trigger" // registers the triggers, and with them the verbs
)

var environment = job.Environment{Datasources: map[string]job.Datasource{"warehouse": {}}}

func sample() command.Context {
	return command.Context{Jobs: job.NewLibrary(os.DirFS("../../prompts/jobs"), "jobs", environment), Now: time.Date(2024, 3, 20, 9, 0, 0, 0, time.UTC)}
}

func TestProposalsWaitForAYes(t *testing.T) {
	for answer, want := range map[string]string{
		`{"verb": "run", "job": "orders-daily", "parameters": [{"name": "day", "value": "2024-03-15"}, {"name": "market", "value": "0042"}], "task": null,
		  "downstream": false, "from": null, "to": null, "missing_only": false,
		  "run": null, "status": null, "user": null}`: "run orders-daily with day = 2024-03-15, market = 0042",
		`{"verb": "run", "job": "load-clicks", "parameters": [{"name": "batch_size", "value": 9007199254740993}]}`: "run load-clicks with " +
			"batch_size = 9007199254740993",
		`{"verb": "backfill", "job": "orders-daily", "from": "2024/03/01", "to": "2024-03-02"}`: "backfill orders-daily from " +
			"2024-03-01 to 2024-03-02",
		`{"verb": "cancel", "run": "17"}`: "cancel 17",
		`{"verb": "rerun"}`:               "rerun 42",
	} {
		for _, s := range services {
			c := sample()
			c.Run = "42"
			reading := s.answering(t, answer).propose(t.Context(), "sort out number 17 for me", c)
			if reading.Kind != command.Understood || !reading.Guessed || reading.Command.String() != want {
				t.Errorf("%s: got %+v, want %s", s.name, reading, want)
			}
		}
	}
}

func TestAProposalWithNoJobAsksForIt(t *testing.T) {
	model := openAI.answering(t, `{"verb": "run", "job": null}`)
	reading := model.propose(t.Context(), "get the numbers in", sample())
	if q := reading.Question; q == nil || q.Field != command.AskJob || !q.Guessed {
		t.Errorf("got %+v", reading)
	}
}

func TestAQuestionNeverBecomesAChange(t *testing.T) {
	model := openAI.answering(t, `{"verb": "run", "job": "orders-daily"}`)
	if reading := model.propose(t.Context(), "how dear is orders-daily?", sample()); reading.Kind != command.Rejected {
		t.Errorf("got %+v", reading)
	}
	if reading := model.propose(t.Context(), "could you freshen the orders?", sample()); reading.Kind != command.Understood {
		t.Errorf("a polite request: got %+v", reading)
	}
}

func TestEveryFailureEndsInAHelpfulReply(t *testing.T) {
	const echo = "LEAK " + apiKey
	apiError := `{"error": {"message": "` + echo + `"}}`
	for name, c := range map[string]struct {
		respond http.HandlerFunc
		want    string
	}{
		"wrong key":     {sends(401, apiError), "did not accept the bot's key"},
		"rate limit":    {sends(429, apiError), "rate limit or quota for the next 7 s"},
		"no such model": {sends(404, apiError), "not found"},
		"bad request":   {sends(400, apiError), "HTTP 400"},
		"proxy page":    {sends(502, "<html>"+echo), "HTTP 502"},
		"not JSON":      {sends(200, echo), "not a command"},
		"endless":       {sends(200, `{"id": "`+strings.Repeat("x", 2<<20)+`"}`), "limit of 1 MiB"},
		"no choices":    {sends(200, `{"choices": []}`), "gave no answer"},
		"refusal":       {sends(200, `{"choices": [{"message": {"refusal": "`+echo+`"}}]}`), "declined"},
		"filtered":      {sends(200, `{"choices": [{"finish_reason": "content_filter", "message": {}}]}`), "declined"},
		"cut off":       {sends(200, `{"choices": [{"finish_reason": "length", "message": {"content": "{\"verb\": \"jobs\"}"}}]}`), "cut off"},
		"prose":         {openAI.answers(echo), "not a command"},
		"two answers":   {openAI.answers(`{"verb": "jobs"} {"verb": "help"}`), "not a command"},
		"extra key":     {openAI.answers(`{"verb": "run", "job": "orders-daily", "sql": "LEAK"}`), "not a command"},
		"unsure":        {openAI.answers(`{"verb": "none"}`), "did not understand"},
		"no request":    {openAI.answers(`{"verb": "not_a_request"}`), "Nothing was started"},
		"verb":          {openAI.answers(`{"verb": "LEAK"}`), "a command that does not exist"},
		"job":           {openAI.answers(`{"verb": "run", "job": "LEAK"}`), "a job that does not exist"},
		"parameter":     {openAI.answers(`{"verb": "run", "job": "orders-daily", "parameters": [{"name": "LEAK", "value": "1"}]}`), "a parameter"},
		"task":          {openAI.answers(`{"verb": "run", "job": "orders-daily", "task": "LEAK"}`), "a task"},
		"date":          {openAI.answers(`{"verb": "backfill", "job": "orders-daily", "from": "LEAK", "to": "2024-03-01"}`), "a date"},
		"run":           {openAI.answers(`{"verb": "cancel", "run": "9"}`), "a run that you did not name"},
		"user":          {openAI.answers(`{"verb": "audit", "user": "LEAK"}`), "a user"},
		"table":         {openAI.answers(`{"verb": "accept", "table": "LEAK"}`), "a table that you did not name"},
		"not offered":   {openAI.answers(`{"verb": "run", "job": "orders-daily", "version": "orders"}`), "do not fit"},
		"stray detail":  {openAI.answers(`{"verb": "pause", "job": "orders-daily", "to": "2024-04-01"}`), "do not fit"},
	} {
		t.Run(name, func(t *testing.T) {
			model := openAI.start(t, c.respond)
			reading := model.propose(t.Context(), "get the orders in", sample())
			if reading.Kind != command.Rejected {
				t.Fatalf("got %+v", reading)
			}
			message := reading.Fault.Message
			if !strings.Contains(message, c.want) || !strings.Contains(message, "The nearest that I can do: `") {
				t.Errorf("got %q, want %q", message, c.want)
			}
			if all := fmt.Sprint(message, model.model().Check(t.Context())); strings.Contains(all, "LEAK") || strings.Contains(all, apiKey) {
				t.Errorf("the server's text is shown: %s", all)
			}
		})
	}
}

func TestASilentServer(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	model := openAI.start(t, func(_ http.ResponseWriter, r *http.Request) {
		giveUp()
		<-r.Context().Done()
	})
	if reading := model.propose(ctx, "get the orders in", sample()); reading.Fault == nil || !strings.Contains(reading.Fault.Message, "in time") {
		t.Errorf("got %+v", reading)
	}
}

func TestCheck(t *testing.T) {
	for _, s := range services {
		if err := s.answering(t, `{"verb": "jobs"}`).model().Check(t.Context()); err != nil {
			t.Errorf("%s: %v", s.name, err)
		}
	}
	missing := databricks.start(t, sends(404, `{"error_code": "ENDPOINT_NOT_FOUND", "message": "no"}`))
	if err := missing.model().Check(t.Context()); err == nil || !strings.Contains(err.Error(), "ends in /serving-endpoints") {
		t.Errorf("got %v", err)
	}
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	err := intent.New(config.LLM{Model: "m", BaseURL: gone.URL}).Check(t.Context())
	if err == nil || !strings.Contains(err.Error(), "could not be reached: check llm.base_url") {
		t.Errorf("got %v", err)
	}
}

func TestAMessageThatOverflowsTheContextIsNotSent(t *testing.T) {
	model := ollama.answering(t, `{"verb": "jobs"}`)
	reading := model.propose(t.Context(), strings.Repeat("zebra ", 1000), sample())
	if reading.Fault == nil || !strings.Contains(reading.Fault.Message, "too small a context") || len(model.requests) > 0 {
		t.Errorf("got %+v", reading)
	}
}

func TestPromptWithAThousandJobs(t *testing.T) {
	var jobs strings.Builder
	for i := range 1000 {
		description, parameters := "Filler", ""
		if i == 977 {
			description = "Invoices from the billing system"
		}
		for n := range 30 {
			parameters += fmt.Sprintf("p%d_%d: private-default, ", i, n)
		}
		fmt.Fprintf(&jobs, `---
{apiVersion: qry.dev/v1, kind: Job, metadata: {name: job-%d, description: %s},
  spec: {parameters: {%s}, tasks: [{name: t, type: sql, datasource: warehouse, statements: [SELECT private_column]}]}}
`, i, description, parameters)
	}
	c := sample()
	c.Jobs = job.NewLibrary(fstest.MapFS{"all.yaml": {Data: []byte(jobs.String())}}, "jobs", environment)
	var model *server
	for _, s := range []service{ollama, databricks, openAI} {
		model = s.answering(t, `{"verb": "run", "job": "job-977"}`)
		if reading := model.propose(t.Context(), "pull in the invoices", c); reading.Command.Job != "job-977" {
			t.Fatalf("%s: got %+v", s.name, reading)
		}
	}
	prompt := model.requests[0].told()
	for _, want := range []string{`job-977: "Invoices from the billing system"`, "960 more jobs", "Wednesday 2024-03-20",
		"`rerun RUN|all failed [from DAY to DAY] [anyway]`"} {
		if !strings.Contains(prompt, want) {
			t.Errorf("the prompt lacks %s", want)
		}
	}
	if strings.Contains(prompt, "private") || len(prompt) > 40_000 {
		t.Errorf("the prompt of %d bytes is too long, or has SQL or defaults", len(prompt))
	}
}
