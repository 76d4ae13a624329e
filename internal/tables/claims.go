package tables

import (
	"slices"

	"medallion-bot/internal/job"
)

// use is what a run means to do with a table, which decides whom it can share it with.
type use uint8

const (
	reading   use = iota // shared with other readers
	appending            // shared with the job's own runs, since none of them checks it or builds on it
	writing              // shared with nobody
)

// anyTable is the Name of a claim on a whole database.
const anyTable = ""

// claim is one task's need of one table.
type claim struct {
	table ID
	use   use
	// poller is the task, plus one, that waits for another job to write the table. The claim is not staked until that has ended.
	poller int
}

func (f *Footprint) assignClaims() {
	builds := make([]bool, len(f.Tasks)) // it, or a task after it, writes
	readers := 0
	for i, spec := range slices.Backward(f.Job.Tasks) {
		t := &f.Tasks[i]
		builds[i] = t.MayWrite() || spec.Publishes || slices.ContainsFunc(spec.Children, func(child int) bool { return builds[child] })
		if len(t.Reads) > 0 || t.ReadsAny {
			readers++
		}
	}
	for i, spec := range f.Job.Tasks {
		t := &f.Tasks[i]
		for _, table := range t.Writes {
			another := func(reader int) bool { return reader != i }
			alone := spec.Type == job.SQLTask && len(t.gates[table]) == 0 && !slices.ContainsFunc(slices.Concat(f.readers[table], f.readsAny), another)
			t.claims = append(t.claims, claim{table: table, use: writingUse(alone)})
		}
		if t.WritesAny {
			alone := !t.checks && (readers == 0 || readers == 1 && (len(t.Reads) > 0 || t.ReadsAny))
			t.claims = append(t.claims, claim{table: ID{t.Database, anyTable}, use: writingUse(alone)})
		}
		for _, table := range t.guards {
			t.claims = append(t.claims, claim{table: table, use: writing})
		}
		if !builds[i] || f.Polls(i) {
			continue
		}
		for _, table := range t.Reads {
			t.claims = append(t.claims, claim{table: table, use: reading, poller: f.pollerOf(table, i) + 1})
		}
		for _, database := range t.readsAllOf() {
			t.claims = append(t.claims, claim{table: ID{database, anyTable}, use: reading})
		}
	}
}

func writingUse(alone bool) use {
	if alone {
		return appending
	}
	return writing
}

// Polls reports whether a gate may be waiting, by its retries, for another job to write what it reads. A rule is never retried.
func (f *Footprint) Polls(i int) bool {
	t, spec := &f.Tasks[i], f.Job.Tasks[i]
	return t.Gate && spec.Type == job.SQLTask && spec.Retries > 0 && !t.hasRule() && len(t.Writes) == 0
}

// pollerOf returns the last task before a reader that polls for a table, or -1.
func (f *Footprint) pollerOf(table ID, reader int) int {
	if len(f.writers[table]) == 0 {
		for _, i := range slices.Backward(f.readers[table]) {
			if f.Polls(i) && f.order.Before(i, reader) {
				return i
			}
		}
	}
	return -1
}
