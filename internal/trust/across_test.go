package trust_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

func TestAnotherJobIsBlockedUntilSilverIsRepaired(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("sum", "", task("gold", "", sumUp))
		bad := b.spoil()
		b.Restart()
		stopped := b.blocked("run sum", ".s is unchecked", "run "+bad.ID+" of silver", "negative amount", "`reload "+bad.ID+"`")
		b.is("false 0 stale", strings.Contains(stopped.Failure.Message, "\n"), b.Sent(sumUp), b.state("gold"))
		b.is("reload "+bad.ID, stopped.Actions[0].Command)
		b.contains(b.ask("plan sum", report.Answered).Text, "would run")
		b.has("95", "sum(amount)", "s") // a task that only reads is not held up

		b.SQL("DELETE FROM bronze WHERE amount < 0")
		repair := b.Ends(b.press(stopped.Actions[0], report.Started).Run.ID, "completed: load=completed dq=completed")
		b.is("1 rerun "+stopped.ID, len(repair.Actions), repair.Actions[0].Command)
		b.Ends(b.press(repair.Actions[0], report.Started).Run.ID, "completed: gold=completed")
		b.has("100", "total", "gold")
		b.is("ok ok", b.state("s"), b.state("gold"))
	})
}

func TestNoWayOfNamingSilverGetsPastItsHold(t *testing.T) {
	onBoth(t, func(b bot) {
		b.SQL("CREATE VIEW near AS SELECT * FROM s", "CREATE VIEW far AS SELECT * FROM near")
		ways := [][]string{
			{`INSERT INTO gold SELECT sum(amount) FROM "s"`}, {"INSERT INTO gold SELECT sum(amount) FROM S"},
			{"INSERT INTO gold SELECT sum(amount) FROM far"}, {"INSERT INTO gold VALUES ((SELECT sum(amount) FROM s))"},
			{"CREATE TEMP TABLE copied AS SELECT * FROM s", "INSERT INTO gold SELECT sum(amount) FROM copied"},
			{"CREATE OR REPLACE VIEW own AS SELECT * FROM s", "INSERT INTO gold SELECT sum(amount) FROM own"},
		}
		if b.postgres {
			b.SQL("CREATE FUNCTION total() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT sum(amount) FROM s'",
				"CREATE PROCEDURE build() LANGUAGE sql AS '"+sumUp+"'", "CREATE MATERIALIZED VIEW kept AS SELECT * FROM far")
			database := b.SQL("SELECT current_database() AS v")
			ways = append(ways, []string{"INSERT INTO gold SELECT sum(amount) FROM " + database + ".public.s"}, []string{"INSERT INTO gold SELECT total()"},
				[]string{"CALL build()"}, []string{"DO $$ BEGIN " + sumUp + "; END $$"}, []string{"REFRESH MATERIALIZED VIEW kept"})
		} else {
			b.SQL("CREATE MACRO total() AS (SELECT sum(amount) FROM s)", "CREATE MACRO everything() AS TABLE FROM s")
			ways = append(ways, []string{"INSERT INTO gold SELECT sum(amount) FROM local.main.s"}, []string{"INSERT INTO gold SELECT total()"},
				[]string{"INSERT INTO gold SELECT sum(amount) FROM everything()"}, []string{"INSERT INTO gold SELECT sum(amount) FROM query_table('s')"})
		}
		b.spoil()
		for _, statements := range ways {
			b.Job("sum", "", task("gold", "", statements...))
			b.T.Log(statements)
			b.blocked("run sum", ".s is unchecked")
		}
		b.Job("sum", "", task("count", "", "SELECT sum(amount) AS n FROM s"), task("gold", "depends_on: [count]", "INSERT INTO gold VALUES ({{ tasks.count.n }})"))
		b.blocked("run sum", ".s is unchecked")
		b.has("", "total", "gold")
	})
}

func TestTwoDatasourcesOnOneDatabaseAndAPartitionAreOneTable(t *testing.T) {
	t.Parallel()
	server := newDatabase(t)
	b := start(t, server, "  other: {"+strings.Replace(server, "127.0.0.1", "localhost", 1)+"}\n")
	b.SQL("DROP TABLE s", "CREATE TABLE s (day DATE, amount INT) PARTITION BY RANGE (day)", "CREATE TABLE s_rest PARTITION OF s DEFAULT")
	b.spoil()
	for _, table := range []string{"public.s", "s_rest"} {
		b.Job("sum", "", task("gold", "datasource: other", "INSERT INTO gold SELECT sum(amount) FROM "+table))
		b.blocked("run sum", "public.s is unchecked")
	}
}

func TestAGoodDayDoesNotVouchForABadOne(t *testing.T) {
	b := onDuckDB(t)
	b.Job("silver", "", task("load", "", "DELETE FROM s WHERE day = "+day, loadDay), task("dq", "depends_on: [load]", rule+" AND day = "+day),
		task("daily", "depends_on: [dq]", sumUp+" WHERE day = "+day))
	b.Job("sum", "", task("gold", "", sumUp))
	b.SQL("INSERT INTO bronze VALUES ('2020-03-01', -5)")
	bad := b.runs("run silver with day = 2020-03-01", "failed: load=completed dq=failed daily=upstream_failed")
	b.runs("run silver with day = 2020-03-02", "completed: load=completed dq=completed daily=completed")
	b.blocked("run sum", "run "+bad.ID)
	b.SQL("DELETE FROM bronze WHERE amount < 0")
	b.runs("reload "+bad.ID, "completed: load=completed dq=completed daily=completed")
	b.runs("run sum", "completed: gold=completed")
}

