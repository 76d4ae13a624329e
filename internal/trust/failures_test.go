package trust_test

import (
	"testing"

	"medallion-bot/internal/core"
	"medallion-bot/internal/report"
)

const failingLoad = "INSERT INTO s SELECT day, amount / (amount - amount) FROM bronze"

func TestAFailedLoadLeavesTheRowsThatWereThere(t *testing.T) {
	onBoth(t, func(b bot) {
		b.SQL("INSERT INTO s SELECT * FROM bronze")
		for _, removal := range [][]string{
			{"DELETE FROM s"}, {"TRUNCATE s"}, {"DELETE FROM s WHERE amount = 1"}, {"DROP TABLE s", "CREATE TABLE s (day DATE, amount INT)"},
			{"DELETE FROM s", "DELETE FROM fuse", "INSERT INTO fuse VALUES (1)"},
		} {
			b.Job("silver", "", task("load", "", append(removal, failingLoad)...))
			run := b.runs("run silver", "failed: load=failed")
			b.is("rolled back stale", run.Tasks[0].Statements[0].Detail, b.state("s"))
			b.has("10", "count(*)", "s")
		}
		b.Job("silver", "", task("load", "on_error: continue", "DELETE FROM s", failingLoad, "INSERT INTO gold VALUES (1)"))
		b.contains(b.runs("run silver", "completed: load=completed").Tasks[0].Warnings[0], "as it was")
		b.has("10", "count(*)", "s")
		b.has("1", "total", "gold")
	})
}

func TestDroppingWhatMayNotExistStillGoesOn(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("make", "", task("a", "on_error: continue", "DROP TABLE made", "CREATE TABLE made AS SELECT 1 AS n"))
		for range 2 {
			b.runs("run make", "completed: a=completed")
			b.has("1", "n", "made")
		}
		b.is("ok", b.state("made"))
	})
}

func TestACancelOrACrashDuringALoadLeavesTheRows(t *testing.T) {
	onBoth(t, func(b bot) {
		b.SQL("INSERT INTO s SELECT * FROM bronze")
		b.Job("silver", "", task("load", "", "DELETE FROM s", "INSERT /* held */ INTO s VALUES (NULL, 1)", "INSERT INTO s VALUES (NULL, 2)"))
		reached, _ := b.Hold("held")
		id := b.begin("run silver")
		<-reached
		b.ask("cancel "+id, report.Started)
		b.Ends(id, "cancelled: load=cancelled")
		id = b.begin("run silver")
		<-reached
		b.Crash()
		b.Open(core.Serving)
		b.is("interrupted stale", b.Ends(id, "failed: load=failed").Failure.Class, b.state("s"))
		b.has("10", "count(*)", "s")
	})
}

func TestATableWrittenInPartHoldsUpOthersUntilItIsFinished(t *testing.T) {
	b := onDuckDB(t)
	b.Job("sum", "", task("gold", "", sumUp))
	for _, tasks := range [][]string{
		{task("clear", "", "DELETE FROM s"), task("load", "depends_on: [clear]", tripwire, "INSERT INTO s FROM bronze")},
		{task("load", "", "DELETE FROM s", "CHECKPOINT", tripwire, "INSERT INTO s FROM bronze")},
	} {
		b.Job("silver", "", tasks...)
		b.SQL("INSERT INTO broken VALUES (1)")
		id := b.begin("run silver")
		b.Wait(id)
		b.blocked("run sum", ".s is partial", "`rerun "+id+"`")
		b.SQL("DELETE FROM broken")
		b.Wait(b.begin("rerun " + id))
		b.runs("run sum", "completed: gold=completed")
	}
}

func TestAWriteWhoseOutcomeIsUnknownHoldsUpOthers(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("silver", "", task("load", "", loadDay+" /* lost */"))
		b.Job("sum", "", task("gold", "", sumUp))
		b.LoseAnswer("lost")
		b.runs("run silver with day = 2020-03-01", "failed: load=failed")
		b.runs("run silver with day = 2020-03-02", "completed: load=completed")
		b.blocked("run sum", ".s is unknown")
		b.yes(b.ask("accept s", report.Confirm), report.Started)
		b.runs("run sum", "completed: gold=completed")
	})
}

func TestARerunBuildsOnItsOwnDay(t *testing.T) {
	onBoth(t, func(b bot) {
		const fill = "INSERT INTO stage SELECT * FROM bronze WHERE day = " + day
		b.SQL("CREATE TABLE stage (day DATE, amount INT)")
		gold := task("gold", "depends_on: [stage]", tripwire, "INSERT INTO gold SELECT sum(amount) FROM stage WHERE "+day+" IS NOT NULL")
		for _, staging := range [][]string{
			{task("stage", "", "DROP TABLE stage", "CREATE TABLE stage AS SELECT * FROM bronze WHERE day = "+day)},
			{task("stage", "", "DELETE FROM stage WHERE amount IS NOT NULL", fill)},
			{task("clear", "", "TRUNCATE stage"), task("stage", "depends_on: [clear]", fill)},
			{task("stage", "", "TRUNCATE stage", fill, "SELECT assert_true(count(*) > 0, 'empty') FROM stage")},
		} {
			b.T.Log(staging)
			b.Job("sales", "", append(staging, gold)...)
			b.SQL("DELETE FROM gold", "INSERT INTO broken VALUES (1)")
			first := b.begin("run sales with day = 2020-03-01")
			b.Wait(first)
			b.SQL("DELETE FROM broken")
			b.Wait(b.begin("run sales with day = 2020-03-02"))
			b.Wait(b.begin("rerun " + first))
			b.has("7 100", "total", "gold")
			b.Wait(b.begin("run sales with day = 2020-03-02 only gold"))
			b.has("7 7 100", "total", "gold")
		}
	})
}

func TestARerunRepeatsNoLoadWhoseRowsStillStand(t *testing.T) {
	b := onDuckDB(t)
	b.SQL("CREATE TABLE log (n INT)")
	for _, c := range []struct {
		load []string
		yes  bool
	}{
		{[]string{loadDay}, false},
		{[]string{"DELETE FROM s WHERE day = " + day, loadDay}, false},
		{[]string{"DELETE FROM s WHERE day < DATE '2000-01-01'", loadDay}, false},
		{[]string{"TRUNCATE s", loadDay, "INSERT INTO log VALUES (1)"}, true},
	} {
		b.Job("sales", "", task("load", "", c.load...), task("gold", "depends_on: [load]", tripwire, sumUp+" WHERE day = "+day))
		b.SQL("INSERT INTO broken VALUES (1)")
		first := b.runs("run sales with day = 2020-03-01", "failed: load=completed gold=failed")
		b.SQL("DELETE FROM broken")
		b.runs("run sales with day = 2020-03-02", "completed: load=completed gold=completed")
		if c.yes {
			b.Ends(b.confirmed("rerun "+first.ID, "load writes", ".log again"), "completed: load=completed gold=completed")
		} else {
			b.runs("rerun "+first.ID, "completed: load=not_selected gold=completed")
		}
	}
}
