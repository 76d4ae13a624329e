package trust_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/report"
)

func post(name, keys, query string) string {
	return fmt.Sprintf("    - {name: %s, type: post, datasource: warehouse, query: %q, %s}\n", name, query, keys)
}

// posted is the JSON of a post as a viewer gets it.
func (b bot) posted(run *report.Run, name string) string {
	b.T.Helper()
	seen, err := b.Dispatcher.Run(analyst, run.ID)
	if err != nil {
		b.T.Fatal(err)
	}
	encoded, _ := json.Marshal(seen.Task(name).Post)
	return string(encoded)
}

func TestViewersSeeAPost(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("kpi", "", post("top", "title: Top days, chart: bar", "SELECT day, 'x' AS note, amount * 1.5 AS amount FROM bronze ORDER BY day LIMIT 2"),
			post("none", "chart: line", "SELECT * FROM s"), post("words", "chart: line", "SELECT 1 AS n, 'x' AS note"),
			post("many", "", "SELECT n FROM generate_series(1, 51) AS g(n) ORDER BY n DESC"), post("fifty", "", "SELECT * FROM generate_series(1, 50)"))
		run := b.runs("run kpi", "completed: top=completed none=completed words=completed many=completed fifty=completed")
		b.is(`{"title":"Top days","columns":["day","note","amount"],"rows":[["2020-03-01","x",150.0],["2020-03-02","x",10.5]],"chart":"bar","series":[2]}`,
			b.posted(run, "top"))
		b.is(`{"title":"none","columns":["day","amount"],"rows":[]}`, b.posted(run, "none"))
		b.contains(run.Task("words").Warnings[0], "No chart")
		b.contains(b.posted(run, "many"), `"rows":[[51],[50],`, `[2]],"more":true`)
		b.is("false", run.Task("fifty").Post.More)
	})
}

func TestAPostHoldsNoSecret(t *testing.T) {
	t.Parallel()
	b := start(t, "type: duckdb", "secrets: {key: correct-horse-battery}\nwebhook_secrets: {hook: staple-staple-staple-staple}\n")
	b.Job("kpi", "", post("kpi", "", "SELECT {{ secrets.key }}, repeat('x', 490) || repeat('staple-', 3) || 'staple' AS long"))
	posted := b.posted(b.runs("run kpi", "completed: kpi=completed"), "kpi")
	b.is("false false", strings.Contains(posted, "horse"), strings.Contains(posted, "staple"))
}

func TestAPostOnlyReads(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("kpi", "", post("kpi", "", "DELETE FROM bronze RETURNING *"))
		b.ask("run kpi", report.Refused, "kpi.yaml:7", "only reads")
		b.SQL("CREATE SEQUENCE counter")
		b.Job("kpi", "", post("kpi", "", "SELECT nextval('counter')"))
		b.contains(b.runs("run kpi", "failed: kpi=failed").Failure.Message, "read-only")
	})
}

func TestAPostIsHeldToTheRulesForAWrite(t *testing.T) {
	b := onDuckDB(t)
	b.spoil()
	b.Job("kpi", "", post("kpi", "", "SELECT * FROM s"))
	b.is("null", b.posted(b.blocked("run kpi", "negative amount"), "kpi"))

	b.Job("silver", "settings: {fail_fast: false}", task("load", "", "DELETE FROM s", loadDay), post("kpi", "depends_on: [load]", "SELECT * FROM s"),
		task("dq", "depends_on: [load]", rule))
	b.runs("run silver with day = 2020-03-01", "failed: load=completed dq=failed kpi=upstream_failed")
}

func TestAPostIsNotMadeAgainForWhatFollowsIt(t *testing.T) {
	b := onDuckDB(t)
	b.Job("close", "", task("load", "", "DELETE FROM s", loadDay), task("dq", "depends_on: [load]", rule),
		post("kpi", "depends_on: [dq]", "SELECT * FROM s"),
		approval("sign-off", "depends_on: [kpi]"), task("gold", "depends_on: [sign-off]", tripwire, sumUp))
	b.SQL("INSERT INTO broken VALUES (1)")
	id := b.waits("run close with day = 2020-03-01")
	b.ask("approve "+id, report.Started)
	run := b.Ends(id, "failed: load=completed dq=completed kpi=completed sign-off=completed gold=failed")
	b.is("true", run.Task("kpi").FinishedAt.Before(run.Task("dq").StartedAt))
	b.SQL("DELETE FROM broken")
	run = b.runs("rerun "+id, "completed: load=not_selected dq=completed kpi=not_selected sign-off=not_selected gold=completed")
	b.is("null", b.posted(run, "kpi"))
}
