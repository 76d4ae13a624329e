package pipeline

import (
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/databricks"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/tasktest"
	"medallion-bot/internal/testrig/volumefake"
)

// TestWarehouses has each warehouse take every statement that the task writes for a target, and be read from a cursor.
func TestWarehouses(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *tasktest.Warehouse{
		"snowflake": tasktest.Engines["snowflake"], "bigquery": tasktest.Engines["bigquery"],
		"spark": func(t testing.TB) *tasktest.Warehouse {
			settings := &databricks.Settings{Host: volumefake.OnSpark(t).URL, HTTPPath: volumefake.HTTPPath, Token: volumefake.Token, Staging: volumefake.Path}
			return tasktest.Open(t, settings, "lakehouse.patterns.")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			warehouse, local := start(t), tasktest.Engines["duckdb"](t)
			cases := map[string]func(*testing.T){}
			for title, check := range warehouseCases {
				cases[title] = func(t *testing.T) {
					p := newPair(t, local, warehouse)
					p.source("id INT, name TEXT, changed TIMESTAMPTZ", "(1, 'a', "+at(1)+"), (2, 'b', "+at(2)+")")
					check(p)
				}
			}
			enginetest.Together(t, cases)
		})
	}
}

var warehouseCases = map[string]func(*pair){
	"replace": func(p *pair) {
		p.run("", 2, "…")
		p.run(`source: "SELECT id::TEXT AS id, 'c' AS name, 1.5 AS more FROM @from LIMIT 1"`, 1, "…")
		p.fails(`source: "SELECT '0777' AS id"`, engine.RuleFailed, "id ")
		p.ids("1|c")
	},
	"append, and a retry of it": func(p *pair) {
		p.run("mode: append, retry_count: 1", 2, "…")
		p.run("mode: append, retry_count: 1", 2, "…")
		p.ids("1|a; 2|b")
	},
	"append from a number": func(p *pair) {
		p.run("mode: append, cursor: id", 2, "…")
		p.from.Do("UPDATE @from SET name = 'edited'", "INSERT INTO @from VALUES (3, 'c', NULL)")
		p.run("mode: append, cursor: id", -1, "…")
		p.ids("1|a; 2|b; 3|c")
	},
	"append from a time": func(p *pair) {
		p.run("mode: append, cursor: changed, keys: [id]", 2, "…")
		p.from.Do("UPDATE @from SET name = 'edited'", "INSERT INTO @from VALUES (3, 'c', "+at(2)+")")
		p.run("mode: append, cursor: changed, keys: [id]", -1, "…")
		p.ids("1|a; 2|b; 3|c")
	},
	"append a file that grows": appendAGrowingFile,
	"merge, there and back": func(p *pair) {
		const keys = "mode: merge, keys: [id], cursor: changed, lookback_seconds: 30"
		back := newPair(p.T, p.to, p.from)
		p.run(keys, 2, "…")
		back.reads(keys+", source: "+p.to.Expand("@to"), 2, 2)
		p.from.Do("INSERT INTO @from VALUES (1, 'old', " + at(3) + "), (1, 'A', " + at(4) + ")")
		p.reads(keys, 3, 1)
		back.reads(keys+", source: "+p.to.Expand("@to"), 2, 1)
		back.reads(keys+", source: "+p.to.Expand("@to"), 1, 0)
		back.ids("1|A; 2|b")
	},
}
