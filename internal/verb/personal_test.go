package verb_test

import (
	"fmt"
	"strings"
	"testing"

	"medallion-bot/internal/chat/people"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
	. "medallion-bot/internal/testrig/scenario"
	"medallion-bot/internal/verb"
)

const address, number = "ana@example.com", "5550100"

// crm tags two columns in silver. Another job makes gold of that, and gives one of them a second name.
func crm(t *testing.T, datasource string) Bot {
	b := Bot{Bot: coretest.StartOn(t, datasource, People, nil), T: t}
	b.SQL(`CREATE TABLE bronze AS SELECT 1 AS id, 'ES' AS country, '`+address+`' AS "EMail", `+number+` AS phone`,
		`CREATE TABLE silver AS SELECT * FROM bronze WHERE false`, `COMMENT ON COLUMN silver."EMail" IS 'Ana''s \ own words'`)
	b.Job("clean", "", Task("load", "pii: [email, PHONE]", "DELETE FROM silver", "INSERT INTO silver SELECT * FROM bronze"))
	b.Job("publish", "", Task("copy", "", `DROP TABLE IF EXISTS "Gold People"`,
		`CREATE TABLE "Gold People" AS SELECT *, lower("EMail") AS contact, md5("EMail") AS hash FROM silver`,
		"DROP TABLE IF EXISTS sales", "CREATE TABLE sales AS SELECT country, count(*) AS sales FROM silver GROUP BY 1",
		"DROP TABLE IF EXISTS offices", "CREATE TABLE offices AS SELECT 'desk@example.com' AS email"))
	b.Runs("run clean", "completed: load=completed")
	Equal(t, b.Runs("run publish", "completed: copy=completed").Warnings, 0)
	return b
}

func hides(t *testing.T, shown any) {
	t.Helper()
	if text := strings.ToLower(AsJSON(shown)); strings.Contains(text, address) || strings.Contains(text, number) {
		t.Fatal("personal data in", text)
	}
}

func masked(b Bot, text string) string {
	b.T.Helper()
	reply := b.Ask(text, report.Answered)
	hides(b.T, reply)
	Equal(b.T, reply.Private, true)
	return strings.Join(report.ResultOf[report.RowsResult](reply).Masked, " ")
}

func TestPersonalColumnsAreMaskedAndMarkedDownstream(t *testing.T) {
	coretest.OnBoth(t, func(t *testing.T, datasource string) {
		b := crm(t, datasource)
		Equal(t, masked(b, "preview silver"), "EMail phone")
		Equal(t, masked(b, `preview "Gold People"`), "EMail phone contact")
		Contains(t, AsJSON(b.Ask("preview offices", report.Answered, "has 1 row")), "desk@example.com", `"count":1`)
		Equal(t, AsJSON(report.ResultOf[verb.TableResult](b.Ask(`table "Gold People"`, report.Answered)).Table.PII), `["email","phone","contact"]`)

		b.Runs("run clean", "completed: load=completed")
		comments := "SELECT string_agg(comment, '|' ORDER BY table_name, column_index) AS v FROM duckdb_columns() WHERE comment IS NOT NULL"
		if datasource != "type: duckdb" {
			comments = `SELECT string_agg(description, '|' ORDER BY relname COLLATE "C", objsubid) AS v
				FROM pg_description JOIN pg_class ON oid = objoid WHERE objsubid > 0`
		}
		got := b.SQL(comments)
		Equal(t, strings.Count(got, "[pii]"), 5)
		Contains(t, got, `own words [pii]|`)

		b.SQL("CREATE VIEW everyone AS SELECT * FROM silver")
		b.Job("by-hand", "", Task("sql", "", "SELECT count(*) FROM everyone"))
		Equal(t, masked(b, "preview everyone"), "EMail phone")

		b.WriteJob("clean", "kind: [")
		b.Restart()
		Equal(t, masked(b, "preview silver"), "EMail phone")
		b.Job("clean", "", Task("load", "", "DELETE FROM silver", "INSERT INTO silver SELECT * FROM bronze"))
		Equal(t, masked(b, `preview "Gold People"`), "EMail phone contact")
		b.Runs("run clean", "completed: load=completed")
		Contains(t, AsJSON(b.Ask(`preview "Gold People"`, report.Answered)), address)
	})
}

