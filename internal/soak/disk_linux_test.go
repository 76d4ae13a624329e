package soak_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sys/unix"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/botproc"
)

// forbidWrites gives a process a file size limit of nothing, so that each write fails as it does on a full disk. It needs no privilege.
func forbidWrites(pid int) error { return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil) }

func TestAFullDiskStopsWorkThatCannotBeRecorded(t *testing.T) {
	ctx, dsn := t.Context(), testrig.Postgres(t)
	r := newRig(t, fmt.Sprintf("datasources: {warehouse: {type: postgres, dsn: %q}}\n", dsn), map[string]string{
		"nightly": `  tasks:
    - {name: first, type: sql, datasource: warehouse, statements: ["SELECT pg_advisory_xact_lock(1)"]}
    - {name: second, type: sql, datasource: warehouse, depends_on: [first], statements: ["CREATE TABLE unrecorded ()"]}`,
	})
	conn, err := pgx.Connect(ctx, dsn)
	must(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, "SELECT pg_advisory_lock(1)")
	must(t, err)
	start := startOf("nightly")
	run, err := insist[report.Run](ctx, r, start)
	must(t, err)

	must(t, forbidWrites(r.server.PID()))
	r.refuses(t, start, http.StatusServiceUnavailable, "Free space")
	r.refuses(t, start, http.StatusServiceUnavailable, "Free space")
	r.refuses(t, get("/healthz"), http.StatusServiceUnavailable, "down")
	_, err = botproc.JSON[report.Run](ctx, r.server, get("/api/lakeflow/runs/"+run.ID))
	must(t, err)
	_, err = conn.Exec(ctx, "SELECT pg_advisory_unlock(1)")
	must(t, err)
	must(t, r.server.Stop())

	r.serve()
	history := r.history()
	var absent bool
	must(t, conn.QueryRow(ctx, "SELECT to_regclass('unrecorded') IS NULL").Scan(&absent))
	if len(history) != 1 || history[0].Failure.Class != "outcome_unknown" || !absent {
		t.Fatalf("the bot acted on what it could not record: %+v", history)
	}
}
