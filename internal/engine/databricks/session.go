package databricks

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/databricks/databricks-sql-go/driverctx"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
	"medallion-bot/internal/engine/sparksql"
	"medallion-bot/internal/sqltext"
)

// session uses the driver's connection directly: database/sql would repeat a statement on another one.
type session struct {
	engine.Transaction
	*remote.Slot
	link
	conn   driver.Conn
	tags   map[string]string
	stream func(driver.Rows) error // if set, reads the statement's rows in place of Exec
}

func (s *session) Exec(ctx context.Context, statement engine.Statement) (engine.Result, error) {
	code, err := engine.ReadStatement(statement.SQL, sparksql.Dialect)
	switch {
	case err != nil:
		return engine.Result{}, err
	case ctx.Err() != nil:
		return engine.Result{}, engine.StoppedError()
	case statement.ReadOnly && !sqltext.Analyze(statement.SQL, sparksql.Dialect).Query: // no function of a query can write here
		return engine.Result{}, engine.ReadOnlyError()
	case s.Closed:
		return engine.Result{}, engine.Errorf(engine.Transient, "the Databricks session was lost before the statement was sent")
	}
	untagged := s.warehouse.untagged.Load()
	result, failure := s.run(ctx, statement, code, untagged)
	if !untagged && refusesTags(failure) {
		s.warehouse.untagged.Store(true)
		result, failure = s.run(ctx, statement, code, true)
	}
	s.waiting.Set("")
	if failure != nil {
		if failure.Class == engine.OutcomeUnknown {
			s.CloseAndWait() // closing its session is the last way to stop it
		}
		return engine.Result{QueryID: result.QueryID}, s.warehouse.credentials.scrub(failure)
	}
	if code.Is(0, "BEGIN", "START") && code.Is(1, "TRANSACTION") {
		s.InTransaction = true
	} else if code.Is(0, "COMMIT", "ROLLBACK") {
		s.InTransaction = false
	}
	return result, nil
}

func (s *session) run(ctx context.Context, statement engine.Statement, code engine.Code, untagged bool) (result engine.Result, failure *engine.Error) {
	// The driver never sees the task's context end. It would return without knowing the
	// outcome, and while submitting, without cancelling anything.
	contact, release := remote.Outlast(ctx, s.warehouse.Patience.Cancel)
	defer release()
	s.begin(ctx, contact)
	sending, sql := driverctx.NewContextWithQueryTags(context.Background(), s.tags), statement.SQL
	if untagged {
		sending, sql = context.Background(), mark(s.tags)+" "+sql
	}
	sending = driverctx.NewContextWithQueryIdCallback(sending, func(id string) {
		if id != "" {
			result.QueryID = id
		}
	})

	rows, err := s.conn.(driver.QueryerContext).QueryContext(sending, sql, nil)
	if err != nil {
		return result, s.classify(err, result.QueryID != "")
	}
	defer rows.Close()
	effects := sqltext.Analyze(statement.SQL, sparksql.Dialect)
	switch {
	case s.stream != nil:
		if err := s.stream(rows); err != nil {
			return result, s.classifyReading(err, true)
		}
	case effects.MovesRows:
		result.Counts = readCounts(rows, code)
	case effects.Query, effects.Unknown: // CALL and EXECUTE may give rows
		columns, kept, err := readRows(ctx, rows, statement.KeepRows)
		if err != nil && (effects.Query || s.failure != nil || !errors.Is(err, errNoColumns)) {
			return result, s.classifyReading(err, effects.Query)
		}
		if effects.Query || len(kept) > 0 {
			result.Columns, result.Rows = columns, kept
		}
	}
	return result, nil
}

func (s *session) hangUp(ctx context.Context) {
	s.waiting.Tell = nil
	s.begin(ctx, ctx)
	_ = s.conn.Close()
}
