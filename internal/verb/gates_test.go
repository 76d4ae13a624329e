package verb_test

import (
	"testing"

	"medallion-bot/internal/report"
	. "medallion-bot/internal/testrig/scenario"
)

const buildGold = "CREATE OR REPLACE TABLE gold AS SELECT sum(amount) AS total FROM silver"

func TestOnErrorContinuePassesOverNoCheck(t *testing.T) {
	b := Start(t)
	b.SQL("CREATE TABLE silver AS SELECT -5 AS amount")
	const stopped, passedOver = "failed: dq=failed gold=upstream_failed", "completed: dq=completed gold=completed"
	const divides = "SELECT CASE WHEN count(*) > 0 THEN 1/0 END FROM silver WHERE amount < 0"
	for _, c := range [][3]string{
		{"", "SELECT assert_true(count(*) = 0, 'negative') FROM silver WHERE amuont < 0", stopped},
		{"", divides, stopped},
		{", gate: false", divides, passedOver},
		{"", "SELECT * FROM absent", passedOver},
	} {
		b.Job("sales", "", Task("dq", "on_error: continue"+c[0], c[1]), Task("gold", "depends_on: [dq]", buildGold))
		b.Runs("run sales", c[2])
	}
}

func TestNoOtherJobWritesSilverBetweenItsGateAndGold(t *testing.T) {
	b := Start(t)
	b.SQL("CREATE TABLE silver AS SELECT 10 AS amount")
	for name, gold := range map[string]string{"publish": "gold", "mirror": "mirrored"} {
		b.Job(name, "", Task("dq", "", "SELECT assert_true(count(*) = 0, 'negative') FROM silver WHERE amount < 0"),
			Task("gold", "depends_on: [dq]", "CREATE OR REPLACE TABLE "+gold+" AS /* "+name+" */ SELECT sum(amount) AS total FROM silver"))
	}
	b.Job("spoil", "", Task("a", "", "INSERT INTO main.silver VALUES (-500)"))
	reached, release := b.Hold("/* publish */")
	publishing := b.Begin("run publish")
	<-reached
	b.Runs("run mirror", "completed: dq=completed gold=completed") // readers do not wait for each other
	spoiling := b.Ask("run spoil", report.Started, "queued behind run "+publishing).Run.ID
	late := b.Begin("run mirror only gold")
	release()
	b.Ends(spoiling, "completed: a=completed")
	b.Ends(late, "failed: dq=failed gold=upstream_failed")
	Equal(t, b.SQL("SELECT total AS v FROM gold"), "10")
}

func TestAGateThatPollsLetsItsLoaderIn(t *testing.T) {
	b := Start(t)
	b.SQL("CREATE TABLE silver (amount INT)")
	b.Job("publish", "", Task("ready", "retry_count: 5", "SELECT /* held */ 1/count(*) FROM silver"), Task("gold", "depends_on: [ready]", buildGold))
	b.Job("loader", "", Task("a", "", "INSERT INTO silver VALUES (10)"))
	_, release := b.Hold("held")
	publishing := b.Begin("run publish")
	b.Runs("run loader", "completed: a=completed")
	release()
	b.Ends(publishing, "completed: ready=completed gold=completed")
}

func TestATablesStateFollowsWhatWasCommitted(t *testing.T) {
	b := Start(t)
	const insert, rule = "INSERT INTO silver VALUES (-5)", "SELECT assert_true(count(*) = 0, 'negative') FROM silver WHERE amount < 0"
	const badInsert = "INSERT INTO silver SELECT * FROM absent"
	for _, c := range []struct {
		statements  []string
		state, text string
	}{
		{[]string{insert, rule}, "unchecked", "failed the gate load"},
		{[]string{insert, "SELECT assert_true(amuont > 0, 'typo') FROM silver"}, "unchecked", "not checked: the gate load could not finish"},
		{[]string{"BEGIN", insert, rule, "COMMIT"}, "stale", "still holds the data of run"},
		{[]string{"BEGIN TRANSACTION", "TRUNCATE silver", badInsert, "COMMIT"}, "stale", "still holds the data of run"},
		{[]string{"BEGIN", insert, "ROLLBACK", broken}, "stale", "still holds the data of run"},
		{[]string{"BEGIN", insert, "COMMIT", rule}, "unchecked", "failed the gate load"},
		{[]string{"BEGIN", insert, "COMMIT /* lost */"}, "unknown", "may or may not"},
		{[]string{"CREATE TABLE IF NOT EXISTS silver (amount INT)", badInsert}, "stale", "still holds the data of run"},
		{[]string{"TRUNCATE silver", badInsert}, "stale", "still holds the data of run"},
		{[]string{"CREATE OR REPLACE TABLE silver (amount INT)", badInsert}, "stale", "still holds the data of run"},
		{[]string{"DROP TABLE silver", "CREATE TABLE silver AS FROM absent"}, "stale", "still holds the data of run"},
		{[]string{"TRUNCATE silver", "CHECKPOINT", badInsert}, "partial", "only partly written"},
		{[]string{insert, badInsert}, "partial", "only partly written"},
	} {
		b.SQL("CREATE OR REPLACE TABLE silver AS SELECT 10 AS amount")
		b.LoseAnswer("/* lost */")
		b.Job("sales", "", Task("load", "", c.statements...))
		tables := b.Runs("run sales", "failed: load=failed").Tables
		if len(tables) != 1 || tables[0].State != c.state {
			t.Fatalf("%q: got %+v, want one %s table", c.statements, tables, c.state)
		}
		Contains(t, tables[0].Text, c.text)
	}
}

func TestAFailureLeavesTheEstimateOfABackfill(t *testing.T) {
	b := Start(t)
	b.SQL("CREATE TABLE bronze AS SELECT 1 AS n")
	b.Job("sales", "", Task("load", "", "SELECT DATE {{ run_date }} FROM bronze"))
	b.Runs("run sales", "completed: load=completed")
	b.SQL("DROP TABLE bronze")
	b.Runs("run sales", "failed: load=failed")
	b.Ask("backfill sales from 2020-01-01 to 2020-01-02", report.Started, "going by the last runs")
}

func TestADayWhoseLoadsWereAllSkippedIsNotLoaded(t *testing.T) {
	b := Start(t)
	b.SQL("CREATE TABLE silver (day DATE)")
	b.Job("sales", "", Task("load", `condition: "params.day >= '2020-01-02'"`, "INSERT INTO silver VALUES (DATE {{ params.day }})"))
	b.Wait(b.Begin("backfill sales from 2020-01-01 to 2020-01-02"))
	b.Ask("days sales", report.Answered, "1 loaded, 1 empty")
}