func TestAPersonalColumnStaysMaskedUnderEachNewName(t *testing.T) {
	b := crm(t, "type: duckdb")
	const empty = "CREATE OR REPLACE TABLE copy (id INT, reach TEXT)"
	for _, statements := range [][]string{
		{empty, "INSERT INTO copy (id, reach) SELECT id, email FROM silver"},
		{empty, "INSERT INTO copy VALUES (1, '')", "UPDATE copy SET reach = s.email FROM silver s WHERE s.id = copy.id"},
		{empty, "MERGE INTO copy USING silver s ON s.id = copy.id WHEN NOT MATCHED THEN INSERT (id, reach) VALUES (s.id, s.email)"},
		{"CREATE OR REPLACE TABLE copy AS SELECT id, email FROM silver", "ALTER TABLE copy RENAME COLUMN email TO reach"},
		{"CREATE OR REPLACE TABLE copy AS SELECT '' AS reach UNION ALL SELECT email FROM silver"},
		{"CREATE OR REPLACE TABLE copy AS SELECT id, to_json(email) AS reach, lower(email) FROM silver"},
	} {
		b.Job("spread", "", Task("copy", "", statements...))
		b.Runs("run spread", "completed: copy=completed")
		Contains(t, masked(b, "preview copy"), "reach")
	}
}

func TestWhatApplyChangesKeepsOfAPersonalColumnIsMasked(t *testing.T) {
	b := crm(t, "type: duckdb")
	b.SQL(`INSERT INTO silver VALUES (1, 'FR', 'new@example.com', 5550199)`)
	b.Job("history", "",
		"    - {name: fold, type: apply_changes, datasource: warehouse, source: silver, target: people, keys: [id], sequence_by: country, scd_type: 3}\n",
		Task("copy", "depends_on: [fold]", "CREATE TABLE former AS SELECT previous_EMail AS was FROM people", "CREATE TABLE log AS SELECT * FROM people__changes"))
	b.Runs("run history", "completed: fold=completed copy=completed")
	Equal(t, masked(b, "preview people"), "EMail phone previous_EMail previous_phone")
	Equal(t, masked(b, "preview former"), "was")
	Equal(t, masked(b, "preview people__changes"), "EMail phone")
	Equal(t, masked(b, "preview log"), "EMail phone")
}

func TestAPersonalValueThatIsStoredFromAnOutputIsMasked(t *testing.T) {
	b := crm(t, "type: duckdb")
	b.Job("pick", "", Task("first", "", "SELECT email FROM silver"),
		Task("keep", "depends_on: [first]", "CREATE TABLE winner AS SELECT {{ tasks.first.email }} AS who"))
	b.Runs("run pick", "completed: first=completed keep=completed")
	Equal(t, masked(b, "preview winner"), "who")
}

func TestNoPostOrDriftShowsAPersonalColumn(t *testing.T) {
	coretest.OnBoth(t, func(t *testing.T, datasource string) {
		b := crm(t, datasource)
		try := func(kind, query string, want report.Status) {
			t.Helper()
			b.Job("show", "", Task("first", "", `SELECT "EMail" AS who, id FROM silver`),
				fmt.Sprintf("    - {name: show, type: %s, datasource: warehouse, depends_on: [first], query: %q}\n", kind, query))
			id := b.Begin("run show")
			b.Wait(id)
			run, _ := b.Dispatcher.Run(people.Channel, id)
			if hides(t, run); run.Status != want || want == report.Failed && !strings.Contains(run.Failure.Message, "personal data") {
				t.Errorf("%s is %s: %+v", query, run.Status, run.Failure)
			}
		}
		for _, query := range []string{
			`SELECT * FROM silver`, `SELECT contact FROM "Gold People"`, `SELECT upper("EMail") AS shout FROM silver`, `SELECT phone + 0 FROM silver`,
			`SELECT to_json(s) AS whole FROM silver s`, `SELECT c FROM silver AS s(a, b, c)`, `SELECT country FROM sales UNION SELECT "EMail" FROM silver`,
			`SELECT {{ tasks.first.who }} AS who`,
		} {
			try("post", query, report.Failed)
		}
		for _, query := range []string{
			`SELECT country, count(DISTINCT "EMail") AS people FROM silver WHERE phone > 0 GROUP BY 1`, `SELECT hash FROM "Gold People"`,
			`SELECT country, sales FROM sales UNION ALL SELECT * FROM sales`, `SELECT email FROM offices`, `SELECT {{ tasks.first.id }} AS id`,
		} {
			try("post", query, report.Completed)
		}
		try("drift", "SELECT max(phone) AS highest FROM silver", report.Failed)
		try("drift", `SELECT count(phone), avg(length("EMail")) FROM silver`, report.Completed)
	})
}

