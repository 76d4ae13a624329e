package postgres

import (
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"medallion-bot/internal/engine"
)

// PostgreSQL has no assert_true, and a function would need rights and a server that takes writes.
// So a rule becomes a cast that fails, and carries its message in the error between two marks.
const (
	beforeCondition = "(CASE WHEN ("
	// clock_timestamp is volatile, which keeps the planner from trying the cast ahead of the condition.
	beforeMessage = ") THEN NULL ELSE ('" + engine.RuleOpens + "' || left(clock_timestamp()::text, 0) || coalesce(("
	afterMessage  = ")::text, '" + engine.DefaultRuleMessage + "') || '" + engine.RuleCloses + "')::boolean END)"
)

// readStatement gives a statement as the server takes it.
func readStatement(sql string) (engine.Code, error) {
	code, err := engine.ReadStatement(sql, dialect)
	code.RewriteRules(beforeCondition, beforeMessage, afterMessage)
	return code, err
}

func ruleMessage(err *pgconn.PgError) (message string, ok bool) {
	_, rest, opened := strings.Cut(err.Message, engine.RuleOpens)
	end := strings.LastIndex(rest, engine.RuleCloses)
	if err.Code != "22P02" || !opened || end < 0 {
		return "", false
	}
	return rest[:end], true
}
