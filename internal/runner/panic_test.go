package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"medallion-bot/internal/config"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/job"
	"medallion-bot/internal/store"
)

// brittle is DuckDB, with a driver that panics on a statement which says so.
type (
	brittle        struct{ engine.Settings }
	brittleEngine  struct{ engine.Engine }
	brittleSession struct{ engine.Session }
)

func (b brittle) Open(env engine.Environment) engine.Engine {
	return brittleEngine{b.Settings.Open(env)}
}

func (b brittleEngine) Session(ctx context.Context, options engine.SessionOptions) (engine.Session, error) {
	session, err := b.Engine.Session(ctx, options)
	return brittleSession{session}, err
}

func (b brittleSession) Exec(ctx context.Context, statement engine.Statement) (engine.Result, error) {
	if strings.Contains(statement.SQL, "panic") {
		panic("a fault in the driver")
	}
	return b.Session.Exec(ctx, statement)
}

type rig struct {
	*Runner
	t *testing.T
}

// newRig has one session, so a session or a turn that a panic kept would stop every later run.
func newRig(t *testing.T) *rig {
	return newRigOf(t, map[string]engine.Settings{"lake": brittle{&duckdb.Settings{}}})
}

func newRigOf(t *testing.T, datasources map[string]engine.Settings) *rig {
	o := Options{
		Config: &config.Config{DataDir: t.TempDir(), Datasources: map[string]config.Datasource{}},
		Jobs:   job.Environment{Datasources: map[string]job.Datasource{}},
		Log:    slog.New(slog.DiscardHandler),
	}
	for name, settings := range datasources {
		o.Config.Datasources[name], o.Jobs.Datasources[name] = config.Datasource{Settings: settings, MaxSessions: 1}, job.DatasourceOf(settings)
	}
	r := &rig{t: t}
	var err error
	o.Store, err = store.Open(o.Config.DataDir)
	r.must(err)
	r.Runner, err = Open(o)
	r.must(err)
	t.Cleanup(func() { r.must(errors.Join(r.Close(context.Background()), o.Store.Close())) })
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// add queues a run of a job that replaces the table t.
func (r *rig) add(s *Step, name string) *live {
	j, err := job.Restore(fmt.Sprintf(`{apiVersion: qry.dev/v1, kind: Job, metadata: {name: %s}, spec: {tasks: [
		{name: load, type: sql, datasource: lake, statements: "CREATE OR REPLACE TABLE t AS SELECT '%[1]s' AS v"}]}}`, name), r.Jobs)
	if err != nil {
		r.t.Error(err)
	}
	l := s.enqueue(j, dag.NewRun(j, nil, "2020-03-01", dag.Selection{}))
	s.want(l)
	return l
}

// expect waits for the runs, and finds them the same after a restart.
func (r *rig) expect(want string) {
	r.t.Helper()
	for range 2 {
		r.must(r.Drain(r.t.Context()))
		r.must(r.Health())
		var got []string
		r.must(r.Store.View(func(tx *store.Tx) error {
			for id := uint64(1); tx.Header(id) != nil; id++ {
				run := tx.Header(id)
				if got = append(got, string(run.Status)); run.Failure != nil {
					got = append(got, "("+string(run.Failure.Class)+")")
				}
			}
			return nil
		}))
		if strings.Join(got, " ") != want {
			r.t.Fatalf("got %v, want %s", got, want)
		}
		r.must(r.Close(r.t.Context()))
		var err error
		r.Runner, err = Open(r.Options)
		r.must(err)
	}
}

func TestAPanicInARequestEndsOnlyThatRequest(t *testing.T) {
	r := newRig(t)
	// The first request holds the loop, so that the next three share a commit.
	queued := make(chan struct{})
	r.post(func(*Step) { <-queued })
	r.post(func(s *Step) { r.add(s, "before") })
	r.post(func(*Step) { panic("a fault in a request") })
	r.post(func(s *Step) { r.add(s, "after") })
	close(queued)
	if err := r.Do(t.Context(), func(*Step) error { panic("and in another") }); !errors.Is(err, errPanicked) {
		t.Errorf("the request got %v", err)
	}
	r.expect("completed completed")
}

func TestAPanicInARunsStepEndsOnlyThatRun(t *testing.T) {
	r := newRig(t)
	r.must(r.Do(t.Context(), func(s *Step) error {
		r.add(s, "before")
		broken := r.add(s, "broken")
		broken.Job.Tasks[0].Statements[0] = nil // met only once the run has begun, and has its turn
		r.add(s, "after")
		return nil
	}))
	r.expect("completed failed (not_run) completed")
}

func TestAPanicInAnAttemptEndsOnlyThatTask(t *testing.T) {
	r := newRig(t)
	r.must(r.Do(t.Context(), func(s *Step) error {
		for _, name := range []string{"before", "panic", "after"} {
			r.add(s, name)
		}
		return nil
	}))
	r.expect("completed failed (outcome_unknown) completed")
}
