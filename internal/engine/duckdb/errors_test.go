package duckdb

import (
	"errors"
	"strings"
	"testing"

	"medallion-bot/internal/engine"
)

// Errors of the class 42 are shown to every reader. This gives each of DuckDB's functions a row's text, in each place that takes text.
func TestNoFunctionQuotesARowInAnErrorOfTheStatement(t *testing.T) {
	s := open(t, Settings{Threads: 1})
	s.Do("CREATE TABLE t AS SELECT 'zelda@' || range AS a, '$zelda[' || range AS b, '{\"zelda\":1}' AS c FROM range(2)")
	calls, err := s.Exec(t.Context(), engine.Statement{KeepRows: 10_000, SQL: `
		SELECT DISTINCT '"' || function_name || '"(' || array_to_string(list_transform(parameter_types, lambda type, i: CASE
			WHEN type IN ('VARCHAR', 'ANY') OR type IS NULL THEN CASE WHEN i = 1 THEN first ELSE later END
			WHEN type = 'JSON' THEN 'c::JSON'
			WHEN type LIKE '%[]' THEN '[a]'
			WHEN type LIKE 'TIMESTAMP%' OR type = 'DATE' THEN 'CAST(now() AS ' || type || ')'
			ELSE 'TRY_CAST(1 AS ' || type || ')' END), ', ') || ')'
		FROM duckdb_functions(), (VALUES ('a', 'a'), ('c', 'b')) AS v(first, later)
		WHERE function_type IN ('scalar', 'macro') AND (list_contains(parameter_types, 'VARCHAR') OR function_type = 'macro')`})
	if err != nil || len(calls.Rows) < 500 {
		t.Fatalf("%d calls: %v", len(calls.Rows), err)
	}
	for _, call := range calls.Rows {
		_, err := s.Exec(t.Context(), engine.Statement{SQL: "SELECT " + call[0].Raw + " FROM t"})
		failure, _ := errors.AsType[*engine.Error](err)
		if failure != nil && !failure.Opaque && strings.HasPrefix(failure.Code, "42") && strings.Contains(failure.Message, "zelda") {
			t.Errorf("%s: %s: %s", call[0].Raw, failure.Kind, failure.Message)
		}
	}
}
