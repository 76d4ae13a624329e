package dispatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"medallion-bot/internal/cadence"
	"medallion-bot/internal/command"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/mail"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
)

func cronsOf(j *job.Job) (crons []store.Cron) {
	for _, trigger := range j.Schedules {
		crons = append(crons, store.Cron{Cron: trigger.Cron, Zone: trigger.Zone.String()})
	}
	return crons
}

func (d *Dispatcher) prepareSwitch(x *exchange) (checker, error) {
	j, findErr := d.findJob(x)
	name := x.command.Job
	if x.command.Verb == command.Pause { // which must work on a job whose file is broken or gone
		return func(tx *store.Tx) (*order, error) {
			state, known := store.Schedules.Get(tx, name)
			if !known && findErr != nil {
				return nil, findErr
			}
			if !known && len(j.Schedules) == 0 {
				return nil, noSchedule(name)
			}
			return pauseOrder(name, state), nil
		}, nil
	}
	if findErr != nil {
		return nil, findErr
	}
	if len(j.Schedules) == 0 {
		return nil, noSchedule(name)
	}
	return func(tx *store.Tx) (*order, error) {
		state, _ := store.Schedules.Get(tx, name)
		return d.resumeOrder(tx, j, state), nil
	}, nil
}

func noSchedule(name string) error {
	return fault.New(fault.Conflict, "%s has no schedule. Add a trigger of type schedule to its file.", name)
}

func pauseOrder(name string, state store.Schedule) *order {
	return &order{perform: func(s *runner.Step, _ dag.Trigger) (string, string, error) {
		if !state.Enabled {
			return "", "The schedule of " + name + " was already off.", nil
		}
		state.Enabled, state.Through = false, s.Now
		store.Schedules.Put(s.Tx, name, state)
		return "", "The schedule of " + name + " is off. Runs that are queued or running go on.", nil
	}}
}

func (d *Dispatcher) resumeOrder(tx *store.Tx, j *job.Job, state store.Schedule) *order {
	now := time.Now().UTC()
	schedule := report.NewSchedule(j, true, now)
	passOverFired(schedule, j, state)
	words := fmt.Sprintf("%s. The next run is at %s.", schedule.Words, report.Moment(schedule.NextRun))
	o := &order{reply: report.Reply{Text: words}}
	if !state.Enabled && !state.Through.IsZero() {
		if missed := stillMissing(tx, j, missedDays(j, state.Through, now), now); len(missed) > 0 {
			o.reply.Text += " Nothing is run for the pause, which missed " + dag.List(missed) + "."
			o.reply.Actions = []report.Action{closeGaps(j.Name, missed[0], missed[len(missed)-1])}
		}
	}
	if d.runner.OnDemand {
		o.reply.Text += " Schedules fire only while `bot serve` runs."
	}
	o.perform = func(s *runner.Step, _ dag.Trigger) (string, string, error) {
		if state.Enabled {
			return "", "The schedule of " + j.Name + " was already on: " + o.reply.Text, nil
		}
		store.Schedules.Put(s.Tx, j.Name, store.Schedule{Enabled: true, Through: now, Crons: cronsOf(j), Fired: state.Fired})
		nudge(d.rescheduled)
		return "", "The schedule of " + j.Name + " is on: " + o.reply.Text, nil
	}
	return o
}

// Timetable is a job whose schedule is on.
type Timetable struct {
	Job      string
	Triggers []job.Schedule
	Through  time.Time // slots up to here are dealt with
	Edited   bool      // the triggers are not those that Through refers to

	job     *job.Job
	problem error // why the job cannot run
	state   store.Schedule
}

// HasFired reports whether a slot has run. One that lies ahead has, if the clock was set back since.
func (t Timetable) HasFired(slot time.Time) bool { return !firedUntil(t.state, slot).IsZero() }

// Rescheduled signals when a schedule is switched on.
func (d *Dispatcher) Rescheduled() <-chan struct{} { return d.rescheduled }

// Timetables lists the schedules that are on, with every change that was under way when it was called.
// A job that cannot be loaded keeps its last triggers, so that its lost slots are reported.
func (d *Dispatcher) Timetables(ctx context.Context) (timetables []Timetable, err error) {
	if err := d.runner.Do(ctx, func(*runner.Step) error { return nil }); err != nil {
		return nil, err
	}
	err = d.view(func(tx *store.Tx) error {
		for name, state := range store.Schedules.All(tx, "") {
			if state.Enabled {
				timetables = append(timetables, Timetable{Job: name, Through: state.Through, state: state})
			}
		}
		return nil
	})
	for i := range timetables {
		t := &timetables[i]
		if t.job, t.problem = d.jobs.Find(t.Job); t.problem == nil {
			t.Triggers, t.Edited = t.job.Schedules, !slices.Equal(cronsOf(t.job), t.state.Crons)
			continue
		}
		if t.state.Warned.After(t.Through) {
			t.Through = t.state.Warned
		}
		for _, cron := range t.state.Crons {
			if parsed, err := cadence.Parse(cron.Cron, cron.Zone); err == nil {
				t.Triggers = append(t.Triggers, job.Schedule{Cadence: parsed, CatchUp: job.CatchUpLatest})
			}
		}
	}
	return timetables, err
}

