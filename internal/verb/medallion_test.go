package verb_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	. "medallion-bot/internal/testrig/scenario"
)

func TestAViewerSeesNoOutputInAMedallionTasksSQL(t *testing.T) {
	b := Start(t)
	b.Job("uses", "", Task("a", "", "SELECT 'Os' || 'lo' AS city"), `
    - {name: b, type: expect, datasource: warehouse, depends_on: [a], target: b, source: "SELECT {{ tasks.a.city }} AS city",
       expectations: [{name: same, rule: "city = {{ tasks.a.city }}"}]}
    - {name: c, type: apply_changes, datasource: warehouse, depends_on: [b], target: c, keys: [id], sequence_by: lsn,
       source: "SELECT 1 AS id, 1 AS lsn, {{ tasks.a.city }} AS city", delete_when: "city <> {{ tasks.a.city }}"}
    - {name: d, type: drift, datasource: warehouse, depends_on: [c], query: "SELECT length({{ tasks.a.city }})"}
`)
	run := b.Runs("run uses", "completed: a=completed b=completed c=completed d=completed")
	Contains(t, AsJSON(run.Tasks[1]), "city = 'Oslo'")
	seen, err := b.Dispatcher.Run(Analyst, run.ID)
	if err != nil || strings.Contains(AsJSON(seen), "Oslo") {
		t.Fatal(AsJSON(seen), err)
	}
	Contains(t, AsJSON(seen), "city = {{ tasks.a.city }}")
}

func TestRowsShowsWhatACompletedRunQuarantined(t *testing.T) {
	b := Start(t)
	b.Job("cleans", "", `
    - {name: a, type: expect, datasource: warehouse, target: good, quarantine: bad, keys: [id], cursor: id,
       source: "SELECT * FROM (VALUES (1, -5), (2, -7), (3, 9)) AS v(id, amount)",
       expectations: [{name: positive, rule: amount > 0, on_violation: drop}]}
`)
	for range 2 { // the second run drops nothing itself
		run := b.Runs("run cleans", "completed: a=completed")
		rows := b.Handle(dispatch.Request{Caller: LeadInSlack, Text: "rows " + run.ID}, report.Answered, "Rows that a has dropped")
		Equal(t, AsJSON(report.ResultOf[report.RowsResult](rows).Rows)+AsJSON(rows.Private),
			`{"columns":["id","amount","_broken_rules"],"rows":[[2,-7,"positive"],[1,-5,"positive"]]}true`)
		b.Handle(dispatch.Request{Caller: Analyst, Text: "rows " + run.ID}, report.Refused, "admin")
	}
}
