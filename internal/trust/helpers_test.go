// Package trust_test holds the whole bot to its rules of trust, by example, on DuckDB and PostgreSQL.
package trust_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/config"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/testrig/coretest"
)

const people = "users: {lead: {role: admin}, deputy: {role: admin}, analyst: {role: viewer}}\n"

var (
	lead    = dispatch.Caller{Name: "lead", Role: config.Admin, Via: dispatch.ViaAPI}
	deputy  = dispatch.Caller{Name: "deputy", Role: config.Admin, Via: dispatch.ViaWeb}
	analyst = dispatch.Caller{Name: "analyst", Role: config.Viewer, Via: dispatch.ViaAPI}
)

const (
	rule    = "SELECT assert_true(count(*) = 0, 'negative amount') FROM s WHERE amount < 0"
	sumUp   = "INSERT INTO gold SELECT sum(amount) FROM s"
	day     = "DATE {{ params.day }}"
	loadDay = "INSERT INTO s SELECT * FROM bronze WHERE day = " + day
	// tripwire fails while the table `broken` has a row.
	tripwire = "INSERT INTO fuse SELECT 1 / (1 - count(*)) FROM broken"
)

// task writes a sql task. keys are further YAML keys, or "".
func task(name, keys string, statements ...string) string {
	quoted, _ := json.Marshal(statements)
	if !strings.Contains(keys, "datasource:") {
		keys = strings.TrimSuffix("datasource: warehouse, "+keys, ", ")
	}
	return fmt.Sprintf("    - {name: %s, type: sql, %s, statements: %s}\n", name, keys, quoted)
}

type bot struct {
	*coretest.Bot
	t        *testing.T
	postgres bool
}

func onBoth(t *testing.T, test func(bot)) {
	coretest.OnBoth(t, func(t *testing.T, datasource string) { test(start(t, datasource, "")) })
}

func onDuckDB(t *testing.T) bot {
	t.Parallel()
	return start(t, "type: duckdb", "")
}

func onPostgres(t *testing.T) bot {
	t.Parallel()
	return start(t, coretest.Postgres(t), "")
}

// start gives bronze 100 for the first of March, 7 for the second, and 1 for each of the eight days after.
func start(t *testing.T, datasource, config string) bot {
	b := bot{coretest.StartOn(t, datasource, config+people, nil), t, strings.Contains(datasource, "postgres")}
	b.sql("CREATE TABLE bronze (day DATE, amount INT)", "CREATE TABLE s (day DATE, amount INT)", "CREATE TABLE gold (total BIGINT)",
		"CREATE TABLE broken (n INT)", "CREATE TABLE fuse (n INT)",
		"INSERT INTO bronze VALUES ('2020-03-01', 100), ('2020-03-02', 7)",
		"INSERT INTO bronze SELECT DATE '2020-03-02' + CAST(i AS INT), 1 FROM generate_series(1, 8) AS days(i)")
	return b
}

// job writes a job file. spec is further lines under `spec`, or "".
func (b bot) job(name, spec string, tasks ...string) {
	b.WriteJob(name, fmt.Sprintf("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec:\n  %s\n  tasks:\n%s", name, spec, strings.Join(tasks, "")))
}

// silverJob loads a day into s and checks the whole table.
func (b bot) silverJob(more ...string) {
	b.job("silver", "", append([]string{task("load", "", "DELETE FROM s WHERE day = "+day, loadDay),
		task("dq", "depends_on: [load], backfill: once", rule)}, more...)...)
}

// spoil has the silver job fail its gate, and returns that run.
func (b bot) spoil() *report.Run {
	b.t.Helper()
	b.silverJob()
	b.sql("INSERT INTO bronze VALUES ('2020-03-01', -5)")
	return b.runs("run silver with day = 2020-03-01", "failed: load=completed dq=failed")
}

func (b bot) handle(r dispatch.Request, want report.Outcome, saying ...string) report.Reply {
	b.t.Helper()
	reply := b.Dispatcher.Handle(b.t.Context(), r)
	if reply.Outcome != want {
		b.t.Fatalf("%q %v: %s (%s), want %s", r.Text, r.Command, reply.Outcome, reply.Text, want)
	}
	b.contains(reply.Text, saying...)
	return reply
}

// ask gives no yes in advance.
func (b bot) ask(text string, want report.Outcome, saying ...string) report.Reply {
	b.t.Helper()
	return b.handle(dispatch.Request{Caller: lead, Text: text}, want, saying...)
}

