package pattern

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tasks "medallion-bot/internal/task"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

// task is one try at a medallion task. After the first error nothing more is sent, and queries give no rows.
type task struct {
	Work
	ctx      context.Context // nil in a plan
	host     tasks.Host      // nil in a plan
	dialect  sqltext.Dialect
	flavour  engine.Flavour
	send     func(engine.Statement) (engine.Result, error)
	planning bool
	hidden   []hidden
	outcome  Outcome
	err      error
}

// hidden is SQL that holds another task's output or a cursor's place, and its form without that.
type hidden struct{ sql, public string }

func newTask(work Work, send func(engine.Statement) (engine.Result, error)) *task {
	return &task{Work: work, dialect: work.Settings.Dialect(), flavour: work.Settings.Flavour(), send: send}
}

func (t *task) ask(sql string, keep int) (result engine.Result, err error) {
	if t.err == nil && sql != "" {
		result, t.err = t.send(engine.Statement{SQL: sql, KeepRows: keep})
	}
	if t.err != nil {
		return engine.Result{}, t.err
	}
	return result, nil
}

func (t *task) rows(sql string, keep int) [][]sqltext.Value {
	result, _ := t.ask(sql, keep)
	return result.Rows
}

func (t *task) do(sql string) { t.rows(sql, 0) }

// tidy sends a statement even though the data has failed the task. The first error stands.
func (t *task) tidy(sql string) {
	first := t.err
	if failure, _ := errors.AsType[*engine.Error](first); failure != nil && failure.Class == engine.RuleFailed {
		t.err = nil
	}
	t.do(sql)
	t.err = cmp.Or(first, t.err)
}

// counts selects integers from one row. NULL is 0.
func (t *task) counts(from string, selected ...string) []int64 {
	counts := make([]int64, len(selected))
	for _, row := range t.rows("SELECT "+list(selected)+"\nFROM "+from, 1) {
		for i, value := range row {
			counts[i] = wholeNumber(value)
		}
	}
	return counts
}

func wholeNumber(value sqltext.Value) int64 {
	n, _ := strconv.ParseInt(value.Raw, 10, 64)
	return n
}

// may reports whether a count calls for a step. A plan shows every such step.
func (t *task) may(count int64) bool { return count > 0 || t.planning }

// reject fails the task because of its data.
func (t *task) reject(format string, args ...any) {
	t.stop(engine.RuleError(fmt.Sprintf(format, args...)))
}

// refuse fails the task because of how it is written.
func (t *task) refuse(format string, args ...any) {
	t.stop(engine.Errorf(engine.SQLError, format, args...))
}

func (t *task) stop(err error) {
	if t.err == nil && !t.planning {
		t.err = err
	}
}

func (t *task) warn(format string, args ...any) {
	if t.err == nil {
		t.outcome.Warnings = append(t.outcome.Warnings, fmt.Sprintf(format, args...))
	}
}

// count reports a figure, which later tasks can read too.
func (t *task) count(name string, n int64) { t.figure(name, sqltext.IntValue(n)) }

func (t *task) figure(name string, value sqltext.Value) {
	if t.err != nil {
		return
	}
	if t.outcome.Output == nil {
		t.outcome.Output = sqltext.Values{}
	}
	if _, taken := t.outcome.Output[name]; !taken {
		t.outcome.Output[name] = value
	}
	t.outcome.Figures = append(t.outcome.Figures, Figure{Name: name, Value: value})
}

func (t *task) wrote(rows int64) {
	if t.err == nil {
		t.outcome.Rows = &rows
	}
}

// render gives a query or condition in a form that can be put in brackets.
func (t *task) render(template *sqltext.Template) string {
	public := sqltext.Trim(template.RenderPublic(t.Scope), t.dialect)
	if t.planning {
		return public
	}
	sql, err := template.Render(t.Scope)
	if err != nil {
		t.refuse("%v", err)
	}
	if sql = sqltext.Trim(sql, t.dialect); sql != public {
		t.hide(sql, public)
	}
	return sql
}

// private writes a warehouse's value as a text literal that only admins see.
func (t *task) private(value string) string {
	literal := "(" + t.dialect.Text(value) + ")"
	t.hide(literal, "(…)")
	return literal
}

func (t *task) hide(sql, public string) {
	t.hidden = append(t.hidden, hidden{sql, public})
	slices.SortFunc(t.hidden, func(a, b hidden) int { return len(b.sql) - len(a.sql) }) // one may be part of another
}

// public returns a statement without other tasks' output, or "" if it has none.
func (t *task) public(sql string) string {
	public := sql
	for _, h := range t.hidden {
		public = strings.ReplaceAll(public, h.sql, h.public)
	}
	if public == sql {
		return ""
	}
	return public
}

// source is a task's source in a FROM clause.
func (t *task) source(template *sqltext.Template) string {
	return "(" + t.render(template) + ") AS source"
}

func list(items []string) string { return strings.Join(items, ", ") }

func countIf(condition string) string { return "count(CASE WHEN " + condition + " THEN 1 END)" }

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
