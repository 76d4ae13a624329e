package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/tasktest"
)

// pair is a source and a target. In the task's keys, @from is a table of the first and @to of the second.
type pair struct {
	*testing.T
	from, to *tasktest.Warehouse
	scope    sqltext.Scope
	ctx      context.Context
	before   func(*task.Statement) error
	shown    func(progress string)
	role     string // that the target's session takes
}

type host struct {
	tasktest.Host
	shown func(string)
}

func (h host) Progress(text string) {
	if h.shown != nil {
		h.shown(text)
	}
}

// noTransactions makes an engine take the path of a warehouse that has none, with a stage that is a real table.
type noTransactions struct{ engine.Settings }

type withoutTransactions struct {
	engine.Flavour
	loader
}

type loader = bulk.Flavour

func (n noTransactions) Flavour() engine.Flavour {
	return withoutTransactions{n.Settings.Flavour(), enginetest.BulkFlavour(n.Settings)}
}

func (withoutTransactions) LoadsInTransaction() bool { return false }

func (withoutTransactions) LoadStage(spare, definitions string) engine.Stage {
	return engine.Stage{Table: spare, Create: "CREATE OR REPLACE TABLE " + spare + " (" + definitions + ")", Drop: "DROP TABLE IF EXISTS " + spare}
}

// onEveryPair runs each case between real engines, in both directions.
func onEveryPair(t *testing.T, cases map[string]func(*pair)) {
	t.Parallel()
	postgres, duckdb, rehearsal := tasktest.Engines["postgres"](t), tasktest.Engines["duckdb"](t), tasktest.Engines["rehearsal"](t)
	rehearsal.Settings = noTransactions{rehearsal.Settings}
	for name, engines := range map[string][2]*tasktest.Warehouse{
		"postgres to duckdb": {postgres, duckdb}, "duckdb to postgres": {duckdb, postgres}, "postgres to no transactions": {postgres, rehearsal},
	} {
		for title, check := range cases {
			t.Run(name+"/"+title, func(t *testing.T) {
				t.Parallel()
				check(newPair(t, engines[0], engines[1]))
			})
		}
	}
}

func newPair(t *testing.T, from, to *tasktest.Warehouse) *pair {
	return &pair{T: t, from: from.Fresh(t), to: to.Fresh(t), ctx: t.Context(),
		scope: sqltext.Scope{JobName: "j", RunID: "7", RunDate: "2026-03-15", RunStartedAt: "2026-03-15T10:00:00Z"}}
}

func (p *pair) load(keys string) (task.Work, error) {
	keys = strings.NewReplacer("@from", p.from.Prefix+"from", "@to", p.to.Prefix+"to").Replace(keys)
	j, err := job.Restore("apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: j}\n"+
		"spec: {tasks: [{name: t, type: pipeline, source_datasource: a, datasource: b, "+keys+"}]}",
		job.Environment{Datasources: map[string]job.Datasource{"a": job.DatasourceOf(p.from.Settings), "b": job.DatasourceOf(p.to.Settings)}})
	if err != nil {
		return task.Work{}, err
	}
	return task.Work{Task: j.Tasks[0], Settings: p.to.Settings, SourceSettings: p.from.Settings, Scope: p.scope}, nil
}

func (p *pair) try(keys string) (task.Outcome, error) {
	p.Helper()
	if !strings.Contains(keys, "source:") {
		keys += ", source: @from"
	}
	work, err := p.load(strings.TrimPrefix(keys+", target: @to", ", "))
	if err != nil {
		p.Fatal(err)
	}
	source, own := enginetest.Connect(p, p.from.Engine), enginetest.Connect(p, p.to.Engine)
	defer source.Close()
	defer own.Close()
	if p.role != "" {
		if _, err := own.Exec(p.ctx, engine.Statement{SQL: "SET ROLE " + p.role}); err != nil {
			p.Fatal(err)
		}
	}
	outcome, err := task.Run(p.ctx, work, host{tasktest.Host{Own: own.Session, Source: source.Session, Before: p.before}, p.shown})
	if err == nil {
		err = own.Finish()
	}
	return outcome, err
}

// run checks how many rows were written, and then what the target holds, unless that is "…".
func (p *pair) run(keys string, rows int64, holds string) task.Outcome {
	p.Helper()
	outcome, err := p.try(keys)
	if err != nil {
		p.Fatal(err)
	}
	if *outcome.Rows != rows && rows >= 0 {
		p.Errorf("wrote %d rows, want %d", *outcome.Rows, rows)
	}
	p.holds(holds)
	return outcome
}

