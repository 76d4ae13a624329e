package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/pattern"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
)

// Why an attempt's context ends.
var (
	errHalted   = errors.New("the run was stopped")
	errTimedOut = errors.New("the task timed out")
	errShutdown = errors.New("the bot is stopping")
)

// largestValue is the most bytes kept of one output column.
const largestValue = 64 << 10

// attempt is one try at a task, on its own goroutine. It sends a statement only once that is recorded as running.
type attempt struct {
	runner     *Runner
	run        *live // only the loop may look inside
	job        *job.Job
	task       int
	spec       *job.Task
	scope      sqltext.Scope
	statements []dag.Statement // of a sql task, as rendered
	warehouse  *warehouse

	session engine.Session
	last    *dag.Outcome // of the last statement, until it is recorded
	result  dag.Result

	mu           sync.Mutex // the engine may report a wait from any goroutine
	recorded     int        // the statement that the store has as running though it is yet to be sent, or -1
	opened, over bool
	waitingSince time.Time
	waited       time.Duration
}

// execute begins an attempt that has just been committed.
func (r *Runner) execute(l *live, task int) {
	spec := l.Job.Tasks[task]
	a := &attempt{
		runner: r, run: l, job: l.Job, task: task, spec: spec, scope: l.FrozenScope(task),
		statements: slices.Clone(l.Run.Tasks[task].Statements), warehouse: r.warehouses[spec.Datasource],
	}
	a.recorded = slices.IndexFunc(a.statements, func(s dag.Statement) bool { return s.Status == dag.Running })
	ctx, halt := context.WithCancelCause(r.sending)
	if l.halts == nil {
		l.halts = map[int]context.CancelCauseFunc{}
	}
	l.halts[task] = halt
	r.attempts.Go(func() {
		finish := a.try(ctx)
		halt(nil)
		r.post(func(s *Step) {
			delete(l.halts, task)
			s.apply(l, finish)
			s.release(a.warehouse)
			s.visit(l)
		})
	})
}

func (a *attempt) try(ctx context.Context) dag.Finish {
	ctx, cancel := context.WithTimeoutCause(ctx, a.spec.Timeout, errTimedOut)
	defer cancel()
	options := engine.SessionOptions{Job: a.job.Name, Run: a.scope.RunID, Task: a.spec.Name, Waiting: a.waiting}
	err := a.warehouse.withSession(ctx, options, func(session engine.Session) error {
		a.mu.Lock()
		a.session, a.opened = session, true
		a.mu.Unlock()
		work := a.runPattern
		if a.spec.Type == job.SQLTask {
			work = a.runStatements
		}
		if err := work(ctx); err != nil {
			return err
		}
		return session.Finish()
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	a.over, a.result.Waited = true, a.waited
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errShutdown) && a.last != nil && a.last.Status == dag.Completed {
		a.result.Warnings = append(a.result.Warnings, fmt.Sprintf("Its last statement finished although %v, so that work is committed.", cause))
	}
	failure := a.failure(ctx, err)
	if failure != nil && failure.Class == dag.SQLError && !a.opened { // the settings or credentials were refused
		failure.Class = dag.NotRun
	}
	return dag.Finish{Task: a.task, Last: a.last, Result: a.result, Failure: failure}
}

func (a *attempt) waiting(reason string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.over {
		return
	}
	if !a.waitingSince.IsZero() {
		a.waited += time.Since(a.waitingSince)
	}
	if a.waitingSince = time.Now(); reason == "" {
		a.waitingSince = time.Time{}
	}
	event := dag.Wait{Task: a.task, Reason: reason, Unsent: !a.opened}
	if event.Unsent {
		a.recorded = -1
	}
	a.runner.post(func(s *Step) { s.tell(a.run, event) })
}

func (a *attempt) waitedSoFar() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.waited
}

func (a *attempt) runStatements(ctx context.Context) error {
	for k, statement := range a.statements {
		if statement.Status == dag.Skipped {
			continue
		}
		result, err := a.exec(ctx, dag.Send{Statement: k}, engine.Statement{SQL: statement.SQL, KeepRows: 1})
		if failure, _ := errors.AsType[*engine.Error](err); failure != nil && a.passesOver(failure, a.spec.Statements[k].Effects) {
			a.result.Warnings = append(a.result.Warnings, fmt.Sprintf("Statement %d failed, and on_error: continue let the task go on.", k+1))
			continue
		}
		if err != nil {
			return err
		}
		a.keep(result, a.spec.Statements[k].Effects)
	}
	return nil
}

