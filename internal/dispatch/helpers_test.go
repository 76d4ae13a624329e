package dispatch_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/config"
	"medallion-bot/internal/core/coretest"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

const people = `users:
  lead: {role: admin, api_token: lead-token-0123456789}
  deputy: {role: admin}
  analyst: {role: viewer}
`

var (
	lead        = dispatch.Caller{Name: "lead", Role: config.Admin, Via: dispatch.ViaAPI}
	leadInSlack = dispatch.Caller{Name: "lead", Role: config.Admin, Via: dispatch.ViaSlack}
	deputy      = dispatch.Caller{Name: "deputy", Role: config.Admin, Via: dispatch.ViaSlack}
	analyst     = dispatch.Caller{Name: "analyst", Role: config.Viewer, Via: dispatch.ViaSlack}
)

// task writes a sql task. keys are further YAML keys, or "".
func task(name, keys string, statements ...string) string {
	quoted, _ := json.Marshal(statements)
	if keys != "" {
		keys += ", "
	}
	return fmt.Sprintf("    - {name: %s, type: sql, datasource: warehouse, %sstatements: %s}\n", name, keys, quoted)
}

// jobFile writes a job. spec is further lines under `spec`, or "".
func jobFile(name, spec string, tasks ...string) string {
	return fmt.Sprintf("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec:\n  %s\n  tasks:\n%s", name, spec, strings.Join(tasks, ""))
}

type bot struct {
	*coretest.Bot
	t *testing.T
}

func start(t *testing.T) bot {
	t.Parallel()
	return bot{coretestWith(t, ""), t}
}

func (b bot) job(name, spec string, tasks ...string) { b.WriteJob(name, jobFile(name, spec, tasks...)) }

func (b bot) handle(r dispatch.Request, want report.Outcome, saying ...string) report.Reply {
	b.t.Helper()
	reply := b.Dispatcher.Handle(b.t.Context(), r)
	if reply.Outcome != want {
		b.t.Fatalf("%q: %s (%s), want %s", r.Text, reply.Outcome, reply.Text, want)
	}
	contains(b.t, reply.Text, saying...)
	return reply
}

func (b bot) ask(text string, want report.Outcome, saying ...string) report.Reply {
	b.t.Helper()
	return b.handle(dispatch.Request{Caller: lead, Text: text, Yes: true}, want, saying...)
}

// begin starts a run or back-fill, and returns its id.
func (b bot) begin(text string) string {
	b.t.Helper()
	reply := b.ask(text, report.Started)
	if reply.Backfill != nil {
		return reply.Backfill.ID
	}
	return reply.Run.ID
}

func (b bot) wait(id string) {
	b.t.Helper()
	if err := b.Dispatcher.Wait(b.t.Context(), id); err != nil {
		b.t.Fatal(err)
	}
}

func (b bot) read(id string) *report.Run {
	b.t.Helper()
	run, err := b.Dispatcher.Run(lead, id)
	if err != nil {
		b.t.Fatal(err)
	}
	return run
}

// ends waits for a run, and compares its state and its tasks' with want: "failed: a=completed b=failed c=upstream_failed".
func (b bot) ends(id, want string) *report.Run {
	b.t.Helper()
	b.wait(id)
	run := b.read(id)
	got := string(run.Status) + ":"
	for _, task := range run.Tasks {
		got += " " + task.Name + "=" + strings.TrimPrefix(string(task.Status)+task.SkipReason, "skipped")
	}
	if got != want {
		b.t.Fatalf("run %s\n got %s\nwant %s\nfailure: %+v", id, got, want, run.Failure)
	}
	return run
}

func (b bot) runs(text, want string) *report.Run {
	b.t.Helper()
	return b.ends(b.begin(text), want)
}

// until reads a run after each change, until it satisfies ready.
func (b bot) until(id string, ready func(*report.Run) bool) {
	changed, stop := b.Dispatcher.Watch(id)
	defer stop()
	for !ready(b.read(id)) {
		<-changed
	}
}

// sql runs statements through a job of their own, and returns the column v of the last query.
func (b bot) sql(statements ...string) string {
	b.t.Helper()
	b.job("by-hand", "", task("sql", "", statements...))
	return b.runs("run by-hand", "completed: sql=completed").Tasks[0].Output["v"].Raw
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q lacks %q", text, part)
		}
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// medallion makes bronze, and a job that loads one day of it into silver, checks silver, and builds gold.
func (b bot) medallion() {
	b.sql("CREATE TABLE bronze AS SELECT DATE '1995-03-01' + i::INT AS day, 10 AS amount FROM range(5) t(i)",
		"CREATE TABLE silver (day DATE, amount INT)")
	b.job("sales", "",
		task("dims", "backfill: once", "CREATE OR REPLACE TABLE dims AS SELECT 1 AS id"),
		task("silver", "", "DELETE FROM silver WHERE day = DATE {{ params.day | default(run_date) }}",
			"INSERT INTO silver SELECT * FROM bronze WHERE day = DATE {{ params.day | default(run_date) }}"),
		task("dq", "depends_on: [dims, silver], backfill: once", "SELECT 1", "SELECT assert_true(count(*) = 0, 'negative amount') FROM silver WHERE amount < 0"),
		task("gold", "depends_on: [dq], backfill: once", "CREATE OR REPLACE TABLE gold AS SELECT sum(amount) AS total FROM silver"))
}

const (
	allPassed  = "completed: dims=completed silver=completed dq=completed gold=completed"
	gateFailed = "failed: dims=completed silver=completed dq=failed gold=upstream_failed"
)

func coretestWith(t *testing.T, config string) *coretest.Bot {
	return coretest.Start(t, config+people, nil)
}
