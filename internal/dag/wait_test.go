package dag_test

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"medallion-bot/internal/dag"
)

func (w *world) waiting() (tasks []int) {
	for i, task := range w.machine.Run.Tasks {
		if task.Status == dag.Waiting {
			tasks = append(tasks, i)
		}
	}
	return tasks
}

func (w *world) pass(d time.Duration) {
	if w.now.Time = w.now.Time.Add(d); !w.machine.Run.Parked {
		w.worked += d
	}
}

// answer may have a person answer, or the runner act on a yes, and reports whether it did.
func (w *world) answer() bool {
	idle := len(w.flying) == 0
	if approved := w.machine.Approved(); len(approved) > 0 && (idle && w.calm || rapid.Bool().Draw(w.T, "proceed")) {
		w.proceed(approved[0])
		return true
	}
	waiting := w.waiting()
	if len(waiting) == 0 || (!idle || !w.calm) && rapid.Bool().Draw(w.T, "silence") {
		return false
	}
	if w.machine.Run.Parked { // people take their time
		w.pass(w.machine.WakeAt().Sub(w.now.Time) / 2)
	}
	yes := w.calm || rapid.IntRange(0, 4).Draw(w.T, "no") < 4
	w.apply(dag.Answer{Task: rapid.SampledFrom(waiting).Draw(w.T, "asked"), Yes: yes, By: "lead"})
	return true
}

// proceed opens again some of the completed tasks that the approved one follows, as the runner does its gates.
func (w *world) proceed(approved int) {
	run, again := w.machine.Run, map[int]dag.Task{}
	for _, i := range w.ancestors(approved) {
		if task := run.Tasks[i]; task.Status == dag.Completed && len(task.Statements) > 0 && rapid.Bool().Draw(w.T, "again") {
			task.Include()
			again[i], w.sent[i] = task, 0
		}
	}
	w.apply(dag.Proceed{Task: approved, Again: again})
}

func (w *world) checkWaits() {
	run := w.machine.Run
	var asks []string
	for _, i := range w.waiting() {
		asks = append(asks, run.Tasks[i].Name)
	}
	_, ready := w.machine.Ready(func(string) bool { return true })
	busy := ready || len(w.machine.Approved()) > 0 || slices.ContainsFunc(run.Tasks, func(t dag.Task) bool { return t.Status == dag.Running })
	switch {
	case !slices.Equal(asks, run.Asks):
		w.Fatalf("%v wait, and the run says %v", asks, run.Asks)
	case run.Parked != (len(asks) > 0 && !busy):
		w.Fatalf("parked is %t, with %v waiting and other work: %t", run.Parked, asks, busy)
	case len(asks) > 0 && (w.stopped || w.failed && w.job.FailFast):
		w.Fatalf("%v still wait in a run that will start nothing", asks)
	case run.TimedOut && w.worked < w.job.MaxDuration:
		w.Fatalf("timed out after %s of work", w.worked)
	case !w.stopped && w.worked > w.job.MaxDuration:
		w.Fatalf("still going after %s of work", w.worked)
	}
	for i, task := range run.Tasks {
		if w.job.Tasks[i].Waits && task.Status == dag.Completed && !task.Question.Yes {
			w.Fatalf("%s completed with no yes", task.Name)
		}
	}
}
