package trigger

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/yamlfile"
)

// What the triggers share that go by events, and not by the clock.

// mostNamed is how many jobs or tables one trigger may name.
const mostNamed = 100

// untimed is part of verb.Switched.
type untimed struct{}

func (untimed) NextRun(*store.Tx, *job.Job, time.Time) time.Time { return time.Time{} }

func (untimed) Missed(*store.Tx, *job.Job, time.Time, time.Time) (string, []report.Action) {
	return "", nil
}

func isOn(tx *store.Tx, name string) bool {
	state, _ := store.Schedules.Get(tx, name)
	return state.Enabled
}

// resumed lists the jobs that are on. One whose file does not load is left out, and its events wait for it.
func (b bot) resumed() (jobs []*job.Job, err error) {
	var names []string
	err = b.View(func(tx *store.Tx) error {
		for name, state := range store.Schedules.All(tx, "") {
			if state.Enabled {
				names = append(names, name)
			}
		}
		return nil
	})
	for _, name := range names {
		if j, err := b.Jobs().Find(name); err == nil && j.Name == name {
			jobs = append(jobs, j)
		}
	}
	return jobs, err
}

// commitFor makes a change for a job that is still on. The runner contains a panic in it.
func (b bot) commitFor(ctx context.Context, j *job.Job, change func(dispatch.Commit) error) error {
	return b.Commit(ctx, func(c dispatch.Commit) error {
		if !isOn(c.Tx, j.Name) {
			return nil
		}
		return change(c)
	})
}

// follower is a watcher of other jobs' doings, which keeps a store.Place for each job.
type follower struct {
	bot
	kind    string
	looked  uint64 // the last step before the job files were last read
	started bool
}

// each calls look for the jobs that have triggers of its type.
func (f *follower) each(ctx context.Context, look func(*job.Job) error) error {
	var step uint64
	placed := map[string]bool{}
	if err := f.View(func(tx *store.Tx) error {
		step = tx.LastStep()
		for key := range store.Places.All(tx, store.Within(f.kind, "")) {
			placed[key] = true
		}
		return nil
	}); err != nil {
		return err
	}
	if !f.started {
		f.started, f.looked = true, step
	}
	jobs, err := f.resumed()
	for _, j := range jobs {
		if key := store.Within(f.kind, j.Name); j.Triggers[f.kind] != nil {
			if fault.Contain(f.log, "a trigger of "+j.Name, func() { err = errors.Join(err, look(j)) }) {
				err = errors.Join(err, fault.From(nil))
			}
		} else if placed[key] { // or it would act on all that has happened since, if it came back
			err = errors.Join(err, f.Commit(ctx, func(c dispatch.Commit) error { store.Places.Delete(c.Tx, key); return nil }))
		}
	}
	f.looked = step
	return err
}

// place fits a job's place to the names that its triggers have now. One that an edit has added counts from the look before.
func (f *follower) place(tx *store.Tx, j *job.Job, names []string) (place store.Place, edited bool) {
	stored, _ := store.Places.Get(tx, store.Within(f.kind, j.Name))
	place = store.Place{Through: map[string]uint64{}, Closed: stored.Closed}
	for _, name := range names {
		through, known := stored.Through[name]
		if !known {
			through, edited = f.looked, true
		}
		place.Through[name] = through
	}
	return place, edited || len(place.Through) != len(stored.Through)
}

// beginPlace lets nothing before this commit count.
func beginPlace(s *runner.Step, kind string, j *job.Job, names []string) {
	place := store.Place{Through: map[string]uint64{}}
	for _, name := range names {
		place.Through[name] = s.Step()
	}
	store.Places.Put(s.Tx, store.Within(kind, j.Name), place)
}

// runToday is a run with the job's defaults.
func runToday(j *job.Job, now time.Time) *dag.Run {
	parameters, _ := j.Bind(nil)
	return dag.NewRun(j, parameters, now.UTC().Format(time.DateOnly), dag.Selection{})
}

// starter starts a job's runs for the events of one commit.
type starter struct {
	dispatch.Commit
	kind   string
	job    *job.Job
	coming map[string]bool // the runs that begin after those events, by sameWork
}

func newStarter(c dispatch.Commit, kind string, j *job.Job) starter {
	s := starter{c, kind, j, map[string]bool{}}
	for run := range c.Live(j.Name) {
		if run.Status == dag.Queued && run.Version == j.Version && slices.Contains([]string{afterType, tableType, filesType}, run.Trigger.Type) {
			s.coming[sameWork(run)] = true
		}
	}
	return s
}

func sameWork(run *dag.Run) string { return run.RunDate + dag.ValuesKey(run.Parameters) }

// start fires a run, unless one like it has yet to begin. The event is then folded into that.
func (s starter) start(run *dag.Run, cause, how string) error {
	if s.coming[sameWork(run)] {
		return nil
	}
	// Only the engine may know that two names are one table, so a circle can get past the check at load.
	if at := slices.Index(run.Chain, s.job.Name); at >= 0 {
		circle := strings.Join(run.Chain[at:], " → ") + " → " + s.job.Name
		s.Warn(s.kind, s.job.Name, s.job,
			s.job.Name+" was not started again, since these triggers would fire each other for ever: "+circle+". Remove one.")
		return nil
	}
	err := s.Fire(s.kind, s.job, run, cause, how)
	s.coming[sameWork(run)] = err == nil
	return err
}

// checkCount faults a list that is empty or too long.
func checkCount(r job.TriggerReader, keys yamlfile.Keys, key string, count int) {
	if keys.Has(key) && (count == 0 || count > mostNamed) {
		r.Fault(keys.At(key), "%q takes from 1 to %d names, and has %d.", key, mostNamed, count)
	}
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
