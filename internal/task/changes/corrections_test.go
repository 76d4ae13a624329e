package changes

import (
	"fmt"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/tasktest"
)

const fromBronze = "type: apply_changes, source: '@bronze', target: '@dim', keys: [id], sequence_by: lsn"

func ingest(w *tasktest.Warehouse, name, content, keys string) {
	w.T.Helper()
	w.Save(name, content)
	w.Run(w.Ingesting("*.csv")+keys, "")
}

// wantAsIfAfresh compares the target with one that the same task builds from the source as it is now.
func wantAsIfAfresh(w *tasktest.Warehouse, task string) {
	w.T.Helper()
	const rows = "SELECT * FROM @dim ORDER BY ALL"
	got := enginetest.Table(w.Do(rows))
	w.Do("DROP TABLE @dim")
	w.Run(task, "")
	w.Want(rows, got)
}

func TestAHalfWrittenFileLeavesNoTrace(t *testing.T) {
	t.Parallel()
	files := map[string][2]string{ // what was there at first, and the rest
		"value":    {"op,id,lsn,v\nu,2,1,7\nu,1,20,12", "345\nu,3,1,3\n"},
		"key":      {"op,v,lsn,id\nu,7,1,2\nu,8,20,1", "2\n"},
		"new key":  {"op,v,lsn,id\nu,7,1,2\nu,8,20,4", "2\n"},
		"sequence": {"op,v,id,lsn\nu,7,2,1\nu,8,1,7", "0\n"},
		"delete":   {"v,id,lsn,op\n7,2,1,u\n8,1,20,d", "raft\n"},
		"update":   {"v,id,lsn,op\n7,2,1,u\n8,1,20,de", "l\n"},
	}
	cases := map[string]func(*tasktest.Warehouse){}
	kinds := []string{"op], scd_type: 2", "op]", "op, lsn], scd_type: 2, deletes: hard", "op], scd_type: 3, deletes: soft"}
	for _, kind := range kinds[:testrig.Sweep(1, len(kinds))] {
		for cut, file := range files {
			cases[fmt.Sprint(kind, " ", cut)] = func(w *tasktest.Warehouse) {
				task := fromBronze + `, delete_when: "op IN ('d', 'del')", except_columns: [` + kind
				ingest(w, "a.csv", "op,id,lsn,v\nu,1,5,1\n", "")
				ingest(w, "b.csv", file[0], "")
				w.Run(task, "")
				ingest(w, "b.csv", file[0]+file[1], "")
				w.Run(task, "")
				w.Run(task, "changes=0 deletes=0 rows=0")
				wantAsIfAfresh(w, task)
			}
		}
	}
	tasktest.Engines["duckdb"](t).Together(t, cases)
}

func TestACorrectedFile(t *testing.T) {
	t.Parallel()
	const values, replace = "SELECT id, v FROM @dim ORDER BY id, lsn", ", on_change: replace"
	tasktest.Engines["rehearsal"](t).Together(t, map[string]func(*tasktest.Warehouse){
		"gives its value through a query, and a row that it lacks is no delete": func(w *tasktest.Warehouse) {
			const task = "type: apply_changes, source: 'SELECT id, lsn, v FROM @bronze', target: '@dim', keys: [id], sequence_by: lsn, cursor: lsn"
			ingest(w, "a.csv", "id,lsn,v\n1,1,5\n2,1,6\n3,2,7\n", replace)
			w.Run(task, "")
			ingest(w, "a.csv", "id,lsn,v\n1,1,50\n3,2,7\n", replace)
			w.Run(task, "changes=1 deletes=0 rows=1 Withdrew 1 change from rows that ingest has since replaced.")
			w.Want(values, "1|50; 2|6; 3|7")
		},
		"is no excuse for a clash with another file": func(w *tasktest.Warehouse) {
			ingest(w, "a.csv", "id,lsn,v\n1,1,5\n", replace)
			w.Run(fromBronze, "")
			w.Save("a.csv", "id,lsn,v\n1,1,5\n2,1,1\n")
			ingest(w, "b.csv", "id,lsn,v\n1,1,6\n", replace)
			w.Fails(fromBronze, engine.RuleFailed, "same key")
		},
		"keeps its changes once bronze is emptied": func(w *tasktest.Warehouse) {
			for _, content := range []string{"id,lsn,v\n1,1,5", "id,lsn,v\n1,1,5\n"} {
				ingest(w, "a.csv", content, "")
				w.Run(fromBronze, "")
			}
			w.Do("DELETE FROM @bronze WHERE id > 0")
			w.Run(fromBronze, "changes=0 deletes=0 rows=0")
			w.Want(values, "1|5")
		},
	})
}

func TestACorrectionInACopySurvivesACutAnywhere(t *testing.T) {
	const task = fromBronze + ", scd_type: 2, delete_when: v = 0"
	tasktest.OnEveryEngine(t, map[string]func(*tasktest.Warehouse){"type 2": func(w *tasktest.Warehouse) {
		w.AfterEveryCut(func(w *tasktest.Warehouse) {
			w.Do("CREATE TABLE @bronze AS SELECT *, 'a.csv' AS _source_file, TIMESTAMP '1995-03-15 00:00:00' AS _ingested_at " +
				"FROM (VALUES (1, 1, 1), (1, 2, 2), (2, 1, 3)) AS v(id, lsn, v)")
			w.Run(task, "")
			w.Do("UPDATE @bronze SET v = (v - 2) * (v - 2) * v * v, _ingested_at = TIMESTAMP '1995-03-16 00:00:00' WHERE id > 0")
		}, task, func(w *tasktest.Warehouse) { w.Want("SELECT id, v, valid_to FROM @dim ORDER BY id", "1|1|2; 2|9|NULL") })
	}})
}
