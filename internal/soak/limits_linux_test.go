package soak_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"medallion-bot/internal/runner"
	"medallion-bot/internal/testrig/botproc"
)

// aliases stand for 3^25 values.
var aliases = "x-0: &a0 [a, a]\n" + numbered(25, "x-%[2]d: &a%[2]d [*a%[1]d, *a%[1]d, *a%[1]d]\n")

// manyReads takes a value of 60,000 bytes to over 1 GB.
var manyReads = "statements: ['SELECT " + strings.Repeat("{{ params.p }},", 20_000) + "1']"

func TestAJobFilePastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t, "variables: {vast: "+strings.Repeat("a", 1<<20)+", long: "+strings.Repeat("a", 3000)+"}")
	r.write("jobs/variables.sql", "SELECT "+strings.Repeat("{{ vars.long }},", 200_000)+"1", 0)
	r.write("jobs/sums.sql", "SELECT "+strings.Repeat("{{ "+strings.Repeat("item+", 30)+"item }},", 20_000)+"1", 0)
	r.write("jobs/vast.sql", "SELECT 1", 4<<30)
	r.write("jobs/long.sql", "SELECT {{ item }}, '"+strings.Repeat("a", 1<<20)+"'", 0)
	r.write("jobs/holes.sql", "SELECT "+strings.Repeat("{{ item }},", 100_000)+"1", 0)
	task := func(keys string) string {
		return "  tasks: [{name: a, type: sql, datasource: warehouse, " + keys + "}]"
	}
	vast := strings.Repeat("{{ vars.vast }}", 10_000)
	items := "for_each: [" + numbered(1000, "i%d_%d,") + "]"
	for _, c := range []struct {
		name, spec, saying string
		size               int64 // of the file, when it is to be padded
	}{
		{name: "size", size: 4 << 30, saying: "limit of 4 MiB"},
		{name: "aliases", spec: aliases, saying: "aliases written out"},
		{name: "aliased-text", spec: "x-0: &a " + strings.Repeat("a", 1<<20) + "\nx-1: [" + strings.Repeat("*a, ", 10_000) + "]", saying: "aliases written out"},
		{name: "values", spec: "  tasks: [" + strings.Repeat("a,", 1<<20) + "]", saying: "limit of 500000 values"},
		{name: "nesting", spec: "  tasks: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), saying: "limit of 32 levels"},
		{name: "endless-nesting", spec: "  tasks: " + strings.Repeat("[", 400_000), saying: "limit of 32 levels"},
		{name: "documents", spec: strings.Repeat("---\na\n", 100_000), saying: "limit of 2000 documents"},
		{name: "tasks", spec: "  tasks:\n" + numbered(40_000, "    - {name: t%[1]d, type: sql, datasource: warehouse, statements: [SELECT 1]}\n"),
			saying: "40000 tasks, and the limit is 10000"},
		{name: "items", spec: task("for_each: [" + numbered(100_000, "i%d_%d,") + "], statements: [SELECT 1]"), saying: "100000 items, and the limit is 1000"},
		{name: "tasks-of-items", spec: "  tasks:\n" + numbered(200, "    - {name: t%[1]d, type: sql, datasource: warehouse, statements: [SELECT 1], "+items+"}\n"),
			saying: "limit of 10000 tasks"},
		{name: "sql-file", spec: task("file: vast.sql"), saying: "limit of 4 MiB"},
		{name: "sql-of-items", spec: task("file: long.sql, " + items), saying: "limit of 64 MiB of SQL"},
		{name: "long-items", spec: task("file: holes.sql, for_each: [" + numbered(50, strings.Repeat("a", 100)+"%d_%d,") + "]"), saying: "limit of 64 MiB of SQL"},
		{name: "summed-items", spec: task("file: sums.sql, for_each: [" + numbered(5, strings.Repeat("a", 100)+"%d_%d,") + "]"), saying: "limit of 64 MiB of SQL"},
		{name: "variables-in-a-file", spec: task("file: variables.sql"), saying: "limit of 64 MiB of SQL"},
		{name: "variables-in-a-statement", spec: task("statements: ['SELECT " + vast + "']"), saying: "limit of 64 MiB of SQL"},
		{name: "variables-in-a-path", spec: task("file: '" + vast + "'"), saying: "limit of 64 MiB of SQL"},
		{name: "variables-in-conditions", spec: task("statements: [SELECT 1], condition: vars.vast == item, " + items), saying: "limit of 64 MiB of SQL"},
		{name: "variables-in-a-trigger", spec: "  triggers: [{type: files, files: '" + vast + "'}]\n" + task("statements: [SELECT 1]"),
			saying: "limit of 64 MiB of SQL"},
		{name: "default", spec: "  parameters: {p: " + strings.Repeat("a", 60_000) + "}\n" + task(manyReads), saying: "value of p written in"},
		{name: "expression", spec: task("statements: ['SELECT {{ " + strings.Repeat("(", 1<<20) + "}}']"), saying: "at most 4000 characters"},
		{name: "parameters", spec: "  parameters: {" + numbered(50_000, "p%d: %d,") + "}\n" + task("statements: [SELECT 1]"),
			saying: "50000 parameters, and the limit is 1000"},
		{name: "name", spec: "  tasks: [{type: approval, name: " + strings.Repeat("a", 1<<20) + "}]", saying: "up to 128 letters"},
		{name: "faults", spec: task("statements: [SELECT 1], depends_on: [" + numbered(50_000, "t%d_%d,") + "]"), saying: "Stopped after 200 faults"},
		{name: "followed-jobs", spec: "  triggers: [{type: after, jobs: [" + numbered(50_000, "j%d_%d,") + "]}]\n" + task("statements: [SELECT 1]"),
			saying: "from 1 to 100 names"},
		{name: "followed-tables", spec: "  triggers: [{type: table, tables: [" + numbered(50_000, "t%d_%d,") + "]}]\n" + task("statements: [SELECT 1]"),
			saying: "from 1 to 100 names"},
		{name: "question", spec: "  tasks: [{name: a, type: approval, message: " + strings.Repeat("a", 1<<20) + "}]", saying: "400"},
		{name: "wait", spec: "  tasks: [{name: a, type: approval, timeout_seconds: 1e18}]", saying: "7776000"},
		{name: "concurrency", spec: "  settings: {concurrency: 1000000000}\n" + task("statements: [SELECT 1]"), saying: "from 1 to 1000"},
		{name: "triggers", spec: "  triggers: [" + strings.Repeat("{type: after, jobs: [daily]},", 20_000) + "]\n" + task("statements: [SELECT 1]"),
			saying: "20000 triggers, and the limit is 100"},
		{name: "checks", spec: "  tasks: [{name: a, type: check, datasource: warehouse, table: t, checks: [" + numbered(50_000, "{not_null: c%d_%d},") + "]}]",
			saying: "50000 checks, and the limit is 1000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r.write("jobs/"+c.name+".yaml", fmt.Sprintf(jobHead, c.name)+c.spec, c.size)
			r.refuses(t, startOf(c.name), http.StatusUnprocessableEntity, c.saying)
		})
	}
	r.completes("daily")
}

func TestARequestPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t)
	for text, saying := range map[string]string{
		strings.Repeat("a", 1_000_000):             "4000 bytes and 400 words",
		strings.Repeat("a ", 401):                  "4000 bytes and 400 words",
		"days daily from 1000-01-01 to 9999-12-31": "limit of 10,000 days",
		"mute daily for 9999 days":                 "year",
	} {
		r.says(t, asking(text), `"outcome":"`, saying)
	}
	r.refuses(t, get("/api/lakeflow/runs?limit=1000000000"), http.StatusUnprocessableEntity, "from 1 to 1000")
	r.refuses(t, get("/api/lakeflow/runs/1?wait=1000h"), http.StatusUnprocessableEntity, "1h")

	r.writeJob("reads", "type: sql, "+manyReads)
	for _, route := range []string{"run", "plan"} {
		call := botproc.Call{Method: "POST", Path: "/api/lakeflow/jobs/reads/" + route, Body: `{"parameters": {"p": "` + strings.Repeat("a", 60_000) + `"}}`}
		r.refuses(t, call, http.StatusUnprocessableEntity, "limit of 64 MiB of SQL")
	}

	keyed := func(length int) botproc.Call {
		return botproc.Call{Method: "POST", Path: startOf("daily").Path, Header: http.Header{"Idempotency-Key": {strings.Repeat("a", length)}}}
	}
	r.refuses(t, keyed(256), http.StatusUnprocessableEntity, "255")
	r.refuses(t, keyed(80_000), http.StatusRequestHeaderFieldsTooLarge, "Too Large")

	backfill := botproc.Call{Method: "POST", Path: "/api/lakeflow/jobs/daily/backfill", Body: `{"from": "1000-01-01", "to": "9999-12-31"}`}
	r.refuses(t, backfill, http.StatusUnprocessableEntity, "limit of 10,000 days")

	for _, path := range []string{startOf("daily").Path, "/api/ask", "/hooks/daily"} {
		call := botproc.Call{Method: "POST", Path: path, Body: strings.Repeat(" ", 1<<20+1), Header: http.Header{"Expect": {"100-continue"}}}
		r.refuses(t, call, http.StatusRequestEntityTooLarge, "limit of 1 MiB")
	}

	stranger := botproc.Call{Method: "GET", Path: "/api/lakeflow/jobs", Header: http.Header{"Authorization": {"Bearer wrong"}}}
	must(t, eventually(t.Context(), func() (err error) { // the allowance comes back as time passes
		for range 101 {
			_, err = r.server.Do(t.Context(), stranger)
		}
		if statusOf(err) != http.StatusTooManyRequests {
			return fmt.Errorf("the 101st wrong token got %w", err)
		}
		return nil
	}))
	r.completes("daily")
}

func TestAFullQueueRefusesMoreUnderAMemoryCap(t *testing.T) {
	r := cappedRig(t)
	var senders errgroup.Group
	senders.SetLimit(50)
	for range runner.LongestQueue {
		senders.Go(func() error {
			_, err := r.server.Do(t.Context(), startOf("stuck"))
			return err
		})
	}
	must(t, senders.Wait())
	const full = "The queue is full: 20000 runs"
	r.refuses(t, startOf("daily"), http.StatusTooManyRequests, full)
	r.crash()
	r.capMemory()
	t.Logf("ready after %v with the queue full", r.server.Startup)
	r.refuses(t, startOf("daily"), http.StatusTooManyRequests, full)

	_, err := r.server.Do(t.Context(), botproc.Call{Method: "POST", Path: "/api/lakeflow/runs/2/cancel"})
	must(t, err)
	r.completes("daily")
}
