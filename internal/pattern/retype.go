package pattern

import (
	"fmt"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
)

// outgrown gives the columns of a table that cannot hold the values in from, each with its type there.
// It gives none on an engine that cannot change a type, where fit goes on to fail the task.
func (t *task) outgrown(table string, has, given columns, from string) (outgrown columns) {
	if !t.changesTypes() {
		return nil
	}
	for _, c := range given {
		held, ok := has.find(c.name)
		if !ok || c.kind == "" || strings.EqualFold(held.kind, c.kind) {
			continue
		}
		// A column that has been NULL in every row was made text for want of a type.
		untyped := held.isText() && t.hasRows(table) && !t.hasRows(table+" WHERE "+held.sql+" IS NOT NULL")
		if untyped || t.alters(from, c, held.kind) {
			outgrown = append(outgrown, t.column(held.name, c.kind))
		}
	}
	return outgrown
}

// changesTypes reports whether the engine can change a type in a transaction, unnoticed by a reader.
// PostgreSQL cannot: it rewrites the table, which then looks empty to an older snapshot.
func (t *task) changesTypes() bool {
	retyper, ok := t.flavour.(engine.Retyper)
	return ok && retyper.Embedded()
}

// alters reports whether a type would change any of a column's values.
func (t *task) alters(from string, c column, kind string) bool {
	back := c
	back.sql = fmt.Sprintf("TRY_CAST(TRY_CAST(%s AS %s) AS %s)", c.sql, kind, c.kind)
	return t.counts(from, countIf(t.row(columns{back}, "")+" <> "+t.row(columns{c}, "")))[0] > 0
}

// withTypes changes some of a table's columns, and calls then with them all, in one transaction. After an error, closing the session rolls it back.
func (t *task) withTypes(table string, has, changed columns, then func(columns)) {
	if len(changed) > 0 {
		t.do("BEGIN")
		defer t.do("COMMIT")
	}
	for _, c := range changed {
		statements, err := t.flavour.(engine.Retyper).Retype(table, c.sql, c.kind, t.ask)
		t.stop(err)
		for _, statement := range statements {
			t.do(statement)
		}
	}
	then(changed.spell(has))
}

// follow gives a table's outgrown columns the source's types, where that alters none of the table's values, and returns its columns.
func (t *task) follow(table string, has, given columns, from string) columns {
	safe := slices.DeleteFunc(t.outgrown(table, has, given, from), func(c column) bool { return t.alters(table, has.own(c), c.kind) })
	t.withTypes(table, has, safe, func(now columns) { has = now })
	return has
}
