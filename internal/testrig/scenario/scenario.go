// Package scenario asks a real bot in words and checks its answers, for the tests of the gate, the verbs and the ledger.
package scenario

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
)

const People = `users:
  lead: {role: admin, api_token: lead-token-0123456789}
  deputy: {role: admin}
  analyst: {role: viewer}
`

var (
	Lead        = dispatch.Caller{Name: "lead", Role: config.Admin, Via: coretest.ViaAPI}
	LeadInSlack = dispatch.Caller{Name: "lead", Role: config.Admin, Via: coretest.ViaSlack}
	Deputy      = dispatch.Caller{Name: "deputy", Role: config.Admin, Via: coretest.ViaSlack}
	Analyst     = dispatch.Caller{Name: "analyst", Role: config.Viewer, Via: coretest.ViaSlack}
)

// Task writes a sql task. keys are further YAML keys, or "".
func Task(name, keys string, statements ...string) string {
	quoted, _ := json.Marshal(statements)
	if !strings.Contains(keys, "datasource:") {
		keys = strings.TrimSuffix("datasource: warehouse, "+keys, ", ")
	}
	return fmt.Sprintf("    - {name: %s, type: sql, %s, statements: %s}\n", name, keys, quoted)
}

// JobFile writes a job. spec is further lines under `spec`, or "".
func JobFile(name, spec string, tasks ...string) string {
	return fmt.Sprintf("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec:\n  %s\n  tasks:\n%s", name, spec, strings.Join(tasks, ""))
}

type Bot struct {
	*coretest.Bot
	T *testing.T
}

func Start(t *testing.T) Bot {
	t.Parallel()
	return Bot{CoreWith(t, ""), t}
}

func (b Bot) Job(name, spec string, tasks ...string) { b.WriteJob(name, JobFile(name, spec, tasks...)) }

func (b Bot) Handle(r dispatch.Request, want report.Outcome, saying ...string) report.Reply {
	b.T.Helper()
	reply := b.Dispatcher.Handle(b.T.Context(), r)
	if reply.Outcome != want {
		b.T.Fatalf("%q %v: %s (%s), want %s", r.Text, r.Command, reply.Outcome, reply.Text, want)
	}
	Contains(b.T, reply.Text, saying...)
	return reply
}

func (b Bot) Ask(text string, want report.Outcome, saying ...string) report.Reply {
	b.T.Helper()
	return b.Handle(dispatch.Request{Caller: Lead, Text: text, Yes: true}, want, saying...)
}

// Begin starts a run or back-fill, and returns its id.
func (b Bot) Begin(text string) string {
	b.T.Helper()
	reply := b.Ask(text, report.Started)
	if reply.Backfill != nil {
		return reply.Backfill.ID
	}
	return reply.Run.ID
}

func (b Bot) Wait(id string) {
	b.T.Helper()
	if err := b.Dispatcher.Wait(b.T.Context(), id); err != nil {
		b.T.Fatal(err)
	}
}

func (b Bot) Read(id string) *report.Run {
	b.T.Helper()
	run, err := b.Dispatcher.Run(Lead, id)
	if err != nil {
		b.T.Fatal(err)
	}
	return run
}

// Ends waits for a run, and compares its state and its tasks' with want: "failed: a=completed b=failed c=upstream_failed".
func (b Bot) Ends(id, want string) *report.Run {
	b.T.Helper()
	b.Wait(id)
	run := b.Read(id)
	got := string(run.Status) + ":"
	for _, task := range run.Tasks {
		got += " " + task.Name + "=" + strings.TrimPrefix(string(task.Status)+task.SkipReason, "skipped")
	}
	if got != want {
		b.T.Fatalf("run %s\n got %s\nwant %s\nfailure: %+v\nnotes: %q", id, got, want, run.Failure, run.Notes)
	}
	return run
}

func (b Bot) Runs(text, want string) *report.Run {
	b.T.Helper()
	return b.Ends(b.Begin(text), want)
}

// Until reads a run after each change, until it satisfies ready. It fails if the run ends first.
func (b Bot) Until(id string, ready func(*report.Run) bool) *report.Run {
	b.T.Helper()
	changed, stop := b.Dispatcher.Watch(id)
	defer stop()
	for {
		switch run := b.Read(id); {
		case ready(run):
			return run
		case run.Status.Ended():
			b.T.Fatalf("run %s ended %s instead: %+v", id, run.Status, run.Failure)
		}
		<-changed
	}
}

// SQL runs statements through a job of their own, and returns the column v of the last query.
func (b Bot) SQL(statements ...string) string {
	b.T.Helper()
	b.Job("by-hand", "", Task("sql", "", statements...))
	return b.Runs("run by-hand", "completed: sql=completed").Tasks[0].Output["v"].Raw
}

func Contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q lacks %q", text, part)
		}
	}
}

func Equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func AsJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// Medallion makes bronze, and a job that loads one day of it into silver, checks silver, and builds gold.
func (b Bot) Medallion() {
	b.SQL("CREATE TABLE bronze AS SELECT DATE '1995-03-01' + i::INT AS day, 10 AS amount FROM range(5) t(i)",
		"CREATE TABLE silver (day DATE, amount INT)")
	b.Job("sales", "",
		Task("dims", "backfill: once", "CREATE OR REPLACE TABLE dims AS SELECT 1 AS id"),
		Task("silver", "", "DELETE FROM silver WHERE day = DATE {{ params.day | default(run_date) }}",
			"INSERT INTO silver SELECT * FROM bronze WHERE day = DATE {{ params.day | default(run_date) }}"),
		Task("dq", "depends_on: [dims, silver], backfill: once", "SELECT 1", "SELECT assert_true(count(*) = 0, 'negative amount') FROM silver WHERE amount < 0"),
		Task("gold", "depends_on: [dq], backfill: once", "CREATE OR REPLACE TABLE gold AS SELECT sum(amount) AS total FROM silver"))
}

const (
	AllPassed  = "completed: dims=completed silver=completed dq=completed gold=completed"
	GateFailed = "failed: dims=completed silver=completed dq=failed gold=upstream_failed"
)

func CoreWith(t *testing.T, config string) *coretest.Bot {
	return coretest.Start(t, config+People, nil)
}
