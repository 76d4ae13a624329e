package trust_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/scenario"
)

// expect copies bronze to s, and fails on an amount that is not positive.
func expect(keys string) string {
	return "    - {name: clean, type: expect, datasource: warehouse, source: bronze, target: s, " + keys +
		"expectations: [{name: positive, rule: amount > 0, on_violation: fail}]}\n"
}

const byCursor = "keys: [day, amount], cursor: day, "

// tripped runs a job whose tripwire fails it, and then mends that.
func (b bot) tripped(text, want string) string {
	b.T.Helper()
	b.SQL("INSERT INTO broken VALUES (1)")
	defer b.SQL("DELETE FROM broken")
	return b.runs(text, want).ID
}

func TestARerunChecksAnExpectWithoutUndoingWhatFollowedIt(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("silver", "", expect(""), task("trim", "depends_on: [clean]", "DELETE FROM s WHERE amount < 7", "DELETE FROM bronze"),
			task("sum", "depends_on: [trim]", tripwire, sumUp))
		failed := b.tripped("run silver", "failed: clean=completed trim=completed sum=failed")
		b.runs("rerun "+failed, "completed: clean=completed trim=not_selected sum=completed")
		b.has("107", "total", "gold")
		b.is("ok", b.state("s"))
	})
}

func TestAnExpectThatMustWriteAgainBringsTheTasksThatChangeItsTarget(t *testing.T) {
	b := onDuckDB(t)
	b.Job("silver", "", expect(""), task("trim", "depends_on: [clean]", "DELETE FROM s WHERE amount < 7"), task("sum", "depends_on: [trim]", sumUp))
	b.SQL("INSERT INTO bronze VALUES ('2020-03-01', -5)")
	b.runs("run silver", "failed: clean=failed trim=upstream_failed sum=upstream_failed")
	b.SQL("DELETE FROM bronze WHERE amount < 0")
	b.runs("run silver only sum", "completed: clean=completed trim=completed sum=completed")
	b.has("107", "total", "gold")
}

func TestARerunKeepsTheCountsOfAnExpectAndLeavesItsCursor(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("silver", "", expect(byCursor), task("sum", "depends_on: [clean], condition: tasks.clean.rows_affected > 0", tripwire, sumUp))
		b.runs("rerun "+b.tripped("run silver", "failed: clean=completed sum=failed"), "completed: clean=completed sum=completed")
		b.SQL("INSERT INTO bronze VALUES ('2020-04-01', 5)")
		if plan := scenario.AsJSON(b.ask("plan silver only sum", report.Answered)); strings.Contains(plan, "MERGE") {
			b.T.Error("the plan of a check writes:", plan)
		}
		b.runs("run silver only sum", "completed: clean=completed sum=completed")
		b.runs("run silver", "completed: clean=completed sum=completed")
		b.has("115 115 120", "total", "gold")
	})
}

func TestAnExpectThatChecksAgainSeesBadRowsInItsSourceAndItsTarget(t *testing.T) {
	for _, keys := range []string{"", byCursor} {
		t.Run(keys, func(t *testing.T) {
			onBoth(t, func(b bot) {
				b.Job("silver", "", expect(keys), task("sum", "depends_on: [clean]", sumUp))
				b.runs("run silver", "completed: clean=completed sum=completed")
				b.SQL("INSERT INTO bronze VALUES ('2020-04-01', -5)")
				b.runs("run silver only sum", "failed: clean=failed sum=upstream_failed")
				b.is("ok", b.state("s"))

				b.SQL("DELETE FROM bronze WHERE amount < 0", "INSERT INTO s VALUES ('2020-03-01', -5)")
				failed := b.runs("run silver only sum", "failed: clean=failed sum=upstream_failed")
				b.is("s has gained 1 row that broke positive unchecked", failed.Failure.Message, b.state("s"))
				if keys == byCursor { // a merge leaves that row
					failed = b.runs("reload "+failed.ID, "failed: clean=failed sum=upstream_failed")
					b.is("unchecked", b.state("s"))
				}
				b.SQL("DELETE FROM s WHERE amount < 0")
				b.runs("rerun "+failed.ID, "completed: clean=completed sum=completed")
				b.is("ok ok", b.state("s"), b.state("gold"))
			})
		})
	}
}

