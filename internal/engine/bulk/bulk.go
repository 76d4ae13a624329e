// Package bulk moves rows between engines as batches of typed columns. An engine maps its own types to the neutral ones here,
// and knows no other engine. To take part, its Session is a Reader and a Writer, and its engine.Flavour is a Flavour.
package bulk

import (
	"context"
	"iter"
	"math"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/words"
)

// Reader is a Session that gives a query's rows in bulk. It changes nothing, and needs no right but to read.
// Its errors are *engine.Error, and it stops when ctx ends, as Session.Exec does.
type Reader interface {
	// Describe returns a query's columns, and runs none of it. Every type has a neutral one: see Kind.
	Describe(ctx context.Context, query string) ([]Column, error)
	// Read gives all of a query's rows, from one snapshot and in any order. It returns nil only if the engine confirmed their end.
	// It fills a batch until that is Full, and passes it to emit, which empties it. Several goroutines may do so, each with its own batch.
	// A value that its column's Type cannot hold exactly is an Altered error. An error from emit is returned as it is.
	Read(ctx context.Context, query Query, emit func(*Batch) error) error
}

// Query is what a Reader reads.
type Query struct {
	SQL     string
	Columns []Column // as Describe gave them
	Table   string   // set if SQL is just SELECT * FROM this table or view, which an engine may then read in parts
}

// Writer is a Session that loads rows by its engine's bulk path, and never by INSERT … VALUES.
// Its errors are *engine.Error, and it stops when ctx ends, as Session.Exec does.
type Writer interface {
	// Write adds rows to some columns of a table, which is named as in a job's SQL. Each column's Type is the Flavour's LoadType
	// of its Declared type, and each value is within that and the Limits. A batch is valid only until the next is asked for.
	// An error from batches is returned as it is. After any error the table may hold some of the rows, so it is
	// always a LoadStage, or is written in a transaction. Write leaves no file behind.
	Write(ctx context.Context, table string, columns []Column, batches iter.Seq2[*Batch, error]) error
}

// Flavour is the engine.Flavour of an engine that has a Writer.
type Flavour interface {
	// ColumnType is the type, as CREATE TABLE takes it, of a new column for such values. It has a LoadType that they are Convertible to.
	// An engine that lacks a kind gives its text type, or for Numeric the column type of t.Bounded().
	ColumnType(t Type) string
	// LoadType says what Write must be given for a column whose type is spelled as by ColumnType or engine.Flavour.Describe.
	// It is false for a type that Write cannot load, which is then filled by a CAST from a LoadStage.
	LoadType(declared string) (Type, bool)
	// LoadStage is an empty table that Write can load, and that lasts for one task: spare, or a temporary table named after it.
	// definitions is what CREATE TABLE has in brackets. Create replaces any such table that a killed task left.
	LoadStage(spare, definitions string) engine.Stage
	// LoadsInTransaction reports whether ROLLBACK undoes Write, CREATE TABLE and ALTER TABLE. Rows may then go straight to their target.
	LoadsInTransaction() bool
	Limits() Limits
}

// Preflighter is a Flavour whose Writer needs a setting that a datasource may lack.
type Preflighter interface {
	// CannotLoad returns a sentence that says what to set, or "".
	CannotLoad() string
}

// Guarded is a Flavour with tables that Write must leave alone. They are filled by an INSERT from a LoadStage.
type Guarded interface {
	// NeedsInsert is a query that gives a row for such a table.
	NeedsInsert(table string) string
}

// JSONConverter is a Flavour in which CAST does not turn JSON into an array or a struct.
type JSONConverter interface {
	// FromJSON gives a JSON column in a declared type, and a condition that holds where that alters it.
	FromJSON(column, declared string) (value, altered string)
}

// Limits are the values that an engine can hold, beyond what a Type says. Copy enforces them.
type Limits struct {
	FirstYear, LastYear int  // of a date or timestamp; the year before 1 is 0
	Infinity            bool // a date or timestamp may be infinite
	EndOfDay            bool // a time may be 24:00:00
	NameBytes           int  // of a column, on an engine that silently cuts a longer name; otherwise 0
	NUL                 bool // text may hold the character U+0000
}

// Column is one column of a query or table.
type Column struct {
	Name     string // not quoted
	Type     Type
	Declared string // the engine's own type, as CAST takes it
	Exact    bool   // of a source's column: see engine.Column
}

// Definitions writes columns as CREATE TABLE has them in brackets.
func Definitions(columns []Column, dialect sqltext.Dialect) string {
	return strings.Join(words.Each(columns, func(c Column) string { return dialect.Name(c.Name) + " " + c.Declared }), ", ")
}

// Names writes columns as INSERT has them in brackets.
func Names(columns []Column, dialect sqltext.Dialect) string {
	return strings.Join(words.Each(columns, func(c Column) string { return dialect.Name(c.Name) }), ", ")
}

// DescribeBy is Reader.Describe for a session whose flavour describes a query without changing anything.
func DescribeBy(ctx context.Context, s engine.Session, flavour engine.Flavour, query string, neutral func(string) Type) (columns []Column, _ error) {
	described, err := flavour.Describe(query, math.MaxInt, func(sql string, keep int) (engine.Result, error) {
		return s.Exec(ctx, engine.Statement{SQL: sql, KeepRows: keep})
	})
	for _, c := range described {
		columns = append(columns, Column{Name: c.Name, Type: neutral(c.Type), Declared: c.Type})
	}
	return columns, engine.OfQuery(err)
}

// Altered is the error for a value that cannot be moved unchanged. what describes it, as in "a time finer than a microsecond", and never quotes it.
func Altered(column, what string) *engine.Error {
	return engine.RuleError("The column " + column + " has " + what + ", which would not arrive unchanged. Cast it in the source, or change the target.")
}

// Unchanged checks that a query still has the columns that it was described with. A Reader calls it once its snapshot is taken.
func Unchanged(ctx context.Context, r Reader, query Query) error {
	now, err := r.Describe(ctx, query.SQL)
	if err == nil && !slices.Equal(now, query.Columns) {
		return engine.Errorf(engine.Transient, "the source's columns changed as the task began")
	}
	return err
}
