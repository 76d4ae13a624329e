package databricks

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/sparksql"
)

var (
	// EXPLAIN fails on bad syntax. It may give any other error as its plan.
	errorInPlan = regexp.MustCompile(`(?s)^\s*(?:== Physical Plan ==\s*)?(?:Error occurred during query planning:|[\w.]*AnalysisException:)\s*(.*)`)
	errorLine   = regexp.MustCompile(`\bline (\d+),? pos \d+`)
)

// Check asks for the statement's plan.
func (s *session) Check(ctx context.Context, sql string) error {
	code, err := engine.ReadStatement(sql, sparksql.Dialect)
	if err != nil {
		return &engine.Flaw{Message: err.Error(), Syntax: true}
	}
	// EXPLAIN does not take these, would read the word as its own option, or runs them as it plans.
	if code.Is(1, ":") || code.Is(0, "BEGIN", "START", "COMMIT", "ROLLBACK", "EXPLAIN", "ANALYZE", "CALL", "EXECUTE", "SET", "RESET", "USE", "DECLARE") {
		return nil
	}
	result, err := s.Exec(ctx, engine.Statement{SQL: "EXPLAIN " + code.String(), KeepRows: 10})
	failure, failed := errors.AsType[*engine.Error](err)
	if failed && (failure.Class != engine.SQLError || failure.Kind == "" && failure.Code == "") {
		return err
	}
	if !failed {
		match := errorInPlan.FindStringSubmatch(strings.Join(slices.Concat(result.Texts()...), "\n"))
		if match == nil {
			return nil
		}
		failure = readError(match[1])
	}
	if failure.Kind == "" { // a parser's error starts on a new line
		failure = withState(readError(strings.TrimSpace(failure.Message)), failure.Code)
	}
	if failure.Code != "" && !strings.HasPrefix(failure.Code, "42") {
		return nil
	}
	message, _, _ := strings.Cut(strings.TrimSpace(failure.Message), "\n")
	return &engine.Flaw{Message: message, Syntax: strings.HasPrefix(failure.Kind, "PARSE_"), Line: engine.LineIn(failure.Message, errorLine)}
}
