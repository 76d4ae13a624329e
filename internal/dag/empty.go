package dag

import (
	"slices"

	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// loadedNothing reports whether a run's loads all came to zero rows, or were all skipped by conditions. Where the job has tasks
// that load one day or new files, only they count: a dimension is rebuilt whatever arrives.
func loadedNothing(j *job.Job, run *Run) bool {
	dates := j.DateParameters()
	incremental := func(spec *job.Task) bool {
		return len(spec.Writes) > 0 && (spec.Incremental || spec.Uses.ReadsDate(dates))
	}
	onlyIncremental := slices.ContainsFunc(j.Tasks, incremental)
	var counted, skipped, wrote bool
	for i, spec := range j.Tasks {
		if t := &run.Tasks[i]; len(spec.Writes) > 0 || spec.UnknownTables {
			skipped, wrote = skipped || t.SkipReason == Condition, wrote || t.SkipReason != Condition
		}
		if loaded := run.Tasks[i].Loaded; loaded != nil && (!onlyIncremental || incremental(spec)) {
			if *loaded > 0 {
				return false
			}
			counted = true
		}
	}
	return (counted || skipped && !wrote) && run.Selection.Stage != Opening && run.Selection.Stage != Closing
}

// Idle reports whether a run completed, loaded nothing, removed nothing and freed no other run.
func Idle(j *job.Job, run *Run) bool {
	fed := make([]bool, len(j.Tasks)) // by a task that loads only what is new
	for i, spec := range j.Tasks {
		t := &run.Tasks[i]
		rebuilds := spec.Rebuilds || spec.Type == job.SQLTask && slices.ContainsFunc(spec.Steps, func(e sqltext.Effects) bool { return e.Discards || e.Removes })
		if fed[i] = spec.Incremental || anyOf(spec.Parents, fed); !fed[i] && !rebuilds && t.Loaded != nil && *t.Loaded > 0 {
			return false
		}
		if t.Rows != nil && t.Loaded != nil && *t.Rows > 0 && *t.Loaded == 0 || t.Attempts > 1 { // an attempt that was cut off may have loaded rows
			return false
		}
	}
	return run.Status == Completed && run.Empty && len(run.Unblocked) == 0
}

// NotableWarnings leaves out those of an incremental load that counted nothing, which can only say that nothing came.
func NotableWarnings(j *job.Job, run *Run) (warnings []string) {
	for i, spec := range j.Tasks {
		t := &run.Tasks[i]
		if !spec.Incremental || slices.ContainsFunc(t.Figures, func(f Figure) bool { return f.Value.Raw != "0" }) {
			warnings = append(warnings, t.Warnings...)
		}
	}
	return warnings
}
