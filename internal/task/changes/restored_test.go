package changes

import (
	"strings"
	"testing"

	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/tasktest"
)

func TestARestoredTargetCatchesUp(t *testing.T) {
	cases := map[string]func(*tasktest.Warehouse){}
	for _, kind := range []string{"scd_type: 2, deletes: hard", "scd_type: 1", "scd_type: 2", "scd_type: 3, deletes: soft"} {
		cases[kind] = func(w *tasktest.Warehouse) {
			if !strings.HasSuffix(kind, "hard") {
				w.SkipIfSlow()
			}
			task := "type: apply_changes, source: '@feed', target: '@dim', keys: [id], sequence_by: seq, delete_when: amount < 0, " + kind
			const rows = "SELECT * FROM @dim ORDER BY id, seq"
			w.Do("CREATE TABLE @feed (id INT, seq INT, amount INT)", "INSERT INTO @feed VALUES (1, 1, 1), (2, 1, 2), (3, 1, 3)")
			w.Run(task, "")
			w.Do("CREATE TABLE @backup AS SELECT * FROM @dim", "INSERT INTO @feed VALUES (1, 2, 10), (2, 2, -1), (3, 0, 0), (4, 1, 4)")
			w.Run(task, "changes=4 deletes=1 rows=4")
			want := enginetest.Table(w.Do(rows))
			w.Do("DELETE FROM @dim WHERE id > 0", "INSERT INTO @dim SELECT * FROM @backup")
			w.Run(task, "changes=0 deletes=0 rows=0 @dim has lost its newest changes, as after a restore, so it was worked out again from @dim__changes.")
			w.Want(rows, want)
			w.Run(task, "changes=0 deletes=0 rows=0")
		}
	}
	tasktest.OnEveryEngine(t, cases)
}
