package tables

import (
	"slices"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// fate is what one attempt did to one table.
type fate struct {
	wrote    bool // some of its rows changed
	missed   bool // a write that belongs with those did not commit
	unknown  bool
	replaced bool
	cleared  bool // it removed rows by fewer values than it wrote them for
}

func (f *Footprint) fateOf(run *dag.Run, i int, table ID) (result fate) {
	t, steps := &run.Tasks[i], f.Tasks[i].steps
	completed := t.Status == dag.Completed
	if spec := f.Job.Tasks[i]; spec.Type != job.SQLTask {
		if t.CheckOnly {
			return fate{}
		}
		// Such a task leaves its tables whole at each commit, and may fail after one.
		wrote := completed || t.Rows != nil && *t.Rows > 0 || t.Rows == nil && committedTo(table, t, spec.Dialect)
		return fate{wrote: wrote, unknown: t.Failure.InDoubt(), replaced: wrote && steps[0].replaces && steps[0].targets.has(table)}
	}
	emptied := false
	for k := range min(len(steps), len(t.Statements)) {
		s, statement := &steps[k], &t.Statements[k]
		if !s.Writes.has(table) || t.CheckOnly && statement.Status == dag.Skipped {
			continue
		}
		committed, unknown := committed(steps, t, k)
		// A procedure may commit part of its work before it fails.
		halfway := statement.Status == dag.Failed && s.text.Alone && s.text.Unknown && !t.CheckOnly
		result.unknown = result.unknown || unknown
		result.wrote = result.wrote || (committed || halfway) && s.changesRows()
		// A task that completed was told to go on after errors. That excuses any but the one that leaves rows removed.
		result.missed = result.missed || !committed && (!completed || emptied && s.text.MovesRows)
		if committed && s.targets.has(table) {
			emptied, result.replaced = emptied || s.empties(), result.replaced || s.replaces
			removed := statement.Affected == nil || *statement.Affected > 0
			result.cleared = result.cleared || s.clears && removed && len(dag.Given(s.uses, run)) < len(f.writtenValues(run, i))
		}
	}
	return result
}

// committedTo reports whether a task that was cut off before it could count its rows had changed some in a table.
func committedTo(table ID, t *dag.Task, dialect sqltext.Dialect) bool {
	steps := make([]step, len(t.Statements))
	for k := range steps {
		steps[k].text = sqltext.Analyze(t.Statements[k].SQL, dialect)
	}
	for k, s := range steps {
		affected := t.Statements[k].Affected
		named := slices.ContainsFunc(s.text.Writes, func(name string) bool { return catalog.EndsIn(table.Name, name) })
		if named && (s.text.Discards || s.text.MovesRows && (affected == nil || *affected > 0)) {
			if done, _ := committed(steps, t, k); done {
				return true
			}
		}
	}
	return false
}

// committed says whether a statement's work was committed. Inside a transaction, that is the fate of its end.
func committed(steps []step, t *dag.Task, k int) (committed, unknown bool) {
	end := k
	if span, within := t.SpanOf(k); within {
		end = span.Last
	} else if inTransaction(steps, k) {
		after := slices.IndexFunc(steps[k:], func(s step) bool { return s.text.Transaction > sqltext.Begins })
		if end = k + after; after < 0 || steps[end].text.Transaction == sqltext.RollsBack {
			return false, false
		}
	}
	if end != k && t.Statements[k].Status != dag.Completed {
		return false, false
	}
	return t.Statements[end].Status == dag.Completed, t.Statements[end].Failure.InDoubt()
}

// inTransaction reports whether a statement comes after the task's own BEGIN, and before the end of that.
func inTransaction(steps []step, k int) (open bool) {
	for earlier := range k {
		if does := steps[earlier].text.Transaction; does != 0 {
			open = does == sqltext.Begins
		}
	}
	return open
}
