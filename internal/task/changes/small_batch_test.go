package changes

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"medallion-bot/internal/task/script"
	"medallion-bot/internal/testrig/tasktest"
)

// history is a target with some number of keys, and the source that feeds it.
type history struct {
	*tasktest.Warehouse
	keys, rows int
	took       []time.Duration
}

// add appends changes to the source. Once each key has one, they fall on keys all over the table.
func (h *history) add(changes int) {
	h.Do(fmt.Sprintf(`INSERT INTO @feed SELECT CASE WHEN n <= %[1]d THEN n ELSE n * 104729 %% %[1]d + 1 END, n, n %% 100000 / 100.0 - 10,
		'city ' || n %% 1000, CASE WHEN n %% 101 = 0 THEN 'd' ELSE 'u' END, TIMESTAMP '1995-01-01' + %[2]d * INTERVAL '1 second'
		FROM generate_series(CAST(%[2]d AS BIGINT), %[3]d) AS g(n)`, h.keys, h.rows+1, h.rows+changes))
	h.rows += changes
}

// BenchmarkSmallBatch reports the median time of 1,000 changes on 100,000 keys and on 2,000,000, taken in turns, and their ratio.
func BenchmarkSmallBatch(b *testing.B) {
	const changes = "type: apply_changes, keys: [id], sequence_by: lsn, delete_when: op = 'd', except_columns: [op], scd_type: "
	const expect = `type: expect, keys: [id], quarantine: '@bad',
		expectations: [{name: has_id, rule: id IS NOT NULL, on_violation: fail}, {name: positive, rule: amount > 0, on_violation: drop}]`
	tasks := [][2]string{{"type 1", changes + "1"}, {"type 2", changes + "2"}, {"type 3", changes + "3"}, {"expect", expect}}
	for _, source := range []struct{ name, engine, prepare, cursor string }{
		{"duckdb", "duckdb", "SELECT 1", ", cursor: lsn"},
		{"duckdb, implied", "duckdb", "CREATE TABLE @feed__files (file TEXT)", ""},
		{"duckdb, own column", "duckdb", "CREATE TABLE @target (note TEXT DEFAULT 'new')", ", cursor: lsn"},
		{"postgres", "postgres", "CREATE INDEX ON @feed (lsn)", ", cursor: lsn"},
		{"postgres, no index", "postgres", "SELECT 1", ", cursor: lsn"},
	} {
		for _, task := range tasks {
			b.Run(source.name+"/"+task[0], func(b *testing.B) {
				w, task := tasktest.Engines[source.engine](b), task[1]+", source: '@feed', target: '@target'"+source.cursor
				sizes := []*history{{Warehouse: w.Fresh(b), keys: 100_000}, {Warehouse: w.Fresh(b), keys: 2_000_000}}
				for _, h := range sizes {
					h.Do("CREATE TABLE @feed (id BIGINT, lsn BIGINT, amount DOUBLE PRECISION, city TEXT, op TEXT, _ingested_at TIMESTAMP)")
					h.add(h.keys)
					h.Do(source.prepare, "ANALYZE @feed")
					h.Run(task, "")
				}
				w.Do("CHECKPOINT")
				for b.Loop() {
					for _, h := range sizes {
						h.add(1000)
						began := time.Now()
						outcome, err := h.Try(task)
						h.took = append(h.took, time.Since(began))
						if err != nil || outcome.Figures[0].Value.Raw != "1000" {
							b.Fatal(tasktest.Summary(outcome), err)
						}
					}
				}
				ms := script.Map(sizes, func(h *history) float64 { return slices.Sorted(slices.Values(h.took))[len(h.took)/2].Seconds() * 1000 })
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ms[0], "small-ms")
				b.ReportMetric(ms[1], "large-ms")
				b.ReportMetric(ms[1]/ms[0], "ratio")
			})
		}
	}
}
