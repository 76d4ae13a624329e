package trust_test

import (
	"os"
	"path/filepath"
	"testing"

	"medallion-bot/internal/report"
)

const mendBronze = "DELETE FROM bronze WHERE amount < 0"

func (b bot) reportJob() { b.Job("report", "", task("sum", "", sumUp)) }

func TestARepairFreesSilverHoweverTheJobWasEdited(t *testing.T) {
	load := task("load", "", "DELETE FROM s WHERE day = "+day, loadDay)
	for name, tasks := range map[string][]string{
		"gate renamed":   {load, task("checks", "depends_on: [load]", rule)},
		"gate removed":   {load},
		"gate folded in": {task("load", "", "DELETE FROM s WHERE day = "+day, loadDay, rule)},
		"load renamed":   {task("fill", "", "DELETE FROM s WHERE day = "+day, loadDay), task("dq", "depends_on: [fill]", rule)},
	} {
		t.Run(name, func(t *testing.T) {
			b := onDuckDB(t)
			failed := b.spoil()
			b.reportJob()
			b.blocked("run report")
			b.SQL(mendBronze)
			b.Job("silver", "", tasks...)
			b.Wait(b.begin("reload " + failed.ID))
			b.runs("run report", "completed: sum=completed")
			b.has("100", "total", "gold")
		})
	}
}

func TestAnEditAndAGoodDayDoNotVouchForABadDay(t *testing.T) {
	load, ofDay := task("load", "", "DELETE FROM s WHERE day = "+day, loadDay), rule+" AND day = "+day
	for name, tasks := range map[string][]string{
		"gate renamed":           {load, task("checks", "depends_on: [load]", ofDay)},
		"gate removed":           {load},
		"gate renamed, and gold": {load, task("checks", "depends_on: [load]", ofDay), task("sum", "depends_on: [checks]", sumUp)},
	} {
		t.Run(name, func(t *testing.T) {
			b := onDuckDB(t)
			b.SQL(spoilBronze)
			b.Job("silver", "", load, task("dq", "depends_on: [load]", ofDay))
			b.runs("run silver"+firstDay, "failed: load=completed dq=failed")
			b.Job("silver", "", tasks...)
			b.Wait(b.begin("run silver with day = 2020-03-02"))
			b.reportJob()
			b.blocked("run report")
			b.has("", "total", "gold")
		})
	}
}

func TestAGateThatAConditionSkipsDoesNotLetRejectedRowsThrough(t *testing.T) {
	b := onDuckDB(t)
	b.SQL(spoilBronze)
	b.Job("silver", "parameters: {check: true}", task("load", "", loadDay),
		task("dq", `depends_on: [load], condition: "params.check == true"`, rule), task("sum", "depends_on: [load, dq]", sumUp))
	b.runs("run silver"+firstDay, "failed: load=completed dq=failed sum=upstream_failed")
	b.Wait(b.begin("run silver with day = 2020-03-02, check = false"))
	b.reportJob()
	b.blocked("run report")
	b.has("", "total", "gold")
}

func TestExpectThatFailsLeavesItsTargetSoundAndItsCursorBehind(t *testing.T) {
	b := start(t, "type: duckdb, max_sessions: 1", "")
	b.Job("silver", "", `    - {name: clean, type: expect, datasource: warehouse, source: bronze, target: good, keys: [day, amount], cursor: day,
       expectations: [{name: positive, rule: amount > 0, on_violation: fail}]}
`, task("sum", "depends_on: [clean]", "INSERT INTO gold SELECT sum(amount) FROM good"))
	b.Job("report", "", task("sum", "", "INSERT INTO gold SELECT sum(amount) FROM good"))
	b.runs("run silver", "completed: clean=completed sum=completed")
	b.SQL("INSERT INTO bronze VALUES ('2020-04-01', -5), ('2020-04-02', 10)")
	failed := b.runs("run silver", "failed: clean=failed sum=upstream_failed")
	b.is("stale", b.state("good"))
	b.runs("run report", "completed: sum=completed")
	b.runs("run silver only sum", "failed: clean=failed sum=upstream_failed")
	b.SQL("UPDATE bronze SET amount = 5 WHERE amount < 0")
	b.runs("rerun "+failed.ID, "completed: clean=completed sum=completed")
	b.has("115 115 130", "total", "gold")
	b.is("ok", b.state("good"))
}

