package snowflake_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/snowflake"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/faults"
	"medallion-bot/internal/testrig/snowfake"
)

const (
	insert = "INSERT INTO t VALUES (1)"
	count  = "SELECT count(*) FROM t"
)

var endless = fmt.Sprintf("INSERT INTO t SELECT count(*) FROM (SELECT id FROM %[1]s) AS a, (SELECT id FROM %[1]s) AS b WHERE mod(a.id * b.id, 7) = 3",
	fmt.Sprintf(series, 500_000))

// rig is a fake with the empty table lake.silver.t, in the current schema.
type rig struct {
	*snowfake.Server
	engine engine.Engine
	t      *testing.T
}

func newRig(t *testing.T) rig {
	server := snowfake.Start(t)
	settings := server.Settings()
	settings.Database, settings.Schema = "lake", "silver"
	r := rig{server, snowflake.Hurry(enginetest.Open(t, settings), time.Minute), t}
	r.connect().Do("CREATE TABLE t (n INT)")
	return r
}

func (r rig) connect() enginetest.Session { return enginetest.Connect(r.t, r.engine) }

// The fake also fails any test in which a request comes twice.
func TestAStatementThatMayHaveRunIsNeverSentAgain(t *testing.T) {
	r := newRig(t)
	for i, fault := range []faults.Answer{
		faults.ActThen(faults.Status(503)), faults.ActThen(faults.Status(408)), faults.LoseReply, faults.HangUpHalfway, faults.Truncate,
	} {
		s, before := r.connect(), r.Calls(snowfake.Submit)
		r.Next(snowfake.Submit, fault)
		s.Fails(insert, engine.OutcomeUnknown)
		s.Fails(insert, engine.Transient) // the session has ended
		if sent := r.Calls(snowfake.Submit) - before; sent != 1 {
			t.Errorf("with fault %d it was sent %d times", i, sent)
		}
		r.connect().Want(count, fmt.Sprint(i+1))
	}
}

func TestWhatCannotHaveRunIsSentAgain(t *testing.T) {
	r := newRig(t)
	r.Next(snowfake.SignIn, faults.Status(503), faults.Truncate)
	s := r.connect()
	r.Next(snowfake.Submit, faults.Status(429), faults.Status(429))
	s.Do(insert)
	r.ExpireTokens()
	s.Do(insert)
	r.PollAfter(0)
	r.Next(snowfake.Poll, faults.Status(503), faults.LoseReply, faults.Truncate, faults.Status(502),
		func(w http.ResponseWriter, serve func() []byte) { r.ExpireTokens(); _, _ = w.Write(serve()) })
	if result := s.Do(insert); *result.Inserted != 1 || result.QueryID == "" {
		t.Errorf("got %+v", result)
	}
	r.Next(snowfake.Submit, faults.Status(429), faults.Status(429), faults.Status(429))
	s.Fails(insert, engine.Transient)
	s.Want(count, "3")
}

func TestALostSessionIsInDoubtOnlyOnceTheStatementIsAccepted(t *testing.T) {
	r, gone := newRig(t), snowfake.Fail("390111", "", "Session no longer exists.")
	s := r.connect()
	r.Next(snowfake.Submit, gone)
	s.Fails(insert, engine.Transient)
	r.PollAfter(0)
	r.Next(snowfake.Poll, gone)
	s.Fails(insert, engine.OutcomeUnknown)
}

// cancelAt ends a context when the next call to a path comes.
func (r rig) cancelAt(path string, then faults.Answer) context.Context {
	ctx, cancel := context.WithCancel(r.t.Context())
	r.Next(path, func(w http.ResponseWriter, serve func() []byte) {
		cancel()
		then(w, serve)
	})
	return ctx
}

func answer(w http.ResponseWriter, serve func() []byte) { _, _ = w.Write(serve()) }

