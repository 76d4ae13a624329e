// Package schedule starts runs at their slots.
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
)

const (
	// recheck is how soon an edit to a job's triggers is noticed. Slots themselves are waited for exactly.
	recheck = 10 * time.Second
	// onTime is how late a slot may be seen without counting as missed.
	onTime = time.Minute
	// mostCaughtUp bounds what `catch_up: all` queues at once; older slots are reported.
	mostCaughtUp = 1000
)

// Run fires due slots until ctx ends.
func Run(ctx context.Context, d *dispatch.Dispatcher, log *slog.Logger) {
	clock := Clock{Dispatcher: d, Log: log, Started: time.Now()}
	for {
		// Dispatch has logged a store that fails, and a slot refused by a full queue stays due.
		next := time.Now().Add(recheck)
		fault.Contain(log, "reading the schedules", func() { next, _ = clock.Tick(ctx, time.Now()) })
		select {
		case <-time.After(time.Until(next)):
		case <-d.Rescheduled():
		case <-ctx.Done():
			return
		}
	}
}

// Dispatcher is the part of dispatch that a Clock uses.
type Dispatcher interface {
	Timetables(ctx context.Context) ([]dispatch.Timetable, error)
	Fire(ctx context.Context, t dispatch.Timetable, slots dispatch.Slots) error
	Abandon(ctx context.Context, t dispatch.Timetable, through time.Time) error
}

// Clock fires the schedules of one process.
type Clock struct {
	Dispatcher Dispatcher
	Log        *slog.Logger
	Started    time.Time // slots before this were missed, however recent

	looked time.Time // when the job files were last read
}

// Tick fires what is due at now, and says when to call it next.
func (c *Clock) Tick(ctx context.Context, now time.Time) (next time.Time, err error) {
	next = now.Add(recheck)
	now = now.Round(0) // slots go by the wall clock, which can be set back
	if now.Before(c.Started) {
		c.Started = now.Add(-onTime)
	}
	timetables, err := c.Dispatcher.Timetables(ctx)
	var firing errgroup.Group // together, so that the jobs of one slot share commits
	for _, t := range timetables {
		var slots dispatch.Slots
		err = errors.Join(err, c.alone(ctx, t, now, func() error {
			next, slots = soonest(t, now, next), c.due(t, now)
			return nil
		}))
		if t.Edited && !slots.Through.IsZero() || slots.SetBack || len(slots.Due)+len(slots.Missed) > 0 {
			firing.Go(func() error { return c.alone(ctx, t, now, func() error { return c.Dispatcher.Fire(ctx, t, slots) }) })
		}
	}
	c.looked = now
	return next, errors.Join(err, firing.Wait())
}

// alone lets a panic cost one job its slots up to now, and nothing else.
func (c *Clock) alone(ctx context.Context, t dispatch.Timetable, now time.Time, work func() error) (err error) {
	if fault.Contain(c.Log, "the schedule of "+t.Job, func() { err = work() }) {
		return c.Dispatcher.Abandon(ctx, t, now)
	}
	return err
}

// soonest returns the timetable's first slot after now, or limit if that comes first.
func soonest(t dispatch.Timetable, now, limit time.Time) time.Time {
	for _, trigger := range t.Triggers {
		if slot := trigger.Next(now); !slot.IsZero() && slot.Before(limit) {
			limit = slot
		}
	}
	return limit
}

func (c *Clock) due(t dispatch.Timetable, now time.Time) dispatch.Slots {
	// Through is also a little ahead of now when a schedule was switched on just as this tick began.
	slots := dispatch.Slots{Through: now, SetBack: t.Through.Sub(now) > onTime}
	for _, trigger := range t.Triggers {
		from, catchUp := t.Through, trigger.CatchUp
		switch {
		case slots.SetBack:
			from = now.Add(-onTime)
		case t.Edited && c.looked.After(from): // the edit is newer than that, so the slots before it were never its own
			from = c.looked
		case t.Edited && c.looked.IsZero(): // edited while the bot was down, at a time that nobody knows
			catchUp = job.CatchUpNone
		}
		var passed []time.Time
		for slot := trigger.Next(from); !slot.IsZero() && !slot.After(now); slot = trigger.Next(slot) {
			if !t.HasFired(slot) {
				passed = append(passed, slot)
			}
		}
		run := min(len(passed), c.toRun(catchUp, passed, now))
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
func (c *Clock) toRun(catchUp job.CatchUp, passed []time.Time, now time.Time) int {
	switch {
	case catchUp == job.CatchUpAll:
		return mostCaughtUp
	case catchUp == job.CatchUpLatest:
		return 1
	case len(passed) > 0 && !passed[len(passed)-1].Before(c.Started) && now.Sub(passed[len(passed)-1]) < onTime:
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
