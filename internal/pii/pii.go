// Package pii decides which columns hold personal data, and which columns of a result may show it.
// Like tables, it has no clock, goroutine or I/O.
package pii

import (
	"cmp"
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/job"
	"medallion-bot/internal/tables"
	"medallion-bot/internal/words"
)

// Mask is shown in place of a personal value.
const Mask = "•••"

// Tags is the names of the personal columns of each table, in lower case. A table need not have them all. nil has none.
// Where an INSERT fills a column by position, the tag is one that sqltext.IsUnnamed.
type Tags struct {
	byLastPart map[string][]tagged

	flows []Flow // and known: what they were spread from
	known map[tables.ID][]string
	// traced is what each flow carried. Following a task's SQL takes most of the time of a spread.
	traced map[trace][]string
}

// trace is all that decides what a flow carries, while no table's columns are known.
type trace struct {
	task         *job.Task
	table, read  string
	storesOutput bool
}

type tagged struct {
	tables.ID
	columns []string
}

// MayBeSame is true of one table, and of two whose names agree as far as they go while an engine has yet to say which one is.
func MayBeSame(a, b tables.ID) bool {
	return a == b || (a.Provisional() || b.Provisional()) && catalog.MayBeSame(a.Name, b.Name)
}

// Of unites the tags of some tables.
func (t *Tags) Of(ids ...tables.ID) (columns []string) {
	if t == nil {
		return nil
	}
	for _, id := range withOwners(ids) {
		for _, known := range t.byLastPart[catalog.LastPart(id.Name)] {
			if MayBeSame(known.ID, id) {
				columns = words.Union(columns, known.columns)
			}
		}
	}
	return columns
}

// withOwners adds the target of each table in which apply_changes keeps that target's changes.
func withOwners(ids []tables.ID) []tables.ID {
	for _, id := range ids {
		if target, beside := strings.CutSuffix(id.Name, "__changes"); beside {
			ids = append(slices.Clip(ids), tables.ID{Database: id.Database, Name: target})
		}
	}
	return ids
}

// all is every tag there is.
func (t *Tags) all() (columns []string) {
	if t != nil {
		for _, alike := range t.byLastPart {
			for _, known := range alike {
				columns = words.Union(columns, known.columns)
			}
		}
	}
	return columns
}

// add reports whether any of the columns is new to the table.
func (t *Tags) add(id tables.ID, columns []string) bool {
	alike := t.byLastPart[catalog.LastPart(id.Name)]
	at := slices.IndexFunc(alike, func(known tagged) bool { return known.ID == id })
	if at < 0 {
		at, alike = len(alike), append(alike, tagged{ID: id})
		t.byLastPart[catalog.LastPart(id.Name)] = alike
	}
	had := len(alike[at].columns)
	alike[at].columns = words.Union(alike[at].columns, columns)
	return len(alike[at].columns) > had
}

// Flow is one table that is made from others. Task is nil for a view that no job made.
type Flow struct {
	Footprint *tables.Footprint // of its job; it may be nil if the task uses no other's output
	Task      *job.Task
	Table     tables.ID
	From      []tables.ID
}

// Spread tags what each task with `pii` writes, and the tables that are known to hold personal columns, and all that is made from either.
// It reuses the work of an earlier Spread, which may be nil.
func Spread(flows []Flow, known map[tables.ID][]string, earlier *Tags) *Tags {
	return spread(flows, known, nil, cmp.Or(earlier, &Tags{}).traced)
}

func spread(flows []Flow, known map[tables.ID][]string, shapeOf shapes, earlier map[trace][]string) *Tags {
	t := &Tags{byLastPart: map[string][]tagged{}, flows: flows, known: known, traced: map[trace][]string{}}
	readers := map[string][]int{}
	var todo []int
	for i, f := range flows {
		for _, source := range withOwners(slices.Concat(f.From, f.behindOutputs())) {
			readers[catalog.LastPart(source.Name)] = append(readers[catalog.LastPart(source.Name)], i)
		}
		if f.Task != nil && (f.Task.PII != nil || f.storesOutput(nil)) {
			todo = append(todo, i)
		}
	}
	for id, columns := range known {
		t.add(id, columns)
		todo = append(todo, readers[catalog.LastPart(id.Name)]...)
	}
	for i := 0; i < len(todo); i++ {
		f := flows[todo[i]]
		read := t.Of(f.From...)
		key := trace{f.Task, f.Table.Name, strings.Join(read, "\x00"), f.storesOutput(t)}
		columns, found := earlier[key]
		if !found {
			columns = f.carried(read, key.storesOutput, shapeOf)
		}
		if t.traced[key] = columns; columns != nil && t.add(f.Table, columns) {
			todo = append(todo, readers[catalog.LastPart(f.Table.Name)]...)
		}
	}
	return t
}
