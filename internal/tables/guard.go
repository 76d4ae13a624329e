package tables

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

// Guard makes a queued run that leaves tasks out safe to start.
type Guard struct {
	*Footprint
	Ledger  Ledger
	History dag.History
	Run     *dag.Run
	// Carried marks the gates that passed in the run's back-fill, with nothing written since to what they read.
	Carried map[int]bool
}

// Apply adds every gate that the run builds on, and the tasks whose tables another run has replaced. Where that repeats a write,
// it says so in the task's Repeats. It fails when the run needs an output that was never given.
func (g Guard) Apply() error {
	for i := range g.Run.Tasks {
		t := &g.Run.Tasks[i]
		if t.Gate = g.Tasks[i].Gate; t.FirstLoad && t.Status == dag.Pending && g.hasLoaded(i) {
			t.IncludeToCheck()
		}
	}
	if g.widenSelection(); g.Run.Whole() {
		return nil
	}
	g.addDayGates()
	var gates []string
	for more := true; more; {
		added := g.addGates()
		gates, more = append(gates, added...), g.addWriters() || len(added) > 0
	}
	if len(gates) == 1 {
		g.Run.Note(fmt.Sprintf("It builds on the gate %s, so that runs first.", gates[0]))
	} else if len(gates) > 1 {
		g.Run.Note(fmt.Sprintf("It builds on the gates %s, so they run first.", words.Few(gates)))
	}
	for i := range g.Run.Tasks {
		if t := &g.Run.Tasks[i]; t.Status == dag.Pending && t.CheckOnly {
			if _, repeats := g.recheck(i, false); len(repeats) > 0 {
				t.Repeats = g.describeRepeats(i, repeats)
			}
		}
	}
	return dag.Complete(g.Job, g.Run, g.History)
}

// widenSelection gives `from TASK` and `through TASK` the tasks that follow it, or that it needs, for a reason that only the engine could see.
func (g Guard) widenSelection() {
	selection := g.Run.Selection
	if !selection.Downstream && !selection.Upstream {
		return
	}
	var named, needed, both big.Int
	for i, spec := range g.Job.Tasks {
		if selection.Names(spec) {
			named.SetBit(&named, i, 1)
			needed.Or(&needed, g.order.Ancestors(i))
		}
	}
	selected := make([]bool, len(g.Run.Tasks))
	for i := range selected {
		follows := both.And(&named, g.order.Ancestors(i)).Sign() != 0
		selected[i] = named.Bit(i) == 1 || selection.Downstream && follows || selection.Upstream && needed.Bit(i) == 1
		if t := &g.Run.Tasks[i]; selected[i] && t.LeftOut() && t.From == 0 {
			t.Include()
		}
	}
	g.Run.CoversDay = dag.CoversDay(g.Job, selected)
}

// addDayGates gives each day of a back-fill the closing gates that see one day at a time, since the last day's pass would not stand for the others.
func (g Guard) addDayGates() {
	if g.Run.Selection.Stage != dag.Daily || g.Run.LoadedBy != 0 {
		return
	}
	for i, spec := range g.Job.Tasks {
		t := &g.Run.Tasks[i]
		if !t.LeftOut() || !g.seesOneDay(g.Run, i) || g.needsClosingWrite(i) {
			continue
		}
		if spec.Type != job.SQLTask && !g.Tasks[i].MayWrite() {
			t.Include()
		} else if _, repeats := g.recheck(i, false); spec.Type == job.SQLTask && len(repeats) == 0 {
			t.IncludeToCheck()
		}
	}
}

func (g Guard) addGates() (added []string) {
	var builtOn big.Int
	for i := range g.Run.Tasks {
		if g.Run.Tasks[i].Status == dag.Pending {
			builtOn.Or(&builtOn, g.order.Ancestors(i))
		}
	}
	for i, spec := range g.Job.Tasks {
		t := &g.Run.Tasks[i]
		if spec.Waits && t.LeftOut() && t.From == 0 && builtOn.Bit(i) == 1 { // leaving a task out is no way round a sign-off
			t.Include()
			added = append(added, spec.Name)
		}
		if !g.Tasks[i].Gate || !t.LeftOut() || builtOn.Bit(i) == 0 || g.Carried[i] || !g.Tasks[i].checks && g.stands(i) || g.spent(i) {
			continue
		}
		// A gate that loads what it checks has nothing to check until it has once run whole.
		added = append(added, spec.Name)
		if (spec.Type == job.SQLTask || spec.Rechecks) && (t.From != 0 || g.hasLoaded(i)) {
			t.IncludeToCheck()
		} else {
			t.Include()
			t.FirstLoad = spec.Type == job.SQLTask
		}
	}
	return added
}

