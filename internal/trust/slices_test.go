package trust_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/report"
)

func TestOneRegionsSuccessDoesNotHideAnothersFailure(t *testing.T) {
	b := onDuckDB(t)
	b.SQL("CREATE TABLE closed AS SELECT 'DE' AS region")
	sales := []string{task("load", "", "SELECT assert_true(count(*) = 0, 'closed') FROM closed WHERE region = {{ params.region }}", loadDay)}
	b.Job("sales", "parameters: {region: ES}", sales...)
	b.runs("run sales with day = 2020-03-01, region = DE", "failed: load=failed")
	b.runs("run sales with day = 2020-03-01, region = FR", "completed: load=completed")
	b.is("failed failed loaded missing", b.days("days sales"), b.days("days sales with region = DE"), b.days("days sales with region = FR"),
		b.days("days sales with region = ES"))
	b.ask("backfill sales from 2020-03-01 to 2020-03-01 with region = FR missing only", report.Answered, "No day")

	b.SQL("DELETE FROM closed")
	offer := b.ask("days sales", report.Answered).Actions[0]
	b.contains(offer.Label, "region = DE")
	b.backfill(b.yes(b.press(offer, report.Confirm, "1 day"), report.Started).Backfill.ID)
	b.Job("sales", "parameters: {region: ES, added: 1}", append(sales, task("more", "", "SELECT {{ params.added }}"))...)
	b.is("loaded", b.days("days sales"))
	b.ask("backfill sales from 2020-03-01 to 2020-03-01 with region = DE missing only", report.Answered, "No day")
}

func TestADayFollowsAPartialRunThatLoadsIt(t *testing.T) {
	b := onDuckDB(t)
	b.silverJob(task("dims", "backfill: once", "CREATE OR REPLACE TABLE dims AS SELECT 1 AS n"))
	b.Wait(b.begin("run silver with day = 2020-03-01"))
	for _, c := range [][3]string{
		{"INSERT INTO bronze VALUES ('2020-03-01', -5)", "from load", "failed"},
		{"SELECT 1", "only dims", "failed"},
		{"DELETE FROM bronze WHERE amount < 0", "from load", "loaded"},
		{"SELECT 1", "only load", "unchecked"},
		{"SELECT 1", "only dq", "loaded"},
	} {
		b.SQL(c[0])
		b.Wait(b.begin("run silver with day = 2020-03-01 " + c[1]))
		b.is(c[2], b.days("days silver"))
	}
}

func TestTheDaysOfALiveBackfillAreNotMissing(t *testing.T) {
	b := onDuckDB(t)
	b.silverJob()
	const gaps = "backfill silver from 2020-03-01 to 2020-03-04 missing only"
	early := b.ask(gaps, report.Confirm, "4 days")
	reached, release := b.Hold("2020-03-02")
	id := b.confirmed("backfill silver from 2020-03-01 to 2020-03-04")
	<-reached
	const all = "days silver from 2020-03-01 to 2020-03-04"
	b.is("unchecked running pending pending 0", b.days(all), len(b.ask(all, report.Answered).Actions))
	b.ask(gaps, report.Answered, "No day")
	b.yes(early, report.Answered, "No day")
	release()
	b.backfill(id)
	b.is("4", b.Sent("INSERT INTO s "))
}

func TestResumingPassesOverTheDaysLoadedSince(t *testing.T) {
	for _, loaded := range []string{"03 04 05 06", "04 06", "03"} {
		t.Run(loaded, func(t *testing.T) {
			b := onDuckDB(t)
			b.SQL("CREATE TABLE closed AS SELECT DATE '2020-03-03' AS day")
			b.Job("sales", "", task("load", "", "SELECT assert_true(count(*) = 0, 'closed') FROM closed WHERE day = "+day, loadDay))
			stopped := b.backfill(b.confirmed("backfill sales from 2020-03-01 to 2020-03-06"))
			b.SQL("DELETE FROM closed")
			for date := range strings.FieldsSeq(loaded) {
				b.runs("run sales with day = 2020-03-"+date, "completed: load=completed")
			}
			b.ask("rerun "+stopped.ID, report.Started)
			b.is("6 loaded", report.Tally(b.backfill(stopped.ID).Days))
			b.has("1 1 1 1 7 100", "amount", "s")
		})
	}
}

func TestARepairHappensOnce(t *testing.T) {
	b := onDuckDB(t)
	bad := b.spoil()
	reload, rerun := bad.Actions[0], bad.Actions[1]
	again := b.Ends(b.press(reload, report.Started).Run.ID, "failed: load=completed dq=failed")
	late := b.press(reload, report.Confirm, "as run "+again.ID+", which is failed")

	b.SQL("DELETE FROM bronze WHERE amount < 0")
	repair := b.runs("reload "+bad.ID, "completed: load=completed dq=completed")
	repaired := "already repaired by run " + repair.ID
	b.press(reload, report.Refused, repaired)
	b.press(rerun, report.Refused, repaired)
	b.yes(late, report.Refused, repaired)
	b.is("3", b.Sent("INSERT INTO s "))
	b.Ends(b.confirmed("reload "+bad.ID, repaired), "completed: load=completed dq=completed")
}

