package tables

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// Recorder writes what a run does into the ledger.
type Recorder struct {
	*Footprint
	Ledger Ledger
	Run    *dag.Run
	Now    dag.Instant
}

// amend changes one entry, and tells the run of the blocked runs that this sets free.
func (r Recorder) amend(table ID, task int, change func(*Entry)) {
	e := r.Ledger.Entry(table)
	e.Datasource = cmp.Or(e.Datasource, r.Job.Tasks[task].Datasource)
	// A back-fill, or a run that has waited, keeps the job that it began with. Its gates say nothing of what today's have rejected.
	kept := slices.DeleteFunc(slices.Clone(e.Doubts), func(d Doubt) bool { return !r.outdated(d) })
	replaced := e.Replaced.Step
	e.dismiss(r.outdated)
	if change(&e); e.Replaced.Step == replaced {
		e.Doubts = append(kept, e.Doubts...)
	}
	r.Run.Unblocked = append(r.Run.Unblocked, e.release()...)
	r.Ledger.Put(e)
}

// subject names the run, or its back-fill.
func (r Recorder) subject() string {
	return cmp.Or(dag.BackfillID(r.Run.Backfill), dag.RunID(r.Run.ID))
}

// Attempt records an attempt that has just ended: its writes and, of a gate, its verdict.
func (r Recorder) Attempt(i int) {
	for _, table := range r.Tasks[i].Writes {
		if fate := r.fateOf(r.Run, i, table); fate.wrote || fate.unknown || r.Run.Tasks[i].Status == dag.Completed && !r.Run.Tasks[i].CheckOnly {
			r.amend(table, i, func(e *Entry) { r.write(e, i, fate) })
		}
	}
	switch t := &r.Run.Tasks[i]; {
	case !r.Tasks[i].checks:
	case t.Status == dag.Completed:
		r.pass(i)
	case t.Status == dag.Failed:
		r.fail(i)
	}
}

func (r Recorder) write(e *Entry, i int, fate fate) {
	spec, t, values := r.Job.Tasks[i], &r.Run.Tasks[i], r.writtenValues(r.Run, i)
	write := Write{Job: r.Job.Name, Task: spec.Name, Run: r.Run.ID, At: r.Now.Time, Step: r.Now.Step}
	// The task that empties a table may read no parameter, while those that fill it do.
	var filling sqltext.Uses
	if fate.replaced || fate.cleared || fate.unknown {
		for _, writer := range r.writers[e.ID] {
			filling = sliceUses(filling, r.Tasks[writer].upstream)
		}
	}
	write.Values = dag.Given(filling, r.Run)
	if fate.wrote {
		if e.Datasource, e.Written = spec.Datasource, write; !r.Run.Round {
			e.Changed = write
		}
	}
	if fate.replaced || fate.unknown && r.Tasks[i].replaces(e.ID) {
		e.Replaced = write
	} else if fate.cleared {
		e.Cleared = write
	}
	whole := !fate.missed && !fate.unknown
	rejections := slices.DeleteFunc(slices.Clone(e.Doubts), func(d Doubt) bool { return !fate.replaced || d.Verdict == "" || d.Since != "" })
	e.dismiss(func(d Doubt) bool {
		switch own := d.Job == r.Job.Name; {
		case d.State == Stale:
			return fate.wrote || own && d.Task == spec.Name
		case d.Verdict != "":
			// Rows that are gone need no check. Another job's gate is let off only where this job has one of its own.
			// Taking the gate out of the job ends a rejection only when that slice is loaded again.
			ungated := own && len(r.gatesOf(e.ID)) == 0 && (d.Verdict != Rejected || !differ(values, d.Values))
			return fate.replaced && (own || len(r.Tasks[i].gates[e.ID]) > 0) || ungated
		// Whoever loads a day or a run again with a bare INSERT has taken its rows out first. A task with a cursor does not read them again.
		case d.Added && r.onlyAddsTo(e.ID) && (spec.Type != job.SQLTask || r.Run.RerunOf == 0 && d.Values[dag.DayValue].Raw == ""):
			return fate.replaced
		default:
			return fate.replaced || whole && own && (d.Task == spec.Name || !r.hasWriter(e.ID, d.Task)) && covers(values, d.Values)
		}
	})
	if !whole {
		state := Partial
		if fate.unknown {
			state = Unknown
		}
		d, _ := e.doubt(state, r.Job.Name, spec.Name, values, false)
		d.Run, d.Waits = r.Run.ID, false
	}
	if !fate.wrote && !fate.unknown {
		return
	}
	if t.BuiltOn != "" && t.BuiltOn != e.Name {
		d, _ := e.doubt(Unchecked, r.Job.Name, spec.Name, values, false)
		d.Run, d.BuiltOn = r.Run.ID, t.BuiltOn
		d.Added = d.Added || r.onlyAddsTo(e.ID) && (t.Rows == nil || *t.Rows > 0)
	}
	for _, gate := range r.Tasks[i].gates[e.ID] {
		d, isNew := e.doubt(Unchecked, r.Job.Name, r.Job.Tasks[gate].Name, r.checkedValues(r.Run, gate, e.ID), true)
		// New rows may have the fault of those that were rejected, so no condition lets them off that gate, or off the only one in its place.
		if isNew && !slices.ContainsFunc(rejections, func(was Doubt) bool { return r.answersFor(d.Task, e.ID, was) || len(r.Tasks[i].gates[e.ID]) == 1 }) {
			d.Since = r.subject()
		}
		d.Verdict, d.Rule, d.Writer, d.Run, d.Backfill, d.Skipped = Awaited, "", spec.Name, r.Run.ID, r.Run.Backfill, false
	}
}

