package duckdb

import (
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/sparksql"
	"medallion-bot/internal/testrig/enginetest"
)

func TestDatabricksDialect(t *testing.T) {
	s := open(t, Settings{DialectName: "databricks"})
	for _, c := range enginetest.DatabricksCases {
		s.Want(c.SQL, c.Want)
	}
	s.Do("CREATE TABLE t (k INT, a INT, b INT) USING DELTA", "INSERT INTO t VALUES (1, 0, 0)")
	s.WantCounts(`merge into t using (select 20 b, 10 a, range + 1 k from range(2)) s on t.k = s.k
		when matched then update set/* all */* when not matched then insert*`, "affected=2 inserted=1 updated=1")
	s.Want("FROM t ORDER BY k", "1|10|20; 2|10|20")
	s.Want("SELECT date_sub('day', DATE '2020-01-01', DATE '2020-01-03')", "2") // DuckDB's own
}

func FuzzTranslate(f *testing.F) {
	for _, c := range enginetest.DatabricksCases {
		f.Add(c.SQL)
	}
	f.Add("MERGE INTO a.b THEN INSERT * date_sub(,")
	f.Fuzz(func(t *testing.T, sql string) {
		code, err := engine.ReadStatement(sql, sparksql.Dialect)
		if err != nil {
			return
		}
		if again, err := engine.ReadStatement(code.String(), sparksql.Dialect); err != nil || len(again) != len(code) {
			t.Errorf("%q did not survive being written out: %q, %v", sql, code, err)
		}
		translate(code)
		readMerge(code)
	})
}
