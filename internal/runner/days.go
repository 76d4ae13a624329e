package runner

import (
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
)

// rememberDay records the state of the slice that a run was to load. It needs the footprint only for a run that completed.
func (s *Step) rememberDay(f *tables.Footprint, run *dag.Run) {
	if !run.LoadsDay() && !s.makesGood(run) {
		return
	}
	day := dag.Day{Day: run.Day, Parameters: run.Slice(), Status: run.Status, Run: run.ID, Empty: run.Empty}
	if run.Status == dag.Completed && f.LeavesOpen(run) {
		day.OpenSince, day.ClosedBy = run.StartStep, f.ClosedBy(run)
		for i := range run.Tasks {
			day.OpenSince = max(day.OpenSince, run.Tasks[i].EndStep)
		}
	}
	if own := store.Key(run.Backfill) + run.Day; store.BackfillDays.Has(s.Tx, own) {
		store.BackfillDays.Put(s.Tx, own, day)
	}
	s.recordCompletion(run, day)
	day.Partly = run.Partial()
	key := store.SliceKey(run.Job, run.Day, day.Parameters)
	if before, _ := store.Days.Get(s.Tx, key); before.Status == dag.Completed {
		if run.Status != dag.Completed && !sentSince(run, s.Header(before.Run)) {
			return // it has sent nothing since, so the day is as it was
		}
		// Finding nothing new does not empty a day that was loaded.
		day.Empty = day.Empty && (before.Empty || removedRows(run))
		day.Partly = day.Partly && before.Partly
	}
	store.Days.Put(s.Tx, key, day)
}

// makesGood reports whether a partial run has done all that the last run of its slice left undone, as a re-run of that would have.
func (s *Step) makesGood(run *dag.Run) bool {
	if !run.Partial() || run.Status != dag.Completed {
		return false
	}
	last, _ := store.Days.Get(s.Tx, store.SliceKey(run.Job, run.Day, run.Slice()))
	if run.Undated { // any later day will do
		last.Run = max(last.Run, s.LatestID(store.Filter{Job: run.Job, Status: dag.Failed}))
	}
	failed := s.Run(last.Run)
	if failed == nil || failed.Status == dag.Completed || !failed.LoadsDay() || dag.ValuesKey(failed.Slice()) != dag.ValuesKey(run.Slice()) {
		return false
	}
	return !slices.ContainsFunc(failed.Tasks, func(t dag.Task) bool {
		again := run.Task(t.Name)
		return t.Owed() && again != nil && (again.LeftOut() || again.CheckOnly && !t.CheckOnly && !t.Failure.BlamesData(&t))
	})
}

// sentSince reports whether a run began a task after another run began. One that waited for approval may have been overtaken.
func sentSince(run, other *dag.Run) bool {
	var since uint64
	if other != nil {
		since = other.StartStep
	}
	return slices.ContainsFunc(run.Tasks, func(t dag.Task) bool { return t.StartStep > since })
}

func removedRows(run *dag.Run) bool {
	return slices.ContainsFunc(run.Tasks, func(t dag.Task) bool { return t.Rows != nil && t.Loaded != nil && *t.Rows > *t.Loaded })
}

// closeDays notes that a completed run has passed the closing tasks, if it has, and so checked the days loaded before it.
func (s *Step) closeDays(record *store.Record, f *tables.Footprint, run *dag.Run) {
	for _, key := range f.Closes(run) {
		if record.Closed = max(record.Closed, run.StartStep); key != "" {
			store.Closings.Put(s.Tx, store.Within(f.Job.Name, key), run.StartStep)
		}
	}
}

// LoadedSince returns the later run that has loaded the slice which a run failed to, or nil. It may not have been checked yet.
func LoadedSince(tx *store.Tx, failed *dag.Run) (by *dag.Run, checked bool) {
	day, _ := store.Days.Get(tx, store.SliceKey(failed.Job, failed.Day, failed.Slice()))
	if day.Status != dag.Completed || day.Run <= failed.ID {
		return nil, false
	}
	return tx.Header(day.Run), !tx.Unchecked(failed.Job, day)
}
