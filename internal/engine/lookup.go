package engine

import (
	"errors"
	"maps"
	"slices"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/sqltext"
)

// Uses is what one definition names. Resolve asks about those names in turn.
type Uses struct {
	Reads, Writes, Calls []string
	Refreshes            bool // it may refresh the materialized views among Writes
	MayWrite, Dynamic    bool
}

// UsesOf returns what the text of a definition names.
func UsesOf(e sqltext.Effects) Uses {
	return Uses{Reads: e.Reads, Writes: e.Writes, Calls: e.Calls, Refreshes: e.Refreshes, Dynamic: e.Dynamic}
}

// And returns what either definition names.
func (u Uses) And(other Uses) Uses {
	return Uses{
		Reads: slices.Concat(u.Reads, other.Reads), Writes: slices.Concat(u.Writes, other.Writes), Calls: slices.Concat(u.Calls, other.Calls),
		Refreshes: u.Refreshes || other.Refreshes, MayWrite: u.MayWrite || other.MayWrite, Dynamic: u.Dynamic || other.Dynamic,
	}
}

// Relation is a catalog.Table whose definitions have not been followed.
type Relation struct {
	Name, Transaction string
	Presence          catalog.Presence
	Partition, View   bool
	Query, OnWrite    Uses
}

// Entries is what a catalogue holds, under the names that it was asked for.
type Entries struct {
	Tables    map[string]Relation
	Functions map[string]Uses
}

// Fill adds the entries for a question, one name at a time. function is false for one that no user made.
func (e Entries) Fill(q catalog.Question, table func(name string) Relation, function func(name string) (Uses, bool)) {
	for _, name := range q.Tables {
		e.Tables[name] = table(name)
	}
	for _, name := range q.Functions {
		if uses, made := function(name); made {
			e.Functions[name] = uses
		}
	}
}

// Resolve answers a question, but for the database's own fields. describe adds an entry for each table that it is asked about,
// and for each function that a user made. It is called once, and again for each level of definitions.
func Resolve(q catalog.Question, describe func(catalog.Question, Entries) error) (catalog.Answer, error) {
	known := Entries{Tables: map[string]Relation{}, Functions: map[string]Uses{}}
	askedTables, askedFunctions := map[string]bool{}, map[string]bool{}
	for next, first := q, true; ; first = false {
		next = catalog.Question{Tables: unseen(askedTables, next.Tables), Functions: unseen(askedFunctions, next.Functions)}
		if !first && len(next.Tables)+len(next.Functions) == 0 {
			break
		}
		if err := describe(next, known); err != nil {
			return catalog.Answer{}, err
		}
		next = known.namedBy(next)
	}
	answer := catalog.Answer{Tables: map[string]catalog.Table{}, Functions: map[string]catalog.Reach{}}
	for _, name := range q.Tables {
		r := known.Tables[name]
		answer.Tables[name] = catalog.Table{Name: r.Name, Presence: r.Presence, Partition: r.Partition, View: r.View, Transaction: r.Transaction,
			Query: known.reach(r.Query), OnWrite: known.reach(r.OnWrite)}
	}
	for _, name := range q.Functions {
		if uses, made := known.Functions[name]; made {
			answer.Functions[name] = known.reach(uses)
		}
	}
	return answer, nil
}

// unseen returns the names that are not in seen, and adds them to it.
func unseen(seen map[string]bool, names []string) (fresh []string) {
	for _, name := range names {
		if !seen[name] {
			seen[name], fresh = true, append(fresh, name)
		}
	}
	return fresh
}

// namedBy returns the names in the definitions of those in q.
func (e Entries) namedBy(q catalog.Question) (named catalog.Question) {
	add := func(u Uses) {
		named.Tables = append(append(named.Tables, u.Reads...), u.Writes...)
		named.Functions = append(named.Functions, u.Calls...)
	}
	for _, name := range q.Tables {
		add(e.Tables[name].Query)
		add(e.Tables[name].OnWrite)
	}
	for _, name := range q.Functions {
		add(e.Functions[name])
	}
	return named
}

// reach follows a definition to its end. Definitions may form a cycle.
func (e Entries) reach(start Uses) (reach catalog.Reach) {
	reads, writes := map[string]bool{}, map[string]bool{}
	read, written, refreshed, called := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	for pending := []Uses{start}; len(pending) > 0; pending = pending[1:] {
		u := pending[0]
		reach.MayWrite, reach.Dynamic = reach.MayWrite || u.MayWrite, reach.Dynamic || u.Dynamic
		for _, name := range unseen(read, u.Reads) {
			if reads[e.Tables[name].Name] = true; e.Tables[name].View {
				pending = append(pending, e.Tables[name].Query)
			}
		}
		for _, name := range unseen(written, u.Writes) {
			writes[e.Tables[name].Name] = true
			pending = append(pending, e.Tables[name].OnWrite)
		}
		if u.Refreshes {
			for _, name := range unseen(refreshed, u.Writes) {
				pending = append(pending, e.Tables[name].Query)
			}
		}
		for _, name := range unseen(called, u.Calls) {
			pending = append(pending, e.Functions[name])
		}
	}
	reach.Reads, reach.Writes = slices.Sorted(maps.Keys(reads)), slices.Sorted(maps.Keys(writes))
	return reach
}

// Texts returns the rows as text, with NULL as "".
func (r Result) Texts() [][]string {
	rows := make([][]string, len(r.Rows))
	for i, row := range r.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], value.Raw)
		}
	}
	return rows
}

// OfQuery returns the error of a statement that changes nothing, whose outcome is therefore never unknown.
func OfQuery(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok && failure.Class == OutcomeUnknown {
		failure.Class = Transient
	}
	return err
}
