package duckdb

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/enginetest"
)

func TestLookup(t *testing.T) {
	dir := t.TempDir()
	settings := &Settings{Schemas: []string{"lake.silver", "staging"}}
	e := enginetest.OpenIn(t, settings, dir)
	s := enginetest.Connect(t, e)
	s.Do("CREATE TABLE t (n INT)", `CREATE TABLE lake.silver."Own" (n INT)`, "CREATE TABLE log (n INT)",
		`CREATE VIEW lake.silver."V" AS FROM own UNION ALL FROM t`, "CREATE VIEW staging.v AS FROM lake.silver.v",
		"CREATE VIEW named AS FROM query_table('t')", "CREATE SCHEMA staging.deep", "CREATE VIEW staging.deep.v AS FROM t",
		"CREATE MACRO Top(x) AS x + (SELECT max(n) FROM t), (x, y) AS (SELECT 1 FROM log)",
		"CREATE MACRO lake.silver.rows() AS TABLE FROM lake.silver.own",
		"CREATE MACRO plain(x) AS trim(x)", "CREATE TRIGGER noted AFTER INSERT ON t FOR EACH STATEMENT INSERT INTO log FROM staging.deep.v",
		"CREATE TABLE pruned (n INT)", "CREATE TRIGGER gone BEFORE DELETE ON pruned FOR EACH STATEMENT DELETE FROM log",
		"CREATE TABLE parent (k INT UNIQUE)", "CREATE TABLE child (k INT REFERENCES parent (k))")
	s.Close()
	_ = e.Close()
	e = enginetest.OpenIn(t, settings, dir)
	// Each name is asked alone, so that no other makes a slow list be read for it.
	for name, want := range map[string]string{
		"lake.t":             "lake.main.t",
		"main.log":           "local.main.log",
		"local.log":          "local.main.log",
		"silver.own":         "local.silver.own",
		"later.s.t":          "later.s.t",
		"lake.silver.v":      "lake.silver.v view reads lake.silver.own local.main.t",
		"staging.v":          "local.staging.v view reads lake.silver.own lake.silver.v local.main.t",
		"staging.deep.v":     "local.staging.deep.v view reads local.main.t local.staging.deep.t",
		"named":              "local.main.named view dynamic",
		"t":                  "local.main.t; on write: reads local.main.t local.staging.deep.t local.staging.deep.v writes local.main.log",
		"pruned":             "local.main.pruned; on write: writes local.main.log",
		"top()":              "function reads local.main.log local.main.t",
		"column.top()":       "function reads local.main.log local.main.t",
		"lake.silver.rows()": "function reads lake.silver.own",
		"plain()":            "function",
		"nullif()":           "",
		"it's()":             "",
	} {
		enginetest.WantNames(t, e, map[string]string{name: want})
	}
	answer := enginetest.Lookup(t, e, "parent", "child", "lake.silver.own")
	got := fmt.Sprintf("%q %q %q %v", answer.Tables["parent"].Transaction, answer.Tables["child"].Transaction,
		answer.Tables["lake.silver.own"].Transaction, answer.Private)
	if want := `"" "local" "lake" true`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	enginetest.Connect(t, e).Want("SELECT plain(' looking dropped nothing ')", "looking dropped nothing")
}

func openAs(t *testing.T, name, project string, settings Settings) engine.Engine {
	e := settings.Open(engine.Environment{Datasource: name, DataDir: filepath.Join(project, "data"), BaseDir: project})
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func TestDatasourcesOnOneFileShareItWhereverTheProjectIs(t *testing.T) {
	project, moved := filepath.Join(t.TempDir(), "project"), filepath.Join(t.TempDir(), "moved")
	openBoth := func(project string) (a, b engine.Engine) {
		return openAs(t, "a", project, Settings{Path: "w.duckdb", Schemas: []string{"lake.silver"}, Threads: 1}),
			openAs(t, "b", project, Settings{Path: filepath.Join(project, "x", "..", "w.duckdb"), Schemas: []string{"lake.gold"}, MemoryLimit: "1GB"})
	}
	a, b := openBoth(project)
	s := enginetest.Connect(t, b)
	s.Do("CREATE TABLE t AS SELECT 1", "CREATE TABLE lake.gold.t AS SELECT 2")
	late := openAs(t, "c", project, Settings{Path: "w.duckdb", Schemas: []string{"late"}})
	lateSession := enginetest.Connect(t, late)
	lateSession.Do("CREATE TABLE late.t AS FROM t")
	id := enginetest.Lookup(t, a).Database
	if other := enginetest.Lookup(t, openAs(t, "d", project, Settings{})).Database; id != enginetest.Lookup(t, b).Database || id == other {
		t.Errorf("a is %s, and a datasource with a file of its own is %s", id, other)
	}
	_ = a.Close()
	s.Want("FROM late.t", "1")
	s.Close()
	lateSession.Close()
	_, _ = b.Close(), late.Close()

	if err := os.Rename(project, moved); err != nil {
		t.Fatal(err)
	}
	a, _ = openBoth(moved)
	enginetest.Connect(t, a).Want("FROM t, lake.gold.t AS g", "1|2")
	if after := enginetest.Lookup(t, a).Database; after != id {
		t.Errorf("the database was %s, and after the move is %s", id, after)
	}
}

func TestReadOnlyCoversSequences(t *testing.T) {
	s := open(t, Settings{})
	s.Do("CREATE SEQUENCE q", "CREATE MACRO draw() AS nextval('q')", "CREATE VIEW v AS SELECT draw() AS n", "CREATE TABLE t AS SELECT 1 AS n")
	for _, first := range []string{"SELECT 1", "BEGIN"} {
		s.Do(first)
		s.Refuses("SELECT nextval('q')", "FROM v", "WITH d AS (DELETE FROM t RETURNING n) FROM d", "CREATE TEMP TABLE w AS FROM v")
		s.Read("FROM t", "1")
	}
	s.Want("SELECT draw()", "1")
}

func BenchmarkLookup(b *testing.B) {
	names := []string{"lake.s.t0", "lake.s.t1", "lake.s.t2", "lake.s.new", "count()", "sum()", "coalesce()", "assert_true()"}
	for _, tables := range []int{3, 3000} {
		dir, settings := b.TempDir(), &Settings{Schemas: []string{"lake.s"}}
		e := enginetest.OpenIn(b, settings, dir)
		s := enginetest.Connect(b, e)
		s.Do("BEGIN")
		for i := range tables {
			s.Do(fmt.Sprintf("CREATE TABLE lake.s.t%d (n INT)", i))
		}
		s.Do("COMMIT")
		s.Close()
		b.Run(fmt.Sprint(tables, " tables"), func(b *testing.B) {
			for b.Loop() {
				enginetest.Lookup(b, e, names...)
			}
		})
		_ = e.Close()
		b.Run(fmt.Sprint(tables, " tables, first query"), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				e := settings.Open(engine.Environment{Datasource: "warehouse", DataDir: dir, BaseDir: dir})
				enginetest.Connect(b, e).Close()
				b.StartTimer()
				enginetest.Lookup(b, e, names...)
				b.StopTimer()
				_ = e.Close()
				b.StartTimer()
			}
		})
	}
}
