package postgres

import (
	"context"
	"math"
	"net/url"
	"strings"
	"time"

	"medallion-bot/internal/engine"
)

// cancelGrace is how long a cancelled statement may take to end before its outcome is unknown.
const cancelGrace = 10 * time.Second

type session struct {
	pool      *pool
	conn      *markedConn
	task      string // in the mark of each statement
	label     string // a comment that shows in pg_stat_activity
	borrowed  bool   // its seat is lent
	cancelled bool   // a late cancel request could hit the connection's next user
	created   bool   // until the reset is over, a temporary object stops the next task from dropping what it depends on
}

func newSession(p *pool, conn *markedConn, o engine.SessionOptions) *session {
	label := " /* job=" + url.QueryEscape(o.Job) + " run=" + url.QueryEscape(o.Run) + " task=" + url.QueryEscape(o.Task) + " */"
	return &session{pool: p, conn: conn, task: digest(o.Job, o.Run, o.Task), label: label}
}

func (s *session) Exec(ctx context.Context, statement engine.Statement) (engine.Result, error) {
	code, err := readStatement(statement.SQL)
	if err != nil {
		return engine.Result{}, err
	}
	for i := range code {
		if code.Is(0, "COPY") && code.Is(i, "FROM") && code.Is(i+1, "STDIN") { // it would wait for ever
			return engine.Result{}, engine.Errorf(engine.SQLError, "COPY FROM STDIN has no input in a task")
		}
	}
	if statement.ReadOnly {
		return s.sendReadOnly(ctx, code, statement.KeepRows)
	}
	result, err := s.send(ctx, code, code.String(), statement.KeepRows)
	if err == nil && s.conn.restore != "" && resets(code) {
		if _, err := s.ask(context.WithoutCancel(ctx), s.conn.restore); err != nil {
			s.conn.hangUp() // this statement stands, and the next is not sent
		}
	}
	return result, err
}

// send runs sql, which is the statement in code or stands for it.
func (s *session) send(ctx context.Context, code engine.Code, sql string, keepRows int) (engine.Result, error) {
	if ctx.Err() != nil {
		return engine.Result{}, engine.StoppedError()
	}
	if s.conn.IsClosed() {
		return engine.Result{}, engine.Errorf(engine.Transient, "the connection to PostgreSQL was lost before the statement was sent")
	}
	s.created = s.created || code.Is(0, "CREATE", "DO", "CALL")
	before, commits := s.conn.TxStatus(), code.Is(0, "COMMIT", "END")
	finished := s.cancelWhenDone(ctx)
	result, err := readResults(s.conn.Exec(context.Background(), s.conn.marked(sql, s.task, s.label)), keepRows)
	finished()
	if s.conn.IsClosed() {
		s.conn.hangUp()
	}
	switch {
	case err != nil:
		return engine.Result{}, attempt{
			sql:           sql,
			stopped:       ctx.Err() != nil,
			lost:          s.conn.IsClosed(),
			uncommittable: before != 'I' && !commits,
			procedural:    before == 'I' && commitsInside(code),
		}.classify(err)
	case commits && before == 'E':
		return engine.Result{}, engine.FailedCommitError()
	}
	return result, nil
}

// ask runs a query of the adapter's own, and returns all its rows. A query commits nothing, so no outcome is unknown.
func (s *session) ask(ctx context.Context, sql string) ([][]string, error) {
	result, err := s.send(ctx, nil, sql, math.MaxInt)
	return result.Texts(), engine.OfQuery(err)
}

// commitsInside reports whether a statement may commit part of its work before it ends.
func commitsInside(code engine.Code) bool {
	return code.Is(0, "CALL") || code.Is(0, "DO") && strings.Contains(strings.ToLower(code.String()), "commit")
}

// cancelWhenDone asks the server to cancel once ctx ends, until the returned function is called.
func (s *session) cancelWhenDone(ctx context.Context) func() {
	finished, quiet := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(quiet)
		deadline := time.Now().Add(cancelGrace)
		grace, release := context.WithDeadline(context.Background(), deadline)
		defer release()
		_ = s.conn.Conn().SetDeadline(deadline)
		for { // The server ignores a request that overtakes the statement.
			_ = s.conn.CancelRequest(grace)
			select {
			case <-finished:
				_ = s.conn.Conn().SetDeadline(time.Time{})
				return
			case <-time.After(250 * time.Millisecond):
			}
		}
	})
	return func() {
		if !stop() {
			s.cancelled = true
			close(finished)
			<-quiet
		}
	}
}

func (s *session) Finish() error {
	if s.conn.TxStatus() != 'I' {
		return engine.OpenTransactionError()
	}
	return nil
}

func (s *session) Close() {
	conn := s.conn
	if s.conn = nil; conn == nil {
		return
	}
	defer s.pool.seats.leave(s.borrowed)
	if s.cancelled || conn.IsClosed() || conn.TxStatus() != 'I' {
		conn.hangUp()
		return
	}
	s.pool.put(conn, s.created)
}
