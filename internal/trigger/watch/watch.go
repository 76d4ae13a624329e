// Package watch is what a type of trigger is made of: its Kind, its Watcher, and the ways in which that reads the store and starts runs.
package watch

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/store"
)

// Recheck is how soon an edit to a job's triggers is noticed, or a watcher that panicked is tried again.
const Recheck = 10 * time.Second

// OnTime is how late something may be seen without counting as missed, or as a clock that was set back.
const OnTime = time.Minute

// Kind declares a type of trigger.
type Kind struct {
	Name string
	Keys func() job.TriggerKeys // nil for a watcher that has no type of its own
	// A type has either Watch, which makes the watcher that starts its runs, or Called, when it is called from outside as a webhook is.
	Watch  func(Bot) Watcher
	Called bool
	// OnRunEnd has its watcher look at once when a run ends or is parked.
	OnRunEnd bool
}

// Bot is what a watcher works with.
type Bot struct {
	*dispatch.Dispatcher
	Log  *slog.Logger
	Wake func() // has its Tick called soon
	// Lag is how long Resumed may go by its last listing of the jobs folder, so that not every run's end costs one.
	Lag time.Duration

	ListedAt time.Time // set by Resumed
}

// Watcher compares its state in the store with the clock, the files or the runs, and fires for the difference.
// It moves that state on in the dispatch.Commit that fires, so an event starts one run whatever crashes, and a lost wake-up loses nothing.
// One that is an io.Closer is closed at the end.
type Watcher interface {
	// Tick fires what is due at now, and says when to call it next. It passes over jobs whose switch, in store.Schedules, is off.
	Tick(ctx context.Context, now time.Time) (next time.Time, err error)
}

// Of returns a job's triggers of one type, or the zero value.
func Of[T job.Trigger](j *job.Job) (none T) {
	for _, trigger := range j.Triggers {
		if found, ok := trigger.(T); ok {
			return found
		}
	}
	return none
}

// Untimed is part of verb.Switched, for a trigger that goes by events and not by the clock.
type Untimed struct{}

func (Untimed) NextRun(*store.Tx, *job.Job, time.Time) time.Time { return time.Time{} }

func (Untimed) Missed(*store.Tx, *job.Job, time.Time, time.Time) (string, []report.Action) {
	return "", nil
}

// Read copies out the records of a table that are under a prefix, by the rest of their keys.
func Read[T any](b Bot, table store.Table[T], prefix string) (map[string]T, error) {
	records := map[string]T{}
	err := b.View(func(tx *store.Tx) error {
		for key, record := range table.All(tx, prefix) {
			records[strings.TrimPrefix(key, prefix)] = record
		}
		return nil
	})
	return records, err
}

// IsOn reads a job's switch.
func IsOn(tx *store.Tx, name string) bool {
	state, _ := store.Schedules.Get(tx, name)
	return state.Enabled
}

// Resumed lists the jobs that are on and have a type of trigger, each as its file stands now.
// One whose file does not load is left out, and its events wait for it.
func (b *Bot) Resumed(kind string) (jobs []*job.Job, err error) {
	if time.Since(b.ListedAt) >= b.Lag {
		b.ListedAt = time.Now()
	}
	listed, _ := b.Jobs().AsOf(b.ListedAt).All()
	err = b.View(func(tx *store.Tx) error {
		listed = slices.DeleteFunc(listed, func(j *job.Job) bool { return j.Triggers[kind] == nil || !IsOn(tx, j.Name) })
		return nil
	})
	for _, was := range listed {
		if j, err := b.Jobs().Find(was.Name); err == nil && j.Name == was.Name && j.Triggers[kind] != nil {
			jobs = append(jobs, j)
		}
	}
	return jobs, err
}

// mostInCommit bounds how long a watcher's commit keeps a person's request waiting.
const mostInCommit = 100

// CommitEach makes a change for each item, many to a commit. One that fails or panics holds up no other.
func CommitEach[T any](ctx context.Context, b Bot, items []T, change func(dispatch.Commit, T) error) (err error) {
	for some := range slices.Chunk(items, mostInCommit) {
		err = errors.Join(err, b.Commit(ctx, func(c dispatch.Commit) (err error) {
			for _, item := range some {
				if fault.Contain(b.Log, "a trigger", func() { err = errors.Join(err, change(c, item)) }) {
					err = errors.Join(err, fault.From(nil))
				}
			}
			return err
		}))
	}
	return err
}

// CommitFor makes a change for each of the jobs that is still on.
func (b Bot) CommitFor(ctx context.Context, jobs []*job.Job, change func(dispatch.Commit, *job.Job) error) error {
	return CommitEach(ctx, b, jobs, func(c dispatch.Commit, j *job.Job) error {
		if !IsOn(c.Tx, j.Name) {
			return nil
		}
		return change(c, j)
	})
}

// Earliest returns the earlier of two times. A zero b means never.
func Earliest(a, b time.Time) time.Time {
	if !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Seconds reads a key such as poll_seconds.
func Seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }
