package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/tables"
)

// Why an attempt's context ends.
var (
	errHalted   = errors.New("the run was stopped")
	errTimedOut = errors.New("the task timed out")
	errShutdown = errors.New("the bot is stopping")
)

// attempt is one try at a task, on its own goroutine. It sends a statement only once that is recorded as running.
type attempt struct {
	runner     *Runner
	run        *live // only the loop may look inside
	job        *job.Job
	task       int
	spec       *job.Task
	scope      sqltext.Scope
	statements []dag.Statement   // of a sql task, as rendered
	footprint  *tables.Footprint // as it was at the launch; only the loop may look inside
	sending    tables.Sending
	identities map[string]string // of the tables that it names, by name
	personal   *personal         // nil where no personal column can matter
	doomed     error             // why it is to fail without sending anything
	ctx        context.Context
	halt       context.CancelCauseFunc

	checkOnly, checksTarget bool // for task.Work

	session, source *discreetSession // nil where it has none
	sent            int              // statements so far, of a task that is not SQL
	waits           string           // the question that it ends with
	open            bool             // a transaction that the bot began, or that a failed task left open
	last            *dag.Outcome     // of the last statement, until it is recorded
	result          dag.Result

	mu           sync.Mutex // the engine may report a wait from any goroutine
	recorded     int        // the statement that the store has as running though it is yet to be sent, or -1
	opened, over bool
	progressAt   time.Time
	waitingSince time.Time
	waited       time.Duration
}

// execute begins an attempt that has just been committed.
func (r *Runner) execute(a *attempt) {
	r.attempts.Go(func() {
		finish := dag.Finish{Task: a.task}
		if fault.Contain(r.Log, "run "+a.scope.RunID, func() { finish = a.try(a.ctx) }) {
			finish.Failure = &dag.Failure{Class: dag.OutcomeUnknown,
				Message: "Something went wrong inside the bot during this task, so its outcome is unknown. The bot's log has the cause."}
			finish.Last = cmp.Or(a.last, &dag.Outcome{Status: dag.Failed, Failure: finish.Failure})
		}
		a.halt(nil)
		r.post(func(s *Step) { s.finish(a, finish) })
	})
}

func (a *attempt) try(ctx context.Context) dag.Finish {
	ctx, cancel := context.WithTimeoutCause(ctx, a.spec.Timeout, errTimedOut)
	defer cancel()
	err := a.doomed
	if err == nil {
		err = a.withSessions(ctx, a.spec.Datasources())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.over, a.result.Waited = true, a.waited
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errShutdown) && a.last != nil && a.last.Status == dag.Completed && !a.open {
		a.result.Warnings = append(a.result.Warnings, fmt.Sprintf("Its last statement finished although %v, so that work is committed.", cause))
	}
	failure := a.failure(ctx, err)
	if failure != nil && failure.Class == dag.SQLError && !a.opened { // the settings or credentials were refused
		failure.Class = dag.NotRun
	}
	return dag.Finish{Task: a.task, Last: a.last, Result: a.result, Failure: failure, Waits: a.waits}
}

// withSessions takes the sessions in the order of their datasources' names, so that no two tasks each hold what the other waits for.
func (a *attempt) withSessions(ctx context.Context, datasources []string) error {
	if len(datasources) == 0 {
		return a.work(ctx)
	}
	name, opened := datasources[0], false
	options := engine.SessionOptions{Job: a.job.Name, Run: a.scope.RunID, Task: a.spec.Name, Waiting: a.waiting}
	err := a.runner.warehouses[name].withSession(ctx, options, func(session *discreetSession) error {
		if opened = true; name == a.spec.Datasource {
			a.session = session
		} else {
			a.source = session
		}
		return a.withSessions(ctx, datasources[1:])
	})
	if !opened {
		return blame(a.spec, name, err)
	}
	return err
}

func (a *attempt) work(ctx context.Context) error {
	a.mu.Lock()
	a.opened = true
	a.mu.Unlock()
	run := a.runBody
	if a.spec.Type == job.SQLTask {
		run = a.runStatements
	}
	if err := a.readTags(); err != nil {
		return err
	}
	if err := run(ctx); err != nil || a.session == nil {
		a.open = a.open || a.session != nil && a.session.Finish() != nil
		return err
	}
	if p := a.personal; p != nil {
		p.written = p.Written(p.tags, a.ask(ctx)) // its tables now exist, so a column that it filled by position has a name
		a.tagInEngine(ctx)
	}
	return a.session.Finish()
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

// exec records a statement as running, together with the outcome of the one before, and then sends it.
func (a *attempt) exec(ctx context.Context, send dag.Send, exec func() (engine.Result, error)) (engine.Result, error) {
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
	result, err := exec()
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
