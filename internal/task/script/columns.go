package script

import (
	"cmp"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/words"
)

type Column struct {
	Name string // as the engine has it
	SQL  string // quoted
	Type string // its type; "" if it holds only untyped NULLs
}

type Columns []Column

// The columns that ingest adds. They say how a row arrived, so they never make two rows differ.
const (
	IngestedAt   = "_ingested_at"
	SourceFile   = "_source_file"
	BatchID      = "_batch_id"
	SourceSystem = "_source_system"
	RawPayload   = "_raw_payload"
	RescuedData  = "_rescued_data"
)

var ArrivalColumns = []string{IngestedAt, SourceFile, BatchID, SourceSystem, RawPayload, RescuedData}

func (t *Script) Column(name, kind string) Column { return Column{name, t.Dialect.Name(name), kind} }

// Find prefers the exact spelling, since PostgreSQL can hold both "Id" and id.
func (cs Columns) Find(name string) (Column, bool) {
	at := slices.IndexFunc(cs, func(c Column) bool { return c.Name == name })
	if at < 0 {
		at = slices.IndexFunc(cs, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if at < 0 {
		return Column{}, false
	}
	return cs[at], true
}

// Held gives a column with the spelling and type that a table has for it, if it has it.
func (cs Columns) Held(c Column) Column {
	found, _ := cs.Find(c.Name)
	return cmp.Or(found, c)
}

func (cs Columns) Without(names ...string) Columns {
	kept := slices.Clone(cs)
	for _, name := range names {
		if found, ok := cs.Find(name); ok {
			kept = slices.DeleteFunc(kept, func(c Column) bool { return c == found })
		}
	}
	return kept
}

func (cs Columns) Names() []string { return words.Each(cs, func(c Column) string { return c.Name }) }

// Format fills a layout once for each column: every @ stands for it.
func (cs Columns) Format(layout string) []string {
	return words.Each(cs, func(c Column) string { return strings.ReplaceAll(layout, "@", c.SQL) })
}

// List writes the columns for a SELECT, each after prefix.
func (cs Columns) List(prefix string) string { return List(cs.Format(prefix + "@")) }

func (cs Columns) Equal(left, right string) string {
	return strings.Join(cs.Format(left+".@ = "+right+".@"), " AND ")
}

func (cs Columns) AnyNull() string { return strings.Join(cs.Format("@ IS NULL"), " OR ") }

func (c Column) Qualified(prefix string) engine.Column {
	return engine.Column{Name: prefix + c.SQL, Type: c.Type}
}

// Storable writes the columns for the SELECT that creates a table. One of untyped NULLs becomes text, or it could never take a value.
func (t *Script) Storable(cs Columns) string {
	return List(words.Each(cs, func(c Column) string {
		if c.Type == "" {
			return t.AsText("NULL") + " AS " + c.SQL
		}
		return t.Flavour.Storable(c.Qualified(""))
	}))
}

// AsText casts a value to the engine's text type.
func (t *Script) AsText(value string) string {
	return t.Flavour.Cast(value, t.Flavour.TextType())
}

// countAltered counts a column's values that differ after a cast to another type and back.
func (t *Script) countAltered(cast func(value, sqlType string) string, c Column, other string) string {
	back := c
	back.SQL = cast(cast(c.SQL, other), c.Type)
	return CountIf(t.Row(Columns{back}, "") + " <> " + t.Row(Columns{c}, ""))
}

// Row is one value that stands for all the columns.
func (t *Script) Row(cs Columns, prefix string) string {
	return t.Flavour.Row(Map(cs, func(c Column) engine.Column { return c.Qualified(prefix) }))
}
