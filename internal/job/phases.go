package job

import "slices"

// assignPhases works out when a back-fill runs each task. No task's phase comes before a parent's, so an
// unmarked task that reads no date runs once as well when a `backfill: once` task leaves it no other place.
func (r *reader) assignPhases() {
	tasks := r.job.Tasks
	once := func(i int) bool { return r.drafts[i].keys.Backfill == "once" }
	r.markDated()
	datedAbove, datedBelow := make([]*Task, len(tasks)), make([]*Task, len(tasks))
	nearest := func(neighbours []int, beyond []*Task) *Task {
		for _, n := range neighbours {
			if tasks[n].Dated {
				return tasks[n]
			}
			if beyond[n] != nil {
				return beyond[n]
			}
		}
		return nil
	}
	inPhase := func(phase Phase) func(int) bool { return func(i int) bool { return tasks[i].Phase == phase } }

	for i, task := range slices.Backward(tasks) {
		datedBelow[i] = nearest(task.Children, datedBelow)
		if once(i) && datedBelow[i] != nil || !task.Dated && slices.ContainsFunc(task.Children, inPhase(BeforeDays)) {
			task.Phase = BeforeDays
		}
	}
	for i, task := range tasks {
		datedAbove[i] = nearest(task.Parents, datedAbove)
		followsClosing := slices.ContainsFunc(task.Parents, inPhase(AfterDays))
		switch {
		case once(i) && datedAbove[i] != nil && datedBelow[i] != nil:
			r.Fault(r.drafts[i].keys.At("backfill"), `%q lies between %q and %q, which run for each day, so it cannot be "backfill: once".`,
				task.Name, datedAbove[i].Name, datedBelow[i].Name)
		case followsClosing, once(i) && slices.ContainsFunc(task.Parents, inPhase(EachDay)):
			task.Phase = AfterDays
		case once(i):
			task.Phase = BeforeDays
		}
		if task.Phase != EachDay && !once(i) {
			r.warn(task.Line, `A back-fill runs %q only once, to keep its order with a "backfill: once" task. Mark it so too.`, task.Name)
		}
	}
}

// markDated marks the tasks that must run for each day: those that read the date, and those that say `each`.
func (r *reader) markDated() {
	dates := r.job.DateParameters()
	for _, draft := range r.drafts {
		readsDate := draft.Task.Uses.ReadsDate(dates)
		if draft.keys.Backfill != "once" {
			draft.Task.Dated = readsDate || draft.keys.Backfill == "each" && draft.keys.Has("backfill")
		} else if readsDate {
			r.Fault(draft.keys.At("backfill"), `%q reads the date, so it cannot be "backfill: once".`, draft.Task.Name)
		}
	}
}
