package dispatch_test

import (
	"strings"
	"testing"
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
