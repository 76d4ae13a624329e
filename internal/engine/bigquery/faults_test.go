package bigquery

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/bulk"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/bigqueryfake"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/faults"
)

type fault = faults.Fault

var fail, jobError = bigqueryfake.Fail, bigqueryfake.JobError

const insert = "INSERT t VALUES (1)"

// Whatever happens on the way, the write is made once if it succeeds, and not at all unless its outcome is unknown.
func TestAWriteRunsAtMostOnce(t *testing.T) {
	r := start(t)
	r.Do("CREATE TABLE t (n INT64)")
	const submit, down, limit = "jobs.insert", "backendError", "rateLimitExceeded"
	for name, c := range map[string]struct {
		faults []fault
		class  engine.Class // "" for success
		sent   int          // how many requests hold it
	}{
		"the reply is lost": {[]fault{{In: submit, Times: 1, Answer: faults.LoseReply}}, "", 1},
		"a 503 after it was taken": {[]fault{{In: submit, Times: 1, Answer: faults.ActThen(fail(down))},
			{In: "jobs.get", Times: 4, Answer: fail(down)}}, "", 1},
		"a 503 before it was taken": {[]fault{{In: submit, Times: 1, Answer: fail(down)}}, "", 2},
		"the stand-in's reply too":  {[]fault{{In: submit, Times: 1, Answer: faults.HangUp}, {In: submit, Times: 1, Answer: faults.LoseReply}}, "", 2},
		"it is never taken":         {[]fault{{In: submit, Holding: insert, Answer: fail(down)}}, engine.Transient, 3},
		"a rate limit on calls":     {[]fault{{In: submit, Times: 5, Answer: fail(limit)}}, "", 6},
		"a rate limit on the table": {[]fault{{In: bigqueryfake.Job, Times: 2, Err: jobError(limit, "")}}, "", 3},
		"no right to run jobs":      {[]fault{{In: submit, Answer: fail("accessDenied")}}, engine.SQLError, 1},
		"the job fails in BigQuery": {[]fault{{In: bigqueryfake.Job, Times: 1, Err: jobError(down, "An internal error")}},
			engine.Transient, 1},
		"a quota": {[]fault{{In: bigqueryfake.Job, Times: 1, Err: jobError("quotaExceeded", "Quota")}},
			engine.SQLError, 1},
		"a write conflict": {[]fault{{In: bigqueryfake.Job, Times: 1, Err: jobError(invalidQuery, "Could not serialize access to table t")}},
			engine.Transient, 1},
		"polls fail for a while": {[]fault{{In: "jobs.get", Times: 6, Answer: faults.HangUp}, {In: "jobs.getQueryResults", Answer: faults.HangUp}}, "", 1},
		"it cannot be asked about": {[]fault{{In: submit, Times: 1, Answer: faults.LoseReply}, {In: "jobs.get", Answer: fail("accessDenied")}},
			engine.OutcomeUnknown, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w, sent := openEngine(t, Settings(r.Account)), 0
			w.signer.transport = roundTripper(func(request *http.Request) (*http.Response, error) {
				if request.Body != nil {
					body, _ := io.ReadAll(request.Body)
					request.Body, sent = io.NopCloser(bytes.NewReader(body)), sent+bytes.Count(body, []byte(insert))
				}
				return w.Transport.RoundTrip(request)
			})
			session := enginetest.Connect(t, w)
			session.Do("DELETE t WHERE TRUE")
			r.Inject(c.faults...)
			_, err := session.Exec(t.Context(), engine.Statement{SQL: insert})
			if r.Heal(); sent != c.sent {
				t.Errorf("it was sent %d times", sent)
			}
			if c.class == "" {
				if session.Want("SELECT COUNT(*) FROM t", "1"); err != nil {
					t.Error(err)
				}
				return
			}
			if enginetest.WantClass(t, err, c.class).Class == engine.OutcomeUnknown {
				session.Fails("SELECT 1", engine.Transient)
				if err := w.Settle(t.Context(), engine.SessionOptions{Job: "suite", Run: "1", Task: "check"}); err != nil {
					t.Error(err)
				}
			} else {
				session.Want("SELECT COUNT(*) FROM t", "0")
			}
		})
	}
}

func TestARequestThatArrivesLateCannotRun(t *testing.T) {
	r := start(t)
	r.Do("CREATE TABLE t (n INT64)")
	late := make(chan func() []byte, 1)
	holdBack := func(w http.ResponseWriter, serve func() []byte) {
		late <- serve
		faults.HangUp(w, serve)
	}
	r.Inject(fault{In: "jobs.insert", Times: 1, Answer: holdBack})
	r.Do(insert)
	if reply := (<-late)(); !bytes.Contains(reply, []byte(`"code":409`)) {
		t.Errorf("the late request got %s", reply)
	}
	r.Want("SELECT COUNT(*) FROM t", "1")
}

func TestNothingListensAtTheEndpoint(t *testing.T) {
	r := start(t)
	port, err := testrig.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	settings := Settings(r.Account)
	settings.Endpoint = fmt.Sprint("http://127.0.0.1:", port)
	enginetest.Connect(t, openEngine(t, settings)).Fails(insert, engine.Transient)
}

func TestAQueryWhoseRowsCannotBeFetchedIsTransient(t *testing.T) {
	r := start(t)
	r.Patience.Contact = 0
	r.Inject(fault{In: "jobs.getQueryResults", Answer: fail("backendError")})
	r.Fails("SELECT 1", engine.Transient)
}

