package bigquery

import (
	"context"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/lazy"
)

// dryRun has BigQuery resolve a statement in the session. It runs nothing, and is free.
func (s *session) dryRun(ctx context.Context, st statement) (*bq.JobStatistics2, *trouble) {
	configuration := s.configure(st.code.String())
	configuration.DryRun = true
	reference := &bq.JobReference{ProjectId: s.settings.Project, Location: s.settings.location()}
	job, t := ask(ctx, s, s.api.Jobs.Insert(reference.ProjectId, &bq.Job{JobReference: reference, Configuration: &configuration}))
	if t != nil {
		return nil, t
	}
	return orEmpty(orEmpty(job.Statistics).Query), nil
}

// resolve is dryRun, with the error that the statement would have had.
func (s *session) resolve(ctx context.Context, st statement) (*bq.JobStatistics2, *engine.Error) {
	plan, t := s.dryRun(ctx, st)
	switch {
	case t == nil:
		return plan, nil
	case t.refusal != nil && t.refusal.Reason == invalidQuery && ctx.Err() == nil:
		return nil, beforeRunning(readError(t.refusal))
	}
	return nil, t.failure(ctx)
}

// vouchReadOnly lets a query run only if BigQuery too takes it for one; no function can write. Of the rest, it lets through
// what concerns the session alone.
func (s *session) vouchReadOnly(ctx context.Context, st statement) *engine.Error {
	if st.Query {
		plan, failure := s.resolve(ctx, st)
		if failure == nil && plan.StatementType != "SELECT" && plan.StatementType != "ASSERT" {
			return engine.ReadOnlyError()
		}
		return failure
	}
	lasting := func(table string) bool { return !s.temporary[strings.TrimPrefix(table, "_session.")] }
	ownOnly := st.Transaction != 0 || st.code.Is(0, "SET", "DECLARE") || len(st.Temporary)+len(st.Writes) > 0
	if st.several || st.Unknown || !ownOnly || slices.ContainsFunc(st.Writes, lasting) {
		return engine.ReadOnlyError()
	}
	return nil
}

var errorPlace = lazy.Regexp(` at \[(\d+):\d+\]`)

// Check judges a statement by a dry run.
func (s *session) Check(ctx context.Context, sql string) error {
	st, err := readStatement(sql)
	if err != nil {
		return &engine.Flaw{Message: err.Error(), Syntax: true}
	}
	if st.Transaction != 0 || len(st.code) == 0 { // it is refused outside a session
		return nil
	}
	if st.needsSession() && !st.several { // and so is a temporary table, outside a script
		st.code.Replace(0, "BEGIN "+st.code[0].Text)
		st, _ = readStatement(st.code.String() + "; END")
	}
	_, failure := s.resolve(ctx, st)
	switch {
	case failure == nil:
		return nil
	case failure.Class == engine.RuleFailed, strings.HasPrefix(failure.Code, "22"):
		return nil
	case failure.Class != engine.SQLError || !strings.HasPrefix(failure.Code, "42"):
		return failure
	}
	return &engine.Flaw{Message: errorPlace().ReplaceAllString(failure.Message, ""), Syntax: failure.Code == syntaxError,
		Line: engine.LineIn(failure.Message, errorPlace())}
}
