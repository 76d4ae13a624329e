package trust_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/report"
)

func TestGoldWaitsForALoadThatIsUnderWay(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("silver", "", task("clear", "", "DELETE FROM s"), task("load", "depends_on: [clear]", "INSERT /* held */ INTO s SELECT * FROM bronze"))
		b.Job("count", "", task("gold", "", "INSERT INTO gold SELECT count(*) FROM s"))
		b.Job("unrelated", "", task("a", "", "INSERT INTO fuse SELECT count(*) FROM bronze"))
		reached, release := b.Hold("held")
		loading := b.begin("run silver")
		<-reached
		counting := b.queued("run count", "run "+loading+" of silver, which writes")
		b.runs("run unrelated", "completed: a=completed")
		release()
		b.Ends(counting, "completed: gold=completed")
		b.has("10", "total", "gold")
	})
}

func TestNothingWritesSilverBetweenItsGateAndGold(t *testing.T) {
	b := onPostgres(t)
	b.SQL("CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'INSERT INTO s VALUES (NULL, -5)'; END $$",
		"CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'INSERT INTO s VALUES (NULL, -5) RETURNING 1'", "CREATE VIEW through AS SELECT * FROM s",
		"CREATE FUNCTION copied() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO s VALUES (NULL, -5); RETURN NEW; END $$",
		"CREATE TRIGGER copying AFTER INSERT ON fuse FOR EACH ROW EXECUTE FUNCTION copied()")
	for i, spoiler := range []string{"CALL p()", "SELECT f()", "INSERT INTO through VALUES (NULL, -5)", "INSERT INTO fuse VALUES (1)", ""} {
		held := "/* held" + strings.Repeat("!", i) + " */"
		b.SQL("DELETE FROM s", "DELETE FROM gold")
		b.Job("sales", "settings: {max_concurrent_runs: 2}", task("load", "", "INSERT INTO s VALUES (NULL, {{ params.amount }})"),
			task("dq", "depends_on: [load]", rule), task("gold", "depends_on: [dq]", sumUp+held))
		reached, release := b.Hold(held)
		first, command := b.begin("run sales with amount = 3"), "run sales with amount = -5"
		<-reached
		if spoiler != "" {
			command = "run spoil"
			b.Job("spoil", "", task("a", "", spoiler))
		}
		second := b.queued(command, "run "+first)
		release()
		b.Wait(second)
		b.has("3", "total", "gold")
	}
}

func TestATurnEndsWithTheLastTaskThatNeedsTheTable(t *testing.T) {
	b := onDuckDB(t)
	b.silverJob(task("slow", "depends_on: [dq], backfill: once", "INSERT /* held */ INTO fuse VALUES (1)"))
	b.Job("sum", "", task("gold", "", sumUp))
	reached, release := b.Hold("held")
	b.begin("run silver with day = 2020-03-01")
	<-reached
	b.runs("run sum", "completed: gold=completed")
	release()
}

func TestRunsThatOnlyAppendStillOverlap(t *testing.T) {
	b := onDuckDB(t)
	b.Job("append", "settings: {max_concurrent_runs: 2}", task("load", "", loadDay+" /* held */"))
	reached, release := b.Hold("held")
	b.begin("run append with day = 2020-03-01")
	second := b.begin("run append with day = 2020-03-02")
	<-reached
	<-reached
	release()
	b.Ends(second, "completed: load=completed")
}

func TestARunWaitsForABackfillThatHasYetToCheck(t *testing.T) {
	for last, want := range map[string]string{"1": "110", "-5": ""} {
		t.Run(last, func(t *testing.T) {
			b := onDuckDB(t)
			b.silverJob()
			b.Job("sum", "", task("gold", "", sumUp))
			b.SQL("INSERT INTO bronze VALUES ('2020-03-04', " + last + ")")
			_, releaseFirst := b.Hold("2020-03-01")
			reached, release := b.Hold("2020-03-03")
			id := b.confirmed("backfill silver from 2020-03-01 to 2020-03-04")
			first, second := b.queued("run sum", "run "), b.queued("run sum", "")
			behind := b.queued("run silver with day = 2020-03-09", "")
			releaseFirst()
			<-reached
			b.is("queued", b.Read(first).Status)
			release()
			b.Wait(id)
			b.Wait(second)
			b.Wait(behind)
			b.has(strings.TrimSpace(want+" "+want), "total", "gold")
		})
	}
}

func TestTwoPollersThatWaitForEachOthersTablesBothEnd(t *testing.T) {
	b := onDuckDB(t)
	b.SQL("CREATE TABLE a AS SELECT 1 AS n", "CREATE TABLE b AS SELECT 1 AS n")
	for own, other := range map[string]string{"a": "b", "b": "a"} {
		b.Job("fill-"+own, "", task("poll", "retry_count: 3", "SELECT /* held */ 1 / count(*) FROM "+other),
			task("copy", "depends_on: [poll]", "INSERT INTO "+own+" FROM "+other))
	}
	reached, release := b.Hold("held")
	first, second := b.begin("run fill-a"), b.begin("run fill-b")
	<-reached
	<-reached
	release()
	b.Wait(first)
	b.Wait(second)
	b.is("true", b.Read(first).Status == report.Completed || b.Read(second).Status == report.Completed)
}

func TestAForgottenDependencyIsAdded(t *testing.T) {
	b := onDuckDB(t)
	b.Job("sales", "", task("gold", "", sumUp), task("load", "", loadDay), task("dq", "depends_on: [load]", rule))
	b.runs("run sales with day = 2020-03-01", "completed: load=completed dq=completed gold=completed")
	b.has("100", "total", "gold")
	j, _ := b.Jobs.Find("sales")
	b.contains(j.Warnings.Error(), "gold runs after load", "gold runs after dq")
	b.contains(strings.Join(j.AddedOrder, " "), "gold runs after load, which writes")
	b.SQL("INSERT INTO bronze VALUES ('2020-03-02', -5)")
	b.runs("run sales with day = 2020-03-02", "failed: load=completed dq=failed gold=upstream_failed")

	b.Job("circle", "", task("a", "", "INSERT INTO fuse FROM broken"), task("b", "", "INSERT INTO main.broken FROM fuse"))
	_, broken := b.Jobs.All()
	b.contains(broken[0].Problems.Error(), "circle.yaml:", `Say with "depends_on"`)
}

func TestAnAddedDependencyGivesNoReasonToSkip(t *testing.T) {
	b := onDuckDB(t)
	b.Job("sales", "parameters: {reload: false}", task("load", "condition: params.reload", "INSERT INTO s FROM bronze"), task("gold", "", sumUp))
	b.runs("run sales", "completed: load=condition gold=completed")
}

func TestADependencyBehindAViewIsKeptToo(t *testing.T) {
	onBoth(t, func(b bot) {
		b.SQL("CREATE VIEW seen AS SELECT * FROM s")
		b.Job("sales", "settings: {fail_fast: false}", task("gold", "", "INSERT INTO gold SELECT sum(amount) FROM seen"),
			task("load", "", loadDay+" /* held */"), task("dq", "depends_on: [load]", rule))
		reached, release := b.Hold("held")
		id := b.begin("run sales with day = 2020-03-01")
		<-reached
		b.contains(b.Read(id).Tasks[0].Detail, "waits for load")
		release()
		b.Ends(id, "completed: gold=completed load=completed dq=completed")
		b.SQL("INSERT INTO bronze VALUES ('2020-03-02', -5)")
		b.runs("run sales with day = 2020-03-02", "failed: gold=failed load=completed dq=failed")
		b.has("100", "total", "gold")
	})
}
