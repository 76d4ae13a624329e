package dag_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	_ "medallion-bot/internal/task/approval"
)

func TestMain(m *testing.M) {
	// The defaults make CI repeatable; -rapid.seed and -rapid.checks still override them.
	if err := errors.Join(flag.Set("rapid.seed", "1995"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func randomJob(t *rapid.T) *job.Job {
	n := rapid.IntRange(1, 9).Draw(t, "tasks")
	var yaml strings.Builder
	fmt.Fprintf(&yaml, "apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: random}\nspec:\n  settings: {fail_fast: %t, concurrency: %d, "+
		"max_duration_minutes: 10}\n  tasks:\n",
		rapid.Bool().Draw(t, "fail_fast"), rapid.IntRange(1, 4).Draw(t, "concurrency"))
	for i := range n {
		var parents []string
		for p := range i {
			if rapid.IntRange(0, 2).Draw(t, "edge") == 0 {
				parents = append(parents, fmt.Sprint("t", p))
			}
		}
		fmt.Fprintf(&yaml, "    - {name: t%d, depends_on: [%s], ", i, strings.Join(parents, ", "))
		switch kind := rapid.IntRange(0, 8).Draw(t, "kind"); {
		case kind == 0 && i+2 < n:
			fmt.Fprintf(&yaml, "type: condition, branches: [{when: \"job_name == '%s'\", tasks: [t%d]}, {tasks: [t%d]}]}\n",
				rapid.SampledFrom([]string{"random", "other"}).Draw(t, "when"), i+1, i+2)
			continue
		case kind >= 7:
			fmt.Fprintf(&yaml, "type: approval, timeout_seconds: %d}\n", rapid.SampledFrom([]int{60, 86400}).Draw(t, "timeout"))
			continue
		case kind == 1:
			yaml.WriteString(`condition: "job_name == 'other'", `)
		}
		fmt.Fprintf(&yaml, "type: sql, datasource: w, retry_count: %d, retry_delay_seconds: %d, statements: [\"INSERT INTO t%d VALUES (1)\", \"SELECT 2\"]}\n",
			rapid.IntRange(0, 2).Draw(t, "retries"), rapid.SampledFrom([]int{0, 30}).Draw(t, "delay"), i)
	}
	jobs, broken := job.Parse("random.yaml", []byte(yaml.String()), job.Environment{Datasources: map[string]job.Datasource{"w": {}}})
	if len(broken) > 0 {
		t.Fatalf("%v\n%s", broken[0].Problems, &yaml)
	}
	return jobs[0]
}

// world plays the runner, the store and the warehouse for one run, and checks each effect as it comes.
type world struct {
	*rapid.T
	job     *job.Job
	machine *dag.Machine
	now     dag.Instant
	stored  *dag.Run      // built only from what TakeChanges names
	flying  map[int]bool  // attempts under way
	sent    []int         // attempts that sent a statement, by task
	stopped bool          // cancelled or timed out
	failed  bool          // a task has failed for good
	calm    bool          // nothing goes wrong
	worked  time.Duration // the time that has passed, less that in which only a person could move the run on
}

func copyOf[T any](t *rapid.T, value T) (copied T) {
	data, err := json.Marshal(value)
	if err = errors.Join(err, json.Unmarshal(data, &copied)); err != nil {
		t.Fatal(err)
	}
	return copied
}

func cloneRun(t *rapid.T, run *dag.Run) *dag.Run {
	clone := copyOf(t, *run)
	clone.Tasks = copyOf(t, run.Tasks)
	for i := range run.Tasks {
		clone.Tasks[i].Statements = copyOf(t, run.Tasks[i].Statements)
	}
	return &clone
}

func (w *world) apply(event dag.Event) {
	run := w.machine.Run
	before := cloneRun(w.T, run)
	w.now.Step++
	effects, err := w.machine.Apply(event, w.now)
	if err != nil {
		w.Fatalf("%#v: %v", event, err)
	}
	w.save()
	for _, effect := range effects {
		switch e := effect.(type) {
		case dag.Execute:
			w.checkLaunch(e.Task, before)
			w.flying[e.Task] = true
		case dag.Halt:
			if !w.flying[e.Task] {
				w.Fatalf("halted t%d, which is not running", e.Task)
			}
		}
	}
	for i, task := range before.Tasks {
		if proceed, _ := event.(dag.Proceed); proceed.Again[i].Name == "" && task.Status.Ended() && task.Status != run.Tasks[i].Status {
			w.Fatalf("%s went from %s to %s", task.Name, task.Status, run.Tasks[i].Status)
		}
		w.failed = w.failed || run.Tasks[i].Status == dag.Failed
	}
	w.stopped = run.CancelledBy != "" || run.TimedOut
	w.checkWaits()
}

func (w *world) save() {
	run, changes := w.machine.Run, w.machine.TakeChanges()
	tasks := w.stored.Tasks
	if changes.Header {
		*w.stored = copyOf(w.T, *run)
		w.stored.Tasks = tasks
	}
	for _, i := range changes.Retried {
		tasks[i].Statements = nil
	}
	for _, i := range changes.Tasks {
		statements := tasks[i].Statements
		tasks[i] = copyOf(w.T, run.Tasks[i])
		tasks[i].Statements = statements
	}
	for _, ref := range changes.Statements {
		if ref.Statement == len(tasks[ref.Task].Statements) {
			tasks[ref.Task].Statements = append(tasks[ref.Task].Statements, dag.Statement{})
		}
		tasks[ref.Task].Statements[ref.Statement] = copyOf(w.T, run.Tasks[ref.Task].Statements[ref.Statement])
	}
	if diff := cmp.Diff(cloneRun(w.T, run), w.stored, cmpopts.EquateEmpty()); diff != "" {
		w.Fatalf("a change was not reported for saving:\n%s", diff)
	}
}

func (w *world) ancestors(i int) (all []int) {
	for _, p := range w.job.Tasks[i].Parents {
		all = append(append(all, p), w.ancestors(p)...)
	}
	return all
}

func (w *world) checkLaunch(i int, before *dag.Run) {
	spec, task := w.job.Tasks[i], before.Tasks[i]
	switch {
	case w.flying[i] || task.Status.Ended():
		w.Fatalf("launched %s, which is %s", spec.Name, task.Status)
	case len(w.flying) >= w.job.Concurrency:
		w.Fatalf("launched %s past the concurrency", spec.Name)
	case w.stopped:
		w.Fatalf("launched %s in a stopped run", spec.Name)
	case w.failed && w.job.FailFast && task.Status == dag.Pending:
		w.Fatalf("fail_fast let %s start", spec.Name)
	case w.sent[i] > spec.Retries:
		w.Fatalf("%s is sent more often than its retries allow", spec.Name)
	case task.Failure != nil && task.Failure.Class == dag.RuleFailed:
		w.Fatalf("retried the failed rule of %s", spec.Name)
	case task.RetryAt.After(w.now.Time):
		w.Fatalf("retried %s early", spec.Name)
	}
	for _, a := range w.ancestors(i) {
		// A task that had started goes on with its retries while an ancestor runs again.
		if ancestor := before.Tasks[a]; task.Status == dag.Pending && (!ancestor.Status.Ended() || ancestor.Owed()) {
			w.Fatalf("launched %s while %s is %s", spec.Name, ancestor.Name, ancestor.Status)
		}
	}
}

func (w *world) step() {
	if i, ok := w.machine.Ready(func(string) bool { return true }); ok && (len(w.flying) == 0 || rapid.Bool().Draw(w.T, "launch")) {
		w.apply(dag.Launch{Task: i})
		return
	}
	if w.answer() {
		return
	}
	mishap := 99
	if !w.calm {
		mishap = rapid.IntRange(0, 29).Draw(w.T, "mishap")
	}
	switch {
	case mishap == 29:
		w.apply(dag.Cancel{By: "lead"})
	case mishap == 28:
		for i := range w.flying {
			if !w.job.Tasks[i].Waits && w.machine.Run.Tasks[i].Statements[0].Status != dag.Pending {
				w.sent[i]++
			}
		}
		clear(w.flying)
		w.machine = dag.New(w.job, cloneRun(w.T, w.stored))
		w.apply(dag.Recover{})
	case len(w.flying) == 0 || mishap == 27 && !w.stopped:
		if w.machine.WakeAt().IsZero() || w.calm {
			w.Fatal("the run is stuck")
		}
		w.pass(w.machine.WakeAt().Sub(w.now.Time))
		w.apply(dag.Tick{})
	default:
		var flying []int
		for i := range w.flying {
			flying = append(flying, i)
		}
		slices.Sort(flying)
		w.progress(rapid.SampledFrom(flying).Draw(w.T, "task"), mishap)
	}
}

func (w *world) progress(i, mishap int) {
	if w.job.Tasks[i].Waits {
		delete(w.flying, i)
		w.apply(dag.Finish{Task: i, Waits: "Go on?"})
		return
	}
	done := &dag.Outcome{Status: dag.Completed}
	statements := w.machine.Run.Tasks[i].Statements
	finish := dag.Finish{Task: i, Last: done}
	switch {
	case statements[0].Status == dag.Pending:
		w.apply(dag.Send{Task: i})
		return
	case mishap == 26 && statements[0].Status == dag.Running:
		w.apply(dag.Wait{Task: i, Reason: "cold", Unsent: true})
		return
	case mishap >= 20 && mishap < 26:
		classes := []dag.Class{dag.RuleFailed, dag.SQLError, dag.Transient, dag.OutcomeUnknown, dag.Timeout}
		if w.stopped {
			classes = append(classes, dag.Stopped)
		}
		finish.Failure = &dag.Failure{Class: rapid.SampledFrom(classes).Draw(w.T, "class"), Message: "no"}
		finish.Last = &dag.Outcome{Status: dag.Failed, Failure: finish.Failure}
	case statements[1].Status == dag.Pending:
		w.apply(dag.Send{Task: i, Statement: 1, Previous: done})
		return
	}
	delete(w.flying, i)
	w.sent[i]++
	w.apply(finish)
}

func play(t *rapid.T, j *job.Job, run *dag.Run, calm bool) *dag.Run {
	w := &world{
		T: t, job: j, machine: dag.New(j, run), stored: cloneRun(t, run), calm: calm,
		now: dag.Instant{Time: time.Date(1995, 3, 15, 3, 0, 0, 0, time.UTC)}, flying: map[int]bool{}, sent: make([]int, len(j.Tasks)),
	}
	w.apply(dag.Begin{})
	for !w.machine.Run.Status.Ended() {
		w.step()
	}
	run = w.machine.Run
	owed := false
	for _, task := range run.Tasks {
		owed = owed || task.Owed()
		if !task.Status.Ended() || slices.ContainsFunc(task.Statements, func(s dag.Statement) bool { return !s.Status.Ended() }) {
			t.Fatalf("the run ended with %s unsettled: %+v", task.Name, task)
		}
	}
	if len(w.flying) > 0 || owed == (run.Status == dag.Completed) || run.Status == dag.Failed && run.Failure == nil {
		t.Fatalf("the run ended %s with %d attempts under way, and tasks owed: %t", run.Status, len(w.flying), owed)
	}
	if _, err := w.machine.Apply(dag.Tick{}, w.now); !errors.Is(err, dag.ErrIllegal) {
		t.Fatalf("an ended run took an event: %v", err)
	}
	return run
}

// shouldRun is rule 1, written without the machine, for a run in which nothing fails.
func shouldRun(j *job.Job) []bool {
	runs, ruledOut := make([]bool, len(j.Tasks)), make([]bool, len(j.Tasks))
	for i, spec := range j.Tasks {
		fed := len(spec.Parents) == 0 || slices.ContainsFunc(spec.Parents, func(p int) bool { return runs[p] })
		runs[i] = fed && !ruledOut[i] && spec.Condition == nil
		for b, branch := range spec.Branches {
			if first := strings.Contains(spec.Branches[0].When.Source, "random"); !runs[i] || first != (b == 0) {
				ruledOut[branch.Tasks[0]] = true
			}
		}
	}
	return runs
}

// Whatever goes wrong in a run and its re-runs, each task that should run completes exactly once, and no other does.
func TestRunsAndRerunsCompleteEachTaskOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j := randomJob(t)
		completions := make([]int, len(j.Tasks))
		run := dag.NewRun(j, nil, "1995-03-15", dag.Selection{})
		for id := uint64(1); ; id++ {
			run.ID = id
			run = play(t, j, run, id == 3)
			for i, task := range run.Tasks {
				if task.Status == dag.Completed {
					completions[i]++
				}
			}
			if run.Status == dag.Completed {
				break
			}
			run = dag.NewRerun(j, run, nil)
		}
		for i, should := range shouldRun(j) {
			if want := map[bool]int{true: 1}[should]; completions[i] != want {
				t.Fatalf("%s completed %d times, not %d\n%s", j.Tasks[i].Name, completions[i], want, j.Source)
			}
		}
	})
}
