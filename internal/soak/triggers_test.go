package soak_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/botproc"
)

// triggeredJobs run beside the load, one for each trigger that goes by events.
func triggeredJobs() map[string]string {
	job := func(trigger, statement string) string {
		return "  triggers: [" + trigger + "]\n  notify: {events: [recovery]}\n" +
			`  tasks: [{name: a, type: sql, datasource: warehouse, ` + retries + `, statements: ["` + statement + "\"]}]\n"
	}
	return map[string]string{
		"after":      job("{type: after, jobs: [plain]}", "SELECT {{ params.request }}"),
		"table":      job("{type: table, tables: [retried]}", "SELECT 1"),
		"files":      job("{type: files, files: '*.csv', settle_seconds: 0.1}", "SELECT 1"),
		"continuous": job("{type: continuous, pause_seconds: 0.2}", "INSERT INTO stream SELECT 1 WHERE false"),
	}
}

func (r *rig) resume(job string) {
	call := botproc.Call{Method: "PUT", Path: "/api/lakeflow/jobs/" + job + "/schedule", Body: `{"enabled": true}`}
	_, err := insist[report.Schedule](r.t.Context(), r, call)
	must(r.t, err)
}

// dropFile lands a file, with a kill perhaps about to come.
func (l *load) dropFile() {
	l.files, l.droppedAt = l.files+1, time.Now()
	must(l.t, os.WriteFile(filepath.Join(l.dir, strconv.Itoa(l.files)+".csv"), []byte("id\n1\n"), 0o600))
}

// verifyTriggers waits for each trigger's last event to have started a run, and checks that none has started two.
func (l *load) verifyTriggers(history []report.Run) {
	upstream := map[string]bool{} // the requests whose run of plain completed
	var lastWrite time.Time       // when the last run of retried began
	for _, run := range history {
		if run.Job == "plain" && run.Status == report.Completed {
			upstream[run.Parameters["request"].Raw] = true
		} else if run.Job == "retried" && run.StartedAt.After(lastWrite) {
			lastWrite = run.StartedAt
		}
	}
	since := func(job string, event time.Time) bool {
		return slices.ContainsFunc(l.list(job), func(r report.Run) bool { return !r.StartedAt.Before(event) })
	}
	must(l.t, eventually(l.t.Context(), func() error {
		if after, table, files := len(l.list("after")), since("table", lastWrite), since("files", l.droppedAt); after < len(upstream) || !table || !files {
			return fmt.Errorf("an event started no run: after has %d of %d, table %v, files %v", after, len(upstream), table, files)
		}
		return nil
	}))
	for _, run := range l.list("after") {
		request := run.Parameters["request"].Raw
		if !upstream[request] {
			l.t.Errorf("run %s follows request %s twice, or though that did not complete", run.ID, request)
		}
		delete(upstream, request)
	}
	if runs := len(l.list("files")); runs > l.files {
		l.t.Errorf("%d files started %d runs", l.files, runs)
	}
	rounds := l.list("continuous")
	for i, round := range rounds {
		if round.Status != report.Completed || i < len(rounds)-1 && rounds[i+1].Status != report.Completed {
			continue
		}
		whole, err := insist[report.Run](l.t.Context(), l.rig, get("/api/lakeflow/runs/"+round.ID))
		if must(l.t, err); whole.Tasks[0].Attempts == 1 { // an attempt that was cut off may have loaded rows
			l.t.Errorf("the idle round %s followed no failure, and was kept", round.ID)
		}
	}
}
