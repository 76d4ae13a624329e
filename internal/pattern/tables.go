package pattern

import (
	"fmt"
	"regexp"
	"strings"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/sqltext"
)

const (
	mostColumns = 2000
	// longestName leaves room for a suffix in PostgreSQL, which silently cuts names to 63 bytes.
	longestName = 54
)

// unknownColumns stands in a plan for the columns that only the engine knows.
var unknownColumns = column{name: "…", sql: "…", kind: "…"}

var textKind = regexp.MustCompile(`(?i)^(text|string|(var|bp)?char(acter( varying)?)?)( ?\(\d+\))?( collate .*)?$`)

func (c column) isText() bool { return textKind.MatchString(c.kind) }

// spell gives some columns with the spelling and type that a table has for them, if it has them.
func (cs columns) spell(some columns) columns {
	return each(some, func(c column) column {
		if held, ok := cs.find(c.name); ok {
			return held
		}
		return c
	})
}

func (t *task) describe(query string) (described columns) {
	found, _ := t.flavour.Describe(query, mostColumns+1, t.ask)
	if len(found) > mostColumns {
		t.refuse("A medallion task takes at most %d columns.", mostColumns)
	}
	for _, c := range found {
		if c.Type == "NULL" || c.Type == "void" {
			c.Type = ""
		}
		described = append(described, t.column(c.Name, c.Type))
	}
	if t.planning {
		return columns{unknownColumns}
	}
	return described
}

func (t *task) exists(table string) bool {
	return t.planning || len(t.rows(t.flavour.Exists(table), 1)) > 0
}

func (t *task) hasRows(table string) bool {
	return len(t.rows("SELECT 1 FROM "+table+" LIMIT 1", 1)) > 0
}

// look returns a table's columns, or nil if it does not exist.
func (t *task) look(table string) columns {
	if t.planning {
		return columns{unknownColumns}
	}
	if !t.exists(table) {
		return nil
	}
	return t.describe("SELECT * FROM " + table)
}

// named finds the columns that the author listed under a key of the task.
func (t *task) named(among columns, key string, written ...string) (found columns) {
	for _, name := range written {
		parts, _ := sqltext.NameParts(name, t.dialect)
		c, ok := among.find(parts[0])
		if !ok {
			c = t.column(parts[0], "…")
			t.refuse("%s names the column %s, which the source does not have.%s", key, name,
				strings.ReplaceAll(fault.Suggest(parts[0], among.names()), `"`, ""))
		}
		found = append(found, c)
	}
	return found
}

// beside names a table in which a task keeps its own records, next to its target.
func (t *task) beside(target, suffix string) string {
	if !t.hasRoomBeside(target) {
		t.refuse("The name of the target is over %d bytes.", longestName)
	}
	bare := strings.TrimRight(target, "`\"")
	return bare + "__" + suffix + target[len(bare):]
}

func (t *task) hasRoomBeside(table string) bool {
	parts, _ := sqltext.NameParts(table, t.dialect)
	return len(parts[len(parts)-1]) <= longestName
}

// create makes a table that does not exist. It never replaces one.
func (t *task) create(table, query string) { t.do("CREATE TABLE " + table + " AS\n" + query) }

// widen adds to a table the columns that it lacks, and returns the wanted ones as the table has them.
func (t *task) widen(table string, has, wanted columns) columns {
	if t.planning {
		return wanted
	}
	return each(wanted, func(c column) column {
		if held, ok := has.find(c.name); ok {
			return held
		}
		if c.kind == "" {
			c.kind = t.flavour.TextType()
		}
		t.do(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", table, c.sql, c.kind))
		return c
	})
}

// fit readies an existing table for the rows in from. It returns the table's own form of their columns,
// and a query that gives the rows in that form, with any columns in also. An INSERT alone would round 2.5 into an integer column.
func (t *task) fit(table string, has, given columns, from string, also ...string) (columns, string) {
	held := t.widen(table, has, given)
	var selected, altered []string
	var cast []int
	for i, c := range given {
		value := c.sql
		if !strings.EqualFold(held[i].kind, c.kind) {
			value = fmt.Sprintf("CAST(%s AS %s)", c.sql, held[i].kind)
			if c.kind != "" {
				back := c
				back.sql = fmt.Sprintf("CAST(%s AS %s)", value, c.kind)
				cast, altered = append(cast, i), append(altered, countIf(t.row(columns{back}, "")+" <> "+t.row(columns{c}, "")))
			}
		}
		if value != held[i].sql {
			value += " AS " + held[i].sql
		}
		selected = append(selected, value)
	}
	if altered != nil {
		for k, n := range t.counts(from, altered...) {
			if i := cast[k]; n > 0 {
				t.reject("%s is %s in the source and %s in %s, which would alter %s. Cast it in the source, or change the table.",
					given[i].name, given[i].kind, held[i].kind, table, plural(n, "value"))
			}
		}
	}
	return held, "SELECT " + list(append(selected, also...)) + " FROM " + from
}
