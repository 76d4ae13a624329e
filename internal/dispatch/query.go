package dispatch

import (
	"context"
	"errors"
	"slices"
	"strings"

	"medallion-bot/internal/command"
	"medallion-bot/internal/engine"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
	"medallion-bot/internal/runner"
	"medallion-bot/internal/sqltext"
	"medallion-bot/internal/store"
	"medallion-bot/internal/words"
)

// MostQueryRows bounds a Query's Limit.
const MostQueryRows = 100_000

// Query is free SQL. It is not a verb, so no chat, page, token or model can send it.
type Query struct {
	SQL        string `json:"sql"`
	Datasource string `json:"datasource,omitempty"` // needed when there are several
	Limit      int    `json:"limit"`
}

// QueryResult is the first rows of a Query.
type QueryResult struct {
	Rows report.Rows `json:"rows"`
	More bool        `json:"more,omitempty"` // there were more than its Limit
}

// Query audits a query, and then sends it. Only the operator may. It cannot write, since the ledger would not know.
func (d *Dispatcher) Query(ctx context.Context, c Caller, q Query) (found QueryResult, err error) {
	if err := operatorOnly(c); err != nil {
		return found, err
	}
	names := d.Datasources()
	if q.Datasource == "" && len(names) == 1 {
		q.Datasource = names[0]
	}
	switch {
	case !slices.Contains(names, q.Datasource):
		return found, fault.New(fault.Invalid, "Give --datasource one of the names in bot.yaml: %s.", words.Few(names)).At("datasource")
	case strings.TrimSpace(q.SQL) == "":
		return found, fault.New(fault.Invalid, "The query is empty.")
	case q.Limit < 1 || q.Limit > MostQueryRows:
		return found, fault.New(fault.Invalid, "The limit must be from 1 to %d.", MostQueryRows).At("limit")
	}
	text := command.Clip(sqltext.MaskCredentials(d.config.Redact("query on " + q.Datasource + ": " + q.SQL)))
	if err := d.runner.Do(ctx, func(s *runner.Step) error {
		s.AddAudit(store.AuditEntry{At: s.Now, By: c.Name, Via: c.Via.Name, Text: text, Outcome: string(report.Answered)})
		return nil
	}); err != nil {
		return found, d.publicError(err)
	}
	result, err := d.runner.Query(ctx, q.Datasource, engine.Statement{SQL: q.SQL, KeepRows: q.Limit + 1, ReadOnly: true})
	if cause, ok := errors.AsType[*engine.Error](err); ok && cause.Code == engine.ReadOnlyRefused {
		return found, fault.New(fault.Invalid, "`bot query` only reads. Put a write in a job, where the ledger sees it.")
	} else if ok {
		return found, fault.New(fault.Invalid, "%s", d.config.Redact(cause.Message))
	}
	found.Rows.Columns = words.Each(result.Columns, func(c engine.Column) string { return c.Name })
	found.Rows.Rows, found.More = append([][]sqltext.Value{}, result.Rows[:min(len(result.Rows), q.Limit)]...), len(result.Rows) > q.Limit
	return found, err
}
