package databricks

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/testrig"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/faults"
)

// A faultCase is an INSERT that meets a fault.
type faultCase struct {
	fault fault
	class engine.Class // "" if it succeeds
	sent  int          // how often the warehouse gets it
}

var faultCases = map[string]faultCase{
	"429 on submitting":           {fault{In: executeStatement, Times: 2, Answer: faults.Status(429)}, "", 1},
	"503 after delivery":          {fault{In: executeStatement, Times: 1, Answer: faults.ActThen(faults.Status(503))}, engine.OutcomeUnknown, 1},
	"504 after delivery":          {fault{In: executeStatement, Times: 1, Answer: faults.ActThen(faults.Status(504))}, engine.OutcomeUnknown, 1},
	"link dropped after delivery": {fault{In: executeStatement, Times: 1, Answer: faults.LoseReply}, engine.OutcomeUnknown, 1},
	"a page in place of a reply":  {fault{In: executeStatement, Times: 1, Answer: faults.ActThen(signInPage)}, engine.OutcomeUnknown, 1},
	"a redirect":                  {fault{In: executeStatement, Times: 1, Answer: redirect}, engine.SQLError, 0},
	"token expired before":        {fault{In: executeStatement, Answer: faults.Status(403)}, engine.SQLError, 0},
	"token expired during":        {fault{In: pollStatement, Answer: faults.Status(403)}, engine.OutcomeUnknown, 1},
	"503 on polling":              {fault{In: pollStatement, Times: 4, Answer: faults.Status(503)}, "", 1},
	"link dropped on polling":     {fault{In: pollStatement, Times: 4, Answer: faults.LoseReply}, "", 1},
	"link dropped on the counts":  {fault{In: fetchResults, Answer: faults.HangUp}, "", 1},
}

func (c faultCase) run(t *testing.T, upstream, table string) {
	g := newGateway(t, upstream)
	s := enginetest.Connect(t, g.open())
	g.Inject(c.fault)
	_, err := s.Exec(t.Context(), engine.Statement{SQL: "INSERT INTO " + table + " VALUES (1)"})
	if c.class != "" {
		fails(t, err, c.class, "Databricks")
	} else if err != nil {
		t.Errorf("%#v", err)
	}
	if sent := len(g.calls(executeStatement)); sent != c.sent {
		t.Errorf("the warehouse got the statement %d times, want %d", sent, c.sent)
	}
	if c.class == engine.OutcomeUnknown {
		s.Fails("SELECT 1", engine.Transient) // it could overtake the one that was lost
	}
}

func TestFaultsOnCannedReplies(t *testing.T) {
	tests := map[string]func(*testing.T){}
	for name, c := range faultCases {
		tests[name] = func(t *testing.T) {
			c.run(t, (&canned{states: []int32{running, finished}, columns: []string{"num_affected_rows"}}).serve(t), "t")
		}
	}
	enginetest.Together(t, tests)
}

func TestFaultsOnSpark(t *testing.T) {
	rig := testrig.Spark(t)
	direct := enginetest.Open(t, rigSettings(t))
	tests := map[string]func(*testing.T){}
	for name, c := range faultCases {
		tests[name] = func(t *testing.T) {
			s, table := enginetest.Connect(t, direct), "lakehouse.faults.t"+rand.Text()
			s.Do("CREATE TABLE " + table + " (n INT)")
			defer s.Do("DROP TABLE " + table)
			c.run(t, rig, table)
			possible := []string{fmt.Sprint(c.sent)}
			if c.class == engine.OutcomeUnknown {
				possible = append(possible, "0")
			}
			if rows := enginetest.Table(s.Do("SELECT count(*) FROM " + table)); !slices.Contains(possible, rows) {
				t.Errorf("the table has %s rows, want one of %v", rows, possible)
			}
		}
	}
	tests["OAuth"] = func(t *testing.T) { renewsItsToken(t, rig) }
	enginetest.Together(t, tests)
}

func TestOAuth(t *testing.T) {
	upstream := (&canned{columns: []string{"one"}, row: []int64{1}}).serve(t)
	renewsItsToken(t, upstream)

	_, err := newGateway(t, upstream).openWith(Settings{ClientID: "robot", ClientSecret: "wrong-tree-1"}).Session(t.Context(), engine.SessionOptions{})
	fails(t, err, engine.SQLError, "client_id and client_secret were refused")
}

func renewsItsToken(t *testing.T, upstream string) {
	g := newGateway(t, upstream)
	s := enginetest.Connect(t, g.openWith(Settings{ClientID: "robot", ClientSecret: clientSecret}))
	s.Want("SELECT 1", "1")
	g.expireToken()
	s.Want("SELECT 1", "1")
	if sent := len(g.calls(executeStatement)); g.issued != 2 || sent != 2 {
		t.Errorf("%d tokens were issued and %d statements sent, want 2 of each", g.issued, sent)
	}
}

func TestARefusedTokenIsRenewedOnceForEachAttempt(t *testing.T) {
	g := newGateway(t, (&canned{columns: []string{"one"}, row: []int64{1}}).serve(t))
	s := enginetest.Connect(t, g.openWith(Settings{ClientID: "robot", ClientSecret: clientSecret}))
	// The first new token expires while the statement waits out a rate limit.
	g.expireToken()
	g.Inject(fault{In: executeStatement, Times: 1, Answer: func(w http.ResponseWriter, _ func() []byte) {
		g.token = "none"
		w.WriteHeader(http.StatusTooManyRequests)
	}})
	s.Want("SELECT 1", "1")

	g.Inject(fault{In: executeStatement, Answer: faults.Status(http.StatusForbidden)})
	_, err := s.Exec(t.Context(), engine.Statement{SQL: "SELECT 1"})
	fails(t, err, engine.SQLError, "refused the credentials")
	if sent := len(g.calls(executeStatement)); g.issued != 4 || sent != 1 {
		t.Errorf("%d tokens were issued and %d statements sent, want 4 and 1", g.issued, sent)
	}
}

func TestSessionThatCannotOpen(t *testing.T) {
	g := newGateway(t, (&canned{}).serve(t))
	w := g.open()
	open := func() error {
		_, err := w.Session(t.Context(), engine.SessionOptions{})
		return err
	}
	g.Inject(fault{In: openSession, Answer: faults.Status(http.StatusNotFound)})
	fails(t, open(), engine.SQLError, "HTTP 404")
	g.Heal()
	g.Inject(fault{In: openSession, Answer: faults.HangUp})
	fails(t, open(), engine.Transient, "was lost")
	g.Heal()
	g.Inject(fault{In: openSession, Answer: signInPage})
	fails(t, open(), engine.Transient, "did not open a session")
	g.expireToken()
	fails(t, open(), engine.SQLError, "Token is expired")

	port, err := testrig.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	g.url = fmt.Sprint("http://127.0.0.1:", port)
	w = g.open()
	fails(t, open(), engine.Transient, "connection refused")
}
