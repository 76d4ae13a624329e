package tables

import (
	"fmt"
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/job"
	"medallion-bot/internal/words"
)

// How is the way in which one statement is sent.
type How uint8

const (
	AsWritten How = iota
	Omitted
	ReadOnly   // the engine is to refuse it if it writes, and then its gate cannot check
	IfReadOnly // the same, but then it was no check, and is passed over
)

// Sending is how an attempt sends a task's statements.
type Sending struct {
	How          []How
	Transactions []dag.Span
	// FeedsRule marks the writes whose rows a later rule reads, so that on_error: continue may not pass over them.
	FeedsRule []bool
}

// Omit lists the statements that are not sent.
func (s Sending) Omit() (omit []int) {
	for k, how := range s.How {
		if how == Omitted {
			omit = append(omit, k)
		}
	}
	return omit
}

// ChecksTarget reports whether a task that Rechecks is to apply its rules to its target too: when it only checks, and until rows that it
// found there are gone. It never does so where another task of the job may have changed those rows on purpose.
func (f *Footprint) ChecksTarget(ledger Ledger, run *dag.Run, i int) bool {
	spec, target := f.Job.Tasks[i], f.Tasks[i].target
	rejected := func(d Doubt) bool { return d.Verdict == Rejected && d.Job == f.Job.Name && d.Task == spec.Name }
	return spec.Rechecks && len(f.writers[target]) == 1 && (run.Tasks[i].CheckOnly || slices.ContainsFunc(ledger.Entry(target).Doubts, rejected))
}

// Sending plans an attempt at a sql task.
func (f *Footprint) Sending(run *dag.Run, i int) (s Sending) {
	spec, t := f.Job.Tasks[i], &run.Tasks[i]
	if spec.Type != job.SQLTask {
		return s
	}
	s.How = make([]How, len(spec.Statements))
	if t.CheckOnly {
		s.How, _ = f.recheck(i, t.Repeats != "")
	}
	s.Transactions = f.Tasks[i].transactions(s.How, spec.ContinueOnError)
	if spec.ContinueOnError {
		s.FeedsRule = f.Tasks[i].feedsRule()
	}
	return s
}

func (t *Task) feedsRule() []bool {
	feeds := make([]bool, len(t.steps))
	var ruled set
	for k := range slices.Backward(t.steps) {
		s := &t.steps[k]
		if feeds[k] = s.text.MovesRows && s.Writes.meets(ruled); feeds[k] || s.text.Rule {
			ruled.add(s.Reads...)
		}
	}
	return feeds
}

// recheck plans a gate that runs again for its rules. It leaves out each write, unless the rules would then miss the data
// as it is now. repeats lists the statements among those that are not safe to send twice.
func (f *Footprint) recheck(gate int, confirmed bool) (how []How, repeats []int) {
	t, spec := &f.Tasks[gate], f.Job.Tasks[gate]
	how = make([]How, len(t.steps))
	var ruled set // what the rules read, directly or through the writes that are kept
	for k := range slices.Backward(t.steps) {
		s := &t.steps[k]
		routine := s.WritesAny || s.text.Unknown && !s.text.Query
		isRule := s.text.Rule || s.text.Raises && !routine || spec.GivesGate && !t.hasRule() && (s.text.Query || routine)
		writes := s.Writes
		if s.blind && !s.text.Query {
			writes = ruled
		}
		switch {
		case isRule && (len(s.Writes) > 0 || !s.text.Query && !routine):
			if len(s.Writes) > 0 && !t.repeatable(s.Writes) {
				repeats = append(repeats, k)
			}
		case isRule && (confirmed || spec.Retries > 0 && routine):
		case isRule:
			how[k] = ReadOnly
		case len(writes) == 0 && (s.text.Query || routine):
			how[k] = IfReadOnly
		case len(writes) == 0: // it sets the session up, or fills a temporary table
		case slices.ContainsFunc(writes, func(table ID) bool { return ruled.has(table) && f.isEvidence(gate, table) }):
			if s.blind || !t.repeatable(s.Writes) {
				repeats = append(repeats, k)
			}
		default:
			how[k] = Omitted
			continue
		}
		ruled.add(s.Reads...)
	}
	if spec.Retries > 0 { // which declares the whole task safe to repeat
		return how, nil
	}
	slices.Reverse(repeats)
	return how, repeats
}

