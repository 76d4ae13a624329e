// Package task is the seam between the runner and the types of task. A type is a package under this one, and a line in task/all.
package task

import (
	"cmp"
	"context"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/storage"
)

// Register adds a type of task. K is the struct of its own keys, whose tags the reader and the JSON Schema follow. Its Read checks
// them, tells the reader what the task reads and writes, and returns the Body. Call Register from init.
func Register[K any, Keys interface {
	*K
	Read(*job.TaskReader) Body
}](name string, sessions job.Sessions) {
	job.RegisterTask(name, sessions, func() (any, func(*job.TaskReader)) {
		keys := Keys(new(K))
		return keys, func(r *job.TaskReader) { r.Task.Body = keys.Read(r) }
	})
}

// Body is a loaded task. Runs share it, so it never changes.
type Body interface {
	// Plan returns the SQL that Run would send, with … for what is only known by then. It touches nothing.
	Plan(Work) []string
	// Run makes one attempt. A fault in the data is an *engine.Error of the class RuleFailed, and quotes no value.
	Run(context.Context, Work, Host) (Outcome, error)
}

// RowFinder is a Body that can single out the rows which failed it.
type RowFinder interface {
	// BrokenRows returns a query for at most limit of them, if this task has such rows.
	BrokenRows(work Work, limit int) (query string, ok bool)
}

// RowDropper is a Body that leaves rows out, and can show them.
type RowDropper interface {
	// DroppedRows reads at most limit of them.
	DroppedRows(work Work, limit int, send func(engine.Statement) (engine.Result, error)) (engine.Result, error)
}

// Work is one task of one run, with what it may know.
type Work struct {
	Task           *job.Task
	Scope          sqltext.Scope
	Settings       engine.Settings // nil with no session
	SourceSettings engine.Settings // nil but with two
	BaseDir        string          // what a relative path is relative to
	DataDir        string          // where it may keep files of its own
	Storage        []storage.Settings
	// Identities gives the one identity of each table in Task.Reads and Task.Writes. A table that is missing goes by its name.
	Identities map[string]string
	// CheckOnly has a type that Rechecks apply its rules, and write nothing. ChecksTarget has it apply them to its target too.
	CheckOnly, ChecksTarget bool
}

// Identity tells one of those tables from every other, however it is named.
func (w Work) Identity(table string) string { return cmp.Or(w.Identities[table], table) }

// Host is what the runner does for an attempt. Only Progress may be called from several goroutines at once.
type Host interface {
	// Exec records a statement as running, and then sends it.
	Exec(ctx context.Context, statement Statement) (engine.Result, error)
	// Bulk records a step as Exec does, but has do carry it out on the Sessions. do gets the statement with its secrets filled in.
	Bulk(ctx context.Context, statement Statement, do func(engine.Statement) (engine.Result, error)) (engine.Result, error)
	// Sessions returns the engines' own sessions, which record nothing. One that the task does not have is nil.
	Sessions() (own, source engine.Session)
	// Progress shows a few words beside the task, to everyone. A call within a second of the last one shown is dropped.
	Progress(text string)
	// Earlier returns this task's output in at most so many of the job's recent good runs, newest first.
	Earlier(runs int) ([]sqltext.Values, error)
}

// Statement is one recorded step of a task.
type Statement struct {
	engine.Statement
	Public   string // if SQL holds warehouse values, such as another task's output, its form without them
	OnSource bool   // it is for source_datasource
}

// SourceError blames an error on source_datasource, and says that the task's own is unharmed. Exec marks its errors itself.
type SourceError struct{ Err error }

func (e SourceError) Error() string { return e.Err.Error() }
func (e SourceError) Unwrap() error { return e.Err }

// Outcome is what an attempt found. It may come with an error.
type Outcome struct {
	Output   sqltext.Values // what later tasks can read
	Rows     *int64         // written
	Figures  []dag.Figure
	Warnings []string
	Post     *dag.Post // its type has set job.Task.Publishes
	Waits    string    // the question that the task now waits on. Its type has set job.Task.Waits
}

// Run makes one attempt at a task that has a Body, once no other such task is writing its tables.
func Run(ctx context.Context, work Work, host Host) (Outcome, error) {
	unlock, err := lockTargets(ctx, work)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	return work.Task.Body.(Body).Run(ctx, work, host)
}

// Plan returns the plan of a task that has a Body.
func Plan(work Work) []string { return work.Task.Body.(Body).Plan(work) }