func TestTheRowsThatBrokeARuleAreMasked(t *testing.T) {
	coretest.OnBoth(t, func(t *testing.T, datasource string) {
		b := crm(t, datasource)
		for keys, want := range map[string]string{
			`type: sql, statements: ["SELECT assert_true(count(*) = 0, 'bad') FROM (SELECT id, phone AS n FROM silver) AS s WHERE id = 1"]`:          "n",
			`type: check, table: silver, checks: [{accepted_values: {column: country, values: [DE]}}, {accepted_values: {column: id, values: [2]}}]`: "EMail phone",
			`type: check, table: silver, checks: [{name: all, query: "SELECT id, phone AS tel FROM silver"}]`:                                        "tel",
			`type: expect, pii: [email, phone], source: bronze, target: kept, quarantine: dropped, ` +
				`expectations: [{name: german, rule: "country = 'DE'", on_violation: drop}]`: "EMail phone",
		} {
			b.Job("rule", "", "    - {name: rule, datasource: warehouse, "+keys+"}\n")
			b.Wait(b.Begin("run rule"))
			Equal(t, masked(b, "rows rule"), want)
			if strings.Contains(keys, "quarantine") {
				Equal(t, masked(b, "preview dropped"), want)
			}
			b.Dispatcher.Handle(t.Context(), dispatch.Request{Caller: Lead, Text: "accept silver", Yes: true})
		}
	})
}

func TestAPreviewIsAnAdminsAndIsNeverStored(t *testing.T) {
	t.Parallel()
	b := Bot{Bot: coretest.Start(t, "  closed: {type: duckdb, path: closed.db}\n"+People, nil), T: t}
	b.Job("load", "", Task("many", "", "CREATE TABLE `a; DROP TABLE b` AS SELECT 'value-' || (range + 100) AS v FROM range(70)"),
		strings.Replace(Task("other", "", "CREATE TABLE shut AS SELECT 1 AS v"), "warehouse", "closed", 1))
	b.Runs("run load", "completed: many=completed other=completed")
	const ask = `preview "a; DROP TABLE b"`
	Equal(t, len(report.ResultOf[report.RowsResult](b.Ask(ask, report.Answered, "has 70 rows", "The first 10")).Rows.Rows), 10)
	Equal(t, len(report.ResultOf[report.RowsResult](b.Ask(ask+" limit 50", report.Answered)).Rows.Rows), 50)
	b.Ask(ask+" limit 51", report.Refused, "1 to 50")
	b.Ask(`preview "shut; SELECT 1"`, report.Refused, "No job reads or writes")
	b.Ask("preview shut", report.Refused, "show_rows")
	say(b, Analyst, ask, report.Refused, "Only an admin")
	Contains(t, AsJSON(b.Ask("audit by lead", report.Answered)), `"verb":"preview"`)
	Equal(t, strings.Contains(string(b.Snapshot()), "value-100"), false)
}

func TestALineagePictureHoldsTheNearestTablesOfAHugeGraph(t *testing.T) {
	b := Start(t)
	tasks := []string{Task("hub", "", "CREATE TABLE hub AS SELECT * FROM a, b")}
	for i := range 40 {
		tasks = append(tasks, Task(fmt.Sprint("t", i), "", fmt.Sprintf("CREATE TABLE t%d AS SELECT * FROM hub", i)))
	}
	b.Job("wide", "", tasks...)
	g := report.ResultOf[report.LineageResult](b.Ask("lineage hub", report.Answered, "is made from 2 tables, and feeds 40")).Lineage
	Equal(t, fmt.Sprint(len(g.Tables), g.LeftOut, g.Tables[2].Subject, g.Tables[2].From, g.Tables[12].From), "13 30 true [0 1] [2]")
}

func TestATagCrossesDatasourcesThroughAJobThatHasYetToRun(t *testing.T) {
	t.Parallel()
	b := Bot{Bot: coretest.Start(t, "  mart: {type: duckdb, path: mart.db, show_rows: true}\n"+People, nil), T: t}
	b.Job("load", "", Task("make", "pii: [email]", "CREATE TABLE people AS SELECT '"+address+"' AS email"))
	b.Job("ship", "", "    - {name: copy, type: pipeline, source_datasource: warehouse, source: 'SELECT email AS mail FROM people', "+
		"datasource: mart, target: copied}\n")
	b.Runs("run load", "completed: make=completed")
	b.Job("earlier", "", strings.Replace(Task("make", "", "CREATE TABLE copied AS SELECT '"+address+"' AS mail"), "warehouse", "mart", 1))
	b.Runs("run earlier", "completed: make=completed")
	Equal(t, masked(b, "preview copied"), "mail")
}
