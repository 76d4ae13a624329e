// Package pattern expands the medallion task types into SQL, and runs it on a task's session.
package pattern

import (
	"context"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
)

// HistoryRuns is how many good runs a drift task is compared with.
const HistoryRuns = 7

// Work is one medallion task, with what its SQL may read.
type Work struct {
	Task     *job.Task
	Scope    sqltext.Scope
	Settings engine.Settings
	BaseDir  string           // what a relative `files` is relative to
	History  []sqltext.Values // a drift task's output in recent good runs, newest first
}

// Exec records a statement and runs it on the task's session.
type Exec func(context.Context, engine.Statement) (engine.Result, error)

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

// Run carries out the task.
func Run(context.Context, Work, Exec) (Outcome, error) {
	return Outcome{}, engine.Errorf(engine.SQLError, "this build cannot run medallion tasks")
}

// Plan returns the task's SQL.
func Plan(Work) []string { return nil }

// BrokenRows returns a query for a few rows that broke a rule of the task.
func BrokenRows(Work, int) (string, bool) { return "", false }

// ReadsFiles reports whether the datasource can run an ingest task.
func ReadsFiles(engine.Settings) bool { return true }
