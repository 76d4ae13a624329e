package trigger

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/serial"
	"medallion-bot/internal/trigger/watch"
)

// Watchers is those that go by events, and the deadline's, for a test to tick at times of its choosing.
type Watchers struct {
	all   []watch.Watcher
	Woken serial.Signal
}

func NewWatchers(d *dispatch.Dispatcher, log *slog.Logger) *Watchers {
	w := &Watchers{Woken: serial.NewSignal()}
	for _, k := range kinds {
		if k.Watch != nil && k.Name != "schedule" {
			w.all = append(w.all, k.Watch(watch.Bot{Dispatcher: d, Log: log, Wake: w.Woken.Raise}))
		}
	}
	return w
}

func (w *Watchers) Tick(ctx context.Context, now time.Time) (err error) {
	for _, one := range w.all {
		_, failure := one.Tick(ctx, now)
		err = errors.Join(err, failure)
	}
	return err
}

func (w *Watchers) Close() {
	for _, one := range w.all {
		if closer, ok := one.(io.Closer); ok {
			closer.Close()
		}
	}
}

// Followers is the types that other jobs set off.
var Followers = []watch.Kind{afterKind, tableKind}
