package duckdb

import (
	"context"

	api "github.com/duckdb/duckdb-go-bindings"

	"medallion-bot/internal/engine"
)

// merge is a MERGE, and the actions its clauses can take. DuckDB gives only their total.
type merge struct {
	sql, target               string
	inserts, updates, deletes bool
}

func readMerge(code engine.Code) (m merge, ok bool) {
	for i := 0; i < len(code); i = code.Next(i) {
		switch {
		case code.Is(i, "MERGE") && code.Is(i+1, "INTO") && i+2 < len(code):
			m.target = code[i+2 : nameEnd(code, i+2)].String()
		case code.Is(i, "THEN"):
			m.inserts = m.inserts || code.Is(i+1, "INSERT")
			m.updates = m.updates || code.Is(i+1, "UPDATE")
			m.deletes = m.deletes || code.Is(i+1, "DELETE")
		case code.Is(i, "RETURNING", ";"):
			return m, false
		}
	}
	m.sql = code.String()
	return m, m.target != ""
}

func (s *session) merge(ctx context.Context, m merge) (engine.Result, error) {
	if m.inserts && m.updates && m.deletes {
		return s.mergeByActions(ctx, m)
	}
	if s.InTransaction {
		return s.mergeByGrowth(ctx, m)
	}
	return s.atomically(ctx, "BEGIN", func() (engine.Result, error) { return s.mergeByGrowth(ctx, m) })
}

// mergeByGrowth splits the total between two actions by how much the table grew. That leaves
// the statement as it is, and DuckDB counts a table from its metadata.
func (s *session) mergeByGrowth(ctx context.Context, m merge) (engine.Result, error) {
	size := "SELECT count(*) FROM " + m.target
	before, sizeErr := s.count(ctx, size)
	result, err := s.run(ctx, m.sql, 0, nil)
	if err != nil || sizeErr != nil || result.Affected == nil { // the statement's own error says more
		return result, err
	}
	after, err := s.count(ctx, size)
	if err != nil {
		return engine.Result{}, err
	}
	total, growth := *result.Affected, after-before
	inserted, deleted := max(growth, 0), max(-growth, 0)
	if m.inserts && m.deletes {
		inserted, deleted = (total+growth)/2, (total-growth)/2
	}
	result.Inserted, result.Updated = &inserted, new(total-inserted-deleted)
	if m.deletes {
		result.Deleted = &deleted
	}
	return result, nil
}

// mergeByActions asks for each row's action. RETURNING makes an update a delete and an insert,
// which a foreign key would refuse; then the total must do.
func (s *session) mergeByActions(ctx context.Context, m merge) (engine.Result, error) {
	keys, err := s.count(ctx, "SELECT count(*) FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'")
	if err != nil || keys > 0 {
		return s.run(ctx, m.sql, 0, nil)
	}
	const insert, update, remove = 0, 1, 2
	var tally [3]int64
	sql := m.sql + "\nRETURNING CASE merge_action WHEN 'INSERT' THEN 0 WHEN 'UPDATE' THEN 1 ELSE 2 END::INTEGER"
	result, err := s.run(ctx, sql, 0, func(chunk api.DataChunk) {
		for _, action := range cells[int32](api.DataChunkGetVector(chunk, 0), int(api.DataChunkGetSize(chunk))) {
			tally[action]++
		}
	})
	if err != nil {
		return result, err
	}
	counts := engine.Counts{Affected: result.Affected, Inserted: &tally[insert], Updated: &tally[update], Deleted: &tally[remove]}
	return engine.Result{Counts: counts}, nil
}
