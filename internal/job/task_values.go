package job

import (
	"strings"
	"time"

	"medallion-bot/internal/sqltext"
)

// The kinds of value that task types share. Each method checks its value, notes the tables that it touches, and adds it to the
// fingerprint. An absent or faulty value gives "" or nil. Names keep the author's spelling and quoting.

// Input returns the name of a table that the task reads.
func (r *TaskReader) Input(source text) string {
	name, compared := r.Table(source)
	r.Describe(name)
	r.touch(sqltext.Effects{Reads: compared})
	return name
}

// Target returns the name of a table that the task writes.
func (r *TaskReader) Target(source text) string {
	name, compared := r.Table(source)
	r.Describe(name)
	r.touch(sqltext.Effects{Writes: compared})
	if r.Task.Target == "" && len(compared) > 0 {
		r.Task.Target = compared[0]
	}
	return name
}

// SourceQuery compiles `source`, which is a query or the name of a table.
func (r *TaskReader) SourceQuery(source text) *sqltext.Template {
	resolved, _ := r.inSQL(source)
	if name := strings.TrimSpace(resolved.Text); r.nameParts(name) != nil {
		source.Value = "SELECT * FROM " + name
	}
	return r.Query(source, `"source" must be a table's name, or a query that only reads.`)
}

// Query compiles a query that only reads. otherwise is the fault for any other SQL.
func (r *TaskReader) Query(source text, otherwise string) *sqltext.Template {
	query := r.template(source)
	if query == nil {
		return nil
	}
	if !query.Effects.Query {
		r.Fault(source.Node, "%s", otherwise)
	}
	r.touch(query.Effects)
	return query
}

// Predicate compiles a row condition, whose subqueries may read other tables.
func (r *TaskReader) Predicate(source text) *sqltext.Template {
	predicate := r.template(source)
	if predicate == nil {
		return nil
	}
	r.Task.SQL[len(r.Task.SQL)-1].IsCondition = true
	if asQuery, err := sqltext.Compile("SELECT "+predicate.Source, r.warehouse.Dialect); err == nil {
		r.touch(asQuery.Effects)
	}
	return predicate
}

// Columns checks a list of column names.
func (r *TaskReader) Columns(sources []text) (names []string) {
	seen := map[string]bool{}
	for _, source := range sources {
		name := r.Name(source, "column", 1)
		if name == "" {
			continue
		}
		if seen[strings.ToLower(name)] {
			r.Fault(source.Node, "The column %q is listed twice.", name)
		}
		seen[strings.ToLower(name)] = true
		names = append(names, name)
	}
	r.Describe(strings.Join(names, ","))
	return names
}

// Cursor is a column that rises as a source's rows come or change.
type Cursor struct {
	Column   string // "" if the task names none
	Lookback time.Duration
}

// Cursor reads `cursor` and `lookback_seconds`.
func (r *TaskReader) Cursor(column text, lookbackSeconds float64) Cursor {
	if column.Node == nil {
		if lookbackSeconds > 0 {
			r.Fault(r.keys.At("lookback_seconds"), `"lookback_seconds" needs "cursor", the column to look back on.`)
		}
		return Cursor{}
	}
	cursor := Cursor{r.Name(column, "column", 1), duration(lookbackSeconds, time.Second)}
	r.Describe("cursor", cursor.Column, cursor.Lookback.String())
	return cursor
}

// Violation is what a broken expectation or a drifted figure leads to.
type Violation string

const (
	Warn Violation = "warn"
	Drop Violation = "drop"
	Fail Violation = "fail"
)
