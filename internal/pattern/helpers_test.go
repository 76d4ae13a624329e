package pattern

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	tasks "medallion-bot/internal/task"
	"medallion-bot/internal/testrig/tasktest"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/databricks"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/engine/postgres"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/enginetest"
)

// warehouse is a datasource under test. In SQL, YAML and expected messages, @name is a table of this test alone.
type warehouse struct {
	t        testing.TB
	settings engine.Settings
	engine   engine.Engine
	schema   string
	prefix   string
	dir      string
	slow     bool // each statement takes a second
	history  []sqltext.Values
	// intercept, if set, may change or refuse each statement of a task.
	intercept func(s enginetest.Session, sql string) (string, error)
}

var engines = map[string]func(testing.TB) *warehouse{
	"duckdb": func(t testing.TB) *warehouse { return open(t, &duckdb.Settings{}, "") },
	"rehearsal": func(t testing.TB) *warehouse {
		return open(t, &duckdb.Settings{DialectName: "databricks", Schemas: []string{"lakehouse.silver"}}, "lakehouse.silver.")
	},
	"postgres": func(t testing.TB) *warehouse { return open(t, &postgres.Settings{DSN: testrig.Postgres(t)}, "public.") },
	"spark": func(t testing.TB) *warehouse {
		w := open(t, &databricks.Settings{Host: testrig.Spark(t), HTTPPath: "rig", Token: "rig"}, "lakehouse.patterns.")
		w.slow = true
		return w
	},
}

func open(t testing.TB, settings engine.Settings, schema string) *warehouse {
	dir := t.TempDir()
	w := &warehouse{settings: settings, engine: enginetest.OpenIn(t, settings, dir), schema: schema, dir: dir}
	return w.apart(t)
}

// apart returns the same datasource with table names that no other test has.
func (w *warehouse) apart(t testing.TB) *warehouse {
	other := *w
	other.t, other.prefix = t, w.schema+"t"+strings.ToLower(rand.Text()[:8])+"_"
	return &other
}

// onEveryEngine runs the cases at the same time, since on Spark they mostly wait.
func onEveryEngine(t *testing.T, cases map[string]func(*warehouse)) {
	t.Parallel()
	for name, start := range engines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start(t).together(t, cases)
		})
	}
}

func (w *warehouse) together(t *testing.T, cases map[string]func(*warehouse)) {
	tests := map[string]func(*testing.T){}
	for name, check := range cases {
		tests[name] = func(t *testing.T) { check(w.apart(t)) }
	}
	enginetest.Together(t, tests)
}

func (w *warehouse) own(text string) string { return strings.ReplaceAll(text, "@", w.prefix) }

func (w *warehouse) do(statements ...string) engine.Result {
	w.t.Helper()
	s := enginetest.Connect(w.t, w.engine)
	defer s.Close()
	return s.Do(each(statements, w.own)...)
}

