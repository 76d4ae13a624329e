package schedule

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/store"
	"medallion-bot/internal/trigger/watch"
)

// mostCaughtUp bounds what `catch_up: all` queues at once; older slots are reported.
const mostCaughtUp = 1000

// Gate is the part of dispatch that a Clock uses.
type Gate interface {
	Jobs() *job.Library
	View(func(*store.Tx) error) error
	Commit(context.Context, func(dispatch.Commit) error) error
}

// Clock fires the schedules of one process.
type Clock struct {
	Dispatcher Gate
	Log        *slog.Logger
	Started    time.Time // slots before this were missed, however recent

	looked time.Time // when the job files were last read
}

// Tick fires what is due at now, and says when to call it next.
func (c *Clock) Tick(ctx context.Context, now time.Time) (next time.Time, err error) {
	next = now.Add(watch.Recheck)
	now = now.Round(0) // slots go by the wall clock, which can be set back
	if now.Before(c.Started) {
		c.Started = now.Add(-watch.OnTime)
	}
	timetables, err := c.timetables()
	var firing errgroup.Group // together, so that the jobs of one slot share commits
	for _, t := range timetables {
		var slots dueSlots
		err = errors.Join(err, c.containPanic(ctx, t, now, func() error {
			next, slots = watch.Earliest(next, t.Triggers.next(now)), c.due(t, now)
			return nil
		}))
		if t.Edited && !slots.Through.IsZero() || slots.SetBack || len(slots.Due)+len(slots.Missed) > 0 {
			firing.Go(func() error { return c.containPanic(ctx, t, now, func() error { return c.fire(ctx, t, slots) }) })
		}
	}
	c.looked = now
	return next, errors.Join(err, firing.Wait())
}

// containPanic lets a panic cost one job its slots up to now, and nothing else.
func (c *Clock) containPanic(ctx context.Context, t timetable, now time.Time, work func() error) (err error) {
	if fault.Contain(c.Log, "the schedule of "+t.Job, func() { err = work() }) {
		return c.abandon(ctx, t, now)
	}
	return err
}

func (c *Clock) due(t timetable, now time.Time) dueSlots {
	// Through is also a little ahead of now when a schedule was switched on just as this tick began.
	slots := dueSlots{Through: now, SetBack: t.Through.Sub(now) > watch.OnTime}
	for _, trigger := range t.Triggers {
		from, mode := t.Through, trigger.catchUp
		switch {
		case slots.SetBack:
			from = now.Add(-watch.OnTime)
		case t.Edited && c.looked.After(from): // the new schedule was written after the last look, so it has no earlier slots
			from = c.looked
		case t.Edited && c.looked.IsZero(): // edited while the bot was down, at a time that nobody knows
			mode = catchUpNone
		}
		var passed []time.Time
		for slot := trigger.Next(from); !slot.IsZero() && !slot.After(now); slot = trigger.Next(slot) {
			if !t.HasFired(slot) {
				passed = append(passed, slot)
			}
		}
		run := min(len(passed), c.toRun(mode, passed, now))
		slots.Missed = append(slots.Missed, passed[:len(passed)-run]...)
		slots.Due = append(slots.Due, passed[len(passed)-run:]...)
	}
	slots.Due = ordered(slots.Due)
	slots.Missed = slices.DeleteFunc(ordered(slots.Missed), func(slot time.Time) bool {
		_, due := slices.BinarySearchFunc(slots.Due, slot, time.Time.Compare)
		return due
	})
	return slots
}

// toRun is how many of the newest passed slots may run.
func (c *Clock) toRun(mode catchUp, passed []time.Time, now time.Time) int {
	switch {
	case mode == catchUpAll:
		return mostCaughtUp
	case mode == catchUpLatest:
		return 1
	case len(passed) > 0 && !passed[len(passed)-1].Before(c.Started) && now.Sub(passed[len(passed)-1]) < watch.OnTime:
		return 1
	default:
		return 0
	}
}

// ordered also makes one slot of two triggers that meet.
func ordered(slots []time.Time) []time.Time {
	slices.SortFunc(slots, time.Time.Compare)
	return slices.CompactFunc(slots, time.Time.Equal)
}
