package duckdb

import (
	"context"
	"regexp"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"medallion-bot/internal/engine"
)

// parser is a session on an empty database in memory.
type parser struct{ *session }

func (s *Settings) Parser() (engine.Checker, error) {
	// Reading a PRAGMA or an IMPORT DATABASE would otherwise open files.
	db, err := openWith(":memory:", map[string]string{"enable_external_access": "false", "threads": "1"})
	if err != nil {
		return nil, openingError(err)
	}
	c, err := connect(db)
	if err != nil {
		api.Close(&db)
		return nil, err
	}
	return parser{&session{conn: c, settings: s, release: func() { c.close(); api.Close(&db) }}}, nil
}

func (p parser) Check(ctx context.Context, sql string) error { return p.check(ctx, sql, false) }

// Check binds a statement inside a transaction that it rolls back, since binding a table function can create tables.
func (s *session) Check(ctx context.Context, sql string) error {
	if err := s.do(ctx, "BEGIN"); err != nil {
		return err
	}
	defer s.do(context.WithoutCancel(ctx), "ROLLBACK") //nolint:errcheck // closing the session rolls back too
	return s.check(ctx, sql, true)
}

// quotedLine is how DuckDB ends an error that has a place.
var quotedLine = regexp.MustCompile(`(?s)\s*\nLINE (\d+):.*`)

func (s *session) check(ctx context.Context, sql string, bind bool) error {
	code, err := s.read(sql)
	if err != nil {
		return &engine.Flaw{Message: err.Error(), Syntax: true}
	}
	if code.Is(0, "PRAGMA", "IMPORT") && bind { // DuckDB acts on these as it reads them
		return nil
	}
	bind = bind && code.Is(0, "SELECT", "WITH", "FROM", "(", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE")
	return s.use(func() error {
		defer s.interruptWhenDone(ctx)()
		var statements api.ExtractedStatements
		n := api.ExtractStatements(s.handle, code.String(), &statements)
		defer api.DestroyExtracted(&statements)
		message := api.ExtractStatementsError(statements)
		if message == "" && bind && n == 1 { // each part of a PIVOT needs the one before it to have run
			var prepared api.PreparedStatement
			defer api.DestroyPrepare(&prepared)
			if api.PrepareExtractedStatement(s.handle, statements, 0, &prepared) == api.StateError {
				message = api.PrepareError(prepared)
			}
		}
		failure := classify(ctx, message)
		if !strings.HasPrefix(failure.Code, "42") || !bind && failure.Kind != "Parser Error" {
			return nil
		}
		return &engine.Flaw{Message: quotedLine.ReplaceAllString(failure.Message, ""), Syntax: failure.Kind == "Parser Error",
			Line: engine.LineIn(failure.Message, quotedLine)}
	})
}
