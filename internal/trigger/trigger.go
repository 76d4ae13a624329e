// Package trigger starts runs that nobody asks for. Each type declares its keys in the job file, its wording, and when it fires.
package trigger

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/serial"
	"medallion-bot/internal/trigger/files"
	"medallion-bot/internal/trigger/schedule"
	"medallion-bot/internal/trigger/watch"
	"medallion-bot/internal/trigger/webhook"
)

var kinds = []watch.Kind{schedule.Kind, webhook.Kind, afterKind, tableKind, files.Kind, files.BucketsKind, continuousKind, deadlineKind, timersKind}

func init() {
	for _, k := range kinds {
		if k.Called == (k.Watch != nil) {
			panic("the trigger " + k.Name + " must either have a Watch or be Called")
		}
		if k.Keys != nil {
			job.RegisterTrigger(k.Name, k.Keys)
		}
	}
}

// minTickInterval is the least time between two ticks of a watcher, so that a burst of wake-ups costs one.
const minTickInterval = 50 * time.Millisecond

// Run fires triggers until ctx ends. Each type has a goroutine, so a slow one holds up no other.
func Run(ctx context.Context, d *dispatch.Dispatcher, log *slog.Logger) {
	var watching sync.WaitGroup
	defer watching.Wait()
	var signals []serial.Signal
	for _, k := range kinds {
		if k.Watch != nil {
			woken := serial.NewSignal()
			signals = append(signals, woken)
			watching.Go(func() { run(ctx, k, d, log, woken) })
		}
	}
	for {
		select {
		case <-d.Switched():
			for _, woken := range signals {
				woken.Raise()
			}
		case <-ctx.Done():
			return
		}
	}
}

func run(ctx context.Context, k watch.Kind, d *dispatch.Dispatcher, log *slog.Logger, woken serial.Signal) {
	if k.OnRunEnd {
		defer d.Subscribe(func(change dispatch.Change) {
			if change.Ended || change.Parked {
				woken.Raise()
			}
		})()
	}
	w := k.Watch(watch.Bot{Dispatcher: d, Log: log, Lag: time.Second, Wake: woken.Raise})
	if closer, ok := w.(io.Closer); ok {
		defer closer.Close()
	}
	for ctx.Err() == nil {
		// Dispatch has logged a store that fails, and an event refused by a full queue stays due.
		next := time.Now().Add(watch.Recheck)
		fault.Contain(log, "the trigger "+k.Name, func() { next, _ = w.Tick(ctx, time.Now()) })
		select {
		case <-time.After(minTickInterval):
		case <-ctx.Done():
		}
		select {
		case <-time.After(time.Until(next)):
		case <-woken:
		case <-ctx.Done():
		}
	}
}
