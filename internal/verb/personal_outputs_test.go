package verb_test

import (
	"testing"

	"medallion-bot/internal/chat/people"
	. "medallion-bot/internal/testrig/scenario"
)

func TestAPersonalOutputIsFollowedUnderAnyName(t *testing.T) {
	b := crm(t, "type: duckdb")
	for _, c := range []struct {
		keys       string
		statements []string
		want       string
	}{
		{"", []string{"SELECT max(email) AS m FROM silver"}, "who"},
		{"", []string{"SELECT count(email) AS m, max(email) AS other FROM silver"}, ""},
		{"", []string{"SELECT to_json(s) AS m FROM silver s"}, "who"},
		{"", []string{"SELECT md5(email) AS m FROM silver"}, ""},
		{"", []string{"CREATE OR REPLACE TABLE copy AS SELECT email AS reach FROM silver", "SELECT reach AS m FROM copy"}, "who"},
		{"", []string{"UPDATE silver SET id = 1 RETURNING email AS m"}, "who"},
		{"pii: [m]", []string{"SELECT email AS m FROM bronze"}, "who"},
	} {
		b.Job("pick", "", Task("first", c.keys, c.statements...),
			Task("pass", "depends_on: [first]", "SELECT {{ tasks.first.m }} AS n"),
			Task("keep", "depends_on: [pass]", "CREATE OR REPLACE TABLE near AS SELECT {{ tasks.first.m }} AS who"),
			Task("far", "depends_on: [pass]", "CREATE OR REPLACE TABLE far AS SELECT {{ tasks.pass.n }} AS who"))
		b.Runs("run pick", "completed: first=completed pass=completed keep=completed far=completed")
		t.Log(c.statements)
		Equal(t, masked(b, "preview near"), c.want)
		Equal(t, masked(b, "preview far"), c.want)
	}
}

func TestNoPostShowsAPersonalOutputThatWasHandedOn(t *testing.T) {
	b := crm(t, "type: duckdb")
	b.Job("show", "", Task("first", "", "SELECT max(email) AS m FROM silver"), Task("pass", "depends_on: [first]", "SELECT {{ tasks.first.m }} AS n"),
		"    - {name: show, type: post, datasource: warehouse, depends_on: [pass], query: 'SELECT {{ tasks.pass.n }} AS who'}\n")
	id := b.Begin("run show")
	b.Wait(id)
	run, _ := b.Dispatcher.Run(people.Channel, id)
	hides(t, run)
	Contains(t, run.Failure.Message, "the output m of first")
}
