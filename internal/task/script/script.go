// Package script is for the task types that work by sending SQL, each statement written from the results of those before it. It has
// what they share: columns, side tables, merges and cursors.
//
// Databricks has no transactions, so a task orders its statements so that it can be cut off after any of them.
package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
)

// Script is one try at a medallion task. After the first error nothing more is sent, and queries give no rows.
type Script struct {
	task.Work
	Ctx     context.Context // nil in a plan
	Host    task.Host       // nil in a plan
	Dialect sqltext.Dialect
	Flavour engine.Flavour
	// SourceAlias names the source in a FROM clause. Every other alias over unqualified columns of the user's starts with _bot_.
	SourceAlias   string
	send          func(engine.Statement) (engine.Result, error)
	Planning      bool
	ReadOnly      bool // the engine is to refuse a statement that would write
	inTransaction bool
	hidden        []hidden
	outcome       task.Outcome
	Err           error
}

// hidden is SQL that holds another task's output or a cursor's place, and its form without that.
type hidden struct{ sql, public string }

// New is for reading outside a run. With no send, it can only write SQL.
func New(work task.Work, send func(engine.Statement) (engine.Result, error)) *Script {
	return &Script{Work: work, Dialect: work.Settings.Dialect(), Flavour: work.Settings.Flavour(), SourceAlias: sourceAlias(work), send: send}
}

// sourceAlias is source, by which a condition may qualify a column. Where that could hide a column of the same name, it is so only if one does.
func sourceAlias(work task.Work) string {
	dialect := work.Settings.Dialect()
	if !dialect.AliasHidesColumn || work.Task == nil {
		return "source"
	}
	for _, sql := range work.Task.SQL {
		code, _ := engine.ReadStatement(sql.Source, dialect) // it compiled
		for i, token := range code {
			if sql.IsCondition && strings.EqualFold(token.Unquote(), "source") && code.Is(i+1, ".") && !code.Is(i-1, ".") {
				return "source"
			}
		}
	}
	return "_bot_source"
}

// Steps sends a task's SQL. It is a task.Body, which a type with more to offer embeds.
type Steps func(*Script)

func (steps Steps) Run(ctx context.Context, work task.Work, host task.Host) (task.Outcome, error) {
	t := New(work, nil)
	t.Ctx, t.Host = ctx, host
	t.send = func(statement engine.Statement) (engine.Result, error) {
		return host.Exec(ctx, task.Statement{Statement: statement, Public: t.public(statement.SQL)})
	}
	steps(t)
	return t.outcome, t.Err
}

// Plan returns the SQL that is sent once the tables exist.
func (steps Steps) Plan(work task.Work) (statements []string) {
	t := New(work, func(statement engine.Statement) (engine.Result, error) {
		statements = append(statements, statement.SQL)
		return engine.Result{}, nil
	})
	t.Planning = true
	steps(t)
	return statements
}

func (t *Script) Ask(sql string, keep int) (result engine.Result, err error) {
	if t.Err == nil && sql != "" {
		result, t.Err = t.send(engine.Statement{SQL: sql, KeepRows: keep, ReadOnly: t.ReadOnly})
	}
	if t.Err != nil {
		return engine.Result{}, t.Err
	}
	return result, nil
}

func (t *Script) Rows(sql string, keep int) [][]sqltext.Value {
	result, _ := t.Ask(sql, keep)
	return result.Rows
}

func (t *Script) Do(sql string) { t.Rows(sql, 0) }

// BeginTransaction opens one, unless one is open, and returns what commits it. After an error, closing the session rolls it back.
func (t *Script) BeginTransaction() (commit func()) {
	if t.inTransaction {
		return func() {}
	}
	t.Do("BEGIN")
	t.inTransaction = true
	return func() {
		t.Do("COMMIT")
		t.inTransaction = false
	}
}

// Failure returns the task's error, if it is of a class. After an SQLError or a RuleFailed, the session can go on.
func (t *Script) Failure(class engine.Class) *engine.Error {
	if failure, ok := errors.AsType[*engine.Error](t.Err); ok && failure.Class == class {
		return failure
	}
	return nil
}

// CleanUp sends a statement even though the data has failed the task. The first error stands.
func (t *Script) CleanUp(sql string) {
	first := t.Err
	if t.Failure(engine.RuleFailed) != nil {
		t.Err = nil
	}
	t.Do(sql)
	t.Err = cmp.Or(first, t.Err)
}

