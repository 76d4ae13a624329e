package dispatch_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

func TestAViewerSeesNoOutputInAMedallionTasksSQL(t *testing.T) {
	b := start(t)
	b.job("uses", "", task("a", "", "SELECT 'Os' || 'lo' AS city"), `
    - {name: b, type: expect, datasource: warehouse, depends_on: [a], target: b, source: "SELECT {{ tasks.a.city }} AS city",
       expectations: [{name: same, rule: "city = {{ tasks.a.city }}"}]}
    - {name: c, type: apply_changes, datasource: warehouse, depends_on: [b], target: c, keys: [id], sequence_by: lsn,
       source: "SELECT 1 AS id, 1 AS lsn, {{ tasks.a.city }} AS city", delete_when: "city <> {{ tasks.a.city }}"}
    - {name: d, type: drift, datasource: warehouse, depends_on: [c], query: "SELECT length({{ tasks.a.city }})"}
`)
	run := b.runs("run uses", "completed: a=completed b=completed c=completed d=completed")
	contains(t, asJSON(run.Tasks[1]), "city = 'Oslo'")
	seen, err := b.Dispatcher.Run(analyst, run.ID)
	if err != nil || strings.Contains(asJSON(seen), "Oslo") {
		t.Fatal(asJSON(seen), err)
	}
	contains(t, asJSON(seen), "city = {{ tasks.a.city }}")
}

func TestRowsShowsWhatACompletedRunQuarantined(t *testing.T) {
	b := start(t)
	b.job("cleans", "", `
    - {name: a, type: expect, datasource: warehouse, target: good, quarantine: bad, keys: [id], cursor: id,
       source: "SELECT * FROM (VALUES (1, -5), (2, -7), (3, 9)) AS v(id, amount)",
       expectations: [{name: positive, rule: amount > 0, on_violation: drop}]}
`)
	for range 2 { // the second run drops nothing itself
		run := b.runs("run cleans", "completed: a=completed")
		rows := b.handle(dispatch.Request{Caller: leadInSlack, Text: "rows " + run.ID}, report.Answered, "Rows that a has dropped")
		equal(t, asJSON(report.ResultOf[report.RowsResult](rows).Rows)+asJSON(rows.Private),
			`{"columns":["id","amount","_broken_rules"],"rows":[[2,-7,"positive"],[1,-5,"positive"]]}true`)
		b.handle(dispatch.Request{Caller: analyst, Text: "rows " + run.ID}, report.Refused, "admin")
	}
}
