package pattern

import (
	"context"
	"slices"
	"sync"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
)

type tableKey struct{ datasource, table string }

// turns holds a channel of capacity one for each table that a medallion task has written.
var turns sync.Map

// lockTargets makes medallion tasks that write one table take turns. The runner keeps
// different jobs apart, but not parallel tasks of one run, or overlapping runs of one job.
func lockTargets(ctx context.Context, spec *job.Task) (unlock func(), err error) {
	var held []chan struct{}
	unlock = func() {
		for _, turn := range held {
			<-turn
		}
	}
	for _, table := range slices.Compact(slices.Sorted(slices.Values(spec.Writes))) {
		entry, _ := turns.LoadOrStore(tableKey{spec.Datasource, table}, make(chan struct{}, 1))
		select {
		case entry.(chan struct{}) <- struct{}{}:
			held = append(held, entry.(chan struct{}))
		case <-ctx.Done():
			unlock()
			return nil, engine.StoppedError()
		}
	}
	return unlock, nil
}