func TestATaskThatIsCutOffAfterItsCommitHasWrittenItsTarget(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("silver", "", `    - {name: clean, type: apply_changes, datasource: warehouse, source: bronze, target: latest, keys: [day], sequence_by: amount,
       cursor: day}
`, task("dq", "depends_on: [clean]", "SELECT assert_true(count(*) = 0, 'negative amount') FROM latest WHERE amount < 0"))
		b.Job("report", "", task("sum", "", "INSERT INTO gold SELECT sum(amount) FROM latest"))
		b.runs("run silver", "completed: clean=completed dq=completed")
		b.SQL("INSERT INTO bronze VALUES ('2020-04-01', -5)")
		reached, _ := b.Hold("'silver/clean' AS") // as it moves its cursor
		id := b.begin("run silver")
		<-reached
		b.ask("cancel "+id, report.Started)
		b.Ends(id, "cancelled: clean=cancelled dq=cancelled")
		b.has("1", "count(*)", "latest WHERE amount < 0")
		b.blocked("run report", "latest is unchecked")
	})
}

func TestRowsThatWereAddedFromABadTableStayInDoubt(t *testing.T) {
	b := start(t, "type: duckdb", "  other: {type: duckdb}\n")
	spoilt := b.spoil()
	b.Job("copy", "",
		"    - {name: copy, type: pipeline, source_datasource: warehouse, source: s, datasource: other, target: copied, mode: append, cursor: day}\n")
	b.Ends(b.confirmed("run copy anyway"), "completed: copy=completed")
	b.Job("report", "", task("sum", "", sumUp))
	b.Ends(b.confirmed("run report anyway"), "completed: sum=completed")
	b.SQL("DELETE FROM bronze WHERE amount < 0")
	b.runs("reload "+spoilt.ID, "completed: load=completed dq=completed")
	b.runs("run silver with day = 2020-03-02", "completed: load=completed dq=completed")
	b.runs("run copy", "completed: copy=completed")
	b.ask("table copied", report.Answered, "is not sound (unchecked)")
	b.runs("run report", "completed: sum=completed")
	b.is("unchecked", b.state("gold"))
}

func TestAPostIsBlockedAlthoughItsJobWritesTheTable(t *testing.T) {
	b := onDuckDB(t)
	b.spoil()
	b.Job("top-up", "", task("add", "", "INSERT INTO s VALUES ('2020-04-01', 1)"),
		"    - {name: kpi, type: post, datasource: warehouse, query: SELECT sum(amount) FROM s, depends_on: [add]}\n")
	b.blocked("run top-up", "failed the gate dq")
}

func TestATableThatIsEmptiedBeforeAnApprovalHoldsUpOtherJobs(t *testing.T) {
	b := onDuckDB(t)
	b.Job("close", "parameters: {fill: true}", task("clear", "", "DELETE FROM s"), approval("sign-off", "depends_on: [clear]"),
		task("load", "depends_on: [sign-off], condition: params.fill", "INSERT INTO s SELECT * FROM bronze"))
	b.Job("report", "", task("sum", "", sumUp))
	for fill, load := range map[string]string{"true": "completed", "false": "condition"} {
		id := b.waits("run close with fill = " + fill)
		b.blocked("run report", "s is partial", "`approve "+id+"`")
		b.ask("approve "+id, report.Started)
		b.Ends(id, "completed: clear=completed sign-off=completed load="+load)
		b.is("ok", b.state("s"))
	}
}

func TestATableSaysThatAnotherJobsGateHasFailedOnIt(t *testing.T) {
	b := onDuckDB(t)
	b.Job("silver", "", task("load", "", "DELETE FROM s", "INSERT INTO s SELECT * FROM bronze"))
	b.Job("audit-s", "", task("dq", "", rule))
	b.SQL("INSERT INTO bronze VALUES ('2020-03-01', -5)")
	b.runs("run silver", "completed: load=completed")
	failed := b.runs("run audit-s", "failed: dq=failed")
	b.ask("table s", report.Answered, "may not be sound: run "+failed.ID+" of audit-s failed the gate dq")
	b.runs("run silver", "completed: load=completed")
	b.ask("table s", report.Answered, "is fresh and sound")
}

func TestAPartialRunThatDoesWhatWasLeftIsTheRepair(t *testing.T) {
	for job, load := range map[string]string{"silver": "INSERT INTO s SELECT * FROM bronze", "silver with day = 2020-03-01": loadDay} {
		t.Run(job, func(t *testing.T) {
			b := onDuckDB(t)
			b.Job("silver", "", task("load", "", load), task("sum", "depends_on: [load]", tripwire, sumUp), task("last", "depends_on: [sum]", "DELETE FROM fuse"))
			failed := b.tripped("run "+job, "failed: load=completed sum=failed last=upstream_failed")
			b.runs("run "+job+" only last", "completed: load=not_selected sum=not_selected last=completed")
			b.is("failed", b.days("days silver"))
			b.runs("run "+job+" from sum", "completed: load=not_selected sum=completed last=completed")
			b.is("loaded", b.days("days silver"))
			b.ask("summary", report.Answered, "Nothing needs a person")
			b.ask("rerun all failed", report.Answered, "No failure")
			b.ask("rerun "+failed, report.Confirm, "already repaired")
		})
	}
}

