package outbox

import (
	"testing"

	"medallion-bot/internal/report"
)

func TestAPartialRunRepairsWhenItLoadsItsDayAndLeavesOutNoFailedGate(t *testing.T) {
	for _, c := range []struct {
		failed         report.Task
		loadsDay, want bool
	}{
		{report.Task{Status: report.Completed, Gate: true}, false, true},
		{report.Task{Status: report.Skipped}, true, true},
		{report.Task{Status: report.Skipped}, false, false},
		{report.Task{Status: report.Skipped, Gate: true}, true, false},
	} {
		c.failed.Name = "failed"
		if got := passed(&report.Run{Partial: true, LoadsDay: c.loadsDay, Tasks: []report.Task{c.failed}}, "failed"); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
