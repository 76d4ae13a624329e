package dag

import (
	"fmt"
	"maps"
	"slices"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
)

// Mark is the last thing known of a task, across all runs of its job.
type Mark struct {
	Ended       uint64 `json:"ended"`            // the step at which its last attempt ended
	Passed      uint64 `json:"passed,omitempty"` // the step at which that attempt began, if nothing in it failed
	Run         uint64 `json:"run,omitempty"`    // the run of that attempt, if it completed
	Wrote       bool   `json:"wrote,omitempty"`  // its writes are in place, so a gate need only check
	Fingerprint string `json:"fingerprint"`
	Signature   string `json:"signature"`
	BusyMicros  int64  `json:"busy_us,omitempty"`
}

// MarkOf returns the mark that a task of an ended run leaves, if it reached its warehouse.
func MarkOf(spec *job.Task, run *Run, t *Task) (Mark, bool) {
	if t.StartStep == 0 {
		return Mark{}, false
	}
	mark := Mark{Ended: t.EndStep, Fingerprint: spec.Fingerprint, Signature: Signature(spec, run), Wrote: t.CheckOnly}
	if t.Status == Completed {
		mark.Run, mark.Wrote, mark.BusyMicros = run.ID, true, t.Busy().Microseconds()
	}
	if t.Passed() {
		mark.Passed = t.StartStep
	}
	return mark, true
}

// History is what earlier runs left, as Guard needs it.
type History interface {
	Mark(task string) Mark
	// Disturbed reports whether a table that the gate reads may have been written since a step, by any other task.
	Disturbed(gate *job.Task, since uint64) bool
	// Completed returns the run with that id, or nil when it is gone.
	Completed(run uint64) *Run
}

// Guard makes a queued run that leaves tasks out safe to start. It adds the gates that have no current pass and the condition
// tasks that choose among its tasks, and finds the outputs that it needs. It fails when one of those was never given.
func Guard(j *job.Job, run *Run, history History) error {
	if !slices.ContainsFunc(run.Tasks, func(t Task) bool { return t.LeftOut() }) {
		return nil
	}
	addGates(j, run, history)
	addChoosers(j, run)
	return lendOutputs(j, run, history)
}

func addGates(j *job.Job, run *Run, history History) {
	builtOn := make([]bool, len(j.Tasks))
	for i, spec := range slices.Backward(j.Tasks) {
		builtOn[i] = run.Tasks[i].Status == Pending || anyOf(spec.Children, builtOn)
	}
	var added []string
	const thisRun = ^uint64(0)
	lastRan := make([]uint64, len(j.Tasks)) // the latest step at which the task, or one before it, ran
	for i, spec := range j.Tasks {
		t := &run.Tasks[i]
		if !builtOn[i] {
			continue
		}
		for _, p := range spec.Parents {
			lastRan[i] = max(lastRan[i], lastRan[p])
		}
		mark := history.Mark(spec.Name)
		if spec.Gate && t.LeftOut() {
			same := mark.Signature == Signature(spec, run)
			if mark.Passed == 0 || !same || mark.Passed < lastRan[i] || history.Disturbed(spec, mark.Passed) {
				wrote := t.From != 0 || mark.Wrote && same
				t.include()
				t.CheckOnly = wrote && len(spec.Writes) > 0 && spec.Type == job.SQLTask
				added = append(added, spec.Name)
			}
		}
		if t.Status == Pending && spec.Type != job.ConditionTask {
			lastRan[i] = thisRun
		}
		lastRan[i] = max(lastRan[i], mark.Ended)
	}
	if len(added) == 1 {
		run.Note(fmt.Sprintf("The gate %s has no current pass, so it runs first.", added[0]))
	} else if len(added) > 1 {
		run.Note(fmt.Sprintf("The gates %s have no current pass, so they run first.", List(added)))
	}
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
				return run.Tasks[c].Status == Pending && run.Tasks[c].Name != run.Selection.Task
			}) {
				t.include()
			}
		}
	}
}

func (t *Task) include() {
	t.Status, t.SkipReason, t.From, t.Result = Pending, "", 0, Result{}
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
				lenders[mark.Run] = history.Completed(mark.Run)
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
		run.Note(fmt.Sprintf("It uses the output that %s gave in run %d.", List(lent[id]), id))
	}
	return nil
}

func missingOutput(reader *job.Task, task, field string) error {
	return fault.New(fault.Invalid, "%s needs the output tasks.%s.%s, which %s has not given for these parameters. Run from %s instead.",
		reader.Name, task, field, task, task).At("task")
}
