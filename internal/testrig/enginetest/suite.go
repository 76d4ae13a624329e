// Package enginetest is the one suite that every adapter passes.
package enginetest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"medallion-bot/internal/conformance"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/words"
)

// Target is a datasource, and what the suite must know of its SQL.
type Target struct {
	Settings engine.Settings
	Schema   string // where the suite may create tables; it drops them again
	Series   string // format of a FROM item whose column id counts from 1 to %d
	Blob     string // an expression for the bytes 00 ff
	// SetZone sets the session's time zone to Asia/Tokyo, and ShowZone reads it.
	SetZone, ShowZone string
	ManyRows          int // how many rows the test of memory reads

	// Views is a schema, in full, where the suite may create views and functions.
	// Function is the format of a statement that makes one named %s, of no arguments, that returns the query %s.
	Views, Function string
	Signature       string // what follows its name in DROP FUNCTION

	// Port, if set, rewrites the suite's own SQL for an engine that spells some of it otherwise. The short cases are sent as they are.
	Port             func(sql string) string
	TrimsZeros       bool // a decimal comes with no zeros at its end
	NoTemporaryViews bool

	Transactions bool
	Counts       bool // writes give row counts
	MergeCounts  bool // and MERGE tells inserts from updates
}

type suite struct {
	Target
	engine engine.Engine
}

// Run holds an adapter to the contract of package engine.
func Run(t *testing.T, target Target) {
	s := suite{target, Open(t, target.Settings)}
	t.Run("constant memory", s.constantMemory) // alone, since it measures the process
	t.Run("short cases", func(t *testing.T) {  // apart, since the cancel takes every core
		RunCases(t, conformance.EngineCases, conformance.Warehouse{
			Settings: s.Settings, Engine: s.engine, Schema: s.Schema, Counts: s.Counts, MergeCounts: s.MergeCounts,
		})
	})
	if s.Port != nil {
		s.engine = portedEngine{s.engine, s.Port}
	}
	Together(t, map[string]func(*testing.T){
		"literals": s.literals, "output": s.output, "rules": s.rules, "rule on the last row": s.lateRule,
		"isolation": s.isolation, "transactions": s.transactions,
		"parallel tasks": s.parallelTasks, "cancel racing the commit": s.cancelRace,
		"browsing": s.browse,
		"names":    s.names, "views and functions": s.definitions, "read-only": s.readOnly, "emptying and filling": s.refill,
	})
}

// RunCases runs some of the cases that `bot doctor --deep` runs.
func RunCases(t *testing.T, cases []conformance.Case, w conformance.Warehouse) {
	w.Patience, w.CancelAfter = 5*time.Minute, 300*time.Millisecond
	tests := map[string]func(*testing.T){}
	for _, c := range cases {
		tests[c.Name] = func(t *testing.T) {
			switch o := c.Run(t.Context(), w); {
			case o.Err != nil || o.Left != nil:
				t.Error(o.Err, o.Left)
			case o.Unproven != "":
				t.Skip("NOT WHOLLY TESTED: " + o.Unproven)
			}
		}
	}
	Together(t, tests)
}

// Together runs subtests at once. They mostly wait for a server, so t.Parallel's limit of one to a core is too low.
func Together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func (s suite) series(n int) string { return fmt.Sprintf(s.Series, n) }

// table returns an unused name, and drops what has it when the test ends.
func (s suite) table(t *testing.T) string { return s.object(t, "TABLE", s.Schema) }

func (s suite) object(t *testing.T, kind, schema string) string {
	name := schema + ".suite_" + strings.ToLower(rand.Text())
	t.Cleanup(func() {
		session, err := s.engine.Session(context.Background(), engine.SessionOptions{})
		if err == nil {
			defer session.Close()
			_, err = session.Exec(context.Background(), engine.Statement{SQL: "DROP " + kind + " IF EXISTS " + name + words.If(kind == "FUNCTION", s.Signature)})
		}
		if err != nil {
			t.Error(err)
		}
	})
	return name
}

// literals has the forms that not every engine takes, and so are not among the short cases.
func (s suite) literals(t *testing.T) {
	session := Connect(t, s.engine)
	session.Want("SELECT name FROM (VALUES ("+s.Settings.Dialect().Text("O'Brien ñ")+")) AS v(name)", "O'Brien ñ")
	session.Want("SELECT TIMESTAMP '1995-03-15T10:20:30.5Z'", "1995-03-15T10:20:30.5Z")
}

func (s suite) output(t *testing.T) {
	session := Connect(t, s.engine)
	result := session.Do(`SELECT CAST(8102830.5352 AS DECIMAL(38,6)) AS revenue, CAST(-0.05 AS DECIMAL(2,2)) AS small,
		CAST(0.1 AS REAL) AS single, CAST('NaN' AS REAL) AS nan, CAST('-Infinity' AS REAL) AS low, CAST(NULL AS INT) AS nothing,
		TIMESTAMP '1995-03-15 00:00:00' AS midnight, ` + s.Blob + ` AS bytes`)
	want := `[[8102830.5352` + words.If(!s.TrimsZeros, "00") + `,-0.05,0.1,"NaN","-Infinity",null,"1995-03-15T00:00:00Z","00ff"]]`
	if got, err := json.Marshal(result.Rows); string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
	if first := result.Columns[0]; first.Name != "revenue" || first.Type == "" || result.Affected != nil {
		t.Errorf("got %+v", result)
	}
	for keep, want := range []string{"", "1", "1; 2"} {
		result, err := session.Exec(t.Context(), engine.Statement{SQL: "SELECT id FROM " + s.series(5) + " ORDER BY id", KeepRows: keep})
		if err != nil || Table(result) != want {
			t.Errorf("keeping %d rows gave %q, %v", keep, Table(result), err)
		}
	}
	if empty := session.Do("SELECT 1 AS one WHERE 1 = 0"); len(empty.Rows) != 0 || len(empty.Columns) != 1 {
		t.Errorf("an empty result gave %+v", empty)
	}
}

