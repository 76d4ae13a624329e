package tasktest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"medallion-bot/internal/conformance"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bigquery"
	"medallion-bot/internal/engine/databricks"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/engine/postgres"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/bigqueryfake"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/snowfake"
	"medallion-bot/internal/words"
)

// Warehouse is a datasource under test. In SQL, YAML and expected messages, @name is a table of this test alone.
type Warehouse struct {
	T        testing.TB
	Settings engine.Settings
	Engine   engine.Engine
	Schema   string
	Prefix   string
	Dir      string
	Slow     bool // its statements take too long for the cases that send thousands
	History  []sqltext.Values
	// Port, if set, rewrites a test's own SQL for an engine that spells some of it otherwise.
	Port func(text string) string
	// intercept, if set, may change or refuse each statement of a task.
	Intercept func(s enginetest.Session, sql string) (string, error)

	name string // in Engines, under OnEveryEngine
}

var Engines = map[string]func(testing.TB) *Warehouse{
	"duckdb": func(t testing.TB) *Warehouse { return Open(t, &duckdb.Settings{}, "") },
	"rehearsal": func(t testing.TB) *Warehouse {
		testrig.SkipUnlessThorough(t)
		return Open(t, &duckdb.Settings{DialectName: "databricks", Schemas: []string{"lakehouse.silver"}}, "lakehouse.silver.")
	},
	"postgres": func(t testing.TB) *Warehouse { return Open(t, &postgres.Settings{DSN: testrig.Postgres(t)}, "public.") },
	"bigquery": func(t testing.TB) *Warehouse {
		testrig.SkipUnlessThorough(t)
		settings := bigquery.Settings(bigqueryfake.Any(t))
		w := Open(t, &settings, settings.Project+"."+settings.Dataset+".")
		w.Slow, w.Port = true, bigqueryfake.Port
		return w
	},
	"snowflake": func(t testing.TB) *Warehouse {
		testrig.SkipUnlessThorough(t)
		settings, schema := snowfake.UnlessReal(t)
		w := Open(t, settings, schema+".")
		w.Slow = os.Getenv("SNOWFLAKE_TEST_EVERY_CUT") == ""
		return w
	},
	"spark": func(t testing.TB) *Warehouse {
		w := Open(t, &databricks.Settings{Host: testrig.Spark(t), HTTPPath: "rig", Token: "rig"}, "lakehouse.patterns.")
		w.Slow = true
		return w
	},
}

func Open(t testing.TB, settings engine.Settings, schema string) *Warehouse {
	dir := t.TempDir()
	w := &Warehouse{Settings: settings, Engine: enginetest.OpenIn(t, settings, dir), Schema: schema, Dir: dir}
	return w.Fresh(t)
}

// Fresh returns the same datasource with table names that no other test has.
func (w *Warehouse) Fresh(t testing.TB) *Warehouse {
	other := *w
	other.T, other.Prefix = t, w.Schema+"t"+strings.ToLower(rand.Text()[:8])+"_"
	return &other
}

// OnEveryEngine runs the cases at the same time, since on Spark they mostly wait.
func OnEveryEngine(t *testing.T, cases map[string]func(*Warehouse)) {
	t.Parallel()
	for name, start := range Engines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := start(t)
			w.name = name
			w.Together(t, cases)
		})
	}
}

func (w *Warehouse) Together(t *testing.T, cases map[string]func(*Warehouse)) {
	tests := map[string]func(*testing.T){}
	for name, check := range cases {
		tests[name] = func(t *testing.T) { check(w.Fresh(t)) }
	}
	enginetest.Together(t, tests)
}

func (w *Warehouse) Expand(text string) string {
	if w.Port != nil {
		text = w.Port(text)
	}
	return strings.ReplaceAll(text, "@", w.Prefix)
}

func (w *Warehouse) Do(statements ...string) engine.Result {
	w.T.Helper()
	s := enginetest.Connect(w.T, w.Engine)
	defer s.Close()
	return s.Do(words.Each(statements, w.Expand)...)
}

