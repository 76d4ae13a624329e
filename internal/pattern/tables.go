package pattern

import (
	"fmt"
	"slices"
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

func (t *task) describe(query string) (described columns) {
	rows := t.rows(t.flavour.Describe(query), mostColumns+1)
	if len(rows) > mostColumns {
		t.refuse("A medallion task takes at most %d columns.", mostColumns)
	}
	for _, row := range rows {
		kind := row[1].Raw
		if kind == "NULL" || kind == "void" {
			kind = ""
		}
		described = append(described, t.column(row[0].Raw, kind))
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
	if parts, _ := sqltext.NameParts(target, t.dialect); len(parts[len(parts)-1]) > longestName {
		t.refuse("The name of the target is over %d bytes.", longestName)
	}
	bare := strings.TrimRight(target, "`\"")
	return bare + "__" + suffix + target[len(bare):]
}

// rebuild replaces a table with a query's rows.
func (t *task) rebuild(table string, cs columns, query string) {
	t.do(t.flavour.Replace(table, query, slices.Equal(t.look(table), cs)))
}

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

// mergeRules are conditions on the table's row t and the query's row s. Each may be "".
type mergeRules struct {
	replaces string // what must hold for t to be updated
	removes  string // when s deletes t instead
}

// upsert merges a query's rows into a table that has all their columns.
func (t *task) upsert(table, query string, cs, keys columns, rules mergeRules) {
	sql := fmt.Sprintf("MERGE INTO %s AS t\nUSING (%s) AS s\nON %s\n", table, query, keys.equal("t", "s"))
	update, insert := "WHEN MATCHED", "WHEN NOT MATCHED"
	if rules.removes != "" {
		sql += "WHEN MATCHED AND " + rules.removes + " THEN DELETE\n"
		insert += " AND NOT " + rules.removes
	}
	if rules.replaces != "" {
		update += " AND " + rules.replaces
	}
	if others := cs.without(keys.names()...); len(others) > 0 {
		sql += update + " THEN UPDATE SET " + list(others.format("@ = s.@")) + "\n"
	}
	t.do(sql + fmt.Sprintf("%s THEN INSERT (%s) VALUES (%s)", insert, cs.list(""), cs.list("s.")))
}

// rowsWithUnclearKeys selects the source's rows whose keys are NULL, and then those whose keys are repeated.
func (t *task) rowsWithUnclearKeys(source *sqltext.Template, keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return fmt.Sprintf("SELECT * FROM %[1]s WHERE %[2]s IS NULL\nUNION ALL SELECT * FROM %[1]s WHERE (%[3]s) IN (SELECT %[3]s FROM %[1]s GROUP BY %[3]s HAVING count(*) > 1)",
		t.source(source), strings.Join(keys, " IS NULL OR "), list(keys))
}
