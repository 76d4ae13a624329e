package trust_test

import "testing"

const markSilver = "UPDATE s SET day = day"

func TestMakingSureOfSilversShapeIsNoRepair(t *testing.T) {
	onBoth(t, func(b bot) {
		b.spoil()
		for _, shape := range []string{"CREATE TABLE IF NOT EXISTS s (day DATE, amount INT)", "CREATE INDEX IF NOT EXISTS by_day ON s (day)"} {
			b.Job("report", "", task("sum", "", shape, sumUp))
			b.blocked("run report", "s is unchecked")
		}
	})
}

func TestGoldIsUncheckedWhenItsJobAlsoMarksTheBadSilver(t *testing.T) {
	for name, tasks := range map[string][]string{
		"in the same task": {task("sum", "", sumUp, markSilver)},
		"by emptying it":   {task("sum", "", sumUp, "DELETE FROM s")},
		"in a later task":  {task("sum", "", sumUp), task("mark", "depends_on: [sum]", markSilver)},
	} {
		t.Run(name, func(t *testing.T) {
			b := onDuckDB(t)
			b.spoil()
			b.Job("report", "", tasks...)
			b.Wait(b.begin("run report"))
			b.is("unchecked", b.state("gold"))
		})
	}
}

func TestMarkingSilverIsNoWayRoundTheJobsOwnRejectedDay(t *testing.T) {
	b := onDuckDB(t)
	b.SQL(spoilBronze)
	b.Job("both", "", task("load", "", loadDay), task("dq", "depends_on: [load]", rule+" AND day = "+day), task("sum", "depends_on: [dq]", sumUp, markSilver))
	b.runs("run both"+firstDay, "failed: load=completed dq=failed sum=upstream_failed")
	b.blocked("run both with day = 2020-03-02", "s is unchecked")
}

func TestARepairThroughAStagingTableLeavesNoDoubtOfItsOwn(t *testing.T) {
	b := onDuckDB(t)
	b.spoil()
	b.Job("mend", "", task("keep", "", "CREATE OR REPLACE TABLE kept AS SELECT * FROM s WHERE amount > 0"),
		task("swap", "depends_on: [keep]", "CREATE OR REPLACE TABLE s AS SELECT * FROM kept"), task("dq", "depends_on: [swap]", rule))
	b.runs("run mend", "completed: keep=completed swap=completed dq=completed")
	b.is("ok ok", b.state("s"), b.state("kept"))
}

func TestANewNameDoesNotMakeATableSound(t *testing.T) {
	onBoth(t, func(b bot) {
		b.SQL(spoilBronze)
		b.Job("build", "", task("load", "", "DROP TABLE IF EXISTS fresh", "CREATE TABLE fresh AS SELECT * FROM bronze WHERE day = "+day),
			task("dq", "depends_on: [load]", "SELECT assert_true(count(*) = 0, 'negative') FROM fresh WHERE amount < 0"))
		b.Job("swap", "", task("swap", "", "DROP TABLE s", "ALTER TABLE fresh RENAME TO s"))
		b.reportJob()
		failed := b.runs("run build"+firstDay, "failed: load=completed dq=failed")
		b.blocked("run swap", "fresh is unchecked")
		b.SQL(mendBronze)
		b.runs("reload "+failed.ID, "completed: load=completed dq=completed")
		b.runs("run swap", "completed: swap=completed")
		b.runs("run report", "completed: sum=completed")
		b.has("100", "total", "gold")
	})
}
