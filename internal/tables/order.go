package tables

import (
	"fmt"
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
)

// implyOrder adds the order that the job's tables call for, where its file does not show that.
func (f *Footprint) implyOrder() {
	access := make([]job.Access[ID], len(f.Tasks))
	for i := range f.Tasks {
		t := &f.Tasks[i]
		access[i] = job.Access[ID]{Reads: slices.Concat(t.Reads, t.suspects), Writes: t.Writes, Checks: t.checked()}
	}
	for _, edge := range job.Imply(f.order, access) {
		if !edge.Cycle {
			f.Tasks[edge.To].After = append(f.Tasks[edge.To].After, edge.From)
			f.passSlice(edge.From, edge.To)
		}
	}
}

// passSlice has the writes of a task, and of those after it, belong to the slice that an earlier task loaded.
func (f *Footprint) passSlice(from, to int) {
	if given := f.Tasks[from].upstream; given.RunDate || len(given.Params) > 0 {
		for i := range f.Tasks {
			if i == to || f.order.Before(to, i) {
				f.Tasks[i].upstream = sliceUses(f.Tasks[i].upstream, given)
			}
		}
	}
}

// checked lists the tables that a gate reads for its rules, and not only for its writes.
func (t *Task) checked() (tables set) {
	if !t.checks {
		return nil
	}
	tables.add(t.suspects...)
	for k := range t.steps {
		if s := &t.steps[k]; len(s.Writes) == 0 {
			tables.add(s.Reads...)
		}
	}
	return tables
}

// Misordered says why a back-fill's stages would run a task ahead of one that it must follow, or gives "".
func (f *Footprint) Misordered(run *dag.Run) string {
	if run.Backfill == 0 {
		return ""
	}
	stage := func(i int) int {
		return slices.Index([]job.Phase{job.BeforeDays, job.EachDay, job.AfterDays}, f.Job.Tasks[i].Phase)
	}
	for i := range f.Tasks {
		for _, earlier := range f.Tasks[i].After {
			if stage(earlier) > stage(i) {
				return fmt.Sprintf(`%s reads a table that %s writes or checks, and a back-fill would run it first. Add %[2]q to its "depends_on".`,
					f.Job.Tasks[i].Name, f.Job.Tasks[earlier].Name)
			}
		}
	}
	return ""
}