func (t *Task) replaces(table ID) bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return s.replaces && s.targets.has(table) })
}

var altersRows = regexp.MustCompile(`(?i)\b(merge|update|replace)\b`)

// onlyAddsTo reports whether no run of the job makes again the rows that an earlier one gave a table.
func (f *Footprint) onlyAddsTo(table ID) bool {
	for _, writer := range f.writers[table] {
		spec := f.Job.Tasks[writer]
		for k, s := range f.Tasks[writer].steps {
			remakes := s.text.Discards || s.replaces || s.text.Removes || s.text.Unknown || s.text.View || s.text.Refreshes ||
				spec.Type == job.SQLTask && altersRows.MatchString(spec.Statements[k].Source)
			if remakes && s.Writes.has(table) {
				return false
			}
		}
	}
	return true
}

func (f *Footprint) hasWriter(table ID, name string) bool {
	return slices.ContainsFunc(f.writers[table], func(i int) bool { return f.Job.Tasks[i].Name == name })
}

// gatesOf names the job's gates for a table.
func (f *Footprint) gatesOf(table ID) (names []string) {
	for _, writer := range f.writers[table] {
		for _, gate := range f.Tasks[writer].gates[table] {
			names = append(names, f.Job.Tasks[gate].Name)
		}
	}
	return names
}

// answersFor reports whether a doubt is for a gate to settle. A gate also stands in for one that the job no longer has.
func (f *Footprint) answersFor(gate string, table ID, d Doubt) bool {
	return d.Verdict != "" && d.Job == f.Job.Name && (d.Task == gate || !slices.Contains(f.gatesOf(table), d.Task))
}

// judged lists the tables that a gate's attempt has given its verdict on.
func (r Recorder) judged(gate int) set {
	g, t := &r.Tasks[gate], &r.Run.Tasks[gate]
	switch {
	case !r.Job.Tasks[gate].Rechecks:
	case t.Status == dag.Completed && t.CheckOnly:
		return append(set{g.target}, g.guards...)
	case t.RejectedTarget():
		return set{g.target}
	}
	return g.guards
}

// outdated reports whether a rejection comes from a later version of the job than this run has, so that it cannot settle it.
func (r Recorder) outdated(d Doubt) bool {
	return d.Verdict == Rejected && d.Job == r.Job.Name && d.Version != r.Run.Version && d.JobFrom > cmp.Or(r.Run.JobFrom, r.Run.ID)
}

