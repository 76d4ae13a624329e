package trust_test

import (
	"testing"

	"medallion-bot/internal/core"
	"medallion-bot/internal/report"
)

func TestARerunAsksOnlyBeforeAPipelineThatWouldRepeatRows(t *testing.T) {
	t.Parallel()
	for mode, asks := range map[string]bool{"append": true, "append, cursor: day": false, "merge, keys: [day]": false, "replace": false} {
		b := start(t, "type: duckdb", "  app: {type: duckdb, path: app.duckdb}\n")
		b.Job("sales", "", "    - {name: load, type: pipeline, source_datasource: app, source: \"SELECT DATE '2020-03-01' AS day, 5 AS amount\", "+
			"datasource: warehouse, target: s, mode: "+mode+"}\n", task("gold", "depends_on: [load]", tripwire, sumUp))
		b.Job("rebuild", "", task("all", "", "CREATE OR REPLACE TABLE s AS /* held */ FROM bronze"))
		b.SQL("INSERT INTO broken VALUES (1)")
		failed := b.runs("run sales", "failed: load=completed gold=failed")
		b.SQL("DELETE FROM broken")
		reached, release := b.Hold("held")
		b.begin("run rebuild")
		<-reached
		b.Crash() // so the pipeline's rows may be gone, or may still stand
		release()
		b.Open(core.Serving)
		if asks {
			b.ask("rerun "+failed.ID, report.Confirm, "load writes", "again")
		} else {
			b.ask("rerun "+failed.ID, report.Started)
		}
	}
}
