package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"medallion-bot/internal/engine"
)

// Check sends the protocol's Parse message, which resolves the names of a query or a change and executes nothing.
func (s *session) Check(ctx context.Context, sql string) error {
	code, err := readStatement(sql)
	if err != nil {
		return &engine.Flaw{Message: err.Error(), Syntax: true}
	}
	sql = code.String()
	finished := s.cancelWhenDone(ctx)
	_, err = s.conn.Prepare(context.Background(), "", sql, nil)
	finished()
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case !answered || s.conn.IsClosed() || ctx.Err() != nil:
		return attempt{sql: sql, stopped: ctx.Err() != nil, lost: s.conn.IsClosed()}.classify(err)
	case !slices.Contains([]string{"42", "3D", "3F"}, refusal.Code[:min(2, len(refusal.Code))]):
		return nil
	}
	// The code of a syntax error is also that of an INSERT with too many columns.
	flaw := &engine.Flaw{Message: describe(refusal), Syntax: refusal.File == "scan.l" || refusal.File == "gram.y"}
	if text := []rune(sql); refusal.Position > 0 {
		flaw.Line = 1 + strings.Count(string(text[:min(int(refusal.Position)-1, len(text))]), "\n")
	}
	return flaw
}
