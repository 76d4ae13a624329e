package bigquery

import (
	"context"
	"maps"
	"slices"

	bq "google.golang.org/api/bigquery/v2"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
	"medallion-bot/internal/sqltext"
)

type session struct {
	*remote.Slot
	*warehouse
	options   engine.SessionOptions
	jobPrefix string
	waiting   engine.Notice

	id          string          // of BigQuery's session; "" until a statement needs one
	temporary   map[string]bool // the tables made in it, in lower case
	transaction transactionState
	ownPath     bool // it has set its own default dataset or project
	lost        bool // a job may still be running in it
}

// statement is SQL as it is sent, and what its text says of it.
type statement struct {
	sqltext.Effects
	code    engine.Code
	several bool // it is a script or a call, whose steps commit one by one
}

func readStatement(sql string) (st statement, err error) {
	if st.code, err = engine.ReadStatement(sql, dialect); err != nil {
		return st, err
	}
	st.Effects = sqltext.Analyze(sql, dialect)
	st.code.RewriteRules(beforeCondition, beforeMessage, afterMessage)
	if st.several = st.code.Has(";") && st.Routine == nil || st.code.Is(0, "CALL", "EXECUTE"); st.several {
		st.Query, st.Transaction = false, 0
	}
	return st, nil
}

// needsSession reports whether a statement may leave anything for the next one. Most do not, which saves the job that ends a session.
func (st statement) needsSession() bool {
	return st.several || !st.Query && (st.Unknown || len(st.Writes) == 0)
}

func (s *session) Exec(ctx context.Context, given engine.Statement) (engine.Result, error) {
	st, err := readStatement(given.SQL)
	if err != nil {
		return engine.Result{}, err
	}
	if st.code.Is(0, "SHOW") {
		return s.show(ctx, st.code, given.KeepRows)
	}
	if given.ReadOnly {
		if failure := s.vouchReadOnly(ctx, st); failure != nil {
			return engine.Result{}, failure
		}
	}
	job, failure := s.execute(ctx, st)
	result := engine.Result{QueryID: orEmpty(orEmpty(job).JobReference).JobId}
	if failure != nil {
		return result, failure
	} else if job == nil {
		return result, nil
	}
	if err := s.readResult(ctx, job, given.KeepRows, &result); err != nil {
		return engine.Result{QueryID: result.QueryID}, err
	}
	return result, nil
}

// execute runs a statement to its end, and reads none of its rows.
func (s *session) execute(ctx context.Context, st statement) (*bq.Job, *engine.Error) {
	switch {
	case ctx.Err() != nil:
		return nil, engine.StoppedError()
	case s.lost:
		return nil, engine.Errorf(engine.Transient, "the BigQuery session was lost before the statement was sent")
	case s.transaction == aborted:
		return nil, s.endAborted(ctx, st)
	}
	job, failure := s.query(ctx, st)
	s.transaction = s.transaction.after(st, failure == nil)
	s.ownPath = s.ownPath || failure == nil && st.Path != nil
	for _, name := range st.Temporary {
		s.temporary[name] = s.temporary[name] || failure == nil
	}
	if st.Drops || st.several { // a bare name may now mean a lasting table
		maps.DeleteFunc(s.temporary, func(name string, _ bool) bool {
			return st.several || slices.ContainsFunc(st.Writes, func(dropped string) bool { return catalog.EndsIn(dropped, name) })
		})
	}
	if st.Transaction == sqltext.Commits && s.transaction == aborted && !s.lost {
		_ = s.endAborted(ctx, st) // a COMMIT ends the transaction even when it fails
	}
	return job, failure
}

// query waits out a job that failed on a rate limit, such as that on a table's changes of definition.
func (s *session) query(ctx context.Context, st statement) (*bq.Job, *engine.Error) {
	defer s.waiting.Set("")
	for pace := s.backoff(false); ; {
		configuration := s.configure(st.code.String())
		configuration.Query.CreateSession = s.id == "" && st.needsSession()
		job, failure := s.run(ctx, configuration, nil)
		if failure != nil {
			return job, failure
		}
		refusal := job.Status.ErrorResult
		if refusal == nil {
			return job, nil
		}
		if !isRateLimit(refusal) || st.several || s.transaction != none || !pace.again(ctx, &trouble{refusal: refusal}) {
			return job, s.explain(ctx, st, refusal)
		}
	}
}

func (s *session) configure(sql string) bq.JobConfiguration {
	// With no cache, a gate reads the rows as they are now.
	query := &bq.JobConfigurationQuery{Query: sql, UseLegacySql: new(false), UseQueryCache: new(false), ConnectionProperties: s.properties()}
	if s.settings.Dataset != "" && !s.ownPath {
		query.DefaultDataset = &bq.DatasetReference{ProjectId: s.settings.Project, DatasetId: s.settings.Dataset}
	}
	return bq.JobConfiguration{Query: query}
}

func (s *session) properties() []*bq.ConnectionProperty {
	if s.id == "" {
		return nil
	}
	return []*bq.ConnectionProperty{{Key: "session_id", Value: s.id}}
}

func (s *session) Finish() error {
	if s.transaction != none {
		return engine.OpenTransactionError()
	}
	return nil
}

func (s *session) hangUp(ctx context.Context) {
	s.waiting.Tell = nil
	_ = s.end(ctx) // one that is left open expires, and Settle ends it sooner
}

// end ends BigQuery's session, which rolls back its transaction and drops its temporary tables.
func (s *session) end(ctx context.Context) *engine.Error {
	if s.id == "" {
		return nil
	}
	_, failure := s.run(ctx, s.configure("CALL BQ.ABORT_SESSION()"), nil)
	return failure
}