func TestFilesLoadedBeforeABadOneStillWaitForTheGate(t *testing.T) {
	b := onDuckDB(t)
	drop := func(name, text string) {
		b.is("<nil>", os.WriteFile(filepath.Join(b.Config.BaseDir, name), []byte(text), 0o600))
	}
	drop("a.csv", "amount\n-5\n")
	drop("b.csv", "amount\n\xff\xfd1\n")
	b.Job("files", "", "    - {name: load, type: ingest, datasource: warehouse, files: '*.csv', target: landed}\n",
		task("dq", "depends_on: [load]", "SELECT assert_true(count(*) = 0, 'negative') FROM landed WHERE amount < 0"))
	b.Job("report", "", task("sum", "", "INSERT INTO gold SELECT sum(amount) FROM landed"))
	failed := b.runs("run files", "failed: load=failed dq=upstream_failed")
	b.blocked("run report", "has not run since")
	drop("b.csv", "amount\n1\n")
	b.runs("rerun "+failed.ID, "failed: load=completed dq=failed")
	b.blocked("run report", "failed the gate")
}

func TestAQueryThatOnlySteersHoldsNothingUp(t *testing.T) {
	b := onDuckDB(t)
	b.Job("both", "", task("load", "", loadDay), task("count", "depends_on: [load]", "SELECT count(*) AS n FROM s"),
		task("sum", `depends_on: [count], condition: "tasks.count.n > 5"`, sumUp))
	b.runs("run both"+firstDay, "completed: load=completed count=completed sum=condition")
	b.runs("run both"+firstDay+" only load", "completed: load=completed count=not_selected sum=not_selected")
	b.reportJob()
	b.runs("run report", "completed: sum=completed")
	b.ask("accept s", report.Answered, "already ok")
}

func TestGoldFromRowsThatARemovedGateRejectedIsUnchecked(t *testing.T) {
	b := onDuckDB(t)
	b.SQL(spoilBronze)
	b.Job("silver", "", task("load", "", loadDay), task("dq", "depends_on: [load]", rule+" AND day = "+day))
	b.runs("run silver"+firstDay, "failed: load=completed dq=failed")
	b.Job("silver", "", task("load", "", loadDay), task("sum", "depends_on: [load]", sumUp))
	b.runs("run silver with day = 2020-03-02", "completed: load=completed sum=completed")
	b.is("unchecked unchecked", b.state("s"), b.state("gold"))
}

func TestAGateEditedToCheckOneDayDoesNotSendPeopleRoundInCircles(t *testing.T) {
	b := onDuckDB(t)
	failed := b.spoil()
	b.SQL(mendBronze)
	b.Job("silver", "", task("load", "", "DELETE FROM s WHERE day = "+day, loadDay), task("dq", "depends_on: [load]", rule+" AND day = "+day))
	b.runs("reload "+failed.ID, "completed: load=completed dq=completed")
	b.reportJob()
	b.blocked("run report", "no run can settle that", "`accept ")
}

func TestOneRepairIsEnoughForATaskThatLoadsADayAndChecksThemAll(t *testing.T) {
	onBoth(t, func(b bot) {
		b.SQL(spoilBronze)
		b.Job("silver", "", task("load", "", "DELETE FROM s WHERE day = "+day, loadDay, rule))
		failed := b.runs("run silver"+firstDay, "failed: load=failed")
		b.runs("run silver with day = 2020-03-02", "failed: load=failed")
		b.SQL(mendBronze)
		b.runs("reload "+failed.ID, "completed: load=completed")
		b.reportJob()
		b.runs("run report", "completed: sum=completed")
		b.has("107", "total", "gold")
	})
}

func TestARenamedJobRunsAndItsOldFailureCanBeAccepted(t *testing.T) {
	b := onDuckDB(t)
	b.spoil()
	b.SQL(mendBronze)
	b.is("<nil>", os.Remove(filepath.Join(b.Config.JobsDir, "silver.yaml")))
	b.Job("sales", "", task("load", "", "DELETE FROM s WHERE day = "+day, loadDay), task("dq", "depends_on: [load]", rule), task("sum", "depends_on: [dq]", sumUp))
	b.runs("run sales"+firstDay, "completed: load=completed dq=completed sum=completed")
	b.is("ok", b.state("gold"))
	b.yes(b.ask("accept s", report.Confirm, "failed the gate dq"), report.Started)
	b.is("ok", b.state("s"))
}
