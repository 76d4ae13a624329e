package duckdb

import (
	"context"
	"errors"
	"slices"
	"strings"

	"medallion-bot/internal/catalog"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

const launchedReadOnly = "transaction is launched in read-only mode"

func (s *session) execReadOnly(ctx context.Context, statement engine.Statement) (engine.Result, error) {
	statement.ReadOnly = false
	if s.InTransaction {
		if err := s.refuseWrites(ctx, sqltext.Analyze(statement.SQL, s.settings.Dialect())); err != nil {
			return engine.Result{}, err
		}
		return s.Exec(ctx, statement)
	}
	result, err := s.atomically(ctx, "BEGIN TRANSACTION READ ONLY", func() (engine.Result, error) { return s.Exec(ctx, statement) })
	failure, ok := errors.AsType[*engine.Error](err)
	if ok && failure.Class == engine.SQLError && strings.HasSuffix(failure.Message, launchedReadOnly) {
		return result, engine.ReadOnlyError()
	}
	return result, err
}

// refuseWrites judges a statement by its text. DuckDB has no savepoints, and cannot make an open transaction read-only.
func (s *session) refuseWrites(ctx context.Context, e sqltext.Effects) error {
	if e.Dynamic || !e.Query && len(e.Writes)+len(e.Temporary) == 0 || e.Creates && len(e.Writes) > 0 {
		return engine.ReadOnlyError()
	}
	for _, name := range e.Writes {
		n, err := s.count(ctx, "SELECT count(*) FROM duckdb_tables() WHERE temporary AND "+quoteText(name)+
			" IN (lower(table_name), 'temp.' || lower(table_name), 'temp.main.' || lower(table_name))")
		if err != nil {
			return err
		}
		if n == 0 {
			return engine.ReadOnlyError()
		}
	}
	return s.refuseSequences(ctx, e)
}

// refuseSequences looks for a call that moves a sequence, in a statement and in each view or macro that it may mean.
func (s *session) refuseSequences(ctx context.Context, e sqltext.Effects) error {
	if n, err := s.count(ctx, "SELECT count(*) FROM duckdb_sequences() WHERE NOT temporary"); err != nil || n == 0 {
		return err
	}
	definitions, err := s.texts(ctx, "SELECT lower(view_name), sql FROM duckdb_views() WHERE NOT internal "+
		"UNION ALL SELECT lower(function_name), macro_definition FROM duckdb_functions() WHERE NOT internal")
	if err != nil {
		return err
	}
	for names := slices.Concat(e.Reads, e.Calls); len(names) > 0; names = names[1:] {
		name := catalog.LastPart(names[0])
		if name == "nextval" || name == "setval" {
			return engine.ReadOnlyError()
		}
		definitions = slices.DeleteFunc(definitions, func(row []string) bool {
			if row[0] == name {
				body := sqltext.Body(row[1], nativeDialect)
				names = slices.Concat(names, body.Reads, body.Calls)
			}
			return row[0] == name
		})
	}
	return nil
}
