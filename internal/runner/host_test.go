package runner

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/task"
	"medallion-bot/internal/yamlfile"
)

func init() {
	task.Register[note]("note", job.NoSession)
	task.Register[copyKeys]("copy", job.TwoSessions)
}

// note has no session, and counts its own earlier runs.
type note struct {
	Text yamlfile.Text `yaml:"text" required:"true"`
}

func (n *note) Read(r *job.TaskReader) task.Body {
	n.Text = r.Plain(n.Text)
	r.Describe(n.Text.Value)
	return n
}

func (*note) Plan(task.Work) []string { return nil }

func (n *note) Run(_ context.Context, _ task.Work, host task.Host) (task.Outcome, error) {
	if own, source := host.Sessions(); own != nil || source != nil {
		return task.Outcome{}, errors.New("it has a session")
	}
	host.Progress("writing")
	earlier, err := host.Earlier(5)
	return task.Outcome{Output: sqltext.Values{n.Text.Value: sqltext.IntValue(int64(len(earlier)))}}, err
}

// copyKeys moves one number from one datasource to another.
type copyKeys struct {
	Source yamlfile.Text `yaml:"source" required:"true"`
	Target yamlfile.Text `yaml:"target" required:"true"`
}

type copyBody struct{ query, target string }

func (keys *copyKeys) Read(r *job.TaskReader) task.Body {
	body := &copyBody{target: r.Target(keys.Target)}
	r.InSource(func() {
		if query := r.SourceQuery(keys.Source); query != nil {
			body.query = query.Source
		}
	})
	return body
}

func (c *copyBody) Plan(task.Work) []string { return []string{c.query} }

func (c *copyBody) Run(ctx context.Context, _ task.Work, host task.Host) (task.Outcome, error) {
	read, err := host.Exec(ctx, task.Statement{Statement: engine.Statement{SQL: c.query, KeepRows: 1}, OnSource: true})
	if err != nil {
		return task.Outcome{}, err
	}
	own, _ := host.Sessions()
	write := engine.Statement{SQL: "CREATE OR REPLACE TABLE " + c.target + " AS SELECT " + read.Rows[0][0].Raw + " AS n"}
	_, err = host.Bulk(ctx, task.Statement{Statement: write}, func(s engine.Statement) (engine.Result, error) { return own.Exec(ctx, s) })
	return task.Outcome{Output: sqltext.Values{"n": read.Rows[0][0]}}, err
}

// twoWarehouses have one session each. Only app quotes names with backticks.
func twoWarehouses(t *testing.T) *rig {
	return newRigOf(t, map[string]engine.Settings{"lake": &duckdb.Settings{}, "app": &duckdb.Settings{DialectName: "databricks"}})
}

func (r *rig) load(name, tasks string) (*job.Job, error) {
	return job.Restore(fmt.Sprintf("{apiVersion: qry.dev/v1, kind: Job, metadata: {name: %s}, spec: {tasks: [%s]}}", name, tasks), r.Jobs)
}

// run queues one run of each job in one commit, and returns the first when all have ended.
func (r *rig) run(jobs ...string) (first *dag.Run) {
	r.t.Helper()
	var ids []uint64
	r.must(r.Do(r.t.Context(), func(s *Step) error {
		for _, tasks := range jobs {
			j, err := r.load(fmt.Sprintf("j%x", crc32.ChecksumIEEE([]byte(tasks))), tasks)
			if err != nil {
				return err
			}
			l := s.enqueue(j, dag.NewRun(j, nil, "2020-03-01", dag.Selection{}))
			s.want(l)
			ids = append(ids, l.Run.ID)
		}
		return nil
	}))
	r.must(r.Drain(r.t.Context()))
	r.must(r.Store.View(func(tx *store.Tx) error { first = tx.Run(ids[0]); return nil }))
	r.must(r.Close(r.t.Context()))
	var err error
	r.Runner, err = Open(r.Options)
	r.must(err)
	return first
}

func TestATaskWithNoSessionRunsWhileEverySessionIsTaken(t *testing.T) {
	r := twoWarehouses(t)
	for earlier := range 2 {
		for _, w := range r.warehouses {
			w.sessions <- struct{}{}
		}
		run := r.run("{name: n, type: note, text: seen}")
		if got := run.Tasks[0]; run.Status != dag.Completed || got.Output["seen"].Raw != fmt.Sprint(earlier) || got.Waiting != "" {
			t.Fatalf("got %+v", got)
		}
	}
}

func TestTasksThatCopyInOppositeDirectionsAllEnd(t *testing.T) {
	r := twoWarehouses(t)
	var jobs []string
	for i := range 6 {
		from, to := []string{"app", "lake"}[i%2], []string{"lake", "app"}[i%2]
		jobs = append(jobs, fmt.Sprintf("{name: c, type: copy, source_datasource: %s, datasource: %s, source: SELECT 7, target: t%d}", from, to, i))
	}
	if got := r.run(jobs...).Tasks[0]; got.Output["n"].Raw != "7" || len(got.Statements) != 2 || got.Statements[1].Status != dag.Completed {
		t.Errorf("got %+v", got)
	}
	r.expect(strings.TrimSpace(strings.Repeat("completed ", len(jobs))))
}

func TestASourceIsReadInItsOwnDatasource(t *testing.T) {
	const copies = "{name: c, type: copy, source_datasource: app, datasource: lake, source: 'SELECT n FROM `orders`', target: orders}"
	loads := func(n string) string {
		return "{name: l, type: sql, datasource: app, statements: CREATE OR REPLACE TABLE orders AS SELECT " + n + " AS n}," +
			`{name: g, type: sql, datasource: app, depends_on: l, statements: "SELECT assert_true(min(n) > 0, 'negative') FROM orders"}`
	}
	r := twoWarehouses(t)
	if got := r.run(copies).Failure; got == nil || got.Datasource != "app" || !got.Rowless {
		t.Errorf("a missing source gave %+v", got)
	}
	if run := r.run(copies + "," + loads("3")); run.Status != dag.Completed || run.Tasks[2].Output["n"].Raw != "3" {
		t.Errorf("it did not follow the source's writer and gate: %+v", run)
	}
	r.run(loads("-1"))
	if got := r.run(copies).Failure; got == nil || got.Class != dag.Blocked {
		t.Errorf("a source that failed its gate gave %+v", got)
	}
}

func TestATypeTakesTheKeysOfItsSessions(t *testing.T) {
	r := twoWarehouses(t)
	for keys, want := range map[string]string{
		"type: note, text: a, datasource: lake":                                       `Unknown key "datasource"`,
		"type: copy, source: s, target: t, datasource: lake":                          `"source_datasource" is missing`,
		"type: copy, source: s, target: t, datasource: lake, source_datasource: ap":   `There is no datasource "ap"`,
		"type: copy, source: s, target: t, datasource: lake, source_datasource: lake": "must be another",
	} {
		if _, err := r.load("j", "{name: t, "+keys+"}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", keys, err)
		}
	}
}