func (w *Warehouse) Want(sql, want string) {
	w.T.Helper()
	if got := enginetest.Table(w.Do(sql)); got != want {
		w.T.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

// Work loads a task from its keys, written as a YAML flow mapping without the braces.
func (w *Warehouse) Work(keys string) task.Work {
	w.T.Helper()
	spec, err := conformance.LoadTask(w.Settings, w.Expand(keys))
	if err != nil {
		w.T.Fatal(err)
	}
	return task.Work{Task: spec, Settings: w.Settings, BaseDir: w.Dir, DataDir: w.Dir, Scope: sqltext.Scope{RunID: "7", RunDate: "1995-03-15"}}
}

func (w *Warehouse) Try(keys string) (task.Outcome, error) {
	w.T.Helper()
	return w.Attempt(w.Work(keys), nil)
}

// Attempt runs a task on a session of its own, and shows each statement to watch, if there is one.
func (w *Warehouse) Attempt(work task.Work, watch func(sql, public string)) (task.Outcome, error) {
	w.T.Helper()
	s := enginetest.Connect(w.T, w.Engine)
	defer s.Close()
	var last string
	outcome, err := task.Run(w.T.Context(), work, Host{Own: s.Session, History: w.History, Before: func(next *task.Statement) (err error) {
		if watch != nil {
			watch(next.SQL, next.Public)
		}
		if w.Intercept != nil {
			next.SQL, err = w.Intercept(s, next.SQL)
		}
		last = next.SQL
		return err
	}})
	if err != nil {
		w.T.Logf("after %s\nthe task failed: %v", last, err)
	}
	return outcome, err
}

func (w *Warehouse) Plan(keys string) []string { return task.Plan(w.Work(keys)) }

func (w *Warehouse) BrokenRows(keys string, limit int) (string, bool) {
	work := w.Work(keys)
	return work.Task.Body.(task.RowFinder).BrokenRows(work, limit)
}

// Run runs a task that must succeed, and checks its report unless that is "".
func (w *Warehouse) Run(keys, report string) {
	w.T.Helper()
	outcome, err := w.Try(keys)
	if err != nil {
		w.T.Fatal(err)
	}
	if got := Summary(outcome); report != "" && got != w.Expand(report) {
		w.T.Errorf("the report\n got %s\nwant %s", got, w.Expand(report))
	}
}

func (w *Warehouse) Fails(keys string, class engine.Class, message string) task.Outcome {
	w.T.Helper()
	outcome, err := w.Try(keys)
	if got := enginetest.WantClass(w.T, err, class); !strings.Contains(got.Message, w.Expand(message)) {
		w.T.Errorf("the message\n got %s\nwant %s", got.Message, w.Expand(message))
	}
	return outcome
}

var errCut = errors.New("cut off")

// Cut runs a task that stops for good after some statements, and reports whether it had more to send.
func (w *Warehouse) Cut(keys string, statements int) bool {
	w.T.Helper()
	_, more := w.cutAt(keys, func(sent int, _ string) bool { return sent >= statements })
	return more
}

// CutAtWrite is cut, but goes on past the queries that come next, since a cut among them leaves the same tables.
func (w *Warehouse) CutAtWrite(keys string, statements int) (sent int, more bool) {
	w.T.Helper()
	return w.cutAt(keys, func(sent int, sql string) bool {
		return sent >= statements && !strings.HasPrefix(sql, "SELECT") && !strings.HasPrefix(sql, "CREATE TEMPORARY")
	})
}

func (w *Warehouse) cutAt(keys string, stop func(sent int, sql string) bool) (sent int, more bool) {
	w.T.Helper()
	crashing := *w
	crashing.Intercept = func(s enginetest.Session, sql string) (string, error) {
		if stop(sent, sql) {
			return "", errCut
		}
		if sent++; w.Intercept != nil {
			return w.Intercept(s, sql)
		}
		return sql, nil
	}
	_, err := crashing.Try(keys)
	if err != nil && !errors.Is(err, errCut) {
		w.T.Fatal(err)
	}
	return sent, err != nil
}

// SkipIfSlow begins a case that sends thousands of statements.
func (w *Warehouse) SkipIfSlow() {
	testrig.SkipUnlessThorough(w.T)
	if w.Slow {
		w.T.Skip("NOT TESTED on this engine, where it would take many minutes")
	}
}

// SkipOn skips a case that one engine's own rules leave no room for.
func (w *Warehouse) SkipOn(name, why string) {
	if w.name == name {
		w.T.Skip(why)
	}
}

// AfterEveryCut prepares a fresh warehouse, cuts a task off after 0, 1, 2… statements, runs it again and checks.
func (w *Warehouse) AfterEveryCut(prepare func(*Warehouse), keys string, check func(*Warehouse)) {
	w.SkipIfSlow()
	for statements, more := 0, true; more; statements++ {
		fresh := w.Fresh(w.T)
		prepare(fresh)
		statements, more = fresh.CutAtWrite(keys, statements)
		fresh.Run(keys, "")
		if check(fresh); w.T.Failed() {
			w.T.Fatalf("after a cut at statement %d", statements)
		}
	}
}

func Summary(outcome task.Outcome) string {
	parts := words.Each(outcome.Figures, func(f dag.Figure) string { return f.Name + "=" + f.Value.String() })
	if outcome.Rows != nil {
		parts = append(parts, fmt.Sprint("rows=", *outcome.Rows))
	}
	return strings.Join(append(parts, outcome.Warnings...), " ")
}

// ValuesQuery writes rows as a quoted YAML value that is a query.
func ValuesQuery(names, rows string) string {
	return fmt.Sprintf(`"SELECT * FROM (VALUES %s) AS v(%s)"`, rows, names)
}
