package tables

import (
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
)

// findWaits notes, for each task, the tasks before it that wait for a person.
func (f *Footprint) findWaits() {
	for wait, spec := range f.Job.Tasks {
		for i := 0; spec.Waits && i < len(f.Tasks); i++ {
			if f.order.Before(wait, i) {
				f.Tasks[i].waits = append(f.Tasks[i].waits, wait)
			}
		}
	}
}

// suspended reports whether a task has no turn, because one before it waits for a person. After the yes, its claims are unforeseen.
func (t *Task) suspended(run *dag.Run, foreseenOnly bool) bool {
	return slices.ContainsFunc(t.waits, func(wait int) bool {
		return run.Tasks[wait].Status == dag.Waiting || foreseenOnly && run.Tasks[wait].Approved()
	})
}

// AfterWait returns the ended tasks that must run again before a run goes on from a wait: its gates, since anything may have
// written their tables meanwhile, and the tasks whose tables another run has replaced.
func (g Guard) AfterWait(wait int) map[int]dag.Task {
	run := g.Run
	g.Run, g.Carried = dag.AfterWait(run, func(i int) bool { return i == wait || g.order.Before(wait, i) }), map[int]bool{}
	for i, spec := range g.Job.Tasks {
		// A gate that cannot check without writing would change what was approved. It is spared unless the ledger calls for it.
		if task := &g.Tasks[i]; task.Gate && task.MayWrite() {
			_, repeats := g.recheck(i, false)
			watched := task.Reads
			if spec.Type != job.SQLTask {
				watched = task.Writes
			}
			g.Carried[i] = (spec.Type != job.SQLTask || len(repeats) > 0) && !slices.ContainsFunc(watched, func(table ID) bool {
				last := g.Ledger.Entry(table).Written
				return last.Run != run.ID && last.Step > run.StartStep
			})
		}
	}
	_ = g.Apply() // the run has every output that it began with
	again := map[int]dag.Task{}
	for i, t := range g.Run.Tasks {
		if t.Status == dag.Pending && run.Tasks[i].Status.Ended() {
			again[i] = t
		}
	}
	return again
}
