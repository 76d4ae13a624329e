package trust_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"medallion-bot/internal/core"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
)

const (
	collect  = "INSERT INTO bad SELECT * FROM s WHERE amount < 0"
	noneBad  = "SELECT assert_true(count(*) = 0, 'negative amount') FROM bad"
	badRow   = "INSERT INTO s VALUES ('2020-01-01', -5)"
	allDone  = "completed: dq=completed gold=completed"
	rejected = "failed: dq=failed gold=upstream_failed"
)

func TestAGateThatCollectsBadRowsCollectsThemAgain(t *testing.T) {
	onBoth(t, func(b bot) {
		b.SQL("CREATE TABLE bad (day DATE, amount INT)", "CREATE VIEW seen AS SELECT * FROM s")
		for _, gate := range [][]string{
			{"DROP TABLE IF EXISTS bad", "CREATE TABLE bad AS SELECT * FROM s WHERE amount < 0", noneBad},
			{"DELETE FROM bad", collect, noneBad},
			{"CREATE TEMP TABLE found AS SELECT * FROM s WHERE amount < 0", strings.Replace(noneBad, "bad", "found", 1)},
			{strings.Replace(rule, "FROM s", "FROM seen", 1)},
		} {
			b.T.Log(gate)
			b.Job("publish", "", task("dq", "", gate...), task("gold", "depends_on: [dq]", tripwire, sumUp))
			b.SQL("DELETE FROM s", "INSERT INTO broken VALUES (1)")
			failed := b.runs("run publish", "failed: dq=completed gold=failed")
			b.SQL("DELETE FROM broken", badRow)
			b.runs("rerun "+failed.ID, rejected)
			b.runs("run publish only gold", rejected)
		}
		b.has("", "total", "gold")
	})
}

func TestTheTasksThatFeedAGateRunAgainWithIt(t *testing.T) {
	b := onDuckDB(t)
	for _, c := range [][2]string{
		{"CREATE OR REPLACE TABLE bad AS FROM s WHERE amount < 0", noneBad},
		{"SELECT count(*) AS n FROM s WHERE amount < 0", "SELECT assert_true({{ tasks.find.n }} = 0, 'negative amount')"},
	} {
		b.Job("publish", "", task("find", "", c[0]), task("dq", "depends_on: [find]", c[1]), task("gold", "depends_on: [dq]", tripwire, sumUp))
		b.SQL("DELETE FROM s", "INSERT INTO broken VALUES (1)")
		failed := b.runs("run publish", "failed: find=completed dq=completed gold=failed")
		b.SQL("DELETE FROM broken", badRow)
		b.runs("rerun "+failed.ID, "failed: find=completed dq=failed gold=upstream_failed")
		b.runs("run publish only gold", "failed: find=completed dq=failed gold=upstream_failed")
	}
}

func TestCheckingAgainRepeatsNoWriteWithoutAYes(t *testing.T) {
	onBoth(t, func(b bot) {
		b.SQL("CREATE TABLE bad (day DATE, amount INT)", "CREATE TABLE log (n INT)")
		b.Job("publish", "", task("dq", "", "INSERT INTO log VALUES (1)", rule), task("gold", "depends_on: [dq]", sumUp))
		b.runs("run publish", allDone)
		b.is("passed", b.runs("run publish only gold", allDone).Tasks[0].Detail)
		b.has("1", "n", "log")

		b.Job("publish", "", task("dq", "", collect, noneBad), task("gold", "depends_on: [dq]", sumUp))
		b.runs("run publish", allDone)
		b.SQL(badRow)
		b.Ends(b.confirmed("run publish only gold", "dq writes", ".bad again"), rejected)
	})
}

func TestTheEngineKeepsACheckFromWriting(t *testing.T) {
	onBoth(t, func(b bot) {
		b.SQL("CREATE SEQUENCE ticket")
		b.Job("publish", "", task("dq", "", "SELECT assert_true(nextval('ticket') > 0, 'never')"), task("gold", "depends_on: [dq]", sumUp))
		b.runs("run publish", allDone)
		refused := b.runs("run publish only gold", rejected)
		b.is("unconfirmed", refused.Failure.Class)
		b.Ends(b.confirmed("rerun "+refused.ID, "repeating a write"), allDone)
		b.is("3", b.SQL("SELECT nextval('ticket') AS v"))
	})
}

