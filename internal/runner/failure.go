package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"medallion-bot/internal/dag"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/job"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/task"
	"medallion-bot/internal/words"
)

// longestMessage is the most bytes kept of an engine's error.
const longestMessage = 64 << 10

// failure turns an attempt's error into what is stored: free of secrets. Who may read it is decided in package report.
func (a *attempt) failure(ctx context.Context, err error) *dag.Failure {
	if err == nil {
		return nil
	}
	cause, isEngine := errors.AsType[*engine.Error](err)
	if !isEngine {
		cause = &engine.Error{Class: engine.SQLError, Message: err.Error()}
	}
	if cause.Class == engine.Stopped {
		return a.stopped(context.Cause(ctx))
	}
	message := words.ClipBytes(a.runner.Config.Redact(cause.Message), longestMessage)
	failure := &dag.Failure{Class: dag.Class(cause.Class), Message: message, Code: cause.Code, Kind: cause.Kind, Datasource: a.spec.Datasource}
	if errors.As(err, &task.SourceError{}) {
		if failure.Datasource = a.spec.Source.Datasource; failure.Class == dag.OutcomeUnknown { // a read commits nothing
			failure.Class = dag.Transient
		}
	}
	failure.Opaque = new(cause.Opaque || mayEcho(cause) && rendersOutput(a.spec))
	return failure
}

// blame marks an error that came from one of a task's datasources, if that is its source.
func blame(spec *job.Task, datasource string, err error) error {
	if datasource != spec.Datasource {
		return task.SourceError{Err: err}
	}
	return err
}

func (a *attempt) stopped(why error) *dag.Failure {
	switch {
	case errors.Is(why, errTimedOut):
		return &dag.Failure{Class: dag.Timeout,
			Message: fmt.Sprintf("The task passed its timeout of %g seconds (timeout_seconds), and was stopped in the engine.", a.spec.Timeout.Seconds())}
	case errors.Is(why, errHalted):
		return &dag.Failure{Class: dag.Stopped, Message: "The task was stopped."}
	case errors.Is(why, errShutdown):
		return &dag.Failure{Class: dag.Interrupted, Message: "The bot was shut down before the task could finish. No statement is in doubt."}
	default:
		return &dag.Failure{Class: dag.Transient, Message: "The warehouse cancelled the statement."}
	}
}

// rendersOutput reports whether a task's SQL holds values that another task read from the warehouse.
func rendersOutput(spec *job.Task) bool {
	reads := func(uses sqltext.Uses) bool { return slices.ContainsFunc(uses.Tasks, sqltext.TaskUse.IsOutput) }
	if spec.Type != job.SQLTask {
		return reads(spec.Uses)
	}
	return slices.ContainsFunc(spec.Statements, func(t *sqltext.Template) bool { return reads(t.Uses) })
}

// BrokenRows is the query for at most limit of the rows that failed a task's rule, if the rule singles any out.
func BrokenRows(spec *job.Task, work task.Work, ran *dag.Task, limit int) (sql string, ok bool) {
	if finder, finds := spec.Body.(task.RowFinder); finds && !ran.RejectedTarget() {
		return finder.BrokenRows(work, limit)
	}
	k := slices.IndexFunc(ran.Statements, func(s dag.Statement) bool { return s.Failure != nil && s.Failure.Class == dag.RuleFailed })
	if k < 0 || spec.Body != nil {
		return "", false
	}
	return sqltext.BrokenRows(ran.Statements[k].SQL, spec.Dialect, limit)
}

// noteRowless marks a task's failure that has no rows to show, so that nobody is offered them.
func (s *Step) noteRowless(l *live, i int) {
	spec, t := l.Job.Tasks[i], &l.Run.Tasks[i]
	if t.Failure == nil {
		return
	}
	_, hasRows := BrokenRows(spec, s.runner.Work(spec, l.Scope()), t, 1)
	if t.Failure.Rowless = !hasRows; l.Run.Failure != nil && l.Run.Failure.Task == t.Name {
		l.Run.Failure.Rowless = !hasRows
	}
}
