package verb_test

import (
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	. "medallion-bot/internal/testrig/scenario"
	"medallion-bot/internal/verb"
)

// lake has three jobs that feed each other, and spell their tables in different ways.
func lake(t *testing.T) Bot {
	b := Start(t)
	b.SQL("CREATE SCHEMA bronze", "CREATE SCHEMA silver", "CREATE SCHEMA gold", "CREATE TABLE bronze.orders AS SELECT 1 AS id, 10 AS amount")
	b.Job("clean", "",
		Task("load", "", "CREATE OR REPLACE TABLE silver.orders AS SELECT * FROM bronze.orders"),
		Task("dq", "depends_on: [load]", "SELECT assert_true(count(*) = 0, 'negative amount') FROM silver.orders WHERE amount < 0"))
	b.Job("publish", "",
		Task("sum", "", `CREATE TEMP TABLE kept AS SELECT * FROM SILVER."Orders"`, "CREATE OR REPLACE TABLE gold.sales AS SELECT sum(amount) AS total FROM kept",
			"CREATE OR REPLACE TABLE gold.dates AS SELECT 1 AS day"),
		Task("after", "depends_on: [sum]", "SELECT 1"))
	b.Job("board", "", Task("top", "", `CREATE OR REPLACE TABLE "Top Sales" AS SELECT * FROM gold.sales`))
	return b
}

const (
	cleaned   = "completed: load=completed dq=completed"
	rejected  = "failed: load=completed dq=failed"
	published = "completed: sum=completed after=completed"
)

func ends(names []string) (short string) {
	for _, name := range names {
		short += name[strings.Index(name, ".")+1:] + ";"
	}
	return short
}

func TestTableLeadsWithItsVerdict(t *testing.T) {
	b := lake(t)
	table := func(text string, saying ...string) *verb.TableDetail {
		t.Helper()
		return report.ResultOf[verb.TableResult](b.Handle(dispatch.Request{Caller: Analyst, Text: text}, report.Answered, saying...)).Table
	}
	Equal(t, table("table sales", "gold.sales has never been written by publish.").Fresh, false)
	b.Runs("run clean", cleaned)
	run := b.Runs("run publish", published)

	sales := table("when was gold.sales last updated?", "gold.sales is fresh and sound: written at ", "by run "+run.ID+" of publish")
	Equal(t, ends(sales.Upstream), "silver.orders;bronze.orders;")
	Equal(t, ends(sales.Downstream), "main.top sales;")
	Contains(t, AsJSON(sales), `"fresh":true,"sound":true`, `"writers":[{"job":"publish","task":"sum"}]`, `"columns":[{"name":"total"`)
	b.Job("peek", "", Task("peek", "", "SELECT * FROM bronze.raw"))
	table("table bronze.raw", "is written by no job")
	Contains(t, b.Ask(`table "Top Sales"`, report.Answered, "never been written by board").Command.Table, `.main."top sales"`)

	b.Runs("run clean", cleaned)
	table("is sales fresh?", "is sound but not fresh: ", "silver.orders changed after")
	b.SQL("UPDATE bronze.orders SET amount = -1")
	run = b.Runs("run clean", rejected)
	orders := table("can I trust silver.orders?", "is not sound (unchecked) since ", "run "+run.ID+" of clean failed the gate dq (negative amount)")
	Contains(t, AsJSON(orders), `"sound":false`, "`reload "+run.ID+"`")
	Contains(t, AsJSON(table("table gold.sales").Notes), "silver.orders is unchecked")

	b.Ask("table orders", report.Clarify, "bronze.orders", "silver.orders")
	b.Ask("table gold.sale", report.Refused, `Did you mean "gold.sales"?`)
	for _, text := range []string{"table gold", "is gold fresh?"} {
		reply := b.Ask(text, report.Answered, "2 tables matching")
		Equal(t, reply.Command.String(), "tables gold")
		Equal(t, len(report.ResultOf[verb.TableList](reply).Tables), 2)
	}
	b.Ask("was gold.sales updated yesterday?", report.Answered, "I left out “yesterday”")
}

func TestRunsKeepsToItsPeriod(t *testing.T) {
	b := lake(t)
	first := b.Runs("run clean", cleaned)
	last := b.Runs("run clean", cleaned)
	day := func(run *report.Run, later int) string {
		return run.CreatedAt.UTC().AddDate(0, 0, later).Format(time.DateOnly)
	}
	b.Ask("runs clean from "+day(first, 0)+" to "+day(last, 0), report.Answered, "2 runs of clean started ")
	b.Ask("runs clean completed from "+day(first, 0)+" limit 1", report.Answered, "1 completed run of clean started since", "There are older ones")
	b.Ask("runs to "+day(first, -1), report.Answered, "0 runs started up to")
	b.Ask("runs from "+day(last, 1), report.Answered, "0 runs started since")
	b.Ask("what completed last week?", report.Answered, "0 completed runs started from")
	b.Ask("runs from 2020-01-02 to 2020-01-01", report.Refused, "before it begins")
}
