package duckdb

import (
	"context"

	"medallion-bot/internal/engine"
)

// session has a connection of its own, which costs microseconds and is never reused.
type session struct {
	engine.Transaction
	*conn
	settings *Settings
	folder   string // of a confined session's files
	release  func()
}

func (s *session) Exec(ctx context.Context, statement engine.Statement) (engine.Result, error) {
	code, err := s.read(statement.SQL)
	if err != nil {
		return engine.Result{}, err
	}
	switch {
	case statement.ReadOnly && !code.Is(0, "BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT"):
		return s.execReadOnly(ctx, statement)
	case code.Is(0, "SET", "RESET", "PRAGMA"):
		if err := keepToSession(code); err != nil {
			return engine.Result{}, err
		}
	case code.Is(0, "BEGIN", "START"):
		err := s.do(ctx, code.String())
		s.InTransaction = s.InTransaction || err == nil
		return engine.Result{}, err
	case code.Is(0, "COMMIT", "END", "ROLLBACK", "ABORT"):
		return engine.Result{}, s.endTransaction(ctx, code)
	case code.Is(0, "MERGE", "WITH"):
		if merge, ok := readMerge(code); ok {
			return s.merge(ctx, merge)
		}
	}
	result, err := s.run(ctx, code.String(), statement.KeepRows, nil)
	for i, column := range result.Columns {
		result.Columns[i].Name = s.settings.Dialect().Unfold(column.Name)
	}
	return result, err
}

// read returns one statement in DuckDB's own SQL.
func (s *session) read(sql string) (engine.Code, error) {
	code, err := engine.ReadStatement(sql, s.settings.Dialect())
	if err != nil {
		return nil, err
	}
	if r := s.settings.rehearses(); r != nil {
		r.translate(code)
	}
	if s.settings.confined {
		renameMain(code)
		redirect(code, s.folder)
	}
	return code, nil
}

func (s *session) endTransaction(ctx context.Context, code engine.Code) error {
	if ctx.Err() != nil {
		return engine.StoppedError()
	}
	ctx = context.WithoutCancel(ctx)
	aborted := s.InTransaction && code.Is(0, "COMMIT", "END") && s.do(ctx, "SELECT 1") != nil
	err := s.do(ctx, code.String())
	if err != nil && s.InTransaction {
		_ = s.do(ctx, "ROLLBACK") // fails if the failure ended it already
	}
	s.InTransaction = false
	if aborted {
		return engine.FailedCommitError()
	}
	return err
}

// atomically runs do in a transaction of its own, which it opens with begin.
func (s *session) atomically(ctx context.Context, begin string, do func() (engine.Result, error)) (engine.Result, error) {
	if err := s.do(ctx, begin); err != nil {
		return engine.Result{}, err
	}
	s.InTransaction = true
	result, err := do()
	s.InTransaction = false
	if err != nil {
		_ = s.do(context.WithoutCancel(ctx), "ROLLBACK")
		return result, err
	}
	if err := s.do(context.WithoutCancel(ctx), "COMMIT"); err != nil {
		return engine.Result{}, err
	}
	return result, nil
}

// keepToSession makes a SET apply to this connection. In DuckDB most apply to the whole database.
func keepToSession(code engine.Code) error {
	switch {
	case code.Is(0, "PRAGMA") && code.Is(2, "="), code.Is(1, "GLOBAL"):
		return engine.Errorf(engine.SQLError, "that setting would reach other tasks: use SET NAME = VALUE, which lasts for this one")
	case code.Is(0, "PRAGMA"), code.Is(1, "SESSION", "LOCAL", "VARIABLE", "SCHEMA"):
	case code.Is(1, "TIME") && code.Is(2, "ZONE"): // always for the session
	default:
		code.Replace(0, code[0].Text+" SESSION")
	}
	return nil
}

func (s *session) Close() { s.release() }
