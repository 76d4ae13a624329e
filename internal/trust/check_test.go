package trust_test

import (
	"encoding/json"
	"testing"

	"medallion-bot/internal/report"
)

func TestAFailedCheckHoldsUpOtherJobsAndShowsItsRows(t *testing.T) {
	onBoth(t, func(b bot) {
		b.Job("silver", "", task("load", "", "DELETE FROM s", "INSERT INTO s SELECT * FROM bronze"),
			"    - {name: dq, type: check, datasource: warehouse, table: s,"+
				" checks: [{not_null: day}, {accepted_values: {column: amount, values: [1, 7]}}]}\n",
			task("gold", "", sumUp))
		b.Job("weekly", "", task("sum", "", sumUp))
		run := b.runs("run silver", "failed: load=completed dq=failed gold=upstream_failed")
		b.is("s: 1 check failed: accepted_values_amount (1 bad row).", run.Failure.Message)
		b.blocked("run weekly", "accepted_values_amount")
		rows, _ := json.Marshal(b.ask("rows "+run.ID, report.Answered))
		b.contains(string(rows), `"rows":[["accepted_values_amount","2020-03-01",100]]`)

		b.SQL("DELETE FROM s WHERE amount = 100")
		b.is("passed", b.runs("run silver only gold", "completed: load=not_selected dq=completed gold=completed").Tasks[1].Detail)
		b.is("ok", b.state("s"))
	})
}
