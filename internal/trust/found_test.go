package trust_test

import (
	"testing"

	"medallion-bot/internal/core"
	"medallion-bot/internal/report"
)

// These are the faults that the seeded histories of package trustmodel have found, each at its smallest.

const (
	firstDay    = " with day = 2020-03-01"
	collectBad  = "CREATE OR REPLACE TABLE bad AS SELECT * FROM s WHERE amount < 0"
	noneAreBad  = "SELECT assert_true(count(*) = 0, 'bad rows, where none may be') FROM bad"
	spoilBronze = "INSERT INTO bronze VALUES ('2020-03-01', -5)"
)

func TestATableOfBadRowsStandsForSilverInAJobWithNoGold(t *testing.T) {
	for name, c := range map[string]struct {
		gate        []string
		ran, passed string
	}{
		"one task": {[]string{task("dq", "depends_on: [load]", collectBad, noneAreBad)}, "", ""},
		"two tasks": {[]string{task("collect", "depends_on: [load]", collectBad), task("dq", "depends_on: [collect]", noneAreBad)}, " collect=completed",
			" collect=not_selected"},
	} {
		t.Run(name, func(t *testing.T) {
			b := onDuckDB(t)
			b.Job("silver", "", append([]string{task("load", "", loadDay)}, c.gate...)...)
			b.runs("run silver"+firstDay, "completed: load=completed"+c.ran+" dq=completed")
			b.SQL(spoilBronze)
			b.runs("run silver"+firstDay+" only load", "completed: load=completed"+c.passed+" dq=not_selected")
			b.is("unchecked", b.state("s"))
			b.runs("run silver"+firstDay+" only dq", "failed: load=not_selected"+c.ran+" dq=failed")
			b.is("unchecked", b.state("s"))
		})
	}
}

func TestAGateOnGoldSaysNothingOfSilver(t *testing.T) {
	b := onDuckDB(t)
	b.Job("both", "", task("load", "", loadDay), task("sum", "depends_on: [load]", sumUp),
		task("dq", "depends_on: [sum]", "SELECT assert_true(count(*) = 0, 'too much') FROM gold WHERE total > 50"))
	b.runs("run both"+firstDay, "failed: load=completed sum=completed dq=failed")
	b.is("ok unchecked", b.state("s"), b.state("gold"))
}

func TestAForgottenDependencyOnAGateOfBadRowsIsAdded(t *testing.T) {
	b := onDuckDB(t)
	b.SQL(spoilBronze)
	b.Job("both", "", task("load", "", loadDay), task("collect", "depends_on: [load]", collectBad),
		task("dq", "depends_on: [collect]", noneAreBad), task("sum", "depends_on: [load]", sumUp))
	b.runs("run both"+firstDay, "failed: load=completed collect=completed dq=failed sum=fail_fast")
	b.has("", "total", "gold")
}

func TestAGateThatFirstRanWhileAPartialRunWasQueuedOnlyChecks(t *testing.T) {
	b := onDuckDB(t)
	b.Job("both", "", task("load", "", loadDay), task("dq", "depends_on: [load]", "INSERT INTO fuse VALUES (1)", rule), task("sum", "depends_on: [dq]", sumUp))
	reached, release := b.Hold("INSERT INTO s")
	b.begin("run both" + firstDay)
	<-reached
	partial := b.begin("run both" + firstDay + " only sum")
	release()
	b.Ends(partial, "completed: load=not_selected dq=completed sum=completed")
	b.has("1", "n", "fuse")
}

func TestARunEndsWhenATaskThatAnotherWaitsForIsBlocked(t *testing.T) {
	b := onDuckDB(t)
	b.SQL("CREATE VIEW totals AS SELECT * FROM gold")
	b.spoil()
	b.Job("report", "settings: {fail_fast: false}", task("copy", "", "INSERT INTO fuse SELECT total FROM totals"), task("sum", "", sumUp))
	b.runs("run report", "failed: copy=failed sum=failed")
}

func TestALoadThatChecksItselfStillWaitsForTheGateOnItsSource(t *testing.T) {
	b := onDuckDB(t)
	b.SQL(spoilBronze)
	b.Job("both", "", task("load", "", loadDay), task("dq", "depends_on: [load]", rule),
		task("sum", "", sumUp, "SELECT assert_true(count(*) > 0, 'no total') FROM gold"))
	b.runs("run both"+firstDay, "failed: load=completed dq=failed sum=upstream_failed")
	b.has("", "total", "gold")
}

