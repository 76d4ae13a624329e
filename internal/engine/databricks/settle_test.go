package databricks

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/enginetest"
)

var theTask = engine.SessionOptions{Job: "load", Run: "7", Task: "silver"}

func withHistory(t *testing.T, history http.HandlerFunc) *warehouse {
	g := newGateway(t, "")
	g.history = func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.ContentLength != 0 || r.Header.Get("Authorization") != "Bearer "+g.token {
			t.Errorf("the history was asked with %s, %d bytes or a wrong token", r.Method, r.ContentLength)
		}
		history(w, r)
	}
	w := g.openWith(Settings{ClientID: "robot", ClientSecret: clientSecret})
	w.Env.Instance, w.Patience.History = "ours", time.Millisecond
	return w
}

func listed(bot, run string) string {
	return fmt.Sprintf(`{"query_id": "q", "query_tags": [{"key": "bot", "value": %q}, {"key": "job", "value": "load"},
		{"key": "run", "value": %q}, {"key": "task", "value": "silver"}, {"key": "bare"}]}`, bot, run)
}

// The statement shows late, is queued, runs on the second page behind those of others, and ends.
func TestSettleWaitsForTheTasksStatement(t *testing.T) {
	states, round := []string{"", "QUEUED", "RUNNING", "RUNNING", "FINISHED", "FINISHED"}, -1
	w := withHistory(t, func(w http.ResponseWriter, r *http.Request) {
		q := r.URL.Query()
		status := q.Get("filter_by.statuses")
		if status == "QUEUED" {
			round++
		}
		switch {
		case q.Get("page_token") == "next" && states[round] == "RUNNING", status == "QUEUED" && states[round] == status:
			fmt.Fprintf(w, `{"res": [%s], "has_next_page": false}`, listed("ours", "7"))
		case q.Get("page_token") == "next":
			fmt.Fprint(w, `{}`)
		case q.Get("filter_by.warehouse_ids") != "test" || status != "QUEUED" && status != "RUNNING":
			t.Errorf("the history was asked for %s", q.Encode())
		case status == "RUNNING":
			fmt.Fprintf(w, `{"res": [%s, %s, {}], "has_next_page": true, "next_page_token": "next"}`, listed("theirs", "7"), listed("ours", "8"))
		default:
			fmt.Fprint(w, `{"has_next_page": false}`)
		}
	})
	var reasons []string
	task := theTask
	task.Waiting = func(reason string) { reasons = append(reasons, reason) }
	if err := w.Settle(t.Context(), task); err != nil || round != len(states)-1 ||
		!slices.Equal(reasons, []string{"the task's earlier statement is still running", ""}) {
		t.Errorf("got %v after round %d, having said %q", err, round, reasons)
	}
}

func TestSettleEndsWhenItCannotTell(t *testing.T) {
	for status, class := range map[int]engine.Class{
		http.StatusNotFound: engine.SQLError, http.StatusForbidden: engine.SQLError, http.StatusServiceUnavailable: engine.Transient,
		http.StatusTooManyRequests: engine.Transient, http.StatusOK: engine.Transient,
	} {
		w := withHistory(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", status) })
		fails(t, w.Settle(t.Context(), theTask), class, "cannot read the query history")
	}
	silent := withHistory(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	silent.Patience.Contact = 50 * time.Millisecond
	fails(t, silent.Settle(t.Context(), theTask), engine.Transient, "cannot read the query history")

	endless := withHistory(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"res": [%s]}`, listed("ours", "7")) })
	ctx, cancel := context.WithCancel(t.Context())
	task := theTask
	task.Waiting = func(string) { cancel() }
	enginetest.WantClass(t, endless.Settle(ctx, task), engine.Stopped)
	endless.Patience.Busy = 200 * time.Millisecond
	fails(t, endless.Settle(t.Context(), theTask), engine.Transient, "")
}

func TestReadOnlySendsOnlyQueries(t *testing.T) {
	g, s := connect(t, &canned{columns: []string{"one"}, row: []int64{1}})
	s.Refuses("CALL load()", "WITH w AS (SELECT 1) INSERT INTO t SELECT * FROM w", "BEGIN DELETE FROM t; END", "EXECUTE IMMEDIATE 'SELECT 1'")
	s.Read("SELECT 1", "1")
	if sent := len(g.calls(executeStatement)); sent != 1 {
		t.Errorf("%d statements were sent", sent)
	}
}
