package tables

import (
	"fmt"
	"math/big"
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
)

// implyOrder adds the order that the job's tables call for, where its file does not show that.
func (f *Footprint) implyOrder() {
	// A task that loads one table and checks it is no gate of the tables that it loads from. So it is placed twice, once in each role.
	asBuilder, asGate, loaders := make([]job.Access[ID], len(f.Tasks)), make([]job.Access[ID], len(f.Tasks)), false
	for i := range f.Tasks {
		t := &f.Tasks[i]
		asBuilder[i] = job.Access[ID]{Reads: slices.Concat(t.Reads, t.suspects), Writes: t.Writes, Checks: t.checks}
		asGate[i] = asBuilder[i]
		if sources := t.uncheckedSources(); t.checks && len(sources) > 0 {
			asBuilder[i].Checks, asGate[i].Reads, loaders = false, slices.DeleteFunc(slices.Clone(asGate[i].Reads), sources.has), true
		}
	}
	if f.addEdges(asBuilder); loaders {
		f.addEdges(asGate)
	}
}

func (f *Footprint) addEdges(access []job.Access[ID]) {
	for _, edge := range job.Imply(f.order, access) {
		if !edge.Cycle {
			f.Tasks[edge.To].After = append(f.Tasks[edge.To].After, edge.From)
		}
	}
}

// uncheckedSources lists what a task reads for its writes, and not for its rules.
func (t *Task) uncheckedSources() (sources set) {
	checked := slices.Clone(t.suspects)
	for k := range t.steps {
		if s := &t.steps[k]; len(s.Writes) > 0 {
			sources.add(s.Reads...)
		} else {
			checked.add(s.Reads...)
		}
	}
	return slices.DeleteFunc(sources, checked.has)
}

// Closing is dag.ClosingTasks, with the gates whose place after a dated task only the engine could see.
func (f *Footprint) Closing() []bool {
	closing, dated := dag.ClosingTasks(f.Job), new(big.Int)
	if !slices.ContainsFunc(f.Tasks, func(t Task) bool { return len(t.After) > 0 }) {
		return closing
	}
	for i, spec := range f.Job.Tasks {
		if spec.Dated {
			dated.SetBit(dated, i, 1)
		}
	}
	for i, spec := range f.Job.Tasks {
		closing[i] = closing[i] || f.Tasks[i].checks && !spec.Dated && new(big.Int).And(f.order.Ancestors(i), dated).Sign() != 0
	}
	return closing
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