func TestARefreshThatTakesEveryTaskIsAWholeRun(t *testing.T) {
	b := onDuckDB(t)
	b.Job("silver", "", task("load", "", "INSERT INTO s SELECT * FROM bronze"), task("sum", "depends_on: [load]", sumUp))
	b.SQL("SELECT 1") // so that no other job writes gold
	b.is("false", b.Ends(b.confirmed("refresh gold"), "completed: load=completed sum=completed").Partial)
}

func TestABackfillOfAnOlderJobDoesNotSettleWhatANewGateRejected(t *testing.T) {
	b := onDuckDB(t)
	load := task("load", "", "DELETE FROM s WHERE day = "+day, loadDay)
	b.Job("silver", "", load, task("dq", "depends_on: [load], backfill: each", rule))
	reached, release := b.Hold("DATE '2020-03-01'")
	backfill := b.confirmed("backfill silver from 2020-03-01 to 2020-03-03")
	<-reached
	b.Job("silver", "", load, task("dq", "depends_on: [load]", "SELECT assert_true(count(*) = 0, 'too large') FROM s WHERE amount > 50"))
	stricter := b.begin("run silver with day = 2020-03-09")
	release()
	b.Ends(stricter, "failed: load=completed dq=failed")
	b.backfill(backfill)
	b.ask("table s", report.Answered, "is not sound", "too large")
	b.SQL("UPDATE bronze SET amount = 10")
	b.runs("run silver with day = 2020-03-01", "completed: load=completed dq=completed")
	b.is("ok", b.state("s"))
}

func TestAGateOnInputThatTheRunHasUsedUpIsNotAskedAgain(t *testing.T) {
	b := onDuckDB(t)
	b.Job("close", "", task("has-input", "", "SELECT assert_true(count(*) > 0, 'no input') FROM bronze"),
		task("load", "depends_on: [has-input]", "INSERT INTO s SELECT * FROM bronze", "DELETE FROM bronze"), task("dq", "depends_on: [load]", rule),
		approval("sign-off", "depends_on: [dq]"), task("sum", "depends_on: [sign-off]", tripwire, sumUp))
	b.SQL("INSERT INTO broken VALUES (1)")
	id := b.waits("run close")
	b.ask("approve "+id, report.Started)
	b.Ends(id, "failed: has-input=completed load=completed dq=completed sign-off=completed sum=failed")
	b.SQL("DELETE FROM broken")
	b.runs("rerun "+id, "completed: has-input=not_selected load=not_selected dq=completed sign-off=not_selected sum=completed")
	b.has("115", "total", "gold")
}

func TestASliceIsFollowedAlongAnOrderThatOnlyTheEngineSees(t *testing.T) {
	b := onDuckDB(t)
	b.SQL("CREATE TABLE staged (day DATE, amount INT)", "CREATE VIEW today AS SELECT * FROM staged")
	b.Job("silver", "", task("stage", "", "DELETE FROM staged", "INSERT INTO staged SELECT * FROM bronze WHERE day = "+day),
		task("load", "", "DELETE FROM s", "INSERT INTO s SELECT * FROM today"), task("sum", "depends_on: [load]", sumUp))
	b.runs("run silver with day = 2020-03-01", "completed: stage=completed load=completed sum=completed")
	b.runs("run silver with day = 2020-03-02 only sum", "completed: stage=completed load=completed sum=completed")
	b.has("7 100", "total", "gold")
}

func TestGoldIsNotFreshOnceAnyTableAboveItHasChanged(t *testing.T) {
	b := onDuckDB(t)
	b.Job("land", "", task("add", "", "INSERT INTO bronze VALUES ('2020-04-01', 1)"))
	b.Job("silver", "", task("load", "", "DELETE FROM s", "INSERT INTO s SELECT * FROM bronze"), task("sum", "depends_on: [load]", sumUp))
	b.runs("run silver", "completed: load=completed sum=completed")
	b.ask("table gold", report.Answered, "is fresh and sound")
	b.runs("run land", "completed: add=completed")
	b.ask("table gold", report.Answered, "not fresh: local.main.bronze changed")
	b.ask("is gold fresh?", report.Answered, "Not fresh, since a source has changed: local.main.gold")
}

func TestATableThatLacksARefusedFileIsStale(t *testing.T) {
	b := onDuckDB(t)
	for name, content := range map[string]string{"good.csv": "id,city\n1,Leon\n", "bad.csv": "id,city\n2,Le\xf3n\n"} {
		if err := os.WriteFile(filepath.Join(b.Config.BaseDir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	b.Job("land", "", "    - {name: load, type: ingest, datasource: warehouse, files: '*.csv', target: cities}\n")
	b.runs("run land", "failed: load=failed")
	b.ask("table cities", report.Answered, "is stale", "did not write all that it had to")
}
