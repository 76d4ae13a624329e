package trigger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"medallion-bot/internal/dispatch"
	"medallion-bot/internal/job"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/store"
	"medallion-bot/internal/trigger/watch"
	"medallion-bot/internal/yamlfile"
)

// Shared by after and table, the triggers that other jobs set off.

// mostNamed is how many jobs or tables one trigger may name.
const mostNamed = 100

// follower watches what other jobs do. It keeps a store.Place for each job: the commit up to which each name is dealt with.
type follower struct {
	watch.Bot
	kind         string
	listedAtStep uint64 // the last step before the job files were last read
}

// withJobs calls look with the jobs that are on and have triggers of its type. It says when to look again.
func (f *follower) withJobs(ctx context.Context, now time.Time, look func([]*job.Job) error) (next time.Time, _ error) {
	next = now.Add(watch.Recheck)
	var step uint64
	if err := f.View(func(tx *store.Tx) error { step = tx.LastStep(); return nil }); err != nil {
		return next, err
	}
	if f.ListedAt.IsZero() {
		f.listedAtStep = step
	}
	before := f.ListedAt
	jobs, err := f.Resumed(f.kind)
	if err = errors.Join(err, look(jobs)); f.ListedAt.Equal(before) {
		// Until the next listing, a trigger that an edit adds would fire for what has just happened.
		return watch.Earliest(next, before.Add(f.Lag)), err
	}
	f.listedAtStep = step
	return next, errors.Join(err, f.forgetRemoved(ctx, jobs))
}

// forgetRemoved drops the place of a job that has lost its triggers. If one came back, it would act on all that has happened since.
func (f *follower) forgetRemoved(ctx context.Context, following []*job.Job) error {
	placed, err := watch.Read(f.Bot, store.Places, store.Within(f.kind, ""))
	for _, j := range following {
		delete(placed, j.Name)
	}
	removed := slices.DeleteFunc(slices.Sorted(maps.Keys(placed)), func(name string) bool {
		j, err := f.Jobs().Find(name)
		return err != nil || j.Triggers[f.kind] != nil
	})
	return errors.Join(err, watch.CommitEach(ctx, f.Bot, removed, func(c dispatch.Commit, name string) error {
		store.Places.Delete(c.Tx, store.Within(f.kind, name))
		return nil
	}))
}

// place fits a job's place to the names that its triggers have now. A name that an edit has added counts from the previous listing of the job files.
func (f *follower) place(tx *store.Tx, j *job.Job, names []string) (place store.Place, edited bool) {
	stored, _ := store.Places.Get(tx, store.Within(f.kind, j.Name))
	place = store.Place{Through: map[string]uint64{}, Closed: stored.Closed}
	for _, name := range names {
		through, known := stored.Through[name]
		if !known {
			through, edited = f.listedAtStep, true
		}
		place.Through[name] = through
	}
	return place, edited || len(place.Through) != len(stored.Through)
}

// beginPlace starts the job's place at this commit, so that no earlier event fires it.
func beginPlace(s *runner.Step, kind string, j *job.Job, names []string) {
	place := store.Place{Through: map[string]uint64{}}
	for _, name := range names {
		place.Through[name] = s.Step()
	}
	store.Places.Put(s.Tx, store.Within(kind, j.Name), place)
}

// namesWithinLimit returns the names under a key, or none if there are too many to go through.
func namesWithinLimit(r job.TriggerReader, keys yamlfile.Keys, key string, names []yamlfile.Text) []yamlfile.Text {
	if keys.Has(key) && (len(names) == 0 || len(names) > mostNamed) {
		r.Fault(keys.At(key), "%q takes from 1 to %d names, and has %d.", key, mostNamed, len(names))
		return nil
	}
	return names
}