func (p *pair) holds(rows string) {
	p.Helper()
	if rows != "…" {
		p.to.Want("SELECT * FROM @to ORDER BY 1, 2", rows)
	}
	if p.exists("@to__incoming") {
		p.Error("the stage was left behind")
	}
}

func (p *pair) exists(table string) bool {
	return len(p.to.Do(p.to.Settings.Flavour().Exists(p.to.Expand(table))).Rows) > 0
}

// fails returns the error's code, and whether it is blamed on the source.
func (p *pair) fails(keys string, class engine.Class, message string) (code string, ofSource bool) {
	p.Helper()
	_, err := p.try(keys)
	failure := enginetest.WantClass(p, err, class)
	if got := failure.Message; !strings.Contains(got, message) || class == engine.RuleFailed && strings.Contains(got, "777") {
		p.Errorf("the message\n got %s\nwant %s, and no value", got, message)
	}
	return failure.Code, errors.As(err, &task.SourceError{})
}

// source makes @from hold just some rows.
func (p *pair) source(columns, rows string) {
	p.Helper()
	p.from.Do("DROP TABLE IF EXISTS @from", "CREATE TABLE @from ("+columns+")", "INSERT INTO @from VALUES "+rows)
}

func TestModes(t *testing.T) {
	onEveryPair(t, map[string]func(*pair){
		"replace": func(p *pair) {
			p.source("id INT, name TEXT", "(1, ''), (2, NULL)")
			p.run("", 2, "1|; 2|NULL")
			p.source("name TEXT, id INT", "('c', 3)")
			p.run("", 1, "3|c")
			p.run(`source: "SELECT * FROM @from WHERE id < 0 -- none"`, 0, "")
		},
		"append": func(p *pair) {
			p.source("id INT, name TEXT", "(1, 'a')")
			p.run("mode: append", 1, "1|a")
			p.run("mode: append", 1, "1|a; 1|a")
		},
		"merge": func(p *pair) {
			const keys = "mode: merge, keys: [ID, part]"
			p.source("id INT, part INT, name TEXT", "(1, 1, 'a'), (1, 2, 'b'), (1, 2, 'b'), (2, 1, NULL)")
			p.run(keys, 3, "1|1|a; 1|2|b; 2|1|NULL")
			p.run(keys, 0, "1|1|a; 1|2|b; 2|1|NULL")
			p.source("id INT, part INT, name TEXT", "(1, 1, NULL), (2, 1, NULL), (3, 1, 'c')")
			p.run(keys, 2, "1|1|NULL; 1|2|b; 2|1|NULL; 3|1|c")
		},
		"a key that the target has twice": func(p *pair) {
			p.source("id INT, name TEXT", "(1, 'a'), (1, 'b')")
			p.run("", 2, "1|a; 1|b")
			p.source("id INT, name TEXT", "(1, 'c')")
			p.fails("mode: merge, keys: [id]", engine.SQLError, "has several rows for 1 key (id)")
			p.ids("1|a; 1|b")
		},
		"unclear keys": func(p *pair) {
			const keys = "mode: merge, keys: [id]"
			p.source("id INT, name TEXT", "(777, 'a'), (777, 'b')")
			if p.fails(keys, engine.RuleFailed, "different rows for 1 key (id)"); p.exists("@to") {
				p.Error("the target was made")
			}
			p.source("id INT, name TEXT", "(1, 'a')")
			p.run(keys, 1, "1|a")
			p.source("id INT, name TEXT, more INT", "(1, 'b', 1), (NULL, '777', 1), (NULL, 'c', 1)")
			p.fails(keys, engine.RuleFailed, "the key (id) is NULL in 2 rows")
			p.holds("1|a")
			p.fails("mode: merge, keys: [nam]", engine.SQLError, "Did you mean name?")
		},
		"new and missing columns": func(p *pair) {
			for keys, want := range map[string]string{
				"mode: replace": "1|NULL|2.50", "mode: append": "1|a|NULL; 1|NULL|2.50", "mode: merge, keys: [id]": "1|a|2.50",
			} {
				p.to.Do("DROP TABLE IF EXISTS @to")
				p.source("id INT, name TEXT", "(1, 'a')")
				p.run(keys, 1, "1|a")
				p.source(`"Unit Price" DECIMAL(5,2), id INT`, "(2.5, 1)")
				p.run(keys, 1, "…")
				p.to.Want("SELECT * FROM @to ORDER BY 2 NULLS LAST", want)
			}
		},
		"names": func(p *pair) {
			p.source("id INT, name TEXT", "(1, 'a')")
			p.fails(`source: "SELECT id, name AS id FROM @from"`, engine.SQLError, "two columns named id")
			p.run(`source: 'SELECT id AS "select", name AS "a""; --b" FROM @from', mode: merge, keys: ['"select"']`, 1, "1|a")
		},
		"a missing source": func(p *pair) {
			if _, ofSource := p.fails("", engine.SQLError, "_from"); !ofSource {
				p.Error("the target is blamed")
			}
		},
	})
}

