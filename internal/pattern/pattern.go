// Package pattern expands the medallion task types into SQL, and runs it on a task's session.
//
// Databricks has no transactions, so none is used: each task orders its statements so that it can be cut off after any of them.
package pattern

import (
	"context"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	tasks "medallion-bot/internal/task"
)

func init() {
	tasks.Register[ingestKeys]("ingest", job.OneSession)
	tasks.Register[expectKeys]("expect", job.OneSession)
	tasks.Register[applyChangesKeys]("apply_changes", job.OneSession)
	tasks.Register[driftKeys]("drift", job.OneSession)
}

type (
	Work    = tasks.Work
	Outcome = tasks.Outcome
	Figure  = tasks.Figure
)

func runScript(ctx context.Context, work Work, host tasks.Host, script func(*task)) (Outcome, error) {
	t := newTask(work, nil)
	t.ctx, t.host = ctx, host
	t.send = func(statement engine.Statement) (engine.Result, error) {
		return host.Exec(ctx, tasks.Statement{Statement: statement, Public: t.public(statement.SQL)})
	}
	script(t)
	return t.outcome, t.err
}

func planScript(work Work, script func(*task)) (statements []string) {
	t := newTask(work, func(statement engine.Statement) (engine.Result, error) {
		statements = append(statements, statement.SQL)
		return engine.Result{}, nil
	})
	t.planning = true
	script(t)
	return statements
}

func (spec *Ingest) Plan(work Work) []string {
	return planScript(work, func(t *task) { t.ingest(spec) })
}

func (spec *Ingest) Run(ctx context.Context, work Work, host tasks.Host) (Outcome, error) {
	return runScript(ctx, work, host, func(t *task) { t.ingest(spec) })
}

func (spec *Expect) Plan(work Work) []string {
	return planScript(work, func(t *task) { t.expect(spec) })
}

func (spec *Expect) Run(ctx context.Context, work Work, host tasks.Host) (Outcome, error) {
	return runScript(ctx, work, host, func(t *task) { t.expect(spec) })
}

func (spec *ApplyChanges) Plan(work Work) []string {
	return planScript(work, func(t *task) { t.applyChanges(spec) })
}

func (spec *ApplyChanges) Run(ctx context.Context, work Work, host tasks.Host) (Outcome, error) {
	return runScript(ctx, work, host, func(t *task) { t.applyChanges(spec) })
}

func (spec *Drift) Plan(work Work) []string { return planScript(work, func(t *task) { t.drift(spec) }) }

func (spec *Drift) Run(ctx context.Context, work Work, host tasks.Host) (Outcome, error) {
	return runScript(ctx, work, host, func(t *task) { t.drift(spec) })
}