func (w *warehouse) want(sql, want string) {
	w.t.Helper()
	if got := enginetest.Table(w.do(sql)); got != want {
		w.t.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

// work loads a task from its keys, written as a YAML flow mapping without the braces.
func (w *warehouse) work(keys string) Work {
	w.t.Helper()
	env := job.Environment{Datasources: map[string]job.Datasource{
		"w": job.DatasourceOf(w.settings),
	}}
	j, err := job.Restore("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: j}\nspec: {tasks: [{name: t, datasource: w, "+w.own(keys)+"}]}", env)
	if err != nil {
		w.t.Fatal(err)
	}
	return Work{Task: j.Tasks[0], Settings: w.settings, BaseDir: w.dir, DataDir: w.dir, Scope: sqltext.Scope{RunID: "7", RunDate: "1995-03-15"}}
}

func (w *warehouse) try(keys string) (Outcome, error) {
	w.t.Helper()
	s := enginetest.Connect(w.t, w.engine)
	defer s.Close()
	return runWith(w.t.Context(), w.work(keys), w.history, func(ctx context.Context, statement engine.Statement, _ string) (result engine.Result, err error) {
		if w.intercept != nil {
			if statement.SQL, err = w.intercept(s, statement.SQL); err != nil {
				return result, err
			}
		}
		if result, err = s.Exec(ctx, statement); err != nil {
			w.t.Logf("%s\nfailed: %v", statement.SQL, err)
		}
		return result, err
	})
}

// run runs a task that must succeed, and checks its report unless that is "".
func (w *warehouse) run(keys, report string) {
	w.t.Helper()
	outcome, err := w.try(keys)
	if err != nil {
		w.t.Fatal(err)
	}
	if got := summary(outcome); report != "" && got != w.own(report) {
		w.t.Errorf("the report\n got %s\nwant %s", got, w.own(report))
	}
}

func (w *warehouse) fails(keys string, class engine.Class, message string) Outcome {
	w.t.Helper()
	outcome, err := w.try(keys)
	if got := enginetest.WantClass(w.t, err, class); !strings.Contains(got.Message, w.own(message)) {
		w.t.Errorf("the message\n got %s\nwant %s", got.Message, w.own(message))
	}
	return outcome
}

var errCut = errors.New("cut off")

// cut runs a task that stops for good after some statements, and reports whether it had more to send.
func (w *warehouse) cut(keys string, statements int) bool {
	w.t.Helper()
	_, more := w.cutAt(keys, func(sent int, _ string) bool { return sent >= statements })
	return more
}

// cutAtWrite is cut, but goes on past the queries that come next, since a cut among them leaves the same tables.
func (w *warehouse) cutAtWrite(keys string, statements int) (sent int, more bool) {
	w.t.Helper()
	return w.cutAt(keys, func(sent int, sql string) bool {
		return sent >= statements && !strings.HasPrefix(sql, "SELECT") && !strings.HasPrefix(sql, "CREATE TEMPORARY")
	})
}

func (w *warehouse) cutAt(keys string, stop func(sent int, sql string) bool) (sent int, more bool) {
	w.t.Helper()
	crashing := *w
	crashing.intercept = func(s enginetest.Session, sql string) (string, error) {
		if stop(sent, sql) {
			return "", errCut
		}
		if sent++; w.intercept != nil {
			return w.intercept(s, sql)
		}
		return sql, nil
	}
	_, err := crashing.try(keys)
	if err != nil && !errors.Is(err, errCut) {
		w.t.Fatal(err)
	}
	return sent, err != nil
}

func (w *warehouse) skipIfSlow() {
	if w.slow {
		w.t.Skip("NOT TESTED on Spark, where it would take many minutes")
	}
}

// afterEveryCut prepares a fresh warehouse, cuts a task off after 0, 1, 2… statements, runs it again and checks.
func (w *warehouse) afterEveryCut(prepare func(*warehouse), keys string, check func(*warehouse)) {
	w.skipIfSlow()
	for statements, more := 0, true; more; statements++ {
		fresh := w.apart(w.t)
		prepare(fresh)
		statements, more = fresh.cutAtWrite(keys, statements)
		fresh.run(keys, "")
		if check(fresh); w.t.Failed() {
			w.t.Fatalf("after a cut at statement %d", statements)
		}
	}
}

type execFunc func(context.Context, engine.Statement, string) (engine.Result, error)

type funcHost struct {
	tasktest.Host
	exec execFunc
}

func (h funcHost) Exec(ctx context.Context, s tasks.Statement) (engine.Result, error) {
	return h.exec(ctx, s.Statement, s.Public)
}

func runWith(ctx context.Context, work Work, history []sqltext.Values, exec execFunc) (Outcome, error) {
	return tasks.Run(ctx, work, funcHost{tasktest.Host{History: history}, exec})
}

func Run(ctx context.Context, work Work, exec execFunc) (Outcome, error) {
	return runWith(ctx, work, nil, exec)
}

func Plan(work Work) []string {
	if work.Task.Body == nil {
		return nil
	}
	return tasks.Plan(work)
}

func BrokenRows(work Work, limit int) (string, bool) {
	return work.Task.Body.(tasks.RowFinder).BrokenRows(work, limit)
}

func DroppedRows(work Work, limit int, send func(engine.Statement) (engine.Result, error)) (engine.Result, error) {
	return work.Task.Body.(tasks.RowDropper).DroppedRows(work, limit, send)
}

func ReadsFiles(settings engine.Settings) bool {
	_, ok := settings.Flavour().(engine.FileReader)
	return ok
}

func summary(outcome Outcome) string {
	parts := each(outcome.Figures, func(f Figure) string { return f.Name + "=" + f.Value.String() })
	if outcome.Rows != nil {
		parts = append(parts, fmt.Sprint("rows=", *outcome.Rows))
	}
	return strings.Join(append(parts, outcome.Warnings...), " ")
}

// values writes rows as a quoted YAML value that is a query.
func values(names, rows string) string {
	return fmt.Sprintf(`"SELECT * FROM (VALUES %s) AS v(%s)"`, rows, names)
}
