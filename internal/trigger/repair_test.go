package trigger_test

import (
	"strings"
	"testing"

	"medallion-bot/internal/command"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

// onBlockedFollower has run 2 of silver fail its gate, and run 3 of gold blocked by that. The table is then mended, and yet to be checked.
func onBlockedFollower(t *testing.T, gold []string, test func(*world)) {
	t.Parallel()
	for name, trigger := range map[string]string{"table": "{type: table, tables: [orders]}", "after": "{type: after, jobs: [silver]}"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", map[string]string{
				"silver": spec("", "CREATE OR REPLACE TABLE names AS SELECT 1 AS n", "CREATE OR REPLACE TABLE orders AS FROM bronze",
					"SELECT assert_true(min(n) > (SELECT min(n) FROM floors), 'low') FROM orders", "SELECT 1 AS tail"),
				"gold":  spec("triggers: ["+trigger+"]", gold...),
				"setup": spec("", "CREATE TABLE bronze AS SELECT 1 AS n", "CREATE TABLE floors AS SELECT 5 AS n", "CREATE TABLE totals (n INT)"),
			})
			w.do("run setup", "resume gold", "run silver", "run gold")
			w.sql("UPDATE floors SET n = 0")
			w.settlesAt("gold", 1)
			test(w)
		})
	}
}

const addTotal = "INSERT INTO totals SELECT sum(n) AS held FROM orders"

func TestATriggerDoesNotRepeatARepair(t *testing.T) {
	onBlockedFollower(t, []string{"SELECT 1", addTotal}, func(w *world) {
		w.do("rerun all failed")
		w.settlesAt("gold", 2)
		w.do("run silver")
		w.settlesAt("gold", 3)
	})
}

func TestATriggerDoesNotRepeatARepairThatIsUnderWay(t *testing.T) {
	onBlockedFollower(t, []string{addTotal}, func(w *world) {
		reached, release := w.Hold("held")
		w.do("reload 2")
		w.send("rerun 3")
		<-reached
		w.tick()
		release()
		w.settlesAt("gold", 2)
	})
}

func TestATriggerRunsWhatARepairLeftOnOldRows(t *testing.T) {
	onBlockedFollower(t, []string{"CREATE OR REPLACE TABLE listed AS FROM names", addTotal}, func(w *world) {
		w.do("reload 2", "rerun 3")
		w.settlesAt("gold", 3)
	})
}

func TestARepairDoesNotRepeatATriggersRun(t *testing.T) {
	onBlockedFollower(t, []string{addTotal}, func(w *world) {
		press := func(want string) {
			w.t.Helper()
			reply := w.Dispatcher.Handle(w.t.Context(), dispatch.Request{Caller: operator, Command: &command.Command{Verb: command.Rerun, Run: "3"}})
			if reply.Outcome != report.Refused || !strings.Contains(reply.Text, want) {
				w.t.Errorf("%s: %s, want %q", reply.Outcome, reply.Text, want)
			}
		}
		w.do("reload 2")
		reached, release := w.Hold("held")
		w.now = w.now.AddDate(0, 0, 1) // the job reads no date, so another day's run repairs it too
		w.tick()
		<-reached
		press("already being run again, as run 6")
		release()
		w.settlesAt("gold", 2)
		press("already repaired by run 6")
	})
}

func TestAPartialRunThatRepairsADayCountsAsWhole(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"up":   spec(byDay+"\n"+deadlineAgo(), "SELECT 1", readsDay+" FROM needed", "SELECT 2"),
		"down": spec(byDay+"\ntriggers: [{type: after, jobs: [up]}]", readsDay),
	})
	w.backdate("up")
	w.do("resume down", "run up day=2026-01-01", "run up day=2026-01-01 from t1", "run up day=2026-01-02 from t1")
	w.sql("CREATE TABLE needed (a INT)")
	w.do("run up day=2026-01-02 from t1") // no whole run was ever asked for that day
	w.ran("down")
	w.audited("deadline", "late")
	w.do("run up day=2026-01-01 from t1")
	w.ran("down", "2026-01-01")
	w.audited("deadline", "late", "resolved Run 6 completed")
	w.do("run up day=2026-01-01 from t1")
	w.ran("down", "2026-01-01")
}

func TestAfterWaitsForASiblingsBackfillToReachTheDay(t *testing.T) {
	w := newWorld(t, "", map[string]string{
		"a": spec(byDay, readsDay), "b": spec(byDay, readsDay+" AS held"),
		"down": spec(byDay+"\ntriggers: [{type: after, jobs: [a, b]}]", readsDay),
	})
	w.do("run b day=2026-01-02", "resume down")
	_, release := w.Hold("held")
	w.send("backfill b from 2026-01-01 to 2026-01-02")
	w.await(w.send("run a day=2026-01-02").Run.ID)
	w.tick()
	w.count("down", 0)
	release()
	w.ran("down", "2026-01-02")
}

func TestARunForAnEarlierDayRepairsAJobThatReadsNoDate(t *testing.T) {
	w := newWorld(t, "", map[string]string{"up": spec(byDay, readsDay), "down": spec("triggers: [{type: after, jobs: [up]}]", "SELECT * FROM needed")})
	w.do("resume down", "run up day=2026-01-01", "run up day=2026-01-02")
	w.ran("down", "2026-01-01 failed", "2026-01-02 failed")
	w.sql("CREATE TABLE needed (a INT)")
	w.do("rerun 3")
	if text := w.send("summary").Text; !strings.Contains(text, "Nothing needs a person") {
		t.Error(text)
	}
}