func (s suite) rules(t *testing.T) {
	session := Connect(t, s.engine)
	built := "SELECT assert_true(max(id) < 3, concat(count(*), ' rows, (bad)')) FROM " + s.series(3)
	if got := session.Fails(built, engine.RuleFailed); got.Message != "3 rows, (bad)" {
		t.Errorf("%s gave %#v", built, got)
	}
	if got := session.Fails("SELECT assert_true(1 = 2)", engine.RuleFailed); got.Message == "" {
		t.Error("a rule with no message has no headline")
	}
	if _, err := session.Exec(t.Context(), engine.Statement{SQL: "SELECT 1; SELECT assert_true(false, 'x')"}); err == nil {
		t.Error("a failing rule passed as the second statement of an entry")
	}
}

func (s suite) lateRule(t *testing.T) {
	sql := "SELECT id, assert_true(id < 100000, 'the last row') FROM " + s.series(100_000)
	if got := Connect(t, s.engine).Fails(sql, engine.RuleFailed); got.Message != "the last row" {
		t.Errorf("got %#v", got)
	}
}

func (s suite) isolation(t *testing.T) {
	first := Connect(t, s.engine)
	first.Do("CREATE TEMPORARY "+cmp.Or(words.If(s.NoTemporaryViews, "TABLE"), "VIEW")+" private_view AS SELECT 1 AS one", s.SetZone)
	first.Want("SELECT one FROM private_view", "1")
	first.Want(s.ShowZone, "Asia/Tokyo")
	check := func(other Session) {
		other.Fails("SELECT one FROM private_view", engine.SQLError)
		other.Want(s.ShowZone, "UTC")
	}
	check(Connect(t, s.engine))
	first.Close()
	check(Connect(t, s.engine))
}

func (s suite) transactions(t *testing.T) {
	if !s.Transactions {
		t.Skip("the engine has no transactions")
	}
	table := s.table(t)
	insert := "INSERT INTO " + table + " VALUES (1)"
	session := Connect(t, s.engine)
	session.Do("CREATE TABLE "+table+" (id INT)", "BEGIN", insert, "COMMIT", "/* again */ START TRANSACTION;", insert, "ROLLBACK")
	if err := session.Finish(); err != nil {
		t.Error(err)
	}
	session.Do("BEGIN", insert)
	session.Fails("INSERT INTO "+table+" SELECT 1 / (id - 1) FROM "+s.series(1), engine.SQLError)
	session.Fails("COMMIT", engine.SQLError)
	session.Do("begin", insert)
	WantClass(t, session.Finish(), engine.SQLError)
	session.Close()
	Connect(t, s.engine).Want("SELECT count(*) FROM "+table, "1")
}

func (s suite) parallelTasks(t *testing.T) {
	var tasks errgroup.Group
	var tables []string
	for range 4 {
		table := s.table(t)
		tables = append(tables, "SELECT id FROM "+table)
		session := Connect(t, s.engine)
		tasks.Go(func() error {
			_, err := session.Exec(t.Context(), engine.Statement{SQL: "CREATE TABLE " + table + " AS SELECT id FROM " + s.series(1000)})
			return err
		})
	}
	if err := tasks.Wait(); err != nil {
		t.Fatal(err)
	}
	Connect(t, s.engine).Want("SELECT count(*) FROM ("+strings.Join(tables, " UNION ALL ")+") AS t", "4000")
}

// cancelRace ends the context at every stage of a write. Whichever wins, the answer must be true.
func (s suite) cancelRace(t *testing.T) {
	if !s.Transactions {
		t.Skip("its statements take too long to aim a cancel at their commit")
	}
	table := s.table(t)
	insert := engine.Statement{SQL: "INSERT INTO " + table + " SELECT id FROM " + s.series(1000)}
	checker := Connect(t, s.engine)
	checker.Do("CREATE TABLE " + table + " (id BIGINT)")
	committed := 0
	for delay := 10 * time.Microsecond; delay < 50*time.Millisecond; delay += delay / 4 {
		session := Connect(t, s.engine)
		ctx, cancel := context.WithTimeout(t.Context(), delay)
		if _, err := session.Exec(ctx, insert); err == nil {
			committed += 1000
		} else {
			WantClass(t, err, engine.Stopped)
		}
		cancel()
		session.Close()
	}
	checker.Want("SELECT count(*) FROM "+table, fmt.Sprint(committed))
}

// constantMemory reads rows of 100 bytes, and allows the Go runtime 96 MB more from the system.
func (s suite) constantMemory(t *testing.T) {
	session := Connect(t, s.engine)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result, err := session.Exec(t.Context(), engine.Statement{SQL: "SELECT id, repeat('x', 100) FROM " + s.series(s.ManyRows), KeepRows: 1})
	runtime.ReadMemStats(&after)
	if err != nil || len(result.Rows) != 1 {
		t.Fatalf("got %d rows, %v", len(result.Rows), err)
	}
	if grown := int64(after.Sys-before.Sys) >> 20; grown > 96 {
		t.Errorf("reading %d rows took %d MB", s.ManyRows, grown)
	}
}