func (t *Task) hasRule() bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return s.text.Rule })
}

// isEvidence reports whether a table that a gate writes stands for others in its rules, as a table of bad rows does.
// Otherwise it is itself what is checked, and is checked as it stands.
func (f *Footprint) isEvidence(gate int, table ID) bool {
	t := &f.Tasks[gate]
	sources := set{table}
	for k := range slices.Backward(t.steps) {
		s := &t.steps[k]
		if s.blind && !s.text.Query && !f.builtOn(gate, table) {
			return true
		}
		if s.Writes.meets(sources) || len(s.text.WritesTemporary) > 0 {
			sources.add(s.Reads...)
		}
	}
	hidesSource := slices.ContainsFunc(sources[1:], func(source ID) bool { return f.builtOn(gate, source) })
	return hidesSource && f.Job.Tasks[gate].Type == job.SQLTask && (!f.builtOn(gate, table) || t.repeatable(set{table}))
}

// repeatable reports whether a second run of the task leaves these tables as one run does.
func (t *Task) repeatable(tables set) bool {
	for _, table := range tables {
		for k := range t.steps {
			s := &t.steps[k]
			if !s.Writes.has(table) {
				continue
			}
			if s.clears && s.targets.has(table) {
				break
			}
			if !s.text.Idempotent || !s.targets.has(table) {
				return false
			}
		}
	}
	return true
}

func (f *Footprint) describeRepeats(gate int, statements []int) string {
	var written set
	for _, k := range statements {
		written.add(f.Tasks[gate].steps[k].Writes...)
	}
	name := f.Job.Tasks[gate].Name
	if len(written) == 0 {
		return fmt.Sprintf("%s sends its statement %d again in order to check, and that may write", name, statements[0]+1)
	}
	return fmt.Sprintf("%s writes %s again in order to check", name, words.Few(written.names()))
}

// transactions finds the statements that remove a table's rows and then write it, wherever the engine can commit them together.
func (t *Task) transactions(how []How, goesOn bool) (spans []dag.Span) {
	for first := range t.steps {
		s := &t.steps[first]
		if !s.empties() || how[first] == Omitted || inTransaction(t.steps, first) {
			continue
		}
		last := first
		for k := first + 1; k < len(t.steps); k++ {
			if later := &t.steps[k]; later.Writes.meets(s.targets) && !later.text.Removes && how[k] != Omitted && (later.changesRows() || later.text.Creates) {
				last = k
			}
		}
		switch n := len(spans); {
		case last == first:
		case n > 0 && first <= spans[n-1].Last:
			spans[n-1].Last = max(spans[n-1].Last, last)
		default:
			spans = append(spans, dag.Span{First: first, Last: last})
		}
	}
	return slices.DeleteFunc(spans, func(span dag.Span) bool { return !t.fitsTransaction(span, how, goesOn) })
}

func (t *Task) fitsTransaction(span dag.Span, how []How, goesOn bool) bool {
	first := &t.steps[span.First]
	for k := span.First; k <= span.Last; k++ {
		s := &t.steps[k]
		elsewhere := slices.ContainsFunc(s.transactions, func(group string) bool { return group == "" || group != first.transactions[0] })
		// A task that goes on after an error would lose, with the transaction, statements that have nothing to do with the table.
		bystander := goesOn && !slices.Equal(s.targets, first.targets)
		if s.text.Alone || elsewhere || bystander || how[k] == IfReadOnly {
			return false
		}
	}
	return true
}