func (r Recorder) pass(gate int) {
	name, steps := r.Job.Tasks[gate].Name, r.Tasks[gate].steps
	var passedOver set
	for k, statement := range r.Run.Tasks[gate].Statements {
		if statement.Status == dag.Failed && k < len(steps) && steps[k].text.Query {
			passedOver.add(steps[k].Reads...)
		}
	}
	for _, table := range r.judged(gate) {
		if passedOver.has(table) && r.Run.Tasks[gate].AssertsNothing {
			continue
		}
		r.amend(table, gate, func(e *Entry) {
			values := r.checkedValues(r.Run, gate, table)
			anyDay := maps.Clone(values)
			delete(anyDay, dag.DayValue)
			e.dismiss(func(d Doubt) bool {
				collected := d.Verdict == Awaited && d.Backfill == r.Run.Backfill && r.closesBackfill(r.Run, gate) && covers(anyDay, d.Values)
				return r.answersFor(name, table, d) && (collected || covers(values, d.Values))
			})
			for k, d := range e.Doubts {
				e.Doubts[k].Narrowed = d.Narrowed || r.answersFor(name, table, d) && len(values) > len(d.Values)
			}
		})
	}
}

func (r Recorder) fail(gate int) {
	t := &r.Run.Tasks[gate]
	// A rule that fails inside its task's own transaction takes the rows that it judged with it.
	undone := false
	for k, statement := range t.Statements {
		steps := r.Tasks[gate].steps
		_, withinSpan := t.SpanOf(k)
		undone = undone || statement.Failure != nil && k < len(steps) && (inTransaction(steps, k) || withinSpan)
	}
	for _, table := range r.judged(gate) {
		if undone && r.Tasks[gate].Writes.has(table) && !r.fateOf(r.Run, gate, table).wrote {
			continue
		}
		r.amend(table, gate, func(e *Entry) {
			d, isNew := e.doubt(Unchecked, r.Job.Name, t.Name, r.checkedValues(r.Run, gate, table), true)
			switch {
			case t.Failure.BlamesData(t):
				d.Verdict, d.Run, d.Since, d.Rule = Rejected, r.Run.ID, "", ""
				d.Version, d.JobFrom = r.Run.Version, cmp.Or(r.Run.JobFrom, r.Run.ID)
				if r.published(gate) {
					d.Rule = t.Failure.Message
				}
			case isNew:
				e.Doubts = e.Doubts[:len(e.Doubts)-1]
			case d.Verdict != Rejected:
				d.Verdict, d.Run = Unfinished, r.Run.ID
			}
		})
	}
}

// published reports whether a gate's failure is a message that its author wrote for all to read.
func (r Recorder) published(gate int) bool {
	f := r.Run.Tasks[gate].Failure
	if f.Opaque == nil {
		return f.Class == dag.RuleFailed && !slices.ContainsFunc(r.Tasks[gate].steps, func(s step) bool { return s.text.Raises })
	}
	return f.Class == dag.RuleFailed && !*f.Opaque
}

// Skip records a task that a condition ruled out. A task that is not to run leaves nothing of this run waiting for it.
func (r Recorder) Skip(gate int) {
	for _, table := range r.Tasks[gate].Writes {
		awaitsIt := func(d Doubt) bool { return d.Waits && d.Run == r.Run.ID && d.Task == r.Job.Tasks[gate].Name }
		if len(r.Tasks[gate].waits) > 0 && slices.ContainsFunc(r.Ledger.Entry(table).Doubts, awaitsIt) {
			r.amend(table, gate, func(e *Entry) { e.dismiss(awaitsIt) })
		}
	}
	own := func(since string) bool {
		return since == r.subject() || slices.ContainsFunc(r.Run.Tasks, func(t dag.Task) bool { return t.From != 0 && since == dag.RunID(t.From) })
	}
	for _, table := range r.Tasks[gate].guards {
		r.amend(table, gate, func(e *Entry) {
			ofGate := func(d Doubt) bool { return d.Job == r.Job.Name && d.Task == r.Job.Tasks[gate].Name }
			e.dismiss(func(d Doubt) bool { return ofGate(d) && own(d.Since) })
			for k, d := range e.Doubts {
				e.Doubts[k].Skipped = d.Skipped || ofGate(d) && d.Run == r.Run.ID
			}
		})
	}
}

