package snowflake

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/sqltext"
)

var (
	errorLine = regexp.MustCompile(`\berror line (\d+) at position \d+`)
	// unplanned start the statements that EXPLAIN does not take, but for CREATE TABLE … AS.
	unplanned = []string{"ALTER", "BEGIN", "CALL", "COMMENT", "COMMIT", "COPY", "CREATE", "DECLARE", "DESC", "DESCRIBE", "DROP", "EXECUTE", "EXPLAIN",
		"GRANT", "LIST", "LS", "REMOVE", "REVOKE", "RM", "ROLLBACK", "SET", "SHOW", "START", "TRUNCATE", "UNDROP", "UNSET", "USE"}
)

// Check asks for the statement's plan, which needs no running warehouse.
func (s *session) Check(ctx context.Context, sql string) error {
	code, err := engine.ReadStatement(sql, dialect)
	effects := sqltext.Analyze(sql, dialect)
	if err == nil {
		err = s.refuse(code, effects)
	}
	if err != nil {
		return &engine.Flaw{Message: err.Error(), Syntax: true}
	}
	makesTable := code.Is(0, "CREATE") && effects.MovesRows && !code[:min(5, len(code))].Has("DYNAMIC", "MATERIALIZED", "ICEBERG", "EXTERNAL", "HYBRID")
	// Of statements that are chained by ->>, EXPLAIN would take the first and leave the others to run.
	if code.Is(0, unplanned...) && !makesTable || strings.Contains(sql, "->>") || code.Is(0, "WITH") && effects.Alone {
		return nil
	}
	_, err = s.Exec(ctx, engine.Statement{SQL: "EXPLAIN " + sql})
	failure, failed := errors.AsType[*engine.Error](engine.OfQuery(err))
	switch {
	case !failed, failure.Class == engine.RuleFailed:
		return nil
	case failure.Class != engine.SQLError || failure.Code == "":
		return failure
	case !slices.Contains(compileKinds, failure.Kind) && failure.Code != "3F000":
		return nil
	}
	return &engine.Flaw{Message: failure.Message, Syntax: failure.Code == "42601", Line: engine.LineIn(failure.Message, errorLine)}
}
