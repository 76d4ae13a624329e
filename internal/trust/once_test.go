package trust_test

import (
	"testing"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/report"
)

func TestARunWithANewParameterRepairsTheSliceOfItsDefault(t *testing.T) {
	b := onDuckDB(t)
	load := task("load", "", tripwire, loadDay)
	b.Job("silver", "", load)
	b.SQL("INSERT INTO broken VALUES (1)")
	failed := b.runs("run silver"+firstDay, "failed: load=failed")
	b.SQL("DELETE FROM broken")
	b.Job("silver", "parameters: {region: de}", load, task("note", "", "SELECT {{ params.region }}"))
	b.runs("run silver"+firstDay+", region = fr", "completed: load=completed note=completed")
	b.ask("rerun all failed", report.Confirm, "run "+failed.ID)
	repair := b.runs("run silver"+firstDay, "completed: load=completed note=completed")
	b.ask("rerun all failed", report.Answered, "No failure is waiting")
	b.ask("summary", report.Answered, "Nothing needs a person")
	b.press(failed.Actions[0], report.Refused, "already repaired by run "+repair.ID)
}

func TestARepairStandsWhenItsDayFailsAnew(t *testing.T) {
	b := onDuckDB(t)
	b.Job("silver", "", task("load", "", tripwire, loadDay))
	b.SQL("INSERT INTO broken VALUES (1)")
	first := b.runs("run silver"+firstDay, "failed: load=failed")
	b.SQL("DELETE FROM broken")
	repair := b.runs("run silver"+firstDay, "completed: load=completed")
	b.SQL("INSERT INTO broken VALUES (1)")
	b.runs("run silver"+firstDay, "failed: load=failed")
	b.press(first.Actions[0], report.Refused, "already repaired by run "+repair.ID)
}

func TestRetentionKeepsTheRunThatABlockedJobIsToldToReload(t *testing.T) {
	b := onDuckDB(t)
	bad := b.spoil()
	b.ask("dismiss "+bad.ID, report.Started)
	if err := b.Dispatcher.Commit(t.Context(), func(c dispatch.Commit) error {
		for _, remove := range c.Expired(time.Now().Add(time.Hour)) {
			remove(c.Tx)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	b.ask("rerun all failed", report.Answered, "No failure is waiting")
	b.reportJob()
	b.blocked("run report", "`reload "+bad.ID+"`")
	b.SQL("DELETE FROM bronze WHERE amount < 0")
	b.runs("reload "+bad.ID, "completed: load=completed dq=completed")
	b.is("ok", b.state("s"))
}