func TestACancelIsReportedAsItReallyEnded(t *testing.T) {
	r := newRig(t)
	s := r.connect()
	aborted := make(chan struct{})
	afterAnAbort := func(w http.ResponseWriter, serve func() []byte) { <-aborted; answer(w, serve) }
	abort := func(w http.ResponseWriter, serve func() []byte) { answer(w, serve); aborted <- struct{}{} }

	r.Next(snowfake.Abort, abort) // it overtakes the statement
	_, err := s.Exec(r.cancelAt(snowfake.Submit, afterAnAbort), engine.Statement{SQL: endless})
	enginetest.WantClass(t, err, engine.Stopped)

	ctx, cancel := context.WithCancel(t.Context()) // it comes after the commit
	r.Next(snowfake.Abort, abort)
	r.Next(snowfake.Submit, func(w http.ResponseWriter, serve func() []byte) {
		reply := serve()
		cancel()
		afterAnAbort(w, func() []byte { return reply })
	})
	if _, err := s.Exec(ctx, engine.Statement{SQL: insert}); err != nil {
		t.Error(err)
	}
	s.Want(count, "1")

	_, err = s.Exec(r.cancelAt(snowfake.Submit, snowfake.Fail("000604", "57014", "SQL execution canceled")), engine.Statement{SQL: "CALL load_all()"})
	enginetest.WantClass(t, err, engine.OutcomeUnknown)
}

func TestSettleStopsWhatAnUnconfirmedCancelLeft(t *testing.T) {
	r := newRig(t)
	snowflake.Hurry(r.engine, 0)
	task, other := engine.SessionOptions{Job: "j", Run: "1", Task: "it's"}, r.connect()
	other.Do("BEGIN", insert)
	s, err := r.engine.Session(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	if _, err = s.Exec(t.Context(), engine.Statement{SQL: "BEGIN"}); err != nil {
		t.Fatal(err)
	}
	r.PollAfter(0)
	r.Next(snowfake.Abort, faults.Status(503), faults.Status(503), faults.Status(503))
	r.Next(snowfake.Close, faults.Status(400))
	_, err = s.Exec(r.cancelAt(snowfake.Poll, answer), engine.Statement{SQL: endless})
	enginetest.WantClass(t, err, engine.OutcomeUnknown)

	var reasons []string
	task.Waiting = func(reason string) { reasons = append(reasons, reason) }
	if err := r.engine.Settle(t.Context(), task); err != nil || len(reasons) != 2 {
		t.Fatalf("got %v, after %q", err, reasons)
	}
	if sent := strings.Join(r.Statements(), "\n"); !strings.Contains(sent, "SYSTEM$CANCEL_QUERY") || !strings.Contains(sent, "SYSTEM$ABORT_TRANSACTION") {
		t.Errorf("it sent only:\n%s", sent)
	}
	other.Do("COMMIT") // another task's transaction is left alone
	other.Want(count, "1")

	r.Next(snowfake.Submit, snowfake.Fail("000606", "57P03", "No active warehouse selected in the current session."))
	enginetest.WantClass(t, r.engine.Settle(t.Context(), task), engine.SQLError)
}

func TestOnlyTheChunksThatAreWantedAreFetched(t *testing.T) {
	r := newRig(t)
	s, query := r.connect(), "SELECT id FROM "+fmt.Sprintf(series, 3*snowfake.ChunkRows)+" ORDER BY id"
	keep := func(rows int) (engine.Result, error) {
		return s.Exec(t.Context(), engine.Statement{SQL: query, KeepRows: rows})
	}
	if result, err := keep(snowfake.ChunkRows + 1); err != nil || result.Rows[snowfake.ChunkRows][0].Raw != "1001" || r.Calls(snowfake.Storage) != 1 {
		t.Errorf("got %d rows from %d chunks, %v", len(result.Rows), r.Calls(snowfake.Storage), err)
	}
	r.Next(snowfake.Storage, faults.Status(503))
	if result, err := keep(5000); err != nil || len(result.Rows) != 3*snowfake.ChunkRows {
		t.Errorf("got %d rows, %v", len(result.Rows), err)
	}
	// net/http itself asks again once, when a connection that it had kept turns out to be closed.
	for _, answers := range [][]faults.Answer{{faults.Truncate}, slices.Repeat([]faults.Answer{faults.LoseReply}, 8)} {
		r.Next(snowfake.Storage, answers...)
		_, err := s.ReadAll(s.Query(query))
		if got := enginetest.WantClass(t, err, engine.Transient); strings.Contains(got.Message, "signature") {
			t.Error(got.Message)
		}
	}
}
