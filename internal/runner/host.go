package runner

import (
	"context"
	"time"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/task"
)

// Work describes a task that has a Body to its type.
func (r *Runner) Work(spec *job.Task, scope sqltext.Scope) task.Work {
	work := task.Work{Task: spec, Scope: scope, Settings: r.Config.Datasources[spec.Datasource].Settings,
		BaseDir: r.Config.BaseDir, DataDir: r.Config.DataDir, Storage: r.Config.Storage}
	if spec.Source != nil {
		work.SourceSettings = r.Config.Datasources[spec.Source.Datasource].Settings
	}
	return work
}

// runBody hands the attempt to the task's type, and serves as its task.Host.
func (a *attempt) runBody(ctx context.Context) error {
	work := a.runner.Work(a.spec, a.scope)
	work.Identities, work.CheckOnly, work.ChecksTarget = a.identities, a.checkOnly, a.checksTarget
	outcome, err := task.Run(ctx, work, a)
	if refusal := a.screen(ctx, outcome); refusal != nil {
		return refusal
	}
	a.result = dag.Result{Output: outcome.Output, Rows: outcome.Rows, Loaded: outcome.Rows, Figures: outcome.Figures, Warnings: outcome.Warnings}
	if err == nil {
		a.waits, a.result.Post = outcome.Waits, a.runner.publishable(outcome.Post)
	}
	return err
}

func (a *attempt) Exec(ctx context.Context, statement task.Statement) (engine.Result, error) {
	return a.Bulk(ctx, statement, func(filled engine.Statement) (engine.Result, error) {
		result, err := a.sessionFor(statement).Session.Exec(ctx, filled)
		if err != nil && statement.OnSource {
			err = task.SourceError{Err: err}
		}
		return result, err
	})
}

func (a *attempt) Bulk(ctx context.Context, statement task.Statement, do func(engine.Statement) (engine.Result, error)) (engine.Result, error) {
	a.sent++
	return a.exec(ctx, dag.Send{Statement: a.sent - 1, SQL: statement.SQL, Public: statement.Public}, func() (engine.Result, error) {
		if session := a.sessionFor(statement); session != nil {
			return session.through(statement.Statement, do)
		}
		return do(statement.Statement)
	})
}

func (a *attempt) sessionFor(statement task.Statement) *discreetSession {
	if statement.OnSource {
		return a.source
	}
	return a.session
}

func (a *attempt) Sessions() (own, source engine.Session) {
	if a.session != nil {
		own = a.session.Session
	}
	if a.source != nil {
		source = a.source.Session
	}
	return own, source
}

// Progress costs a commit, hence the limit of one a second.
func (a *attempt) Progress(text string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.over && time.Since(a.progressAt) >= time.Second {
		a.progressAt = time.Now()
		event := dag.Wait{Task: a.task, Reason: a.runner.Config.Redact(text)}
		a.runner.post(func(s *Step) { s.tell(a.run, event) })
	}
}

func (a *attempt) Earlier(runs int) (outputs []sqltext.Values, err error) {
	err = a.runner.Store.View(func(tx *store.Tx) error {
		outputs = recentOutputs(tx, a.job.Name, a.spec, runs)
		return nil
	})
	return outputs, err
}
