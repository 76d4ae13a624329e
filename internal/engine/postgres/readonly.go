package postgres

import (
	"context"
	"errors"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

const (
	savepoint   = "SAVEPOINT medallion_read_only"
	readOnly    = "SET TRANSACTION READ ONLY; "
	commitsHere = "2D000" // a procedure tried to end the read-only transaction
)

func (s *session) sendReadOnly(ctx context.Context, code engine.Code, keepRows int) (result engine.Result, err error) {
	if code.Is(0, "BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE") {
		return s.send(ctx, code, code.String(), keepRows)
	}
	// Statements that are sent together share a transaction. Inside one, the setting ends with the savepoint.
	sql, nested := readOnlyForm(code), s.conn.TxStatus() != 'I'
	if nested {
		sql = savepoint + "; " + sql
	}
	result, err = s.send(ctx, nil, sql, keepRows)
	tidy := "RELEASE " + savepoint
	if failure, ok := errors.AsType[*engine.Error](err); ok && (failure.Code == engine.ReadOnlyRefused || failure.Code == commitsHere) {
		tidy, err = "ROLLBACK TO "+savepoint+"; "+tidy, engine.ReadOnlyError()
	} else if err != nil {
		return result, err
	}
	if nested {
		if _, err := s.send(context.WithoutCancel(ctx), nil, tidy, 0); err != nil {
			return engine.Result{}, err
		}
	}
	return result, err
}

// readOnlyForm returns the SQL that runs a statement read-only. PostgreSQL then refuses to create even a temporary table,
// though not to fill one. So one is created first, which runs no query.
func readOnlyForm(code engine.Code) string {
	sql := code.String()
	if !code.Is(0, "CREATE") {
		return readOnly + sql
	}
	e := sqltext.Analyze(sql, dialect)
	name, as := 0, 0
	for ; as < len(code) && !code.Is(as, "AS"); as = code.Next(as) {
		if name == 0 && code.Is(as, "TABLE") {
			name = as + 1
		}
	}
	switch last := len(code) - 1; {
	case len(e.Temporary) == 0 || len(e.Writes) > 0:
	case !e.MovesRows, code.Is(last-1, "NO") && code.Is(last, "DATA"):
		return sql
	case as < last && !code.Is(name, "IF") && !code.Is(name+1, ".") && !code.Is(last-1, "WITH"):
		return sql + " WITH NO DATA; " + readOnly + "INSERT INTO pg_temp." + code[name].Text + " " + code[as+1:].String()
	}
	return readOnly + sql
}
