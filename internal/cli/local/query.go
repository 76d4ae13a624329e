package local

import (
	"context"

	"medallion-bot/internal/dispatch"
)

// Query sends the operator's SQL. It only reads, so the next holder may be asked again.
func (s *Session) Query(ctx context.Context, q dispatch.Query) (found dispatch.QueryResult, err error) {
	err = s.retry(ctx, func(h holder) (err error) { found, err = h.query(ctx, q); return err })
	return found, err
}

func (d direct) query(ctx context.Context, q dispatch.Query) (dispatch.QueryResult, error) {
	return d.Query(ctx, operator, q)
}

func (r *remote) query(ctx context.Context, q dispatch.Query) (found dispatch.QueryResult, err error) {
	err = r.post(ctx, "/query", q, each(func(sent dispatch.QueryResult) error { found = sent; return nil }))
	return found, err
}
