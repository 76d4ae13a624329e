package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
)

// mostBlocked is how many of the runs that a table held up are offered again after its repair.
const mostBlocked = 10

// Hold is a table that a task may not build on, and why.
type Hold struct {
	Table ID
	Doubt
}

// Input is what the ledger says of the tables that a task builds on.
type Input struct {
	Blocker   *Hold    // the gravest reason not to send it
	Unsound   string   // a table that makes what the task writes unchecked, if it is sent
	Backfills []uint64 // those that wrote a blocking table, and will check it if they are still under way
}

// Input judges the tables that a task reads. A task that only reads is held up by none, unless its output is then written.
func (f *Footprint) Input(ledger Ledger, run *dag.Run, i int) (in Input) {
	t := &f.Tasks[i]
	if !t.builds {
		return in
	}
	for _, giver := range t.givers {
		in.Unsound = cmp.Or(in.Unsound, run.Tasks[giver].BuiltOn)
	}
	var entries []Entry
	for _, table := range t.Reads {
		entries = append(entries, ledger.Entry(table))
	}
	for _, database := range t.readsAllOf() {
		if !t.WritesAny {
			entries = slices.AppendSeq(entries, ledger.Entries(database))
		}
	}
	for _, e := range entries {
		for _, d := range e.Doubts {
			blocks, spreads := f.judge(run, i, e.ID, d)
			blocks = blocks || spreads && f.Job.Tasks[i].Publishes // what is shown cannot be left unchecked
			if blocks && (in.Blocker == nil || d.severity() > in.Blocker.severity()) {
				in.Blocker = &Hold{e.ID, d}
			}
			if blocks && d.Backfill != 0 {
				in.Backfills = append(in.Backfills, d.Backfill)
			}
			if blocks || spreads {
				in.Unsound = e.Name
			}
		}
	}
	return in
}

// judge says whether one doubt keeps a task from being sent and, if not, whether it spreads to what the task writes.
func (f *Footprint) judge(run *dag.Run, i int, table ID, d Doubt) (blocks, spreads bool) {
	if !d.State.HoldsUp() {
		return false, false
	}
	writers := slices.DeleteFunc(slices.Clone(f.writers[table]), func(writer int) bool { return !f.Tasks[writer].changesRowsOf(table) })
	if len(writers) == 0 {
		return true, false
	}
	// The job writes the table itself, and so may repair it.
	own := d.Job == f.Job.Name
	repairs := slices.ContainsFunc(writers, func(writer int) bool { return writer == i || f.order.Before(i, writer) })
	if repairs && (own && d.Verdict != Rejected || !f.buildsBeside(i, table)) || own && differ(dag.Given(f.Job.Tasks[i].Uses, run), d.Values) {
		return false, false
	}
	var gated, byThatGate bool
	for _, writer := range writers {
		for _, gate := range f.Tasks[writer].gates[table] {
			before, checked := f.order.Before(gate, i), f.checkedValues(run, gate, table)
			// A gate for one day says nothing of the other days, which a task that reads no date takes too.
			gated = gated || before && (covers(checked, dag.Given(f.Job.Tasks[i].Uses, run)) || covers(checked, d.Values))
			byThatGate = byThatGate || before && f.answersFor(f.Job.Tasks[gate].Name, table, d)
		}
	}
	if d.Verdict == "" {
		return false, true
	}
	// The gate that this task follows has had its say, and still there are rows that it has not passed: those of another slice.
	return own && byThatGate, !own && !gated || own && d.Verdict == Rejected && len(f.gatesOf(table)) == 0
}

// changesRowsOf is false for a task that only makes sure of the table's shape, or gives it another name, which repairs nothing.
func (t *Task) changesRowsOf(table ID) bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return s.Writes.has(table) && s.changesRows() && s.renamed != table })
}

