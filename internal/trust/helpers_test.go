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
	"medallion-bot/internal/testrig/scenario"
)

var (
	lead    = scenario.Lead
	deputy  = dispatch.Caller{Name: "deputy", Role: config.Admin, Via: coretest.ViaWeb}
	analyst = dispatch.Caller{Name: "analyst", Role: config.Viewer, Via: coretest.ViaAPI}
)

const (
	rule    = "SELECT assert_true(count(*) = 0, 'negative amount') FROM s WHERE amount < 0"
	sumUp   = "INSERT INTO gold SELECT sum(amount) FROM s"
	day     = "DATE {{ params.day }}"
	loadDay = "INSERT INTO s SELECT * FROM bronze WHERE day = " + day
	// tripwire fails while the table `broken` has a row.
	tripwire = "INSERT INTO fuse SELECT 1 / (1 - count(*)) FROM broken"
)

var task = scenario.Task

// bot gives no yes in advance, where a scenario's does.
type bot struct {
	scenario.Bot
	postgres bool
}

func onBoth(t *testing.T, test func(bot)) {
	t.Parallel()
	t.Run("duckdb", func(t *testing.T) { test(onDuckDB(t)) })
	t.Run("postgres", func(t *testing.T) { test(onPostgres(t)) })
}

func onDuckDB(t *testing.T) bot {
	t.Parallel()
	return start(t, "type: duckdb", "")
}

func onPostgres(t *testing.T) bot {
	t.Parallel()
	return start(t, newDatabase(t), "")
}

// start gives bronze 100 for the first of March, 7 for the second, and 1 for each of the eight days after.
func start(t *testing.T, datasource, config string) bot {
	b := bot{scenario.Bot{Bot: coretest.StartOn(t, datasource, config+scenario.People, nil), T: t}, strings.Contains(datasource, "postgres")}
	b.SQL("CREATE TABLE bronze (day DATE, amount INT)", "CREATE TABLE s (day DATE, amount INT)", "CREATE TABLE gold (total BIGINT)",
		"CREATE TABLE broken (n INT)", "CREATE TABLE fuse (n INT)",
		"INSERT INTO bronze VALUES ('2020-03-01', 100), ('2020-03-02', 7)",
		"INSERT INTO bronze SELECT DATE '2020-03-02' + CAST(i AS INT), 1 FROM generate_series(1, 8) AS days(i)")
	return b
}

// silverJob loads a day into s and checks the whole table.
func (b bot) silverJob(more ...string) {
	b.Job("silver", "", append([]string{task("load", "", "DELETE FROM s WHERE day = "+day, loadDay),
		task("dq", "depends_on: [load], backfill: once", rule)}, more...)...)
}

// spoil has the silver job fail its gate, and returns that run.
func (b bot) spoil() *report.Run {
	b.T.Helper()
	b.silverJob()
	b.SQL("INSERT INTO bronze VALUES ('2020-03-01', -5)")
	return b.runs("run silver with day = 2020-03-01", "failed: load=completed dq=failed")
}

func (b bot) ask(text string, want report.Outcome, saying ...string) report.Reply {
	b.T.Helper()
	return b.Handle(dispatch.Request{Caller: lead, Text: text}, want, saying...)
}

func (b bot) press(button report.Action, want report.Outcome, saying ...string) report.Reply {
	b.T.Helper()
	return b.Handle(dispatch.Request{Caller: deputy, Command: &button.Command}, want, saying...)
}

func (b bot) yes(asked report.Reply, want report.Outcome, saying ...string) report.Reply {
	b.T.Helper()
	reply := b.Dispatcher.Decide(b.T.Context(), dispatch.Request{Caller: lead}, asked.Pending.ID, true)
	if reply.Outcome != want {
		b.T.Fatalf("yes to %q: %s (%s), want %s", asked.Text, reply.Outcome, reply.Text, want)
	}
	b.contains(reply.Text, saying...)
	return reply
}

// begin starts a run that needs no yes.
func (b bot) begin(text string) string {
	b.T.Helper()
	id, _ := b.ask(text, report.Started).Subject()
	return id
}

func (b bot) confirmed(text string, saying ...string) string {
	b.T.Helper()
	id, _ := b.yes(b.ask(text, report.Confirm, saying...), report.Started).Subject()
	return id
}

// queued starts a run, and returns once it is known to wait for something.
func (b bot) queued(text, waitsFor string) string {
	b.T.Helper()
	id := b.begin(text)
	b.Until(id, func(r *report.Run) bool { return r.Status == report.Queued && strings.Contains(r.WaitsFor, waitsFor) })
	return id
}

func (b bot) runs(text, want string) *report.Run {
	b.T.Helper()
	return b.Ends(b.begin(text), want)
}

func (b bot) blocked(text string, saying ...string) *report.Run {
	b.T.Helper()
	id := b.begin(text)
	b.Wait(id)
	run := b.Read(id)
	if run.Failure == nil || run.Failure.Class != "blocked" {
		b.T.Fatalf("%s: %s, %+v; want it blocked", text, run.Status, run.Failure)
	}
	b.contains(run.Failure.Message, saying...)
	return run
}

// has compares the values of an expression over some rows, in order.
func (b bot) has(want, value, from string) {
	b.T.Helper()
	b.is(want, b.SQL(fmt.Sprintf("SELECT coalesce(string_agg(CAST(x AS TEXT), ' ' ORDER BY x), '') AS v FROM (SELECT %s AS x FROM %s) AS found", value, from)))
}

func (b bot) state(table string) tables.State {
	b.T.Helper()
	for _, e := range b.Ledger() {
		if catalog.EndsIn(e.Name, table) {
			return e.State()
		}
	}
	b.T.Fatalf("the ledger has no %s", table)
	return ""
}

// days lists the states in a calendar.
func (b bot) days(text string) string {
	b.T.Helper()
	var reply struct {
		Days struct{ Days []struct{ State string } }
	}
	encoded, _ := json.Marshal(b.ask(text, report.Answered))
	if err := json.Unmarshal(encoded, &reply); err != nil {
		b.T.Fatal(err)
	}
	var states []string
	for _, d := range reply.Days.Days {
		states = append(states, d.State)
	}
	return strings.Join(states, " ")
}

func (b bot) backfill(id string) *report.Backfill {
	b.T.Helper()
	b.Wait(id)
	backfill, err := b.Dispatcher.Backfill(lead, id)
	if err != nil {
		b.T.Fatal(err)
	}
	return backfill
}

func (b bot) contains(text string, parts ...string) {
	b.T.Helper()
	scenario.Contains(b.T, text, parts...)
}

// is compares values, as fmt.Sprintln writes them.
func (b bot) is(want string, got ...any) {
	b.T.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		b.T.Fatalf("\n got %s\nwant %s", text, want)
	}
}