func TestSilverThatWasLoadedButNeverCheckedHoldsUpOthers(t *testing.T) {
	b := onDuckDB(t)
	b.silverJob()
	b.Job("sum", "", task("gold", "", sumUp))
	loaded := b.runs("run silver with day = 2020-03-01 only load", "completed: load=completed dq=not_selected")
	b.contains(loaded.Tables[0].Text, "the gate dq did not run")
	b.blocked("run sum", "its gate dq has not run since")
	b.runs("run silver with day = 2020-03-02 only dq", "completed: load=not_selected dq=completed")
	b.runs("run sum", "completed: gold=completed")
}

func TestAGateThatItsConditionRulesOutHoldsNothingUp(t *testing.T) {
	b := onDuckDB(t)
	b.Job("silver", "parameters: {deep: false}", task("load", "", loadDay), task("dq", "depends_on: [load], condition: params.deep", rule))
	b.runs("run silver with day = 2020-03-01", "completed: load=completed dq=condition")
	b.is("ok", b.state("s"))
	b.SQL("INSERT INTO bronze VALUES ('2020-03-02', -5)")
	b.runs("run silver with day = 2020-03-02, deep = true", "failed: load=completed dq=failed")
	b.runs("run silver with day = 2020-03-03", "completed: load=completed dq=condition")
	b.is("unchecked", b.state("s"))
}

func TestAJobThatWritesTheTableMayRepairIt(t *testing.T) {
	b := onDuckDB(t)
	bad := b.spoil()
	b.Job("mend", "", task("keep", "", "CREATE TABLE rejected AS SELECT * FROM s WHERE amount < 0"),
		task("drop", "depends_on: [keep]", "DELETE FROM s WHERE amount < 0"))
	b.runs("run mend", "completed: keep=completed drop=completed")
	b.is("unchecked unchecked", b.state("s"), b.state("rejected")) // as gold would be, from a job that then empties silver
	b.runs("rerun "+bad.ID, "completed: load=not_selected dq=completed")
	b.is("ok", b.state("s"))
}

func TestAnywayWaitsForAnAdminsYesAndLeavesItsTablesUnchecked(t *testing.T) {
	b := onDuckDB(t)
	b.spoil()
	b.Job("sum", "", task("gold", "", "CREATE OR REPLACE TABLE gold AS SELECT sum(amount) AS total FROM s"))
	b.Job("report", "", task("copy", "", "CREATE OR REPLACE TABLE shown AS FROM gold"))
	b.Handle(dispatch.Request{Caller: analyst, Text: "run sum anyway"}, report.Refused, "admin")
	run := b.Ends(b.confirmed("run sum anyway", ".s, which is unchecked", "negative amount"), "completed: gold=completed")
	b.is("gold unchecked", run.Tables[0].Name, run.Tables[0].State)
	b.blocked("run report", "gold is unchecked", "built it on")
	b.blocked("run sum") // it counted for one run

	accepted := b.yes(b.ask("accept s", report.Confirm, "negative amount"), report.Started, "accepted")
	b.is("ok unchecked", b.state("s"), b.state("gold"))
	b.Ends(b.press(accepted.Actions[0], report.Started).Run.ID, "completed: gold=completed")
	b.runs("run report", "completed: copy=completed")
	b.ask("accept s", report.Answered, "already ok")
	b.ask("accept nothing", report.Refused, "No job has written")
}

func TestAYesToAcceptIsForTheDoubtsThatWereShown(t *testing.T) {
	b := onDuckDB(t)
	b.spoil()
	asked := b.ask("accept s", report.Confirm)
	b.runs("run silver with day = 2020-03-02", "failed: load=completed dq=failed")
	b.yes(asked, report.Refused, "changed")
	b.is("unchecked", b.state("s"))
}

func TestAGateThatRejectedATableMustPassItsReplacement(t *testing.T) {
	b := onDuckDB(t)
	b.Job("silver", "parameters: {deep: false}", task("load", "", "CREATE OR REPLACE TABLE s AS FROM bronze"),
		task("daily", "depends_on: [load]", "SELECT assert_true(count(*) = 0, 'no amount') FROM s WHERE amount IS NULL"),
		task("weekly", "depends_on: [daily], condition: params.deep", rule))
	b.reportJob()
	const skipped = "completed: load=completed daily=completed weekly=condition"
	b.SQL("INSERT INTO bronze VALUES ('2020-03-02', NULL)")
	b.runs("run silver", "failed: load=completed daily=failed weekly=upstream_failed")
	b.SQL("UPDATE bronze SET amount = -5 WHERE amount IS NULL")
	b.runs("run silver", skipped)
	b.is("ok", b.state("s")) // the gate that rejected it has passed
	b.runs("run silver with deep = true", "failed: load=completed daily=completed weekly=failed")
	for range 2 {
		b.runs("run silver", skipped)
		b.blocked("run report", "a condition skipped its gate weekly", "so that the condition of weekly holds")
	}
	b.SQL("DELETE FROM bronze WHERE amount < 0")
	b.runs("run silver with deep = true", "completed: load=completed daily=completed weekly=completed")
	b.runs("run silver", skipped)
	b.is("ok", b.state("s"))
}