// Slots is what has come due for a Timetable.
type Slots struct {
	Due     []time.Time // to be run, oldest first
	Missed  []time.Time // only to be reported
	Through time.Time
	SetBack bool // the clock was set back, so Through is earlier than it was
}

// Fire queues a run for each due slot, in the commit that moves the schedule past it. So a slot fires once, whatever crashes.
func (d *Dispatcher) Fire(ctx context.Context, t Timetable, slots Slots) error {
	return d.runner.Do(ctx, func(s *runner.Step) error {
		state, _ := store.Schedules.Get(s.Tx, t.Job)
		if !state.Enabled || !state.Through.Equal(t.state.Through) {
			return nil // paused or fired meanwhile
		}
		defer func() { store.Schedules.Put(s.Tx, t.Job, state) }()
		if slots.SetBack {
			d.reportLost(s, t, describeSetBack(t, slots.Through))
			state.Through = slices.MinFunc([]time.Time{state.Through, slots.Through.UTC()}, time.Time.Compare)
		}
		if t.problem != nil {
			// Through stays, so catch-up applies once the file is mended. One warning a day is enough.
			if len(slots.Due) > 0 && (!state.Warned.After(state.Through) || state.Warned.YearDay() != slots.Through.YearDay()) {
				text := fmt.Sprintf("The scheduled run of %s at %s did not start. %v", t.Job, report.Moment(slots.Due[0].UTC()), t.problem)
				if fault.From(t.problem).Code == fault.NotFound {
					text += " If it was removed on purpose, `pause " + t.Job + "` ends these warnings."
				}
				d.reportLost(s, t, text)
			}
			state.Warned = slots.Through
			return nil
		}
		if len(slots.Due) > 0 {
			if err := s.Accepting(); err != nil {
				return err
			}
		}
		missed := describeMissed(s.Tx, t.job, slots)
		if missed != "" {
			d.reportLost(s, t, missed)
		}
		state.Crons = cronsOf(t.job)
		for _, slot := range slots.Due {
			for _, date := range datesOf(t.job, slot) {
				if err := d.fire(s, t.job, slot, date, missed); err != nil {
					return err
				}
				missed = ""
			}
			state.Through, state.Fired = slot.UTC(), withFired(state.Fired, t.job, slot)
		}
		state.Through = slots.Through.UTC()
		return nil
	})
}

// Abandon moves a schedule past the slots that could not be worked out, so that the next start does not try them again.
func (d *Dispatcher) Abandon(ctx context.Context, t Timetable, through time.Time) error {
	return d.runner.Do(ctx, func(s *runner.Step) error {
		if state, _ := store.Schedules.Get(s.Tx, t.Job); state.Enabled {
			state.Through = through.UTC()
			store.Schedules.Put(s.Tx, t.Job, state)
			d.reportLost(s, t, fmt.Sprintf("The schedule of %s may have lost slots up to %s. %s",
				t.Job, report.Moment(state.Through), fault.From(nil).Message))
		}
		return nil
	})
}

func (d *Dispatcher) fire(s *runner.Step, j *job.Job, slot time.Time, date, note string) error {
	parameters, _ := j.Bind(nil) // a scheduled job with a required parameter does not load
	run := dag.NewRun(j, parameters, date, dag.Selection{})
	run.Trigger = dag.Trigger{Type: string(ViaSchedule), By: string(ViaSchedule)}
	if note != "" {
		run.Note(note)
	}
	if err := s.Start(j, run); err != nil {
		return err
	}
	id := dag.RunID(run.ID)
	d.notify(s, j, nil, id, fmt.Sprintf("Started run %s of %s on schedule.", id, j.Name))
	s.AddAudit(scheduleEntry(s, j.Name, report.Started, "the slot at "+report.Moment(slot.UTC()), id))
	return nil
}

func scheduleEntry(s *runner.Step, jobName string, outcome report.Outcome, text, subject string) store.AuditEntry {
	return store.AuditEntry{
		At: s.Now, By: string(ViaSchedule), Via: string(ViaSchedule), Job: jobName, Text: text,
		Command: &command.Command{Verb: command.Run, Job: jobName}, Outcome: string(outcome), Subject: subject,
	}
}

func (d *Dispatcher) reportLost(s *runner.Step, t Timetable, text string) {
	d.log.Warn("scheduled runs did not start", "job", t.Job, "reason", text)
	entry := scheduleEntry(s, t.Job, report.Refused, "", "")
	entry.Reason = clip(text)
	s.AddAudit(entry)
	if channel := d.channel(t.job); channel != "" {
		s.Notify(mail.Notice{Text: entry.Reason, Place: mail.Place{Channel: channel}})
	}
}