func TestTheTargetIsKept(t *testing.T) {
	t.Parallel()
	p := newPair(t, tasktest.Engines["duckdb"](t), tasktest.Engines["postgres"](t))
	p.to.Do("CREATE TYPE mood AS ENUM ('glad', 'sad')", "CREATE ROLE analyst",
		"CREATE TABLE @to (id bigint PRIMARY KEY, code varchar(3), price numeric, doc jsonb, feels mood, own text DEFAULT 'mine')",
		"CREATE INDEX by_code ON @to (code)", "CREATE VIEW @seen AS SELECT id FROM @to", "GRANT SELECT ON @to TO analyst")
	p.source("id INT, code TEXT, price DECIMAL(5,2), doc JSON, feels TEXT", `(1, 'éàü', 1.5, '{"a":1}', 'glad')`)
	for _, keys := range []string{`source: "SELECT * EXCLUDE (feels) FROM @from"`, "mode: merge, keys: [id]", "mode: replace"} {
		p.run(keys, 1, "…")
	}
	p.holds(`1|éàü|1.50|{"a": 1}|glad|mine`)
	p.to.Want("SELECT has_table_privilege('analyst', '@to', 'SELECT'), to_regclass('by_code') IS NOT NULL, (SELECT id FROM @seen)", "true|true|1")
	p.fails("mode: append", engine.SQLError, "duplicate key")
	p.fails(`source: "SELECT 1 AS `+strings.Repeat("x", 64)+`"`, engine.SQLError, "over 63 bytes")

	back := newPair(t, p.to, p.from)
	back.source("id INT, code TEXT", "(1, 'a')")
	back.to.Do("CREATE TABLE @to (id TINYINT PRIMARY KEY, code TEXT NOT NULL)", "CREATE VIEW @seen AS SELECT id FROM @to")
	back.run("", 1, "1|a")
	back.to.Do("DROP TABLE @to", "CREATE TABLE @to (id BIGINT PRIMARY KEY, code TEXT NOT NULL)", "CREATE INDEX by_code ON @to (code)")
	back.run("", 1, "1|a")
	back.run("", 1, "1|a")
	back.source("id INT, code TEXT", "(2, NULL)")
	if code, _ := back.fails("", engine.SQLError, "NOT NULL"); code != "23000" {
		t.Errorf("a broken constraint has the code %q", code)
	}
	back.to.Want("SELECT id, (SELECT count(*) FROM duckdb_indexes() WHERE index_name = 'by_code') FROM @seen", "1|1")
}

func TestNestedValuesReachTheTargetsOwnTypes(t *testing.T) {
	t.Parallel()
	postgres := tasktest.Engines["postgres"](t)
	p := newPair(t, postgres, postgres)
	const columns = "id int, grid int[], tags text[], prices numeric(4,1)[], spot spot"
	const rows = `1|{{1,2},{3,NULL}}|{"","b c"}|{1.5}|(1,x); 2|{}|NULL|NULL|(,)`
	p.to.Do("CREATE TYPE spot AS (n int, name text)", "CREATE TABLE @to ("+columns+")")
	p.source(columns, `(1, '{{1,2},{3,NULL}}', '{"","b c"}', '{1.5}', '(1,x)'), (2, '{}', NULL, NULL, '(,)')`)
	p.run("", 2, "…")
	p.run("mode: merge, keys: [id]", 0, "…")
	for column, value := range map[string]string{
		"prices": "ARRAY[777.25]", "grid": "ARRAY[777.5]", "spot": `CAST(''{"n": 1, "name": "x", "more": 777}'' AS json)`, "tags": "777",
	} {
		p.fails("source: 'SELECT "+value+" AS "+column+"'", engine.RuleFailed, "The column "+column)
	}
	p.to.Want("SELECT id, grid::text, tags::text, prices::text, spot::text FROM @to ORDER BY 1", rows)
}