// passesOver reports whether on_error: continue covers a failure. It never covers a check, even one that could not run.
func (a *attempt) passesOver(failure *engine.Error, statement sqltext.Effects) bool {
	checks := statement.Rule || a.spec.Gate && statement.Query && len(statement.Reads) > 0 && dag.IsDataError(failure.Code)
	return a.spec.ContinueOnError && failure.Class == engine.SQLError && !checks
}

// keep adds a statement's counts to the task's, and takes a query's first row as the output.
func (a *attempt) keep(result engine.Result, effects sqltext.Effects) {
	if result.Affected != nil && effects.MovesRows {
		loaded := *result.Affected
		if result.Deleted != nil {
			loaded -= *result.Deleted
		}
		a.result.Rows, a.result.Loaded = sum(a.result.Rows, *result.Affected), sum(a.result.Loaded, loaded)
	}
	if len(result.Columns) == 0 {
		return
	}
	a.result.Output = nil
	if len(result.Rows) == 0 {
		return
	}
	a.result.Output = make(sqltext.Values, len(result.Columns))
	for i, column := range result.Columns {
		if value := result.Rows[0][i]; len(value.Raw) <= largestValue {
			a.result.Output[column.Name] = value
		} else {
			a.result.Warnings = append(a.result.Warnings, fmt.Sprintf("Column %d of its output is over %d kB, and was not kept.", i+1, largestValue>>10))
		}
	}
}

func sum(total *int64, n int64) *int64 {
	if total != nil {
		n += *total
	}
	return &n
}

func (a *attempt) runPattern(ctx context.Context) error {
	work := a.runner.Work(a.spec, a.scope)
	if a.spec.Type == job.DriftTask {
		if err := a.runner.Store.View(func(tx *store.Tx) error {
			work.History = recentOutputs(tx, a.job.Name, a.spec)
			return nil
		}); err != nil {
			return err
		}
	}
	sent := 0
	outcome, err := pattern.Run(ctx, work, func(ctx context.Context, statement engine.Statement, public string) (engine.Result, error) {
		sent++
		return a.exec(ctx, dag.Send{Statement: sent - 1, SQL: statement.SQL, Public: public}, statement)
	})
	a.result = dag.Result{Output: outcome.Output, Rows: outcome.Rows, Loaded: outcome.Rows, Warnings: outcome.Warnings}
	for _, figure := range outcome.Figures {
		a.result.Figures = append(a.result.Figures, dag.Figure(figure))
	}
	return err
}

// Work describes a medallion task to package pattern.
func (r *Runner) Work(spec *job.Task, scope sqltext.Scope) pattern.Work {
	return pattern.Work{Task: spec, Scope: scope, Settings: r.warehouses[spec.Datasource].settings, BaseDir: r.Config.BaseDir,
		DataDir: r.Config.DataDir, Storage: r.Config.Storage}
}

// exec records a statement as running, together with the outcome of the one before, and then sends it.
func (a *attempt) exec(ctx context.Context, send dag.Send, statement engine.Statement) (engine.Result, error) {
	if send.Statement != a.recorded && ctx.Err() == nil {
		send.Task, send.Previous = a.task, a.last
		if err := a.runner.Do(context.Background(), func(s *Step) error { s.tell(a.run, send); return nil }); err != nil {
			return engine.Result{}, err
		}
		a.last = nil
	}
	if ctx.Err() != nil {
		return engine.Result{}, &engine.Error{Class: engine.Stopped}
	}
	began, waitedBefore := time.Now(), a.waitedSoFar()
	result, err := a.session.Exec(ctx, statement)
	a.last = &dag.Outcome{
		Status: dag.Completed, Duration: time.Since(began) - (a.waitedSoFar() - waitedBefore), QueryID: result.QueryID,
		Affected: result.Affected, Inserted: result.Inserted, Updated: result.Updated, Deleted: result.Deleted,
	}
	if failure := a.failure(ctx, err); failure != nil {
		a.last.Status, a.last.Failure = dag.Failed, failure
		if failure.Class == dag.Stopped {
			a.last.Status, a.last.Failure = dag.Cancelled, nil
		}
	}
	return result, err
}
