package runner

import (
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/store"
	"medallion-bot/internal/tables"
)

// rememberDay records the state of the slice that a run was to load. It needs the footprint only for a run that completed.
func (s *Step) rememberDay(f *tables.Footprint, run *dag.Run) {
	failed, ofWhole := s.takesOver(run)
	if !run.LoadsDay() && (failed == nil || run.Status != dag.Completed) {
		return
	}
	day := dag.Day{Day: run.Day, Parameters: run.Slice(), Status: run.Status, Run: run.ID, Empty: run.Empty}
	if run.Status == dag.Completed {
		day.Defaulted = dag.Defaulted(f.Job, day.Parameters)
	}
	if run.Status == dag.Completed && f.LeavesOpen(run) {
		day.OpenSince, day.ClosedBy = run.StartStep, f.ClosedBy(run)
		for i := range run.Tasks {
			day.OpenSince = max(day.OpenSince, run.Tasks[i].EndStep)
		}
	}
	if own := store.Key(run.Backfill) + run.Day; store.BackfillDays.Has(s.Tx, own) {
		store.BackfillDays.Put(s.Tx, own, day)
	}
	switch day.Partly = run.Partial() && !ofWhole; {
	case run.Status != dag.Completed, day.Partly:
	case ofWhole:
		s.recordCompletion(failed, day)
		if failed.Backfill == 0 { // it meets the deadline, as a re-run would
			record, _ := store.Records.Get(s.Tx, run.Job)
			record.LastSuccess, record.LastWhole = run.FinishedAt, run.FinishedAt
			store.Records.Put(s.Tx, run.Job, record)
		}
	default:
		s.recordCompletion(run, day)
	}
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

// takesOver returns the last run of a partial run's slice, if this one has all the tasks which that left undone, as a re-run of it would.
// ofWhole says that the two make up a whole run.
func (s *Step) takesOver(run *dag.Run) (failed *dag.Run, ofWhole bool) {
	if !run.Partial() {
		return nil, false
	}
	last, _ := store.Days.Get(s.Tx, store.SliceKey(run.Job, run.Day, run.Slice()))
	if run.Undated { // any later day will do
		last.Run = max(last.Run, s.LatestID(store.Filter{Job: run.Job, Status: dag.Failed}))
	}
	failed = s.Run(last.Run)
	if failed == nil || failed.Status == dag.Completed || !failed.LoadsDay() || dag.ValuesKey(failed.Slice()) != dag.ValuesKey(run.Slice()) {
		return nil, false
	}
	undone := func(again dag.Task) bool {
		t := failed.Task(again.Name)
		if t == nil { // it is new, or is the failed task under a new name
			return again.LeftOut()
		}
		return t.Owed() && (again.LeftOut() || again.CheckOnly && !t.CheckOnly && !t.Failure.BlamesData(t))
	}
	if by, _ := LoadedSince(s.Tx, failed); by != nil || slices.ContainsFunc(run.Tasks, undone) {
		return nil, false
	}
	return failed, !last.Partly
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
	repairs := func(day dag.Day) bool { return day.Status == dag.Completed && day.Run > failed.ID }
	if day, _ := store.Days.Get(tx, store.SliceKey(failed.Job, failed.Day, failed.Slice())); repairs(day) {
		return tx.Header(day.Run), !tx.Unchecked(failed.Job, day)
	}
	last := tx.Latest(store.Filter{Job: failed.Job, Status: dag.Completed})
	if last == nil || last.ID < failed.ID || !failed.Undated && last.Version == failed.Version {
		return nil, false
	}
	// An edit may have given the slice another parameter.
	others := store.Days.All(tx, store.Within(failed.Job, failed.Day))
	if failed.Undated { // any day will do, also an earlier one that a re-run or a trigger gave
		others = store.Days.From(tx, store.Within(failed.Job, ""), min(failed.Day, last.Day))
	}
	slice := failed.Slice()
	for _, day := range others {
		if !repairs(day) || !day.StandsFor(slice) {
			continue
		}
		if by = tx.Header(day.Run); by != nil {
			return by, !tx.Unchecked(failed.Job, day)
		}
	}
	return nil, false
}