// buildsBeside reports whether a task writes a table whose rows go neither back into the one that it reads, nor to that one's gate.
func (f *Footprint) buildsBeside(i int, table ID) bool {
	feeds := set{table}
	for k := range slices.Backward(f.Tasks) {
		t := &f.Tasks[k]
		if k != i && !f.order.Before(i, k) {
			continue
		}
		for n := range slices.Backward(t.steps) {
			if s := &t.steps[n]; s.Writes.meets(feeds) || len(s.text.WritesTemporary) > 0 || len(s.Writes) == 0 && t.guards.has(table) {
				feeds.add(s.Reads...)
			}
		}
	}
	t := &f.Tasks[i]
	return f.Job.Tasks[i].Type == job.SQLTask && slices.ContainsFunc(t.Writes, func(other ID) bool { return !feeds.has(other) && t.changesRowsOf(other) })
}

// Block notes that a run was held up, and returns the failure of its task.
func (h *Hold) Block(ledger Ledger, run *dag.Run) *dag.Failure {
	e, ref := ledger.Entry(h.Table), dag.Ref{Run: run.ID, Job: run.Job}
	e.Blocked = append(slices.DeleteFunc(e.Blocked, func(other dag.Ref) bool { return other == ref || other.Run == run.RerunOf }), ref)
	e.Blocked = e.Blocked[max(0, len(e.Blocked)-mostBlocked):]
	ledger.Put(e)
	return &dag.Failure{Class: dag.Blocked, Blamed: h.Run, Table: h.Table.Name, Reload: h.needsReload(),
		Message: fmt.Sprintf("%s is %s: %s. %s", h.Table.Name, h.State, h.Cause(), h.Remedy(h.Table.Name))}
}

// Cause says in a clause what is wrong, naming the run and the rule at fault.
func (d Doubt) Cause() string {
	run := fmt.Sprintf("run %d of %s", d.Run, d.Job)
	switch {
	case d.State == Stale && d.Begun:
		return run + " did not write all that it had to"
	case d.State == Stale:
		return run + " did not write it"
	case d.State == Partial:
		return run + " wrote only part of it"
	case d.State == Unknown:
		return run + " may or may not have written it"
	case d.BuiltOn != "":
		return run + " built it on " + d.BuiltOn + ", which was not sound"
	case d.Verdict == Awaited && d.Skipped:
		return run + " wrote it, and a condition skipped its gate " + d.Task + ", which has yet to pass after a failure"
	case d.Verdict == Awaited:
		return run + " wrote it, and its gate " + d.Task + " has not run since"
	case d.Verdict == Unfinished:
		return "the gate " + d.Task + " could not finish in " + run
	case d.Rule != "":
		rule, _, _ := strings.Cut(d.Rule, "\n")
		return fmt.Sprintf("%s failed the gate %s (%.300s)", run, d.Task, strings.TrimSuffix(rule, "."))
	default:
		return run + " failed the gate " + d.Task
	}
}

// needsReload is false where finishing the run at fault is enough.
func (d Doubt) needsReload() bool {
	return d.Verdict == Rejected || d.BuiltOn != "" || d.Verdict == Awaited
}

// Remedy says what to type.
func (d Doubt) Remedy(table string) string {
	repair := fmt.Sprintf("`rerun %d`", d.Run)
	switch {
	case d.Narrowed:
		return fmt.Sprintf("The job now checks less of the table at a time, so no run can settle that. Look at it, and `accept %s` if it is sound.", table)
	case d.Added:
		return fmt.Sprintf("The job only adds to it, so no run takes those rows out. Put them right, and `accept %s`.", table)
	case d.Verdict == Rejected:
		repair = fmt.Sprintf("Fix the source and `reload %d`", d.Run)
	case d.BuiltOn != "":
		repair = fmt.Sprintf("Repair that and `reload %d`", d.Run)
	case d.Verdict == Awaited && d.Skipped:
		repair = fmt.Sprintf("Run %s so that the condition of %s holds", d.Job, d.Task)
	case d.Verdict == Awaited:
		repair = fmt.Sprintf("Have it checked with `reload %d`", d.Run)
	case d.Waits:
		repair = fmt.Sprintf("Let it finish with `approve %d`", d.Run)
	case d.State == Unknown:
		repair = "Look at it, then " + repair
	default:
		repair = "Finish it with " + repair
	}
	return fmt.Sprintf("%s, or `accept %s` if it is sound.", repair, table)
}
