package snowflake

import (
	"context"
	"math"
	"slices"
	"strings"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
	"medallion-bot/internal/sqltext"
)

type session struct {
	engine.Transaction
	*remote.Slot
	warehouse *warehouse
	conn      connection
	tag       string
	temporary map[string]bool // the tables with no schema in their name that are sure to be temporary
	spoiled   bool            // a statement of the transaction failed. Snowflake would commit the others
}

func (s *session) Exec(ctx context.Context, statement engine.Statement) (engine.Result, error) {
	effects := sqltext.Analyze(statement.SQL, dialect)
	reply, queryID, err := s.run(ctx, statement, effects)
	result := engine.Result{QueryID: queryID}
	switch {
	case err != nil:
	case effects.MovesRows:
		result.Counts = readCounts(reply)
	case effects.Query, effects.Unknown: // a procedure or a block gives a row
		if result.Rows, err = readRows(ctx, reply, statement.KeepRows); err != nil {
			return result, readingError(ctx, err, effects.Query)
		}
		result.Columns = columnsOf(reply)
	}
	return result, err
}

// run returns when a statement has ended. Its rows are then all worked out, so those that nobody wants need not be fetched.
func (s *session) run(ctx context.Context, statement engine.Statement, effects sqltext.Effects) (sf.ArrowStreamLoader, string, error) {
	code, err := engine.ReadStatement(statement.SQL, dialect)
	switch {
	case err != nil:
	case ctx.Err() != nil:
		return nil, "", engine.StoppedError()
	case statement.ReadOnly && !s.leavesTablesAlone(code, effects):
		return nil, "", engine.ReadOnlyError()
	case effects.Transaction == sqltext.Commits && s.spoiled:
		if _, err = s.Exec(ctx, engine.Statement{SQL: "ROLLBACK"}); err == nil {
			err = engine.FailedCommitError()
		}
		return nil, "", err
	default:
		err = s.refuse(code, effects)
	}
	var reply sf.ArrowStreamLoader
	var queryID string
	if err == nil {
		code.RewriteRules(beforeCondition, beforeMessage, afterMessage)
		reply, queryID, err = s.send(ctx, code.String(), effects)
	}
	if err != nil {
		s.spoiled = s.InTransaction
		return nil, queryID, err
	}
	s.note(code, effects)
	return reply, queryID, nil
}

func (s *session) send(ctx context.Context, sql string, effects sqltext.Effects) (reply sf.ArrowStreamLoader, queryID string, err error) {
	if s.Closed {
		return nil, "", engine.Errorf(engine.Transient, "the Snowflake session was lost before the statement was sent")
	}
	contact, release := remote.Outlast(ctx, s.warehouse.Patience.Cancel)
	defer release()
	c, ids := &call{task: ctx, contact: contact}, make(chan string, 1)
	// The driver never sees the task's context end. It would return without knowing the outcome.
	reply, err = s.conn.QueryArrowStream(sf.WithQueryIDChan(sf.WithQueryTag(withCall(context.Background(), c), s.tag), ids), sql)
	select {
	case queryID = <-ids:
	default:
	}
	if err == nil {
		return reply, queryID, nil
	}
	failure := c.classify(err, effects)
	if failure.Class == engine.OutcomeUnknown {
		s.CloseAndWait() // closing its session is the last way to stop it
	}
	return nil, queryID, failure
}

// refuse stops what would commit, or fail to, behind the bot's back.
func (s *session) refuse(code engine.Code, effects sqltext.Effects) error {
	isAutocommit := func(l engine.Lexeme) bool { return strings.EqualFold(l.Unquote(), "autocommit") }
	switch {
	case len(code) == 0:
		return &engine.Error{Class: engine.SQLError, Code: "42601", Message: "the statement is empty"}
	case code.Is(0, "PUT", "GET"):
		return engine.Errorf(engine.SQLError, "PUT and GET are refused, since they reach the bot's own files")
	case code.Is(0, "ALTER") && code.Is(1, "SESSION") && slices.ContainsFunc(code, isAutocommit):
		return engine.Errorf(engine.SQLError, "AUTOCOMMIT stays on: write BEGIN and COMMIT around the statements that belong together")
	case s.InTransaction && effects.Alone && effects.Transaction == 0:
		return &engine.Error{Class: engine.SQLError, Code: "25001", Message: "the statement was not run, because on Snowflake it may commit " +
			"the open transaction, as any CREATE, ALTER or DROP does. Put it before BEGIN, or after COMMIT"}
	}
	return nil
}

// leavesTablesAlone judges by the text, since Snowflake has no read-only session. No function of a query can write.
func (s *session) leavesTablesAlone(code engine.Code, e sqltext.Effects) bool {
	if code.Has("NEXTVAL", "GETNEXTVAL") {
		return false
	}
	lasting := e.Dynamic || slices.ContainsFunc(e.Writes, func(table string) bool { return !s.temporary[table] || e.Creates })
	return e.Query || e.Transaction != 0 || !lasting && len(e.Writes)+len(e.Temporary) > 0
}

// note keeps what a statement that succeeded did to the session.
func (s *session) note(code engine.Code, e sqltext.Effects) {
	if e.Transaction == sqltext.Begins {
		s.InTransaction = true
	} else if e.Transaction != 0 {
		s.InTransaction, s.spoiled = false, false
	}
	if e.Path != nil || e.Drops || e.Redefines && !code.Is(1, "SESSION") || e.Unknown && !e.Query && !e.MovesRows || code.Is(1, "SCHEMA", "DATABASE") {
		clear(s.temporary)
	}
	at := slices.IndexFunc(code, func(l engine.Lexeme) bool { return l.Is("TABLE") }) + 1
	if len(e.Temporary) == 1 && at < len(code) && code[at].Is(e.Temporary[0]) && !code.Is(at+1, ".") {
		s.temporary[e.Temporary[0]] = true
	}
}

// records runs a statement of the adapter's own that changes no table, and returns its rows by column name.
func records(ctx context.Context, s engine.Session, sql string) ([]map[string]string, error) {
	result, err := s.Exec(ctx, engine.Statement{SQL: sql, KeepRows: math.MaxInt})
	return byName(result), engine.OfQuery(err)
}