func TestAFunctionThatLoadsIsNotTakenForAGate(t *testing.T) {
	b := onPostgres(t)
	for _, body := range []string{"INSERT INTO s VALUES ('2020-01-01', 1)", "EXECUTE 'INSERT INTO ' || 's VALUES (NULL, 1)'"} {
		b.SQL("DELETE FROM s", "INSERT INTO broken VALUES (1)", "CREATE OR REPLACE FUNCTION load() RETURNS void LANGUAGE plpgsql AS $$ BEGIN "+body+"; END $$")
		b.Job("publish", "", task("load", "", "SELECT load()"), task("gold", "depends_on: [load]", tripwire, sumUp))
		failed := b.runs("run publish", "failed: load=completed gold=failed")
		b.SQL("DO $$ BEGIN DELETE FROM broken; END $$")
		for _, again := range []string{"rerun " + failed.ID, "run publish only gold"} {
			id := b.begin(again)
			b.Wait(id)
			b.is("completed", b.Read(id).Status)
			b.has("1", "amount", "s")
		}
	}
}

func TestAPassDoesNotOutliveAWriteThatTheBotCannotSee(t *testing.T) {
	b := onPostgres(t)
	b.SQL("CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'INSERT INTO s VALUES (NULL, -5)'; END $$")
	b.Job("publish", "", task("dq", "", rule), task("gold", "depends_on: [dq]", sumUp))
	b.runs("run publish", allDone)
	b.SQL("SELECT f()")
	b.runs("run publish only gold", rejected)
}

func TestARestoredBackupRevivesNoPass(t *testing.T) {
	b := onDuckDB(t)
	b.silverJob(task("gold", "depends_on: [dq], backfill: once", sumUp))
	b.runs("run silver with day = 2020-03-02", "completed: load=completed dq=completed gold=completed")
	b.Stop()
	path := filepath.Join(b.Config.DataDir, store.FileName)
	backup, err := os.ReadFile(path)
	b.is("<nil>", err)
	b.Open(core.Serving)
	b.SQL("INSERT INTO bronze VALUES ('2020-03-01', -5)")
	b.runs("run silver with day = 2020-03-01", "failed: load=completed dq=failed gold=upstream_failed")
	b.Stop()
	b.is("<nil>", os.WriteFile(path, backup, 0o600))
	b.Open(core.Serving)
	b.runs("run silver with day = 2020-03-01 only gold", "failed: load=not_selected dq=failed gold=upstream_failed")
}

func TestAQueryThatAssertsNothingDoesNotPass(t *testing.T) {
	b := onDuckDB(t)
	b.SQL(badRow, badRow)
	b.Job("publish", "", task("dq", "gate: true", "SELECT day FROM s GROUP BY day HAVING count(*) > 1"), task("gold", "depends_on: [dq]", sumUp))
	b.is("", b.runs("run publish", allDone).Tasks[0].Detail)
	j, _ := b.Jobs.Find("publish")
	b.contains(j.Warnings.Error(), "asserts nothing")
}

func TestARerunKeepsTheOutputOfAQueryThatItChecksAgain(t *testing.T) {
	b := onDuckDB(t)
	b.Job("mark", "", task("before", "", "SELECT count(*)::INT AS n FROM s"), task("load", "depends_on: [before]", "INSERT INTO s FROM bronze"),
		task("gold", "depends_on: [load]", tripwire, "INSERT INTO gold SELECT count(*) - {{ tasks.before.n }} FROM s"))
	b.SQL("INSERT INTO broken VALUES (1)")
	failed := b.runs("run mark", "failed: before=completed load=completed gold=failed")
	b.SQL("DELETE FROM broken")
	b.Wait(b.begin("rerun " + failed.ID))
	b.has("10", "total", "gold")
}

func TestABackfillCarriesAPassOnlyWhileNothingWritesWhatItReads(t *testing.T) {
	b := onDuckDB(t)
	b.Job("daily", "", task("source", "backfill: once", "SELECT assert_true(min(amount) > 0, 'bad source') FROM bronze"),
		task("load", "depends_on: [source]", loadDay))
	b.backfill(b.confirmed("backfill daily from 2020-03-01 to 2020-03-05"))
	b.is("1", b.Sent("bad source"))

	reached, release := b.Hold("2020-03-06")
	id := b.confirmed("backfill daily from 2020-03-06 to 2020-03-08")
	<-reached
	b.Job("spoil", "", task("a", "", "INSERT INTO bronze VALUES ('2020-03-08', -5)"))
	b.queued("run spoil", "bronze")
	release()
	b.is("bad source", b.backfill(id).FailedRun.Failure.Message)
	b.ask("status "+id, report.Answered, "failed")
}