// Counts selects integers from one row. NULL is 0.
func (t *Script) Counts(from string, selected ...string) []int64 {
	counts := make([]int64, len(selected))
	for _, row := range t.Rows("SELECT "+List(selected)+"\nFROM "+from, 1) {
		for i, value := range row {
			counts[i] = WholeNumber(value)
		}
	}
	return counts
}

// Count counts the rows of a FROM clause.
func (t *Script) Count(from string) int64 { return t.Counts(from, "count(*)")[0] }

func WholeNumber(value sqltext.Value) int64 {
	n, _ := strconv.ParseInt(value.Raw, 10, 64)
	return n
}

// Needs reports whether a count calls for a step. A plan shows every such step.
func (t *Script) Needs(count int64) bool { return count > 0 || t.Planning }

// RejectData fails the task because of its data.
func (t *Script) RejectData(format string, args ...any) {
	t.Fail(engine.RuleError(fmt.Sprintf(format, args...)))
}

// Shown is a table's name for a message: without the quotes that identifier() puts round each part.
func (t *Script) Shown(table string) string {
	if parts, isName := sqltext.NameParts(table, t.Dialect); isName {
		return strings.Join(parts, ".")
	}
	return table
}

// RefuseTask fails the task because of how it is written.
func (t *Script) RefuseTask(format string, args ...any) {
	t.Fail(engine.Errorf(engine.SQLError, format, args...))
}

func (t *Script) Fail(err error) {
	if t.Err == nil && !t.Planning {
		t.Err = err
	}
}

func (t *Script) Warn(format string, args ...any) {
	if t.Err == nil {
		t.outcome.Warnings = append(t.outcome.Warnings, fmt.Sprintf(format, args...))
	}
}

// ReportCount reports a figure, which later tasks can read too.
func (t *Script) ReportCount(name string, n int64) { t.ReportFigure(name, sqltext.IntValue(n)) }

func (t *Script) ReportFigure(name string, value sqltext.Value) {
	if t.Err != nil {
		return
	}
	if t.outcome.Output == nil {
		t.outcome.Output = sqltext.Values{}
	}
	if _, taken := t.outcome.Output[name]; !taken {
		t.outcome.Output[name] = value
	}
	t.outcome.Figures = append(t.outcome.Figures, dag.Figure{Name: name, Value: value})
}

func (t *Script) ReportRows(rows int64) {
	if t.Err == nil {
		t.outcome.Rows = &rows
	}
}

func (t *Script) Publish(post *dag.Post) { t.outcome.Post = post }

// Render gives a query or condition in a form that can be put in brackets.
func (t *Script) Render(template *sqltext.Template) string {
	public := sqltext.Trim(template.RenderPublic(t.Scope), t.Dialect)
	if t.Planning {
		return public
	}
	sql, err := template.Render(t.Scope)
	if err != nil {
		t.RefuseTask("%v", err)
	}
	if sql = sqltext.Trim(sql, t.Dialect); sql != public {
		t.Hide(sql, public)
	}
	return sql
}

// PrivateText writes a warehouse's value as a text literal that only admins see.
func (t *Script) PrivateText(value string) string {
	literal := "(" + t.Dialect.Text(value) + ")"
	t.Hide(literal, "(…)")
	return literal
}

// Hide has readers who may not see warehouse values shown public in place of sql.
func (t *Script) Hide(sql, public string) {
	// The longest come first, since one may be part of another.
	at, _ := slices.BinarySearchFunc(t.hidden, len(sql), func(h hidden, length int) int { return length - len(h.sql) })
	t.hidden = slices.Insert(t.hidden, at, hidden{sql, public})
}

// public returns a statement without other tasks' output, or "" if it has none.
func (t *Script) public(sql string) string {
	public := sql
	for _, h := range t.hidden {
		public = strings.ReplaceAll(public, h.sql, h.public)
	}
	if public == sql {
		return ""
	}
	return public
}

// Source is a task's source in a FROM clause.
func (t *Script) Source(template *sqltext.Template) string {
	return t.AsSource(t.Render(template))
}

// AsSource puts a query in a FROM clause, under the source's alias.
func (t *Script) AsSource(query string) string { return "(" + query + ") AS " + t.SourceAlias }

// List joins pieces of SQL with commas.
func List(items []string) string { return strings.Join(items, ", ") }

func CountIf(condition string) string { return "count(CASE WHEN " + condition + " THEN 1 END)" }

func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
