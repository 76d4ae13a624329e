package dag

import (
	"slices"

	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// Foresee returns how a queued run would end if every task succeeded. A condition that reads an output is taken to hold.
func Foresee(j *job.Job, run *Run, now Instant) (*Run, error) {
	outline, future := *j, *run
	future.Tasks = slices.Clone(run.Tasks)
	outline.Tasks = make([]*job.Task, len(j.Tasks))
	for i, spec := range j.Tasks {
		task := *spec
		task.Statements = nil
		if Undecided(task.Condition) {
			task.Condition = nil
		}
		if slices.ContainsFunc(task.Branches, func(b job.Branch) bool { return Undecided(b.When) }) {
			task.Branches = nil
		}
		outline.Tasks[i] = &task
	}
	m := New(&outline, &future)
	_, err := m.Apply(Begin{}, now)
	for err == nil && len(m.ready) > 0 {
		i := m.ready[0]
		if _, err = m.Apply(Launch{Task: i}, now); err == nil {
			_, err = m.Apply(Finish{Task: i}, now)
		}
	}
	return &future, err
}

// Undecided reports whether a condition hangs on what a task will give.
func Undecided(c *sqltext.Condition) bool {
	return c != nil && slices.ContainsFunc(c.Uses.Tasks, func(use sqltext.TaskUse) bool { return use.IsOutput() || use.Field == "rows_affected" })
}
