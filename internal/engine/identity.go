package engine

// Numberer is the Flavour of an engine whose identity columns may take a value only from an INSERT that says so, and never from an UPDATE.
type Numberer interface {
	// OwnNumbers is what such an INSERT says before its query or VALUES. Any table takes it.
	OwnNumbers() string
	// Numbered is a query for the names of a table's columns of that kind.
	Numbered(table string) string
}
