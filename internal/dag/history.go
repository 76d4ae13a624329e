package dag

import (
	"fmt"
	"maps"
	"slices"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/words"
)

// Mark is the last thing known of a task, across all runs of its job.
type Mark struct {
	Ended      uint64 `json:"ended"`           // the step at which its last attempt ended
	Run        uint64 `json:"run,omitempty"`   // the run of that attempt, if it completed
	Wrote      bool   `json:"wrote,omitempty"` // it has made its writes in some run, so as a gate it need only check
	Signature  string `json:"signature"`
	BusyMicros int64  `json:"busy_us,omitempty"`
}

// MarkOf returns the mark that a task of an ended run leaves, if it reached its warehouse.
func MarkOf(spec *job.Task, run *Run, t *Task) (Mark, bool) {
	if t.StartStep == 0 {
		return Mark{}, false
	}
	mark := Mark{Ended: t.EndStep, Signature: Signature(spec, run), Wrote: t.CheckOnly || t.Failure.BlamesData(t)}
	if t.Status == Completed {
		mark.Run, mark.Wrote, mark.BusyMicros = run.ID, true, t.Busy().Microseconds()
	}
	return mark, true
}

// History is what earlier runs of a job left.
type History interface {
	Mark(task string) Mark
	// Run returns the run with that id, or nil when it is gone.
	Run(id uint64) *Run
}

// Complete adds to a queued run the condition tasks that choose among its tasks, and finds the outputs that it needs of
// tasks that it leaves out. It fails when one of those was never given.
func Complete(j *job.Job, run *Run, history History) error {
	addChoosers(j, run)
	return lendOutputs(j, run, history)
}

// addChoosers keeps a partial run from taking both sides of a branch.
func addChoosers(j *job.Job, run *Run) {
	for i, spec := range slices.Backward(j.Tasks) {
		t := &run.Tasks[i]
		if !t.LeftOut() || t.From != 0 {
			continue
		}
		for _, branch := range spec.Branches {
			if slices.ContainsFunc(branch.Tasks, func(c int) bool {
				return run.Tasks[c].Status == Pending && !run.Selection.insistsOn(j.Tasks[c])
			}) {
				t.Include()
			}
		}
	}
}

// lendOutputs takes an output from an earlier run only if the task is unchanged and was given the same values.
func lendOutputs(j *job.Job, run *Run, history History) error {
	byName := indexByName(run.Tasks)
	lenders, lent := map[uint64]*Run{}, map[uint64][]string{} // by the earlier run, which is read once
	for i, spec := range j.Tasks {
		if run.Tasks[i].Status != Pending {
			continue
		}
		for _, use := range spec.Uses.Tasks {
			at := byName[use.Task]
			giver := &run.Tasks[at]
			if use.Field == "status" || !giver.LeftOut() || giver.From != 0 {
				continue
			}
			mark := history.Mark(use.Task)
			if lenders[mark.Run] == nil {
				lenders[mark.Run] = history.Run(mark.Run)
			}
			earlier := lenders[mark.Run]
			if earlier == nil || mark.Signature != Signature(j.Tasks[at], run) {
				return missingOutput(spec, use.Task, use.Field)
			}
			giver.inherit(earlier, earlier.Task(use.Task))
			lent[earlier.ID] = append(lent[earlier.ID], use.Task)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(lent)) {
		run.Note(fmt.Sprintf("It uses the output that %s gave in run %d.", words.Few(lent[id]), id))
	}
	return nil
}

func missingOutput(reader *job.Task, task, field string) error {
	return fault.New(fault.Invalid, "%s needs the output tasks.%s.%s, which %s has not given for these parameters. Run from %s instead.",
		reader.Name, task, field, task, task).At("task")
}