// spent reports whether a gate passed on input that the run has since used up, and that nothing left to do reads.
func (g Guard) spent(gate int) bool {
	task := &g.Tasks[gate]
	if g.Run.Tasks[gate].From == 0 || g.Run.Backfill != 0 || task.MayWrite() || task.ReadsAny || len(task.Reads) == 0 || len(task.evidence) > 0 {
		return false
	}
	pending := func(i int) bool { return g.Run.Tasks[i].Status == dag.Pending }
	return !slices.ContainsFunc(g.readsAny, pending) && !slices.ContainsFunc(task.Reads, func(table ID) bool {
		usedUp := slices.ContainsFunc(g.writers[table], func(i int) bool { return g.order.Before(gate, i) && g.Run.Tasks[i].From != 0 })
		_, emptied := g.progress(g.Run, table)
		return !usedUp || !emptied || slices.ContainsFunc(g.readers[table], pending)
	})
}

// hasLoaded reports whether a gate has ever made its writes. The ledger knows that before the run that made them has ended.
func (g Guard) hasLoaded(gate int) bool {
	name := g.Job.Tasks[gate].Name
	if g.Job.Tasks[gate].Rechecks { // it rejects rows before it writes any
		e := g.Ledger.Entry(g.Tasks[gate].target)
		return e.Written.Run != 0 && !slices.ContainsFunc(e.Doubts, func(d Doubt) bool { return d.Task == name && d.Verdict == "" && d.BuiltOn == "" })
	}
	return g.History.Mark(name).Wrote || !slices.ContainsFunc(g.Tasks[gate].Writes, func(table ID) bool {
		last := g.Ledger.Entry(table).Written
		return last.Job != g.Job.Name || last.Task != name
	})
}

// stands reports whether a query that no data can fail need not be asked again: the run has its answer, or that cannot have changed.
func (g Guard) stands(i int) bool {
	spec := g.Job.Tasks[i]
	if g.Run.Tasks[i].From != 0 {
		return true
	}
	mark := g.History.Mark(spec.Name)
	return len(g.Tasks[i].Reads) == 0 && !g.Tasks[i].ReadsAny && mark.Run != 0 && mark.Signature == dag.Signature(spec, g.Run)
}

func (g Guard) addWriters() (added bool) {
	for reader := range g.Run.Tasks {
		if g.Run.Tasks[reader].Status != dag.Pending {
			continue
		}
		for _, i := range g.Tasks[reader].evidence {
			if t := &g.Run.Tasks[i]; t.LeftOut() && !g.Carried[i] || t.Status == dag.Pending && t.Checked != 0 && !g.Tasks[i].MayWrite() {
				g.again(i, fmt.Sprintf("%s runs again, since the gate %s reads its result.", g.Job.Tasks[i].Name, g.Job.Tasks[reader].Name))
				added = true
			}
		}
		for _, table := range g.sentReads(reader) {
			for _, i := range g.writers[table] {
				t := &g.Run.Tasks[i]
				absent := t.LeftOut() && g.order.Before(i, reader) || t.Status == dag.Pending && t.CheckOnly && !g.isEvidence(i, table)
				if !absent {
					continue
				}
				if by := g.overwrittenBy(table, i); by != 0 {
					g.again(i, fmt.Sprintf("Run %d has since replaced %s, so %s runs again.", by, table.Name, t.Name))
					added = true
				} else if first := g.rewriter(table, i); first != nil {
					g.again(i, fmt.Sprintf("%s writes %s again, so %s runs again after it.", first.Name, table.Name, t.Name))
					added = true
				}
			}
		}
	}
	return added
}

