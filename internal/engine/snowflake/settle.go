package snowflake

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"medallion-bot/internal/engine"
)

// Settle cancels the task's statements, and rolls back any transaction that their sessions left open, since that holds locks for hours.
func (w *warehouse) Settle(ctx context.Context, options engine.SessionOptions) error {
	s, err := w.Session(ctx, engine.SessionOptions{Task: "settle"})
	if err != nil {
		return err
	}
	defer s.Close()
	err = w.AwaitQuiet(ctx, options, func() (bool, error) { return stop(ctx, s, w.tag(options)) })
	if failure, ok := errors.AsType[*engine.Error](err); ok && failure.Class == engine.SQLError {
		failure.Message = "cannot see whether the task's earlier statement still runs: " + failure.Message
	}
	return err
}

// stop reports whether it found anything to stop. The database SNOWFLAKE is in every account, and the function lists the user's own queries.
func stop(ctx context.Context, s engine.Session, tag string) (found bool, err error) {
	queries, err := records(ctx, s, "SELECT query_id, session_id, execution_status\n"+
		"FROM TABLE(snowflake.information_schema.query_history_by_user(RESULT_LIMIT => 10000))\nWHERE query_tag = "+dialect.Text(tag))
	if err != nil || len(queries) == 0 {
		return false, err
	}
	var calls []string
	sessions := map[string]bool{}
	for _, q := range queries {
		sessions[q["session_id"]] = true
		if status := strings.ToUpper(q["execution_status"]); status != "SUCCESS" && status != "ABORTED" && !strings.HasPrefix(status, "FAIL") {
			calls = append(calls, "SYSTEM$CANCEL_QUERY("+dialect.Text(q["query_id"])+")")
		}
	}
	transactions, err := records(ctx, s, "SHOW TRANSACTIONS")
	for _, t := range transactions {
		if _, notNumber := strconv.ParseUint(t["id"], 10, 64); sessions[t["session"]] && notNumber == nil {
			calls = append(calls, "SYSTEM$ABORT_TRANSACTION("+t["id"]+")")
		}
	}
	for _, call := range calls {
		_, _ = records(ctx, s, "SELECT "+call) // it may have ended meanwhile. The next look shows whether it has
	}
	return len(calls) > 0, err
}
