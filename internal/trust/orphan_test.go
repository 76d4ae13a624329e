package trust_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/botproc"
)

func TestAStatementThatOutlivesTheBotCannotCommitBehindAGate(t *testing.T) {
	t.Parallel()
	const token = "lead-token-0123456789"
	ctx, dir, dsn := t.Context(), t.TempDir(), testrig.Postgres(t)
	b := bot{t: t}
	outsider, err := pgx.Connect(ctx, dsn)
	b.is("<nil>", err)
	defer outsider.Close(ctx)
	count := func(sql string) (n int) {
		b.is("<nil>", outsider.QueryRow(ctx, sql).Scan(&n))
		return n
	}
	_, err = outsider.Exec(ctx, "CREATE TABLE s (amount INT); CREATE TABLE gold (total BIGINT); SELECT pg_advisory_lock(1)")
	b.is("<nil>", err)

	// The load waits for the lock, and keeps the server from noticing that its client has gone.
	load := task("load", "", "SET client_connection_check_interval = 0",
		"INSERT INTO s SELECT {{ params.amount }} WHERE {{ params.amount }} > 0 OR pg_advisory_xact_lock(1) IS NOT NULL")
	for name, text := range map[string]string{
		"bot.yaml": fmt.Sprintf("jobs_dir: .\ndatasources: {warehouse: {type: postgres, dsn: %q}}\nusers: {lead: {role: admin, api_token: %s}}\n", dsn, token),
		"sales.yaml": "apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: sales}\nspec:\n  tasks:\n" +
			load + task("dq", "depends_on: [load]", rule) + task("gold", "depends_on: [dq]", sumUp),
	} {
		b.is("<nil>", os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	binary, err := botproc.Build(t.TempDir())
	b.is("<nil>", err)
	server, err := botproc.Serve(binary, dir, token, t.Output())
	b.is("<nil>", err)
	call := func(method, path, body string) report.Run {
		run, err := botproc.JSON[report.Run](ctx, server, botproc.Call{Method: method, Path: "/api/lakeflow" + path, Body: body})
		b.is("<nil>", err)
		return run
	}
	call("POST", "/jobs/sales/run", `{"parameters": {"amount": -5}}`)
	queued := call("POST", "/jobs/sales/run", `{"parameters": {"amount": 3}}`)
	const waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
	for count(waiting) == 0 { // each look is a round trip to the server
	}
	server.Kill()
	b.is("1", count(waiting))

	server, err = botproc.Serve(binary, dir, token, t.Output())
	b.is("<nil>", err)
	defer server.Kill()
	b.is("completed", call("GET", "/runs/"+queued.ID+"?wait=60s", "").Status)
	b.is("0 3", count(waiting), count("SELECT total FROM gold"))
	b.is("outcome_unknown", call("GET", "/runs/1", "").Failure.Class)
}
