package script

import (
	"slices"
	"strings"

	"medallion-bot/internal/engine"
)

// Outgrown gives the columns of a table that cannot hold the values in from, each with its type there.
// It gives none on an engine that cannot change a type, where Conform goes on to fail the task.
func (t *Script) Outgrown(table string, has, given Columns, from string) (outgrown Columns) {
	if !t.ChangesTypes() {
		return nil
	}
	for _, c := range given {
		held, ok := has.Find(c.Name)
		if !ok || c.Type == "" || strings.EqualFold(held.Type, c.Type) {
			continue
		}
		// A column that has been NULL in every row was made text for want of a type.
		untyped := held.IsText() && t.HasRows(table) && !t.HasRows(table+" WHERE "+held.SQL+" IS NOT NULL")
		if untyped || t.alters(from, c, held.Type) {
			outgrown = append(outgrown, t.Column(held.Name, c.Type))
		}
	}
	return outgrown
}

// ChangesTypes reports whether the engine can change a type in a transaction, unnoticed by a reader.
// PostgreSQL cannot: it rewrites the table, which then looks empty to an older snapshot.
func (t *Script) ChangesTypes() bool {
	retyper, ok := t.Flavour.(engine.Retyper)
	return ok && retyper.Embedded()
}

// alters reports whether a type would change any of a column's values.
func (t *Script) alters(from string, c Column, kind string) bool {
	tryCast := func(value, sqlType string) string { return "TRY_CAST(" + value + " AS " + sqlType + ")" }
	return t.Counts(from, t.countAltered(tryCast, c, kind))[0] > 0
}

// WithTypes changes some of a table's columns, and calls then with them all, in one transaction.
func (t *Script) WithTypes(table string, has, changed Columns, then func(Columns)) {
	if len(changed) > 0 {
		defer t.BeginTransaction()()
	}
	for _, c := range changed {
		statements, err := t.Flavour.(engine.Retyper).Retype(table, c.SQL, c.Type, t.Ask)
		t.Fail(err)
		for _, statement := range statements {
			t.Do(statement)
		}
	}
	then(changed.AsHeld(has))
}

// WidenTypes gives a table's outgrown columns the source's types, where that alters none of the table's values, and returns its columns.
func (t *Script) WidenTypes(table string, has, given Columns, from string) Columns {
	safe := slices.DeleteFunc(t.Outgrown(table, has, given, from), func(c Column) bool { return t.alters(table, has.Held(c), c.Type) })
	t.WithTypes(table, has, safe, func(now Columns) { has = now })
	return has
}