func TestAPartialRunThatIsGivenADayStagesThatDay(t *testing.T) {
	const stage = "CREATE OR REPLACE TABLE staged AS SELECT * FROM bronze WHERE day = " + day
	for name, replace := range map[string]string{"by its own job": "run daily", "by another job": "run other"} {
		t.Run(name, func(t *testing.T) {
			b := onDuckDB(t)
			b.Job("daily", "", task("stage", "", stage), task("sum", "depends_on: [stage]", "INSERT INTO gold SELECT sum(amount) FROM staged"))
			b.Job("other", "", task("stage", "", stage))
			b.Wait(b.begin(replace + " with day = 2020-03-02"))
			b.SQL("DELETE FROM gold")
			b.runs("run daily"+firstDay+" only sum", "completed: stage=completed sum=completed")
			b.has("100", "total", "gold")
		})
	}
}

func TestAGateBehindAViewKeepsItsPlaceInPartialRunsAndBackfills(t *testing.T) {
	b := onDuckDB(t)
	b.SQL("CREATE VIEW v AS SELECT * FROM s")
	b.Job("silver", "", task("load", "", loadDay), task("dq", "backfill: once", "SELECT assert_true(count(*) = 0, 'negative') FROM v WHERE amount < 0"))
	b.runs("run silver"+firstDay+" from load", "completed: load=completed dq=completed")
	b.runs("run silver with day = 2020-03-02 only load", "completed: load=completed dq=not_selected")
	b.is("loaded unchecked", b.days("days silver"))
	stopped := b.backfill(b.confirmed("backfill silver from 2020-03-03 to 2020-03-04"))
	b.is("failed", stopped.Status)
	b.contains(stopped.FailedRun.Failure.Message, `Add "load" to its "depends_on"`)
}

func TestFromAndThroughKeepAnOrderThatOnlyAViewGives(t *testing.T) {
	const gate = "SELECT assert_true(count(*) = 0, 'negative') FROM v WHERE amount < 0"
	for _, c := range []struct{ keys, part, ends string }{
		{"for_each: [de]", "from load", "completed: load.de=completed dq=completed other=not_selected"},
		{"for_each: [de]", "through dq", "completed: load.de=completed dq=completed other=not_selected"},
		{"", "through dq", "completed: load=completed dq=completed other=not_selected"},
		{"", "only dq", "completed: load=not_selected dq=completed other=not_selected"},
	} {
		t.Run(c.keys+" "+c.part, func(t *testing.T) {
			b := onDuckDB(t)
			b.SQL("CREATE VIEW v AS SELECT * FROM s")
			b.Job("silver", "", task("load", c.keys, loadDay), task("dq", "", gate), task("other", "", "SELECT 1"))
			b.runs("run silver"+firstDay+" "+c.part, c.ends)
			if c.part != "only dq" {
				b.is("ok loaded", b.state("s"), b.days("days silver"))
			}
		})
	}
}

func TestARerunThroughAGateBehindAViewDoesNotLoadTwice(t *testing.T) {
	b := onDuckDB(t)
	b.SQL("CREATE VIEW v AS SELECT * FROM s", spoilBronze)
	b.Job("silver", "", task("load", "", loadDay), task("dq", "", "SELECT assert_true(count(*) = 0, 'negative') FROM v WHERE amount < 0"))
	failed := b.runs("run silver"+firstDay+" through dq", "failed: load=completed dq=failed")
	b.SQL("DELETE FROM s WHERE amount < 0")
	b.runs("rerun "+failed.ID, "completed: load=not_selected dq=completed")
	b.is("ok loaded", b.state("s"), b.days("days silver"))
}

func TestAViewThatTheJobIsYetToMakeCountsUnderAnyName(t *testing.T) {
	b := onDuckDB(t)
	b.SQL(spoilBronze)
	b.Job("silver", "", task("load", "", loadDay), task("dq", "depends_on: [load]",
		"CREATE OR REPLACE VIEW main.v AS SELECT * FROM s", "SELECT assert_true(count(*) = 0, 'negative') FROM v WHERE amount < 0"))
	b.runs("run silver"+firstDay, "failed: load=completed dq=failed")
	b.is("unchecked", b.state("s"))
}

func TestALoadThatChecksItselfIsNotTakenForTheGateOfItsSource(t *testing.T) {
	b := onDuckDB(t)
	b.SQL(spoilBronze, "CREATE VIEW v AS SELECT * FROM s")
	for _, source := range []string{"v", "s"} {
		b.Job("both", "", task("load", "", loadDay), task("collect", "depends_on: [load]", collectBad), task("dq", "depends_on: [collect]", noneAreBad),
			task("sum", "", "INSERT INTO gold SELECT sum(amount) FROM "+source, "SELECT assert_true(count(*) > 0, 'no total') FROM gold"))
		b.Wait(b.begin("run both" + firstDay))
		b.has("", "total", "gold")
	}
}

