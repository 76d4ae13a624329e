package soak_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/botproc"
)

// signOffJob waits for a person through whatever kills come, after a check and before a post and a write.
const signOffJob = `  notify: {events: [recovery]}
  tasks:
    - {name: checked, type: check, datasource: warehouse, table: stream, checks: [{not_null: n}], ` + retries + `}
    - {name: agreed, type: approval, depends_on: [checked]}
    - {name: posted, type: post, datasource: warehouse, query: SELECT 7 AS n, depends_on: [agreed], ` + retries + `}
    - {name: signed, type: sql, datasource: warehouse, depends_on: [agreed], ` + retries + `,
       statements: ["INSERT INTO signed VALUES (CAST({{ run_id }} AS INT))"]}
`

// signOffs are the runs of signOffJob, oldest first.
type signOffs struct {
	sync.Mutex
	waiting, approved []string
}

func (l *load) askForSignOff(ctx context.Context) error {
	l.signOffs.Lock()
	defer l.signOffs.Unlock()
	id, err := l.start(ctx, "sign-off")
	l.signOffs.waiting = append(l.signOffs.waiting, id)
	return err
}

// signOff approves the oldest run that has no answer, if there is one. It must not have gone on by itself.
func (l *load) signOff(ctx context.Context) error {
	s := &l.signOffs
	s.Lock()
	defer s.Unlock()
	if len(s.waiting) == 0 {
		return nil
	}
	id := s.waiting[0]
	s.waiting, s.approved = s.waiting[1:], append(s.approved, id)
	var run report.Run
	path := "/api/lakeflow/runs/" + id
	if err := eventually(ctx, func() (err error) {
		if run, err = insist[report.Run](ctx, l.rig, get(path)); err == nil && len(run.Waiting) == 0 && !run.Status.Ended() {
			return fmt.Errorf("it is still %s", run.Status)
		}
		return err
	}); err != nil || run.Status.Ended() {
		return fmt.Errorf("run %s does not wait for approval: %s %+v: %w", id, run.Summary, run.Failure, err)
	}
	_, err := insist[report.Run](ctx, l.rig, botproc.Call{Method: "POST", Path: path + "/approve", Header: http.Header{"Idempotency-Key": {"yes-" + id}}})
	return err
}

// verifySignOffs checks that only the approved runs have written, and that the others do after one yes.
func (l *load) verifySignOffs() {
	s := &l.signOffs
	rows := l.rowsByRun("warehouse", "signed", "run")
	for _, id := range s.waiting {
		if rows[id] > 0 {
			l.t.Errorf("run %s wrote before it was approved", id)
		}
	}
	for len(s.waiting) > 0 {
		must(l.t, l.signOff(l.t.Context()))
	}
	var ended []report.Run
	for _, id := range s.approved {
		ended = append(ended, l.ended(id))
	}
	rows = l.rowsByRun("warehouse", "signed", "run")
	for _, run := range ended {
		if run.Status != report.Completed || run.Tasks[2].Post == nil || rows[run.ID] < 1 || rows[run.ID] > run.Tasks[3].Attempts {
			l.t.Errorf("the approved run %s is %s, posted %+v, and wrote %d rows", run.ID, run.Summary, run.Tasks[2].Post, rows[run.ID])
		}
	}
	if made := len(l.list("sign-off")); made != len(s.approved) {
		l.t.Errorf("%d requests for a sign-off made %d runs", len(s.approved), made)
	}
}
