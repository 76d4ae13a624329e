// Package pattern expands the medallion task types into SQL, and runs it on a task's session.
//
// Databricks has no transactions, so none is used: each task orders its statements so that it can be cut off after any of them.
package pattern

import (
	"context"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/storage"
)

// HistoryRuns is how many good runs a drift task is compared with.
const HistoryRuns = 7

// Work is one medallion task, with what its SQL may read.
type Work struct {
	Task     *job.Task
	Scope    sqltext.Scope
	Settings engine.Settings
	BaseDir  string // what a relative `files` is relative to
	DataDir  string // where ingest keeps its copies of files
	Storage  []storage.Settings
	History  []sqltext.Values // a drift task's output in recent good runs, newest first
	// Identify gives a table's one identity, for a name as sqltext compares it: lower case, unquoted and dotted. Nil means the name itself.
	Identify func(table string) string
}

func (w Work) identity(table string) string {
	if w.Identify == nil {
		return table
	}
	return w.Identify(table)
}

// Exec records a statement and runs it on the task's session. If the statement
// holds another task's output or a cursor's place, public is its SQL for readers who may not see that; otherwise it is "".
type Exec func(ctx context.Context, statement engine.Statement, public string) (engine.Result, error)

// Outcome is what a task found. It may come with an error.
type Outcome struct {
	Output   sqltext.Values
	Rows     *int64
	Figures  []Figure
	Warnings []string
}

// Figure is a count or measure that anyone may see.
type Figure struct {
	Name  string
	Value sqltext.Value
}

// Run carries out the task. A fault in the data is an *engine.Error of the class RuleFailed, and quotes no value.
func Run(ctx context.Context, work Work, exec Exec) (Outcome, error) {
	unlock, err := lockTargets(ctx, work)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	t := newTask(work, nil)
	t.ctx = ctx
	t.send = func(statement engine.Statement) (engine.Result, error) {
		return exec(ctx, statement, t.public(statement.SQL))
	}
	t.run()
	return t.outcome, t.err
}

// Plan returns the SQL that the task sends once its tables exist, with … for what is only known by then.
func Plan(work Work) (statements []string) {
	t := newTask(work, func(statement engine.Statement) (engine.Result, error) {
		statements = append(statements, statement.SQL)
		return engine.Result{}, nil
	})
	t.planning = true
	t.run()
	return statements
}

func (t *task) run() {
	switch spec := t.Task; {
	case spec.Ingest != nil:
		t.ingest(spec.Ingest)
	case spec.Expect != nil:
		t.expect(spec.Expect)
	case spec.ApplyChanges != nil:
		t.applyChanges(spec.ApplyChanges)
	case spec.Drift != nil:
		t.drift(spec.Drift)
	}
}

// HasChangeFeeds reports whether apply_changes can take a change_feed on the datasource.
func HasChangeFeeds(settings engine.Settings) bool {
	_, ok := settings.Flavour().(engine.ChangeFeeder)
	return ok
}

// ReadsFiles reports whether the datasource can run an ingest task.
func ReadsFiles(settings engine.Settings) bool {
	_, ok := settings.Flavour().(engine.FileReader)
	return ok
}