// End records the writes that an ended run did not make, and lists the tables that it leaves in doubt.
func (r Recorder) End() (left []dag.Table) {
	listed := map[ID]bool{}
	for i, spec := range r.Job.Tasks {
		t := &r.Run.Tasks[i]
		if t.Status != dag.Completed && !t.Owed() && t.From == 0 {
			continue
		}
		for _, table := range r.Tasks[i].Writes {
			if r.Run.Round && r.fateOf(r.Run, i, table).wrote {
				r.amend(table, i, func(e *Entry) {
					e.Changed = Write{Job: r.Job.Name, Task: spec.Name, Run: r.Run.ID, At: r.Now.Time, Step: r.Now.Step}
				})
			}
			if !listed[table] {
				listed[table] = true
				left = append(left, r.close(table)...)
			}
		}
		if t.Owed() && slices.ContainsFunc(r.Tasks[i].steps, func(s step) bool { return s.blind && !s.text.Query }) {
			left = append(left, dag.Table{Datasource: spec.Datasource, Name: dag.UnknownTable, Task: spec.Name, State: dag.InDoubt})
		}
	}
	return left
}

// Wait records the tables that a run has emptied, and fills only after a person's yes. It holds no turn on them meanwhile.
func (r Recorder) Wait() {
	for i := range r.Tasks {
		if r.Run.Tasks[i].Status != dag.Pending || !r.Tasks[i].suspended(r.Run, true) {
			continue
		}
		for _, table := range r.Tasks[i].Writes {
			if _, emptied := r.progress(r.Run, table); emptied {
				r.amend(table, i, func(e *Entry) { r.miss(e, i, true).Waits = true })
			}
		}
	}
}

// progress reports whether the run's tasks have changed a table, and whether the last of them only removed rows.
func (f *Footprint) progress(run *dag.Run, table ID) (begun, emptied bool) {
	for _, i := range f.writers[table] {
		if t := &run.Tasks[i]; t.Status == dag.Completed && !t.CheckOnly || t.From != 0 && (run.RerunOf != 0 || t.From == run.ID) {
			for _, s := range f.Tasks[i].steps {
				if s.Writes.has(table) && s.changesRows() {
					begun, emptied = true, s.empties() && s.clears
				}
			}
		}
	}
	return begun, emptied
}

func (r Recorder) close(table ID) []dag.Table {
	begun, emptied := r.progress(r.Run, table)
	for _, i := range r.writers[table] {
		t := &r.Run.Tasks[i]
		abandoned := emptied && t.LeftOut() && t.From == 0 && r.Run.Partial()
		if fate := r.fateOf(r.Run, i, table); t.Owed() && !t.CheckOnly && !fate.wrote && !fate.unknown || abandoned {
			r.amend(table, i, func(e *Entry) { r.miss(e, i, begun) })
		} else if t.Owed() && fate.wrote && !fate.unknown && r.Job.Tasks[i].Type != job.SQLTask {
			r.amend(table, i, func(e *Entry) { r.miss(e, i, false).Begun = true })
		}
	}
	e := r.Ledger.Entry(table)
	// A back-fill's days wait for its closing tasks as a matter of course.
	d := worst(slices.DeleteFunc(e.Doubts, func(d Doubt) bool { return d.Run != r.Run.ID || d.Verdict == Awaited && d.Backfill != 0 }))
	left := dag.Table{Datasource: e.Datasource, Name: cmp.Or(r.spelling[table], e.Name), Task: cmp.Or(d.Writer, d.Task), BuiltOn: d.BuiltOn}
	switch d.State {
	case OK:
		return nil
	case Stale:
		left.State, left.HeldRun, left.HeldAt = dag.Stale, e.Last().Run, e.Last().At
	case Partial:
		left.State = dag.Partly
	case Unknown:
		left.State = dag.InDoubt
	case Unchecked:
		if left.State = dag.Unchecked; d.Verdict != "" {
			left.Gate, left.NoVerdict, left.NotRun = d.Task, d.Verdict == Unfinished, d.Verdict == Awaited
		}
	}
	return []dag.Table{left}
}

// miss records that a task did not make its write. begun says that another task of the run has made its own.
func (r Recorder) miss(e *Entry, i int, begun bool) *Doubt {
	state := Partial
	if !begun {
		state = Stale
		e.dismiss(func(d Doubt) bool { return d.State == Stale })
	}
	d, _ := e.doubt(state, r.Job.Name, r.Job.Tasks[i].Name, r.writtenValues(r.Run, i), false)
	d.Run, d.Waits = r.Run.ID, false
	return d
}