// rewriter returns a gate that the run has taken in with its writes, and that undoes what a later task did to a table.
func (g Guard) rewriter(table ID, later int) *dag.Task {
	for _, i := range g.writers[table] {
		if t := &g.Run.Tasks[i]; t.Gate && t.Status == dag.Pending && !t.CheckOnly && g.Tasks[i].replaces(table) && g.order.Before(i, later) {
			return t
		}
	}
	return nil
}

// sentReads is what a task reads in this run, without the sources of writes that a check leaves out.
func (g Guard) sentReads(i int) (reads set) {
	if !g.Run.Tasks[i].CheckOnly || g.Job.Tasks[i].Type != job.SQLTask {
		return g.Tasks[i].Reads
	}
	how, _ := g.recheck(i, false)
	for k := range how {
		if how[k] != Omitted {
			reads.add(g.Tasks[i].steps[k].Reads...)
		}
	}
	return reads
}

// overwrittenBy returns the run that has taken away the rows which a left-out task gave this run's slice, or 0.
func (g Guard) overwrittenBy(table ID, writer int) uint64 {
	if g.Tasks[writer].makesPlainView(table) {
		return 0
	}
	e, from := g.Ledger.Entry(table), cmp.Or(g.Run.Tasks[writer].From, g.Run.Tasks[writer].Checked)
	for _, later := range []Write{e.Replaced, e.Cleared} {
		own := later.Job == g.Job.Name
		switch {
		case later.Run == 0, later.Step == e.Cleared.Step && !own:
		case from != 0:
			if !g.standsOn(later.Run) && later.Step > g.endStep(from, writer) {
				return later.Run
			}
		// A partial run builds on the table as it stands, unless it is itself about a slice and the table holds another.
		case own && (differ(later.Values, g.askedValues()) || len(later.Values) > 0 && len(g.askedValues()) > 0 && e.inDoubt(later)):
			return later.Run
		case !own && g.Tasks[writer].replaces(table) && len(g.writtenValues(g.Run, writer)) > 0 && len(g.askedValues()) > 0:
			return later.Run
		}
	}
	return 0
}

// makesPlainView reports whether the task makes a view that is the same for every slice.
func (t *Task) makesPlainView(view ID) bool {
	return slices.ContainsFunc(t.steps, func(s step) bool {
		return s.text.View && s.text.Creates && s.targets.has(view) && !s.uses.RunDate && len(s.uses.Params)+len(s.uses.Tasks) == 0
	})
}

func (g Guard) standsOn(run uint64) bool {
	return slices.ContainsFunc(g.Run.Tasks, func(t dag.Task) bool { return t.From == run || t.Checked == run })
}

func (g Guard) endStep(run uint64, task int) uint64 {
	if earlier := g.History.Run(run); earlier != nil {
		if t := earlier.Task(g.Job.Tasks[task].Name); t != nil {
			return t.EndStep
		}
	}
	return 0
}

// askedValues is what the tasks that were asked for read of the run's slice. A run that was given a day is about
// its whole slice, whatever those tasks read.
func (g Guard) askedValues() sqltext.Values {
	var uses sqltext.Uses
	givenDay := g.Run.Parameters[g.Run.DateParameter].Kind == sqltext.Text
	for i, selected := range g.Run.Selection.Tasks(g.Job) {
		if selected || givenDay {
			uses = sliceUses(uses, g.Job.Tasks[i].Uses)
		}
	}
	return dag.Given(uses, g.Run)
}

// again takes a task that has completed before into the run, whole.
func (g Guard) again(i int, why string) {
	t, task, spec := &g.Run.Tasks[i], &g.Tasks[i], g.Job.Tasks[i]
	repeated := slices.DeleteFunc(slices.Clone(task.Writes), func(table ID) bool {
		e, gone := g.Ledger.Entry(table), g.overwrittenBy(table, i)
		return task.repeatable(set{table}) || gone != 0 && gone == e.Replaced.Run && !e.inDoubt(e.Replaced)
	})
	t.Include()
	g.Run.Note(why)
	switch {
	case spec.Retries > 0:
	case len(repeated) > 0:
		t.Repeats = fmt.Sprintf("%s writes %s again", t.Name, words.Few(repeated.names()))
	case slices.ContainsFunc(task.steps, func(s step) bool { return s.blind }):
		t.Repeats = t.Name + " is sent again, and may write any table"
	}
}
