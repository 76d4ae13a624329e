package engine

// Flavour writes the few things that medallion tasks need and engines spell differently.
// Table names are as a job's author wrote them. A Column's Name is an expression, already quoted.
type Flavour interface {
	// Exists is a query that gives a row only if the table exists. A view should not count.
	Exists(table string) string
	// Describe is a query that gives the name and type of each of another query's columns, and runs none of it.
	// The type is as CAST takes it, or NULL or void for a column of untyped NULLs.
	Describe(query string) string
	// Replace creates or replaces a table in one atomic statement. sameColumns says that it exists with the query's columns.
	Replace(table, query string, sameColumns bool) string
	// Stage keeps a query's rows for the rest of a task, in a temporary table or else in the table spare.
	Stage(spare, query string) Stage
	// Analyze refreshes a table's statistics, or is "" where the engine needs none.
	Analyze(table string) string
	// JoinInBulk keeps the session from joining row by row when it expects few rows, or is "" where the engine never does.
	JoinInBulk() string
	// Row is an expression that is equal for two rows just when all these columns are, NULLs included.
	Row(columns []Column) string
	// Latest is an aggregate: the value, even if NULL, in the row with the highest order among those that pass filter.
	Latest(value Column, order, filter string) string
	// TextType is the type of text of any length.
	TextType() string
}

// Stage is a table that lasts for one task.
type Stage struct {
	Table, Create string
	Drop          string // "" if it ends with the session
}
