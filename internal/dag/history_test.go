package dag_test

import (
	"slices"
	"testing"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// oneRun is a history in which every task last completed in one run.
type oneRun struct {
	job   *job.Job
	run   *dag.Run
	reads int
}

func (h *oneRun) Mark(task string) dag.Mark {
	i, _ := h.job.TaskIndex(task)
	return dag.Mark{Run: h.run.ID, Signature: dag.Signature(h.job.Tasks[i], h.run)}
}

func (h *oneRun) Run(uint64) *dag.Run {
	h.reads++
	return h.run
}

func TestOutputsAreLentFromAnEarlierRunThatIsReadOnce(t *testing.T) {
	jobs, broken := job.Parse("sum.yaml", []byte(`apiVersion: qry.dev/v1
kind: Job
metadata: {name: sum}
spec:
  tasks:
    - {name: a, type: sql, datasource: w, gate: false, statements: SELECT 1 AS v}
    - {name: b, type: sql, datasource: w, gate: false, statements: SELECT 2 AS v}
    - {name: c, type: sql, datasource: w, gate: true, statements: SELECT 1}
    - {name: d, type: sql, datasource: w, gate: true, statements: SELECT 1}
    - {name: sum, type: sql, datasource: w, depends_on: [a, b, c, d], statements: "SELECT {{ tasks.a.v }} + {{ tasks.b.v }}"}
`), job.Environment{Datasources: map[string]job.Datasource{"w": {}}})
	if len(broken) > 0 {
		t.Fatal(broken[0].Problems)
	}
	history := &oneRun{job: jobs[0], run: dag.NewRun(jobs[0], nil, "1995-03-01", dag.Selection{})}
	history.run.ID = 4
	for i := range history.run.Tasks {
		history.run.Tasks[i].Status, history.run.Tasks[i].Output = dag.Completed, sqltext.Values{"v": sqltext.IntValue(int64(i + 1))}
	}

	run := dag.NewRun(jobs[0], nil, "1995-03-01", dag.Selection{Task: "sum"})
	err := dag.Complete(jobs[0], run, history)
	want := []string{"It uses the output that a, b gave in run 4."}
	if err != nil || history.reads != 1 || !slices.Equal(run.Notes, want) || run.Task("b").Output["v"].Raw != "2" {
		t.Fatalf("%v; %d reads; %q; %+v", err, history.reads, run.Notes, run.Task("b"))
	}
}
