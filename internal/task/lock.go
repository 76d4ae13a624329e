package task

import (
	"context"
	"slices"
	"sync"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/words"
)

// turns holds a channel of capacity one for each table that a task has written, by its identity.
var turns sync.Map

// lockTargets makes tasks that write one table take turns. The runner keeps
// different jobs apart, but not parallel tasks of one run, or overlapping runs of one job.
func lockTargets(ctx context.Context, work Work) (unlock func(), err error) {
	var held []chan struct{}
	unlock = func() {
		for _, turn := range held {
			<-turn
		}
	}
	for _, table := range slices.Compact(slices.Sorted(slices.Values(words.Each(work.Task.Writes, work.Identity)))) {
		entry, _ := turns.LoadOrStore(table, make(chan struct{}, 1))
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
