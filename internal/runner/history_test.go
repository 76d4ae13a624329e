package runner

import (
	"testing"
	"time"

	"medallion-bot/internal/dag"
)

func TestAWaitForTheWarehouseIsNoPartOfTheUsualDuration(t *testing.T) {
	began := time.Date(2027, time.January, 1, 3, 0, 0, 0, time.UTC)
	run := &dag.Run{StartedAt: began, FinishedAt: began.Add(80 * time.Second), Tasks: []dag.Task{
		{Result: dag.Result{Waited: 74 * time.Second}}, {Result: dag.Result{Waited: 75 * time.Second}}, {},
	}}
	if got := working(run); got != 5*time.Second {
		t.Errorf("got %v, want 5s", got)
	}
}
