package verb_test

import (
	"fmt"
	"testing"

	"medallion-bot/internal/chat/people"
	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/coretest"
	. "medallion-bot/internal/testrig/scenario"
)

func TestAPersonalColumnStaysHiddenInAWholeRowAndByPosition(t *testing.T) {
	coretest.OnBoth(t, func(t *testing.T, datasource string) {
		b := crm(t, datasource)
		post := func(query string, want report.Status) {
			t.Helper()
			b.Job("show", "", fmt.Sprintf("    - {name: show, type: post, datasource: warehouse, query: %q}\n", query))
			id := b.Begin("run show")
			b.Wait(id)
			run, _ := b.Dispatcher.Run(people.Channel, id)
			if hides(t, run); run.Status != want {
				t.Errorf("%s is %s: %+v", query, run.Status, run.Failure)
			} else if want == report.Failed {
				Contains(t, run.Failure.Message, "personal data")
			}
		}
		const pair, four = "CREATE TABLE copy (id INT, reach TEXT)", "CREATE TABLE copy (id INT, land TEXT, reach TEXT, tel INT)"
		b.Job("pass-on", "", Task("copy", "", "DROP TABLE IF EXISTS onward", "CREATE TABLE onward AS SELECT reach AS far, id FROM copy"))
		for _, c := range []struct{ masked, create, fill string }{
			{"reach", "CREATE TABLE copy AS SELECT id, to_json(s) AS reach, md5(s::text) AS hash FROM silver s", "SELECT 1"},
			{"reach", "CREATE TABLE copy AS SELECT id, row_to_json(silver) AS reach FROM silver", "SELECT 1"},
			{"reach", "CREATE TABLE copy AS SELECT id, s AS reach FROM silver AS s", "SELECT 1"},
			{"reach", pair, `INSERT INTO copy SELECT id, "EMail" FROM silver`},
			{"reach", pair, "INSERT INTO copy SELECT id, s::text FROM silver s"},
			{"reach tel", four, "INSERT INTO copy SELECT * FROM silver"},
		} {
			b.Job("spread", "", Task("copy", "", "DROP TABLE IF EXISTS copy", c.create, c.fill))
			b.Runs("run spread", "completed: copy=completed")
			b.Runs("run pass-on", "completed: copy=completed")
			Equal(t, masked(b, "preview copy"), c.masked)
			Equal(t, masked(b, "preview onward"), "far")
			post("SELECT far FROM onward", report.Failed)
			post("SELECT id FROM onward", report.Completed)
		}

		// The tags of the last write outlast its job file, and hold names.
		b.Job("spread", "", Task("copy", "", "SELECT 1"))
		Equal(t, masked(b, "preview copy"), "reach tel")

		for _, statements := range [][]string{
			{"CREATE TABLE copy AS SELECT to_json(s) FROM silver s"},
			{"CREATE TEMPORARY TABLE stage (id INT, reach TEXT)", `INSERT INTO stage SELECT id, "EMail" FROM silver`, "CREATE TABLE copy AS SELECT reach FROM stage"},
		} {
			b.Job("spread", "", Task("copy", "", append([]string{"DROP TABLE copy"}, statements...)...))
			b.Runs("run spread", "completed: copy=completed")
			masked(b, "preview copy")
			post("SELECT * FROM copy", report.Failed)
		}
	})
}