// hanging starts a statement that does not end by itself, and returns once BigQuery has it. end ends its context, and gives its error.
func hanging(t *testing.T, r rig, w *warehouse, session enginetest.Session, sql string) (end func() error) {
	r.Inject(fault{In: bigqueryfake.Hang, Holding: sql, Times: 1})
	polled := make(chan struct{})
	seen := sync.OnceFunc(func() { close(polled) })
	w.signer.transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		if strings.Contains(request.URL.Path, "/queries/") {
			seen()
		}
		return w.Transport.RoundTrip(request)
	})
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := session.Exec(ctx, engine.Statement{SQL: sql})
		ended <- err
	}()
	<-polled
	return func() error {
		cancel()
		return <-ended
	}
}

func TestOnlyAConfirmedCancelOfOneStatementIsAStop(t *testing.T) {
	r := start(t)
	r.Do("CREATE TABLE t (n INT64)")
	enginetest.WantClass(t, hanging(t, r, r.warehouse, r.Session, insert)(), engine.Stopped)
	enginetest.WantClass(t, hanging(t, r, r.warehouse, r.Session, "BEGIN "+insert+"; END")(), engine.OutcomeUnknown)

	w := openEngine(t, Settings(r.Account))
	w.Patience.Cancel = 20 * time.Millisecond
	r.Inject(fault{In: "jobs.cancel", Answer: fail("backendError")})
	got := enginetest.WantClass(t, hanging(t, r, w, enginetest.Connect(t, w), insert)(), engine.OutcomeUnknown)
	if !strings.Contains(got.Message, "did not confirm") {
		t.Error(got.Message)
	}
}

func TestSettleEndsOnlyTheTasksOwnJobsAndTransaction(t *testing.T) {
	r := start(t)
	r.Do("CREATE TABLE t AS SELECT 7 AS n", "BEGIN", "DELETE t WHERE TRUE")
	end := hanging(t, r, r.warehouse, r.Session, insert)

	restarted := openEngine(t, Settings(r.Account))
	var told []string
	options := engine.SessionOptions{Job: "suite", Run: "2", Task: "check", Waiting: func(reason string) { told = append(told, reason) }}
	if err := restarted.Settle(t.Context(), options); err != nil || r.Jobs(insert)[0].Status.State == done || told != nil {
		t.Fatalf("settling another run gave %v, and told %q", err, told)
	}
	options.Run = "1"
	r.Inject(fault{In: "jobs.list", Times: 1, Answer: fail("accessDenied")})
	enginetest.WantClass(t, restarted.Settle(t.Context(), options), engine.SQLError)
	if err := restarted.Settle(t.Context(), options); err != nil || r.Jobs(insert)[0].Status.State != done || r.OpenSessions() != 0 || len(told) != 2 {
		t.Errorf("got %v, with %d sessions, and told %q", err, r.OpenSessions(), told)
	}
	if end() == nil {
		t.Error("the statement succeeded")
	}
	enginetest.Connect(t, restarted).Want("SELECT * FROM t", "7")
}

// noise is rows that do not compress, so that their file takes several chunks.
func noise(megabytes int) *bulk.Batch {
	b := bulk.NewBatch([]bulk.Column{{Name: "b", Type: bulk.Type{Kind: bulk.Bytes}, Declared: "BYTES"}})
	for range megabytes {
		value := make([]byte, 1<<20)
		_, _ = rand.Read(value)
		b.Vectors[0].AppendBytes(value)
	}
	return b
}

func TestALoadIsOneJobHoweverItsUploadFares(t *testing.T) {
	r := start(t)
	r.Do("CREATE TABLE t (b BYTES)")
	write := func(b *bulk.Batch, then error) error {
		return r.Session.Session.(bulk.Writer).Write(t.Context(), "t", b.Columns, func(yield func(*bulk.Batch, error) bool) {
			_ = yield(b, nil) && then != nil && yield(nil, then)
		})
	}
	large, small := noise(17), noise(1)
	if err := write(large, context.Canceled); !errors.Is(err, context.Canceled) || r.Calls("upload.chunk") == 0 || r.OpenSessions() != 0 {
		t.Errorf("a source that failed after %d chunks gave %v, and %d sessions", r.Calls("upload.chunk"), err, r.OpenSessions())
	}
	r.Inject(fault{In: "upload", Times: 1, Answer: fail("accessDenied")})
	enginetest.WantClass(t, write(large, nil), engine.SQLError)
	r.Inject(fault{In: "upload", Times: 1, Answer: fail("backendError")})
	enginetest.WantClass(t, write(small, nil), engine.Transient)
	r.Inject(fault{In: bigqueryfake.Job, Holding: "load", Times: 1, Err: jobError("invalid", "Error while reading data: 'ann'")})
	if got := enginetest.WantClass(t, write(small, nil), engine.SQLError); !got.Opaque {
		t.Errorf("a failed load gave %#v", got)
	}
	r.Want("SELECT COUNT(*) FROM t", "0")

	r.Inject(fault{In: "upload", Times: 1, Answer: faults.LoseReply})
	if err := errors.Join(write(small, nil), write(large, nil)); err != nil {
		t.Error(err)
	}
	r.Want("SELECT COUNT(DISTINCT b), COUNT(*) FROM t", "18|18")
}
