package databricks

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
	"medallion-bot/internal/testrig/enginetest"
)

func TestAWorkspaceWithoutQueryTags(t *testing.T) {
	g := newGateway(t, (&canned{noTags: true}).serve(t))
	w := g.open()
	for range 2 {
		enginetest.Connect(t, w).Do("INSERT INTO t VALUES (1)")
	}
	sent := g.calls(executeStatement)
	marked := mark(remote.Tags("", engine.SessionOptions{Job: "suite", Run: "1", Task: "check"})) + " INSERT"
	if len(sent) != 3 || !bytes.Contains(sent[1].Bytes(), []byte(marked)) || !bytes.Contains(sent[2].Bytes(), []byte(marked)) {
		t.Errorf("%d statements were sent, want one that is refused and two with their mark", len(sent))
	}
}

// The bot that settles has just started, and has yet to learn whether the workspace has tags.
func TestSettleWithoutQueryTags(t *testing.T) {
	ours := mark(remote.Tags("ours", theTask)) + " INSERT"
	for _, c := range []struct {
		text          string
		noTags, waits bool
	}{
		{ours, true, true}, {mark(remote.Tags("theirs", theTask)) + " INSERT", true, false}, {"SELECT 1", true, false},
		{"<REDACTED>", true, true}, {"<REDACTED>", false, false},
	} {
		g, asked := newGateway(t, (&canned{noTags: c.noTags, columns: []string{"one"}, row: []int64{1}}).serve(t)), 0
		g.history = func(w http.ResponseWriter, _ *http.Request) {
			if asked++; asked > 2 {
				fmt.Fprint(w, "{}")
				return
			}
			fmt.Fprintf(w, `{"res": [{"query_text": %q}]}`, c.text)
		}
		w, task, waited := g.open(), theTask, false
		w.Env.Instance, w.Patience.History, task.Waiting = "ours", time.Millisecond, func(string) { waited = true }
		if err := w.Settle(t.Context(), task); err != nil || waited != c.waits {
			t.Errorf("%+v: waited %v, %v", c, waited, err)
		}
	}
}

func TestALakehouseRTWarehouseIsNamed(t *testing.T) {
	g := newGateway(t, "")
	g.Next(openSession, func(w http.ResponseWriter, _ func() []byte) {
		http.Error(w, "BAD_REQUEST: Lakehouse/RT is not supported for Thrift protocol.", http.StatusBadRequest)
	})
	_, err := g.open().Session(t.Context(), engine.SessionOptions{})
	fails(t, err, engine.SQLError, "another SQL warehouse")
}
