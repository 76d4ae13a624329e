package databricks

import (
	"bytes"
	"context"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/databricks/databricks-sql-go/logger"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/faults"
)

func connect(t *testing.T, c *canned) (*gateway, enginetest.Session) {
	g := newGateway(t, c.serve(t))
	return g, enginetest.Connect(t, g.open())
}

func TestCounts(t *testing.T) {
	affected, inserted := "num_affected_rows", "num_inserted_rows"
	for _, c := range []struct {
		sql, want string
		columns   []string
		row       []int64
	}{
		{"MERGE INTO t USING s ON t.k = s.k WHEN MATCHED THEN UPDATE SET *", "affected=249 inserted=200 updated=49 deleted=0",
			[]string{affected, "num_updated_rows", "num_deleted_rows", inserted}, []int64{249, 49, 0, 200}},
		{"INSERT INTO t VALUES (1)", "affected=25000000000 inserted=25000000000", []string{inserted, affected}, []int64{25e9, 25e9}},
		{"/* first */ UPDATE t SET v = 1", "affected=0 updated=0", []string{affected}, []int64{0}},
		{"DELETE FROM t", "affected=3 deleted=3", []string{affected}, []int64{3}},
		{"DELETE FROM t", "", []string{affected}, []int64{-1}},
		{"CREATE TABLE t AS SELECT 1", "", []string{affected, inserted}, nil},
		{"CREATE TABLE t (n INT)", "", nil, nil},
		{"CALL tidy_up()", "", nil, nil},
		{"SELECT num_affected_rows FROM log", "", []string{affected}, []int64{7}},
	} {
		_, s := connect(t, &canned{columns: c.columns, row: c.row})
		s.WantCounts(c.sql, c.want)
	}
}

func TestErrors(t *testing.T) {
	type want = engine.Error
	for _, c := range []struct {
		reply *canned
		want  want
	}{
		{&canned{states: []int32{failed}, sqlState: "P0001", message: "[USER_RAISED_EXCEPTION] silver: negative revenue SQLSTATE: P0001"},
			*engine.RuleError("silver: negative revenue")},
		{&canned{states: []int32{failed}, message: "org.apache.hive.service.cli.HiveSQLException: Error running query: [USER_RAISED_EXCEPTION] " +
			"org.apache.spark.SparkRuntimeException: [USER_RAISED_EXCEPTION] [DQ_1] m SQLSTATE: P0001\n\tat org.apache"}, *engine.RuleError("[DQ_1] m")},
		{&canned{states: []int32{failed}, sqlState: "42P01", message: "[TABLE_OR_VIEW_NOT_FOUND] No table `t`. SQLSTATE: 42P01; line 1 pos 14;\n'Project [*]"},
			want{Class: engine.SQLError, Message: "No table `t`. line 1 pos 14", Code: "42P01", Kind: "TABLE_OR_VIEW_NOT_FOUND"}},
		{&canned{states: []int32{failed}, sqlState: "2D521", message: "[DELTA_CONCURRENT_APPEND] Files were added."},
			want{Class: engine.Transient, Message: "Files were added.", Code: "2D521", Kind: "DELTA_CONCURRENT_APPEND"}},
		{&canned{states: []int32{failed}, message: "bad header " + accessToken}, want{Class: engine.SQLError, Message: "bad header [hidden]", Opaque: true}},
		{&canned{states: []int32{cancelled}}, want{Class: engine.SQLError, Message: "the statement was cancelled in the warehouse"}},
		{&canned{states: []int32{timedOut}}, want{Class: engine.SQLError, Message: "the statement reached the warehouse's own time limit"}},
		{&canned{states: []int32{closed}}, want{Class: engine.OutcomeUnknown, Message: "Databricks lost track of the statement: CLOSED"}},
		{&canned{refusal: "Invalid SessionHandle: 42"}, want{Class: engine.Transient, Message: "the Databricks session has expired, so the statement was not run"}},
	} {
		_, s := connect(t, c.reply)
		result, err := s.Exec(t.Context(), engine.Statement{SQL: "SELECT 1"})
		if got := enginetest.WantClass(t, err, c.want.Class); got != c.want {
			t.Errorf(" got %#v\nwant %#v", got, c.want)
		}
		if c.reply.refusal == "" && result.QueryID != cannedQueryID {
			t.Errorf("the query id beside %q is %q", err, result.QueryID)
		}
	}
}

func TestWhatIsSent(t *testing.T) {
	g, s := connect(t, &canned{columns: []string{"one"}, row: []int64{1}})
	if id := s.Do("SELECT 1").QueryID; id != cannedQueryID {
		t.Errorf("the query id is %q", id)
	}
	for method, texts := range map[string][]string{
		openSession:      {"ansi_mode\x00\x00\x00\x04true", "timezone\x00\x00\x00\x03UTC", "legacy_time_parser_policy\x00\x00\x00\x09CORRECTED"},
		executeStatement: {"job:suite", "run:1", "task:check"},
	} {
		for _, text := range texts {
			if !bytes.Contains(g.calls(method)[0].Bytes(), []byte(text)) {
				t.Errorf("%s lacks %q", method, text)
			}
		}
	}
	s.Do("BEGIN TRANSACTION")
	enginetest.WantClass(t, s.Finish(), engine.SQLError)
}

