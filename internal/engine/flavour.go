package engine

import (
	"fmt"
	"strings"

	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

// Flavour writes the few things that medallion tasks need and engines spell differently.
// Table names are as a job's author wrote them. A Column's Name is an expression, already quoted.
type Flavour interface {
	// Exists is a query that gives a row only if the table exists. A view should not count.
	Exists(table string) string
	// Describe asks for the name and type of a query's columns, at most keep of them, and runs none of it.
	// The type is as CAST takes it, or NULL or void for a column of untyped NULLs.
	Describe(query string, keep int, ask Ask) ([]Column, error)
	// Overwrite swaps a table's rows for a query's, in one atomic statement. The table keeps everything else, and no reader sees it empty.
	// The query does not read the table.
	Overwrite(table, columns, query string) string
	// Row is an expression that is equal for two rows just when all these columns are, NULLs included.
	Row(columns []Column) string
	// Checksum is an aggregate: a number that changes when a row comes, goes, or changes in one of these columns.
	Checksum(columns []Column) string
	// Matches tests the whole of a text against a regular expression that has no quote or backslash.
	Matches(text, pattern string) string
	// Latest is an aggregate: the value, even if NULL, in the row with the highest order among those that pass filter.
	Latest(value Column, order, filter string) string

	// Standard has the rest.

	// Replace creates or replaces one of a task's own tables, in one atomic statement. It is not for a table of the user's.
	Replace(table, query string) string
	// Stage keeps a query's rows for the rest of a task, in the table spare or in a temporary table named after it.
	Stage(spare, query string) Stage
	// Analyze refreshes a table's statistics, or is "" where the engine needs none.
	Analyze(table string) string
	// JoinInBulk keeps the session from joining row by row when it expects few rows, or is "" where the engine never does.
	JoinInBulk() string
	// TextType is the type of text of any length.
	TextType() string
	// Cast gives a value as a column of the type, as Describe spells it, would hold it.
	Cast(value, sqlType string) string
	// Spell gives a value of any type as text.
	Spell(value Column) string
	// Storable selects a column for a table that is being created, in a type that has room for its later values.
	Storable(value Column) string
	// SecondsBefore is a date or timestamp less some seconds. It may be of another such type.
	SecondsBefore(moment Column, seconds int64) string
}

// Standard is the part of a Flavour that most engines spell alike. A Flavour embeds it, and overrides what its engine spells otherwise.
type Standard struct {
	sqltext.Dialect
	TextAs string // the engine's TextType
}

func (Standard) Replace(table, query string) string {
	return "CREATE OR REPLACE TABLE " + table + " AS\n" + query
}

func (s Standard) Stage(spare, query string) Stage {
	parts, _ := sqltext.NameParts(spare, s.Dialect)
	table := s.Name(parts[len(parts)-1])
	return Stage{Table: table, Create: "CREATE TEMPORARY TABLE " + table + " AS\n" + query}
}

func (Standard) Analyze(string) string { return "" }

func (Standard) JoinInBulk() string { return "" }

func (Standard) Unquoted(word string) string { return word }

func (s Standard) TextType() string { return s.TextAs }

func (Standard) Cast(value, sqlType string) string { return "CAST(" + value + " AS " + sqlType + ")" }

func (s Standard) Spell(value Column) string { return s.Cast(value.Name, s.TextAs) }

func (Standard) Storable(value Column) string { return value.Name }

func (Standard) SecondsBefore(moment Column, seconds int64) string {
	return fmt.Sprintf("%s - INTERVAL '%d' SECOND", moment.Name, seconds)
}

// Stage is a table that lasts for one task.
type Stage struct {
	Table, Create string
	Drop          string // "" if it ends with the session
}

// Expressions lists the columns' names, with commas between them.
func Expressions(columns []Column) string {
	return strings.Join(words.Each(columns, func(c Column) string { return c.Name }), ", ")
}

// Described reads the answer to a query that gives the name and the type of each column.
func Described(result Result, err error) ([]Column, error) {
	columns := make([]Column, len(result.Rows))
	for i, row := range result.Rows {
		columns[i] = Column{Name: row[0].Raw, Type: row[1].Raw}
	}
	return columns, err
}

// Indexer is the Flavour of an engine that finds a few rows quickly only through an index.
type Indexer interface {
	// LacksIndex is a query that gives a row if no index of the table starts with these columns. The row says whether the session may make one.
	LacksIndex(table string, names []string) string
	CreateIndex(table string, names []string) string
	// JoinByIndex undoes JoinInBulk.
	JoinByIndex() string
}

// RowSwapper is the Flavour of an engine on which updating scattered rows costs far more than deleting and inserting them.
// It has transactions and DELETE … USING.
type RowSwapper interface {
	// NeedsUpdates is a query that gives a row if something, such as a foreign key, could tell the two apart for a table.
	NeedsUpdates(table string) string
}

// Retyper is the Flavour of an engine that can change a column's type. It has TRY_CAST.
type Retyper interface {
	// Embedded reports whether the engine runs inside the bot. Such an engine shares the bot's disk, and has transactions.
	Embedded() bool
	// Retype returns the statements that change a column's type and keep all else about its table. There is one, unless the engine is Embedded.
	Retype(table, column, sqlType string, ask Ask) ([]string, error)
}

// ChangeFeeder is the Flavour of an engine whose tables can record their own changes, in numbered versions.
// Its queries give a table's columns, and _change_type, _commit_version and _commit_timestamp.
type ChangeFeeder interface {
	Feed(table string, ask Ask) (Feed, error)
	// Snapshot gives the rows of the feed's latest version, as inserts.
	Snapshot(table string, feed Feed) string
	// Changes gives what changed in the versions from first to last. It may leave out, with no error, those before Feed.Earliest.
	Changes(table string, first, last int64) string
	// Expired reports whether a statement failed because a version's changes are not kept.
	Expired(failure *Error) bool
}

// Feed is how far a table's record of its changes reaches.
type Feed struct {
	TableID          string // differs for a table that was dropped and made again
	Earliest, Latest int64
	LatestAt         string // a timestamp, as CAST takes it
}
