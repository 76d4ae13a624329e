package script

import (
	"fmt"
	"regexp"
	"strings"

	"medallion-bot/internal/fault"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

const (
	MostColumns = 2000
	// longestName leaves room for a suffix in PostgreSQL, which silently cuts names to 63 bytes.
	longestName = 54
)

// UnknownColumns stands in a plan for the columns that only the engine knows.
var UnknownColumns = Column{Name: "…", SQL: "…", Type: "…"}

var textType = regexp.MustCompile(`(?i)^(text|string|(var|bp)?char(acter( varying)?)?)( ?\(\d+\))?( collate .*)?$`)

func (c Column) IsText() bool { return textType.MatchString(c.Type) }

// AsHeld is Held for several columns.
func (cs Columns) AsHeld(some Columns) Columns {
	return Map(some, cs.Held)
}

func (t *Script) Describe(query string) (described Columns) {
	found, _ := t.Flavour.Describe(query, MostColumns+1, t.Ask)
	if len(found) > MostColumns {
		t.RefuseTask("A medallion task takes at most %d columns.", MostColumns)
	}
	for _, c := range found {
		if c.Type == "NULL" || c.Type == "void" {
			c.Type = ""
		}
		if t.Dialect.AliasHidesColumn && strings.EqualFold(c.Name, t.SourceAlias) {
			t.RefuseTask("The source has a column named %s, which this engine would take for the whole row. "+
				"Write the task's conditions with no \"source.\", or rename the column.", c.Name)
		}
		column := t.Column(c.Name, c.Type)
		if c.Exact {
			column.SQL = t.Dialect.ExactName(c.Name)
		}
		described = append(described, column)
	}
	if t.Planning {
		return Columns{UnknownColumns}
	}
	return described
}

func (t *Script) Exists(table string) bool {
	return t.Planning || len(t.Rows(t.Flavour.Exists(table), 1)) > 0
}

func (t *Script) HasRows(table string) bool {
	return len(t.Rows("SELECT 1 FROM "+table+" LIMIT 1", 1)) > 0
}

// ColumnsOf returns a table's columns, or nil if it does not exist.
func (t *Script) ColumnsOf(table string) Columns {
	if t.Planning {
		return Columns{UnknownColumns}
	}
	if !t.Exists(table) {
		return nil
	}
	return t.Describe("SELECT * FROM " + table)
}

// FindColumns finds the columns that the author listed under a key of the task.
func (t *Script) FindColumns(among Columns, key string, written ...string) (found Columns) {
	for _, name := range written {
		parts, _ := sqltext.NameParts(name, t.Dialect)
		c, ok := among.Find(parts[0])
		if !ok {
			c = t.Column(parts[0], "…")
			t.RefuseTask("%s names the column %s, which the source does not have.%s", key, name,
				strings.ReplaceAll(fault.Suggest(parts[0], among.Names()), `"`, ""))
		}
		found = append(found, c)
	}
	return found
}

// SideTable names a table in which a task keeps its own records, next to its target.
func (t *Script) SideTable(target, suffix string) string {
	if !t.HasRoomForSuffix(target) {
		t.RefuseTask("The name of the target is over %d bytes.", longestName)
	}
	bare := strings.TrimRight(target, "`\"")
	if bare != target { // so that it is the table which the name with no quotes would give
		suffix = t.Dialect.Fold(suffix)
	}
	return bare + "__" + suffix + target[len(bare):]
}

func (t *Script) HasRoomForSuffix(table string) bool {
	parts, _ := sqltext.NameParts(table, t.Dialect)
	return len(parts[len(parts)-1]) <= longestName
}

// Create makes a table that does not exist. It never replaces one.
func (t *Script) Create(table, query string) { t.Do("CREATE TABLE " + table + " AS\n" + query) }

// Insert adds a query's rows to a table. It returns how many, if the engine says.
func (t *Script) Insert(table string, cs Columns, query string) *int64 {
	result, _ := t.Ask(fmt.Sprintf("INSERT INTO %s (%s)\n%s", table, cs.List(""), t.withOwnNumbers(query)), 0)
	return result.Affected
}

// Overwrite swaps a table's rows for a query's, in one atomic statement.
func (t *Script) Overwrite(table string, cs Columns, query string) {
	t.Do(t.Flavour.Overwrite(table, cs.List(""), t.withOwnNumbers(query)))
}

// DeleteMatching deletes the rows t of a table that join a row of using.
func (t *Script) DeleteMatching(table, using, on string) {
	t.Do(fmt.Sprintf("MERGE INTO %s AS t\nUSING %s\nON %s\nWHEN MATCHED THEN DELETE", table, using, on))
}

// AddMissing adds to a table the columns that it lacks, and returns the wanted ones as the table has them.
func (t *Script) AddMissing(table string, has, wanted Columns) Columns {
	if t.Planning {
		return wanted
	}
	return Map(wanted, func(c Column) Column {
		if held, ok := has.Find(c.Name); ok {
			return held
		}
		if c.Type == "" {
			c.Type = t.Flavour.TextType()
		}
		t.Do(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", table, c.SQL, c.Type))
		return c
	})
}

// Conform readies an existing table for the rows in from. It returns the table's own form of their columns,
// and a query that gives the rows in that form, with any columns in also. An INSERT alone would round 2.5 into an integer column.
func (t *Script) Conform(table string, has, given Columns, from string, also ...string) (Columns, string) {
	held := t.AddMissing(table, has, given)
	var selected, altered []string
	var cast []int
	for i, c := range given {
		value := c.SQL
		if !strings.EqualFold(held[i].Type, c.Type) {
			value = t.Flavour.Cast(c.SQL, held[i].Type)
			if c.Type != "" {
				cast, altered = append(cast, i), append(altered, t.countAltered(t.Flavour.Cast, c, held[i].Type))
			}
		}
		if value != held[i].SQL {
			value += " AS " + held[i].SQL
		}
		selected = append(selected, value)
	}
	if altered != nil {
		for k, n := range t.Counts(from, altered...) {
			if i := cast[k]; n > 0 {
				t.RejectData("%s is %s in the source and %s in %s, which would alter %s. Cast it in the source, or change the table.",
					given[i].Name, given[i].Type, held[i].Type, table, words.Count(n, "value"))
			}
		}
	}
	return held, "SELECT " + List(append(selected, also...)) + " FROM " + from
}