func TestTheTargetsPoliciesAndRulesApply(t *testing.T) {
	t.Parallel()
	p := newPair(t, tasktest.Engines["duckdb"](t), tasktest.Engines["postgres"](t))
	p.source("id INT, name TEXT", "(1, 'a'), (2, 'b')")
	p.to.Do("CREATE TABLE @to (id int, name text)", "CREATE RULE only_first AS ON INSERT TO @to WHERE NEW.id > 1 DO INSTEAD NOTHING")
	p.run("", -1, "1|a")

	p.to.Do("DROP TABLE @to", "CREATE TABLE @to (id int, name text)", "CREATE ROLE loader", "GRANT ALL ON @to TO loader",
		"ALTER TABLE @to ENABLE ROW LEVEL SECURITY", "CREATE POLICY few ON @to USING (id < 3)")
	p.role = "loader"
	p.run("", 2, "1|a; 2|b")
	p.run("mode: append", 2, "1|a; 1|a; 2|b; 2|b")
	p.source("id INT, name TEXT", "(3, 'c')")
	p.fails("", engine.SQLError, "row-level security policy")
	p.holds("1|a; 1|a; 2|b; 2|b")
}

func TestATargetWithAnIdentityColumn(t *testing.T) {
	t.Parallel()
	p := newPair(t, tasktest.Engines["duckdb"](t), tasktest.Engines["postgres"](t))
	p.to.Do("CREATE TABLE @to (id bigint GENERATED ALWAYS AS IDENTITY (START 100), code text, name text)")
	p.source("id INT, code TEXT, name TEXT", "(1, 'x', 'a')")
	p.run("mode: merge, keys: [id]", 1, "1|x|a")
	p.source("id INT, code TEXT, name TEXT", "(1, 'x', 'b'), (2, 'y', 'c')")
	p.run("mode: merge, keys: [code]", 2, "1|x|b; 2|y|c")
	p.source("id INT, code TEXT, name TEXT", "(777, 'x', 'd'), (3, 'z', 'e')")
	p.fails("mode: merge, keys: [code]", engine.RuleFailed, "would change id in 1 row")
	p.holds("1|x|b; 2|y|c")

	p.source("code TEXT, name TEXT", "('x', 'd'), ('z', 'e')")
	p.run("mode: merge, keys: [code]", 2, "1|x|d; 2|y|c; 100|z|e")
	p.run("mode: replace", 2, "101|x|d; 102|z|e")

	// A new column sends the rows through a stage.
	p.source("id INT, more INT", "(4, 1)")
	p.run("mode: replace", 1, "4|NULL|NULL|1")
	p.source("id INT, most INT", "(5, 2)")
	p.run("mode: append", 1, "4|NULL|NULL|1|NULL; 5|NULL|NULL|NULL|2")
}

func TestKeysAreChecked(t *testing.T) {
	w := tasktest.Engines["duckdb"](t)
	for keys, want := range map[string]string{
		"source: a, mode: merge":                                            `needs "keys"`,
		"source: a, cursor: id":                                             `"cursor" needs mode: merge or mode: append`,
		"source: a, keys: [id]":                                             `"keys" needs mode: merge`,
		"source: a, mode: upsert":                                           "replace",
		"source: a, mode: append, lookback_seconds: 5":                      `needs "cursor"`,
		"source: DELETE FROM a":                                             "only reads",
		`source: "SELECT *, now() FROM a", mode: append, cursor: id`:        `add "keys"`,
		`source: "SELECT *, {{ run_id }} FROM a", mode: append, cursor: id`: `add "keys"`,
	} {
		if _, err := newPair(t, w, w).load(keys + ", target: b"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", keys, err, want)
		}
	}
}

func TestPlan(t *testing.T) {
	w := tasktest.Engines["duckdb"](t)
	for keys, want := range map[string][]string{
		"mode: replace":                           {"DELETE FROM b", "-- Copied in bulk from a to b\nSELECT * FROM orders", "COMMIT"},
		"mode: append, retry_count: 1":            {"-- Copied in bulk from a to b\n"},
		"mode: append, cursor: changed":           {" >= CAST(('…') AS …) OR ", "INSERT INTO b "},
		"mode: merge, keys: [id], cursor: change": {"to b__incoming", "MERGE INTO b AS t", "MERGE INTO b__cursor"},
	} {
		work, err := newPair(t, w, w).load(keys + ", source: orders, target: b")
		if err != nil {
			t.Fatal(err)
		}
		plan := strings.Join(task.Plan(work), ";\n")
		for _, part := range want {
			if !strings.Contains(plan, part) {
				t.Errorf("the plan of %s lacks %q:\n%s", keys, part, plan)
			}
		}
	}
}

func at(minute int) string { return fmt.Sprintf("TIMESTAMP '2026-03-15 10:%02d:00'", minute) }