func TestAFreshRunOfTheSliceIsARepairToo(t *testing.T) {
	b := onDuckDB(t)
	bad := b.spoil()
	b.SQL("DELETE FROM bronze WHERE amount < 0")
	fresh := b.runs("run silver with day = 2020-03-01", "completed: load=completed dq=completed")
	b.press(bad.Actions[0], report.Refused, "already repaired by run "+fresh.ID)
	b.ask("rerun "+bad.ID, report.Confirm, "already repaired by run "+fresh.ID)
}

func TestAYesOrAButtonIsForTheJobThatWasShown(t *testing.T) {
	b := onDuckDB(t)
	b.silverJob()
	plan, asked := b.ask("plan silver with day = 2020-03-01", report.Answered), b.ask("backfill silver from 2020-03-01 to 2020-03-02", report.Confirm)
	b.silverJob(task("added", "", "DELETE FROM bronze"))
	b.press(plan.Actions[0], report.Refused, "has changed")
	b.yes(asked, report.Refused, "has changed")
	b.is("0", b.Sent("DELETE FROM"))
}

func TestReloadingEveryDayShowsItsPlanAndHappensOnce(t *testing.T) {
	b := onDuckDB(t)
	b.silverJob()
	b.SQL("INSERT INTO bronze VALUES ('2020-03-01', -5)")
	stopped := b.backfill(b.confirmed("backfill silver from 2020-03-01 to 2020-03-02"))
	b.SQL("DELETE FROM bronze WHERE amount < 0")
	first, second := b.press(stopped.Actions[0], report.Confirm, "2 days"), b.press(stopped.Actions[0], report.Confirm)
	again := b.backfill(b.yes(first, report.Started).Backfill.ID)
	b.is("completed "+again.ID+" status "+again.ID, again.Status, b.backfill(stopped.ID).RerunAs, b.backfill(stopped.ID).Actions[0].Command)
	b.yes(second, report.Refused, "already started over as "+again.ID)
	b.press(stopped.Actions[0], report.Refused, "already started over")
}

func TestReloadingABackfillThatHasNothingLeftToRunIsRefused(t *testing.T) {
	b := onDuckDB(t)
	b.silverJob()
	b.runs("run silver with day = 2020-03-01 only load", "completed: load=completed dq=not_selected")
	id := b.confirmed("backfill silver from 2020-03-01 to 2020-03-01 missing only", "only the closing tasks")
	b.is("completed", b.backfill(id).Status)
	b.Job("silver", "", task("load", "", loadDay))
	b.ask("reload "+id, report.Refused, "nothing to reload")
}

// A gate over one day's bad rows says nothing of the other days, though it reads no date itself.
func TestAGateOnOneDaysEvidenceChecksOnlyThatDay(t *testing.T) {
	const badRows, noRows = "SELECT * FROM s WHERE amount < 0 AND day = " + day, "count(*) = 0, 'negative amount') FROM bad"
	for name, c := range map[string]struct {
		collect                      []string
		rule, stopped, afterOtherDay string
	}{
		"emptied": {[]string{"TRUNCATE bad", "INSERT INTO bad " + badRows}, noRows, "unchecked failed missing", "unchecked"},
		"pruned":  {[]string{"DELETE FROM bad WHERE day >= " + day, "INSERT INTO bad " + badRows}, noRows, "unchecked failed missing", "unchecked"},
		"counted": {[]string{"SELECT count(*) AS n FROM (" + badRows + ") AS found"}, "{{ tasks.collect.n }} = 0, 'no')", "unchecked failed missing", "unchecked"},
		"kept":    {[]string{"DELETE FROM bad WHERE day = " + day, "INSERT INTO bad " + badRows}, noRows, "unchecked unchecked unchecked", "loaded"},
	} {
		t.Run(name, func(t *testing.T) {
			b := onDuckDB(t)
			b.SQL("CREATE TABLE bad (day DATE, amount INT)", "INSERT INTO bronze VALUES ('2020-03-02', -5)")
			checked := []string{task("load", "", "DELETE FROM s WHERE day = "+day, loadDay), task("collect", "depends_on: [load]", c.collect...),
				task("dq", "depends_on: [collect], backfill: once", "SELECT assert_true("+c.rule)}
			b.Job("silver", "", append(checked, task("sum", "depends_on: [dq], backfill: once", sumUp))...)
			const all = "days silver from 2020-03-01 to 2020-03-03"
			stopped := b.backfill(b.confirmed("backfill silver from 2020-03-01 to 2020-03-03"))
			b.is(c.stopped, b.days(all))
			b.has("", "total", "gold")

			b.SQL("DELETE FROM bronze WHERE amount < 0")
			b.backfill(b.confirmed("reload " + stopped.ID))
			b.is("loaded loaded loaded ok", b.days(all), b.state("s"))
			b.has("108", "total", "gold")

			b.Job("silver", "", append(checked, task("peek", "depends_on: [dq]", "SELECT count(*) FROM s"))...)
			b.runs("run silver with day = 2020-03-01 through collect", "completed: load=completed collect=completed dq=not_selected peek=not_selected")
			b.runs("run silver with day = 2020-03-03", "completed: load=completed collect=completed dq=completed peek=completed")
			b.is(c.afterOtherDay, b.days("days silver from 2020-03-01 to 2020-03-01"))
		})
	}
}