func (b bot) press(button report.Action, want report.Outcome, saying ...string) report.Reply {
	b.t.Helper()
	return b.handle(dispatch.Request{Caller: deputy, Command: &button.Command}, want, saying...)
}

func (b bot) yes(asked report.Reply, want report.Outcome, saying ...string) report.Reply {
	b.t.Helper()
	reply := b.Dispatcher.Decide(b.t.Context(), dispatch.Request{Caller: lead}, asked.Pending.ID, true)
	if reply.Outcome != want {
		b.t.Fatalf("yes to %q: %s (%s), want %s", asked.Text, reply.Outcome, reply.Text, want)
	}
	b.contains(reply.Text, saying...)
	return reply
}

// begin starts a run that needs no yes.
func (b bot) begin(text string) string {
	b.t.Helper()
	id, _ := b.ask(text, report.Started).Subject()
	return id
}

func (b bot) confirmed(text string, saying ...string) string {
	b.t.Helper()
	id, _ := b.yes(b.ask(text, report.Confirm, saying...), report.Started).Subject()
	return id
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

// until reads a run after each change, until it satisfies ready. It fails if the run ends first.
func (b bot) until(id string, ready func(*report.Run) bool) *report.Run {
	b.t.Helper()
	changed, stop := b.Dispatcher.Watch(id)
	defer stop()
	for {
		switch run := b.read(id); {
		case ready(run):
			return run
		case run.Status.Ended():
			b.t.Fatalf("run %s ended %s instead: %+v", id, run.Status, run.Failure)
		}
		<-changed
	}
}

// queued starts a run, and returns once it is known to wait for something.
func (b bot) queued(text, waitsFor string) string {
	b.t.Helper()
	id := b.begin(text)
	b.until(id, func(r *report.Run) bool { return r.Status == report.Queued && strings.Contains(r.WaitsFor, waitsFor) })
	return id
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
		b.t.Fatalf("run %s\n got %s\nwant %s\nfailure: %+v\nnotes: %q", id, got, want, run.Failure, run.Notes)
	}
	return run
}

func (b bot) runs(text, want string) *report.Run {
	b.t.Helper()
	return b.ends(b.begin(text), want)
}

func (b bot) blocked(text string, saying ...string) *report.Run {
	b.t.Helper()
	id := b.begin(text)
	b.wait(id)
	run := b.read(id)
	if run.Failure == nil || run.Failure.Class != "blocked" {
		b.t.Fatalf("%s: %s, %+v; want it blocked", text, run.Status, run.Failure)
	}
	b.contains(run.Failure.Message, saying...)
	return run
}

// sql runs statements through a job of their own, and returns the column v of the last query.
func (b bot) sql(statements ...string) string {
	b.t.Helper()
	b.job("by-hand", "", task("sql", "", statements...))
	return b.runs("run by-hand", "completed: sql=completed").Tasks[0].Output["v"].Raw
}

// has compares the values of an expression over some rows, in order.
func (b bot) has(want, value, from string) {
	b.t.Helper()
	b.is(want, b.sql(fmt.Sprintf("SELECT coalesce(string_agg(CAST(x AS TEXT), ' ' ORDER BY x), '') AS v FROM (SELECT %s AS x FROM %s) AS found", value, from)))
}

func (b bot) state(table string) tables.State {
	b.t.Helper()
	ledger, err := b.Dispatcher.Tables(lead)
	for _, e := range ledger {
		if catalog.EndsIn(e.Name, table) {
			return e.State()
		}
	}
	b.t.Fatalf("the ledger has no %s: %v", table, err)
	return ""
}

// days lists the states in a calendar.
func (b bot) days(text string) string {
	b.t.Helper()
	var reply struct {
		Days struct{ Days []struct{ State string } }
	}
	encoded, _ := json.Marshal(b.ask(text, report.Answered))
	if err := json.Unmarshal(encoded, &reply); err != nil {
		b.t.Fatal(err)
	}
	var states []string
	for _, d := range reply.Days.Days {
		states = append(states, d.State)
	}
	return strings.Join(states, " ")
}

func (b bot) backfill(id string) *report.Backfill {
	b.t.Helper()
	b.wait(id)
	backfill, err := b.Dispatcher.Backfill(lead, id)
	if err != nil {
		b.t.Fatal(err)
	}
	return backfill
}

func (b bot) contains(text string, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.t.Fatalf("%q lacks %q", text, part)
		}
	}
}

// is compares values, as fmt.Sprintln writes them.
func (b bot) is(want string, got ...any) {
	b.t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		b.t.Fatalf("\n got %s\nwant %s", text, want)
	}
}
