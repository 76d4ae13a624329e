package pattern

import (
	"slices"
	"strings"

	"medallion-bot/internal/engine"
)

type column struct {
	name string // as the engine has it
	sql  string // quoted
	kind string // its type; "" if it holds only untyped NULLs
}

type columns []column

// The columns that ingest adds. They say how a row arrived, so they never make two rows differ.
const (
	ingestedAt   = "_ingested_at"
	sourceFile   = "_source_file"
	batchID      = "_batch_id"
	sourceSystem = "_source_system"
	rawPayload   = "_raw_payload"
	rescuedData  = "_rescued_data"
)

var arrivalColumns = []string{ingestedAt, sourceFile, batchID, sourceSystem, rawPayload, rescuedData}

func (t *task) column(name, kind string) column { return column{name, t.dialect.Name(name), kind} }

// find prefers the exact spelling, since PostgreSQL can hold both "Id" and id.
func (cs columns) find(name string) (column, bool) {
	at := slices.IndexFunc(cs, func(c column) bool { return c.name == name })
	if at < 0 {
		at = slices.IndexFunc(cs, func(c column) bool { return strings.EqualFold(c.name, name) })
	}
	if at < 0 {
		return column{}, false
	}
	return cs[at], true
}

// own is a table's own form of a column that it has.
func (cs columns) own(c column) column {
	found, _ := cs.find(c.name)
	return found
}

func (cs columns) without(names ...string) columns {
	kept := slices.Clone(cs)
	for _, name := range names {
		if found, ok := cs.find(name); ok {
			kept = slices.DeleteFunc(kept, func(c column) bool { return c == found })
		}
	}
	return kept
}

func (cs columns) names() []string { return each(cs, func(c column) string { return c.name }) }

// format fills a layout once for each column: every @ stands for it.
func (cs columns) format(layout string) []string {
	return each(cs, func(c column) string { return strings.ReplaceAll(layout, "@", c.sql) })
}

// list writes the columns for a SELECT, each after prefix.
func (cs columns) list(prefix string) string { return list(cs.format(prefix + "@")) }

func (cs columns) equal(left, right string) string {
	return strings.Join(cs.format(left+".@ = "+right+".@"), " AND ")
}

func (cs columns) anyNull() string { return strings.Join(cs.format("@ IS NULL"), " OR ") }

func (c column) in(prefix string) engine.Column {
	return engine.Column{Name: prefix + c.sql, Type: c.kind}
}

// storable writes the columns for the SELECT that creates a table. One of untyped NULLs becomes text, or it could never take a value.
func (t *task) storable(cs columns) string {
	return list(each(cs, func(c column) string {
		if c.kind == "" {
			return "CAST(NULL AS " + t.flavour.TextType() + ") AS " + c.sql
		}
		return c.sql
	}))
}

// row is one value that stands for all the columns.
func (t *task) row(cs columns, prefix string) string {
	return t.flavour.Row(each(cs, func(c column) engine.Column { return c.in(prefix) }))
}
