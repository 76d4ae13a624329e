package verb_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/report"
	. "medallion-bot/internal/testrig/scenario"
)

func TestShowTracesTheSameTablesBeforeAndAfterTheEngineIsAsked(t *testing.T) {
	b := Start(t)
	b.Job("landing", "", Task("in", "", "CREATE OR REPLACE TABLE main.landed AS SELECT 1 AS n"))
	b.Job("patch", "", Task("add", "", "INSERT INTO clean SELECT 2"))
	b.Job("build", "", Task("clean", "", "CREATE OR REPLACE TABLE clean AS SELECT * FROM landed"),
		Task("seen", "depends_on: [clean]", "CREATE OR REPLACE VIEW seen AS SELECT * FROM clean"),
		Task("marts", "depends_on: [seen]", "CREATE OR REPLACE TABLE a AS SELECT * FROM seen", "CREATE OR REPLACE TABLE b AS SELECT * FROM clean"))
	trace := func() string {
		var lines []string
		for _, l := range report.ResultOf[report.JobResult](b.Ask("show build", report.Answered)).Lineage {
			lines = append(lines, strings.TrimSpace(strings.Repeat(">", l.Depth)+l.Table+" "+l.Job+"/"+l.Task+" "+l.Note))
		}
		return strings.Join(lines, "\n")
	}
	// A view stands for the tables under it, so a is made from clean as well.
	const want = `b build/marts
>clean build/clean also written by patch
>>landed landing/in
a build/marts
>clean build/clean see above
>seen build/seen
>>clean build/clean see above`
	Equal(t, trace(), want)
	b.Runs("run landing", "completed: in=completed")
	b.Runs("run build", "completed: clean=completed seen=completed marts=completed")
	Equal(t, trace(), want)
}

func TestShowTracesAPipelineToItsSource(t *testing.T) {
	b := Bot{Bot: CoreWith(t, "  app: {type: duckdb}\n"), T: t}
	b.Job("orders", "", "    - {name: make, type: sql, datasource: app, statements: [\"CREATE TABLE orders AS SELECT * FROM carts\"]}\n")
	b.Job("copy", "", "    - {name: copy, type: pipeline, source_datasource: app, source: orders, datasource: warehouse, target: landed}\n")
	Equal(t, AsJSON(report.ResultOf[report.JobResult](b.Ask("show copy", report.Answered)).Lineage),
		`[{"table":"landed","depth":0,"job":"copy","task":"copy"},{"table":"orders","depth":1,"job":"orders","task":"make"},{"table":"carts","depth":2}]`)
}
