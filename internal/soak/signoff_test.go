package soak_test

import (
	"crypto/rand"
	"net/http"
	"time"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/botproc"
)

// signOffJob waits for a person through whatever kills come, between a check and a post.
const signOffJob = `  notify: {events: [recovery]}
  tasks:
    - {name: checked, type: check, datasource: warehouse, table: stream, checks: [{not_null: n}], retry_count: 100, retry_delay_seconds: 0.1}
    - {name: agreed, type: approval, depends_on: [checked]}
    - {name: posted, type: post, datasource: warehouse, query: SELECT 7 AS n, depends_on: [agreed], retry_count: 100, retry_delay_seconds: 0.1}
`

func (l *load) askForSignOff() {
	call := botproc.Call{Method: "POST", Path: "/api/lakeflow/jobs/sign-off/run", Header: http.Header{"Idempotency-Key": {rand.Text()}}}
	run, err := insist[report.Run](l.t.Context(), l.rig, call)
	must(l.t, err)
	l.signOffs = append(l.signOffs, run.ID)
}

// verifySignOffs checks that no run went on by itself, and that each does after one yes.
func (l *load) verifySignOffs() {
	for _, id := range l.signOffs {
		call := botproc.Call{Method: "GET", Path: "/api/lakeflow/runs/" + id}
		for giveUp := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
			run, err := insist[report.Run](l.t.Context(), l.rig, call)
			if err != nil || run.Status.Ended() || time.Now().After(giveUp) {
				l.t.Fatalf("run %s does not wait for approval: %s %+v %v", id, run.Summary, run.Failure, err)
			}
			if len(run.Waiting) > 0 {
				break
			}
		}
		_, err := insist[report.Run](l.t.Context(), l.rig, botproc.Call{Method: "POST", Path: call.Path + "/approve"})
		must(l.t, err)
		if run := l.ended(id); run.Status != report.Completed || run.Tasks[2].Post == nil {
			l.t.Errorf("the approved run %s is %s, and posted %+v", id, run.Summary, run.Tasks[2].Post)
		}
	}
	l.signOffs = nil
}