func TestNothingIsLogged(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	logger.SetLogOutput(&logged)
	g, s := connect(t, &canned{states: []int32{failed}, message: "a warehouse value"})
	s.Fails("SELECT 1", engine.SQLError)
	g.Inject(fault{In: executeStatement, Answer: faults.Status(http.StatusServiceUnavailable)})
	s.Fails("SELECT 1", engine.OutcomeUnknown)
	if logged.Len() > 0 {
		t.Error(logged.String())
	}
}

func TestColdWarehouseIsShown(t *testing.T) {
	g := newGateway(t, (&canned{states: []int32{pendingState, pendingState, finished}}).serve(t))
	g.Inject(fault{In: openSession, Times: 6, Answer: faults.Status(http.StatusServiceUnavailable)})
	var reasons []string
	s, err := g.open().Session(t.Context(), engine.SessionOptions{Waiting: func(reason string) { reasons = append(reasons, reason) }})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if _, err := s.Exec(t.Context(), engine.Statement{SQL: "DROP TABLE t"}); err != nil {
		t.Fatal(err)
	}
	if want := []string{warehouseStarting, "", statementQueued, ""}; !slices.Equal(reasons, want) {
		t.Errorf("got %q, want %q", reasons, want)
	}
}

// The context ends while the statement is being submitted, when the driver alone would cancel nothing.
func TestCancel(t *testing.T) {
	run := func(t *testing.T, onCancel int32, patience time.Duration) (*gateway, engine.Result, error) {
		g := newGateway(t, (&canned{states: []int32{running}, onCancel: onCancel, columns: []string{"num_affected_rows"}, row: []int64{5}}).serve(t))
		w := g.open()
		w.Patience.Cancel = patience
		s := enginetest.Connect(t, w)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		g.before(func(string) { cancel() })
		result, err := s.Exec(ctx, engine.Statement{SQL: "DELETE FROM t"})
		return g, result, err
	}
	enginetest.Together(t, map[string]func(*testing.T){
		"confirmed": func(t *testing.T) {
			_, _, err := run(t, cancelled, time.Minute)
			fails(t, err, engine.Stopped, "")
		},
		"too late": func(t *testing.T) {
			if _, result, err := run(t, finished, time.Minute); err != nil || result.Affected == nil || *result.Affected != 5 {
				t.Errorf("got %+v, %v", result, err)
			}
		},
		"ignored": func(t *testing.T) {
			g, _, err := run(t, 0, 1500*time.Millisecond)
			fails(t, err, engine.OutcomeUnknown, "did not confirm")
			if len(g.calls("CloseSession")) != 1 {
				t.Error("the session was left open")
			}
		},
		"while rate-limited": func(t *testing.T) {
			g, s := connect(t, &canned{})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			g.Inject(fault{In: executeStatement, Answer: faults.Status(http.StatusTooManyRequests)})
			g.before(func(string) { cancel() })
			_, err := s.Exec(ctx, engine.Statement{SQL: "DELETE FROM t"})
			fails(t, err, engine.Stopped, "")
		},
	})
}

func TestUnreadResultDoesNotPass(t *testing.T) {
	tests := map[string]func(*testing.T){}
	for _, method := range []string{fetchResults, "GetResultSetMetadata"} {
		tests[method] = func(t *testing.T) {
			g, s := connect(t, &canned{states: []int32{running, finished}, columns: []string{"one"}, row: []int64{1}})
			g.Inject(fault{In: method, Answer: faults.HangUp})
			s.Fails("SELECT assert_true(n > 0, 'm') FROM t", engine.Transient)
		}
	}
	enginetest.Together(t, tests)
}

func TestSessionCapCountsThoseStillClosing(t *testing.T) {
	g := newGateway(t, (&canned{}).serve(t))
	w := (&Settings{Host: g.url, HTTPPath: httpPath, Token: accessToken}).Open(engine.Environment{MaxSessions: 1})
	defer w.Close()
	enginetest.Connect(t, w).Close()
	second := enginetest.Connect(t, w)
	defer second.Close()
	if len(g.calls("CloseSession")) != 1 {
		t.Error("a second session opened before the first had closed")
	}
}

func TestUntrustedCertificateIsRefused(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token was sent") }))
	defer server.Close()
	_, err := enginetest.Open(t, &Settings{Host: server.URL, HTTPPath: httpPath, Token: accessToken}).Session(t.Context(), engine.SessionOptions{})
	fails(t, err, engine.SQLError, "certificate")
}

func TestSettings(t *testing.T) {
	for _, s := range []Settings{
		{Token: "t"}, {HTTPPath: "p"}, {HTTPPath: "p", ClientID: "i"}, {HTTPPath: "p", Token: "t", ClientID: "i", ClientSecret: "s"},
	} {
		if s.Host = "dbc.example.com"; s.Check() == nil {
			t.Errorf("%+v passed", s)
		}
	}
}
