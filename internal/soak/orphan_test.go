package soak_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/botproc"
)

// orphanJob waits for a lock when its amount is bad, and keeps the server from noticing that its client has gone.
const orphanJob = `  tasks:
    - {name: load, type: sql, datasource: warehouse, statements: ["SET client_connection_check_interval = 0",
       "INSERT INTO s SELECT {{ params.amount }} WHERE {{ params.amount }} > 0 OR pg_advisory_xact_lock(1) IS NOT NULL"]}
    - {name: dq, type: sql, datasource: warehouse, depends_on: [load],
       statements: ["SELECT assert_true(count(*) = 0, 'negative amount') FROM s WHERE amount < 0"]}
    - {name: gold, type: sql, datasource: warehouse, depends_on: [dq], statements: ["INSERT INTO gold SELECT sum(amount) FROM s"]}
`

func TestAStatementThatOutlivesTheBotCannotCommitBehindAGate(t *testing.T) {
	ctx, dsn := t.Context(), testrig.Postgres(t)
	outsider, err := pgx.Connect(ctx, dsn)
	must(t, err)
	defer outsider.Close(ctx)
	count := func(sql string) (n int) {
		must(t, outsider.QueryRow(ctx, sql).Scan(&n))
		return n
	}
	_, err = outsider.Exec(ctx, "CREATE TABLE s (amount INT); CREATE TABLE gold (total BIGINT); SELECT pg_advisory_lock(1)")
	must(t, err)

	r := newRig(t, fmt.Sprintf("datasources: {warehouse: {type: postgres, dsn: %q}}\n", dsn), map[string]string{"sales": orphanJob})
	start := func(amount int) string {
		call := startOf("sales")
		call.Body = fmt.Sprintf(`{"parameters": {"amount": %d}}`, amount)
		run, err := botproc.JSON[report.Run](ctx, r.server, call)
		must(t, err)
		return run.ID
	}
	cutOff, queued := start(-5), start(3)
	const waiting = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
	for count(waiting) == 0 { // each look is a round trip to the server
	}
	r.server.Kill()
	if count(waiting) != 1 {
		t.Fatal("the statement ended with the bot, so this shows nothing")
	}

	r.serve()
	got := fmt.Sprintln(r.ended(queued).Status, r.ended(cutOff).Failure.Class, count(waiting), count("SELECT total FROM gold"))
	if want := "completed outcome_unknown 0 3\n"; got != want {
		t.Errorf("the next run, the one that was cut off, the statements that wait and gold are\n%swant\n%s", got, want)
	}
}
