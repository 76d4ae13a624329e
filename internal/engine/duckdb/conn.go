package duckdb

import (
	"context"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

// conn is one DuckDB connection. It sends SQL as it is given.
type conn struct {
	mu     sync.Mutex // lets a database that has died close the connection between statements
	handle api.Connection
	failed *atomic.Bool // if not nil, set whenever a statement fails
}

// rowReader is given each chunk of a query's result, and may keep nothing of it.
type rowReader func(chunk api.DataChunk)

func connect(db api.Database) (*conn, error) {
	c := &conn{}
	if api.Connect(db, &c.handle) == api.StateError {
		return nil, engine.Errorf(engine.SQLError, "cannot connect to DuckDB")
	}
	return c, nil
}

func (c *conn) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	api.Disconnect(&c.handle)
}

// use calls do while the connection cannot be closed.
func (c *conn) use(do func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.handle.Ptr == nil {
		return engine.Errorf(engine.Transient, "DuckDB was reopened after a fault, so the statement was not run")
	}
	err := do()
	if err != nil && c.failed != nil {
		c.failed.Store(true)
	}
	return err
}

// texts runs a query and returns all its rows, with NULL as "".
func (c *conn) texts(ctx context.Context, sql string) ([][]string, error) {
	result, err := c.run(ctx, sql, math.MaxInt, nil)
	return result.Texts(), err
}

// do runs statements in order, for their effect.
func (c *conn) do(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := c.run(ctx, sql, 0, nil); err != nil {
			return err
		}
	}
	return nil
}

// count runs a query that gives one integer.
func (c *conn) count(ctx context.Context, sql string) (int64, error) {
	result, err := c.run(ctx, sql, 1, nil)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(result.Rows[0][0].Raw, 10, 64)
}

// run returns the result of the last statement in sql. DuckDB turns some single statements,
// such as PIVOT, into several.
func (c *conn) run(ctx context.Context, sql string, keepRows int, also rowReader) (result engine.Result, err error) {
	err = c.use(func() error {
		result, err = c.send(ctx, sql, keepRows, also)
		return err
	})
	return result, err
}

func (c *conn) send(ctx context.Context, sql string, keepRows int, also rowReader) (result engine.Result, err error) {
	defer c.interruptWhenDone(ctx)()
	var statements api.ExtractedStatements
	n := api.ExtractStatements(c.handle, sql, &statements)
	defer api.DestroyExtracted(&statements)
	if message := api.ExtractStatementsError(statements); message != "" {
		return result, classify(ctx, message)
	}
	for i := range n {
		if ctx.Err() != nil {
			return engine.Result{}, engine.StoppedError()
		}
		var prepared api.PreparedStatement
		if api.PrepareExtractedStatement(c.handle, statements, i, &prepared) == api.StateError {
			err = classify(ctx, api.PrepareError(prepared))
		} else {
			if keepRows > 0 && i == n-1 {
				defer c.castToText(sql, &prepared).restore(&result)
			}
			result, err = execute(ctx, prepared, keepRows, also)
		}
		api.DestroyPrepare(&prepared)
		if err != nil {
			return engine.Result{}, err
		}
	}
	return result, nil
}

// interruptWhenDone interrupts the connection once ctx ends, until the returned function is called.
func (c *conn) interruptWhenDone(ctx context.Context) func() {
	finished, quiet := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(quiet)
		for { // DuckDB forgets an interrupt that comes just before a query starts.
			api.Interrupt(c.handle)
			select {
			case <-finished:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	return func() {
		if !stop() {
			close(finished)
			<-quiet
		}
	}
}

func execute(ctx context.Context, prepared api.PreparedStatement, keepRows int, also rowReader) (engine.Result, error) {
	var (
		raw    api.Result
		result engine.Result
		rows   int64
	)
	defer api.DestroyResult(&raw)
	start := api.ExecutePrepared
	kind := api.PreparedStatementType(prepared)
	if kind == api.StatementTypeSelect || kind == api.StatementTypeCall {
		start = api.ExecutePreparedStreaming
	}
	if start(prepared, &raw) == api.StateError {
		return result, classify(ctx, api.ResultError(&raw))
	}
	isQuery := api.ResultReturnType(raw) == api.ResultTypeQueryResult
	if isQuery {
		result.Columns = describe(&raw)
	} else {
		keepRows = 1 // the row count, if there is one
	}
	for chunk := api.FetchChunk(raw); chunk.Ptr != nil; chunk = api.FetchChunk(raw) {
		size := int(api.DataChunkGetSize(chunk))
		for row := range min(size, keepRows-len(result.Rows)) {
			result.Rows = append(result.Rows, readRow(chunk, row))
		}
		if also != nil {
			also(chunk)
		}
		rows += int64(size)
		api.DestroyDataChunk(&chunk)
	}
	if message := api.ResultError(&raw); message != "" {
		return result, classify(ctx, message)
	}
	if isQuery {
		if changesRows(kind) { // … RETURNING
			result.Counts = countsOf(kind, rows)
		}
		return result, nil
	}
	if rows != 1 || result.Rows[0][0].Kind != sqltext.Number {
		return engine.Result{}, nil
	}
	affected, _ := strconv.ParseInt(result.Rows[0][0].Raw, 10, 64)
	return engine.Result{Counts: countsOf(kind, affected)}, nil
}

func changesRows(kind api.StatementType) bool {
	return kind == api.StatementTypeInsert || kind == api.StatementTypeUpdate ||
		kind == api.StatementTypeDelete || kind == api.StatementTypeMergeInto
}

func countsOf(kind api.StatementType, affected int64) engine.Counts {
	counts := engine.Counts{Affected: &affected}
	switch kind {
	case api.StatementTypeInsert, api.StatementTypeCreate:
		counts.Inserted = &affected
	case api.StatementTypeUpdate:
		counts.Updated = &affected
	case api.StatementTypeDelete:
		counts.Deleted = &affected
	}
	return counts
}