func TestAGateForOneDayDoesNotVouchForGoldFromEveryDay(t *testing.T) {
	b := onDuckDB(t)
	b.spoil()
	b.Job("second", "", task("load", "", loadDay), task("dq", "depends_on: [load]", rule+" AND day = "+day), task("sum", "depends_on: [dq]", sumUp))
	b.runs("run second with day = 2020-03-02", "completed: load=completed dq=completed sum=completed")
	b.is("unchecked", b.state("gold"))
}

func TestAViewThatIsTheSameEachDayMakesNoGateWriteAgain(t *testing.T) {
	b := onDuckDB(t)
	b.Job("both", "", task("load", "", loadDay), task("dq", "depends_on: [load]", "CREATE OR REPLACE VIEW v AS SELECT * FROM s",
		"INSERT INTO fuse VALUES (1)", "SELECT assert_true(count(*) = 0, 'negative') FROM v WHERE amount < 0"), task("sum", "depends_on: [dq]", sumUp))
	b.Wait(b.begin("run both" + firstDay))
	b.runs("run both with day = 2020-03-02 only sum", "completed: load=not_selected dq=completed sum=completed")
	b.has("1", "n", "fuse")
}

func TestALoadThatChecksItselfWaitsForAGateThatCollectsThroughAView(t *testing.T) {
	b := onDuckDB(t)
	b.SQL("CREATE VIEW seen AS FROM s", "INSERT INTO bronze VALUES ('2020-03-01', -5)")
	b.Job("sales", "", task("load", "", loadDay),
		task("dq", "depends_on: [load]", "CREATE OR REPLACE TABLE bad AS FROM seen WHERE amount < 0", noneBad),
		task("gold", "", sumUp, "SELECT assert_true(count(*) > 0, 'empty') FROM gold"))
	b.Wait(b.begin("run sales with day = 2020-03-01 only load"))
	b.Wait(b.begin("run sales with day = 2020-03-01 only gold"))
	b.has("", "total", "gold")
}

func TestAPartialRunDoesNotTrustAStagingTableWhoseReplacementIsInDoubt(t *testing.T) {
	b := onDuckDB(t)
	b.Job("sales", "", task("stage", "", "CREATE OR REPLACE TABLE stage AS /* held */ FROM bronze WHERE day = "+day),
		task("gold", "depends_on: [stage]", "INSERT INTO gold SELECT sum(amount) FROM stage WHERE "+day+" IS NOT NULL"))
	b.Wait(b.begin("run sales with day = 2020-03-01"))
	reached, release := b.Hold("held")
	b.begin("run sales with day = 2020-03-02")
	<-reached
	b.Crash()
	release()
	b.Open(core.Serving)
	b.Wait(b.begin("run sales with day = 2020-03-02 only gold"))
	b.has("7 100", "total", "gold")
}

func TestARerunAsksBeforeItAppendsAgainToATableWhoseReplacementIsInDoubt(t *testing.T) {
	b := onDuckDB(t)
	b.Job("sales", "", task("load", "", "INSERT INTO s FROM bronze"), task("gold", "depends_on: [load]", tripwire, sumUp))
	b.Job("rebuild", "", task("all", "", "CREATE OR REPLACE TABLE s AS /* held */ FROM bronze"))
	b.SQL("INSERT INTO broken VALUES (1)")
	failed := b.runs("run sales", "failed: load=completed gold=failed")
	reached, release := b.Hold("held")
	b.begin("run rebuild")
	<-reached
	b.Crash()
	release()
	b.Open(core.Serving)
	b.ask("rerun "+failed.ID, report.Confirm, "load writes", "again")
}

func TestAValueThatCannotBeReadIsNotWritten(t *testing.T) {
	b := onDuckDB(t)
	b.SQL("CREATE TABLE noted (note TEXT)")
	b.Job("copy", "", task("give", "", "INSERT INTO fuse VALUES (1) RETURNING [n] AS list"),
		task("take", "depends_on: [give]", "INSERT INTO noted VALUES ({{ tasks.give.list }})"))
	b.contains(b.runs("run copy", "failed: give=completed take=failed").Failure.Message, "list")
	b.has("", "note", "noted")
}
