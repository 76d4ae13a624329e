// Package snowfake is the far end of the Snowflake driver's wire, on loopback. It checks the key pair's token, and really runs
// each statement: sqlglot translates it, and DuckDB executes it. sqlfluff then parses what ran, as a second opinion on its syntax.
//
// Names keep their case, DDL commits, and no key is enforced, as in Snowflake. Types, functions and plans are DuckDB's.
// It fails the test on telemetry, on a statement that comes twice, and on a driver that has probed its machine.
package snowfake

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/testrig/enginetest"
	"medallion-bot/internal/testrig/faults"
	"medallion-bot/internal/testrig/sqlglot"
)

// The one account and its one user.
const (
	account = "acme-test"
	user    = "bot"
)

// The paths of the driver's calls, which name them for faults.
const (
	SignIn  = "/session/v1/login-request"
	Submit  = "/queries/v1/query-request"
	Poll    = "/queries/result/"
	Abort   = "/queries/v1/abort-request"
	Close   = "/session"
	Storage = "/storage/"
)

var key = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Server is one account. Its database LAKE has the schemas PUBLIC and SILVER.
type Server struct {
	faults.Injector
	URL string

	t          testing.TB
	dir        string
	duck       engine.Engine
	translator *sqlglot.Translator
	running    sync.WaitGroup

	mu        sync.Mutex
	pollAfter time.Duration
	sessions  map[string]*session // by token
	queries   []*query
	chunks    map[string][]byte
}

// Start starts a server that lasts as long as the test.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, dir: t.TempDir(), translator: sqlglot.New(t, "snowflake", rules), pollAfter: 45 * time.Second,
		sessions: map[string]*session{}, chunks: map[string][]byte{}}
	parser := findParser(t)
	s.duck = enginetest.Open(t, &duckdb.Settings{Schemas: []string{"LAKE.PUBLIC", "LAKE.SILVER"}})
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+SignIn, s.Intercept(SignIn, s.signIn))
	routes.HandleFunc("POST "+Submit, s.Intercept(Submit, s.signedIn(s.submit)))
	routes.HandleFunc("GET "+Poll+"{id}", s.Intercept(Poll, s.signedIn(s.poll)))
	routes.HandleFunc("POST "+Abort, s.Intercept(Abort, s.signedIn(s.abort)))
	routes.HandleFunc("POST "+Close, s.Intercept(Close, s.signedIn(s.close)))
	routes.HandleFunc("POST /session/token-request", s.renew)
	routes.HandleFunc("GET "+Storage+"{id}", s.Intercept(Storage, s.download))
	routes.HandleFunc("PUT "+Storage+"{stage}/{file}", s.Intercept(Storage, s.upload))
	routes.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("Snowflake was sent %s %s", r.Method, r.URL.Path)
	})
	web := httptest.NewServer(routes)
	s.URL = web.URL
	t.Cleanup(func() {
		for _, q := range s.history() {
			q.cancel()
		}
		web.Close()
		s.running.Wait()
		for _, session := range s.sessions {
			session.end()
		}
		for _, q := range s.history() {
			if q.reply.Success && !strings.HasPrefix(q.sql, "PUT ") { // the driver writes that
				if complaints := parser.complaints(q.sql); complaints != nil {
					t.Errorf("sqlfluff cannot parse %s\n%q", q.sql, complaints)
				}
			}
		}
	})
	return s
}

// reply is the envelope of every answer.
type reply struct {
	Success bool   `json:"success"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	Data    any    `json:"data"`
}

func (r reply) write(w http.ResponseWriter) { _ = json.NewEncoder(w).Encode(r) }

// Fail answers with an error of Snowflake's, and does not act.
func Fail(number, sqlState, message string) faults.Answer {
	return func(w http.ResponseWriter, _ func() []byte) {
		refusal{number, sqlState, message}.reply("canned").write(w)
	}
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Data struct {
			Authenticator, Token string
			Parameters           map[string]any `json:"SESSION_PARAMETERS"`
			Environment          struct {
				Platform    []string
				NativeError string `json:"CORE_LOAD_ERROR"`
			} `json:"CLIENT_ENVIRONMENT"`
		}
	}
	_ = json.NewDecoder(r.Body).Decode(&request) // with no token it is refused
	data := request.Data
	if !slices.Equal(data.Environment.Platform, []string{"disabled"}) || !strings.Contains(data.Environment.NativeError, "disabled") {
		s.t.Errorf("the driver has probed its machine, or loaded its library: %+v", data.Environment)
	}
	fingerprint, subject := sha256.Sum256(must(x509.MarshalPKIXPublicKey(key().Public()))), strings.ToUpper(account+"."+user)
	_, err := jwt.Parse(data.Token, func(*jwt.Token) (any, error) { return key().Public(), nil }, jwt.WithValidMethods([]string{"RS256"}),
		jwt.WithExpirationRequired(), jwt.WithSubject(subject), jwt.WithIssuer(subject+".SHA256:"+base64.StdEncoding.EncodeToString(fingerprint[:])))
	if err != nil || data.Authenticator != "SNOWFLAKE_JWT" {
		reply{Code: "390144", Message: "JWT token is invalid. [" + rand.Text() + "]"}.write(w)
		return
	}
	opened := &session{server: s, database: strings.ToUpper(r.FormValue("databaseName")), schema: strings.ToUpper(r.FormValue("schemaName")),
		master: rand.Text(), parameters: data.Parameters}
	s.mu.Lock()
	defer s.mu.Unlock()
	token := rand.Text()
	opened.id, s.sessions[token] = len(s.sessions)+1, opened
	reply{Success: true, Data: map[string]any{"token": token, "masterToken": opened.master, "sessionId": opened.id,
		"parameters": []map[string]any{{"name": "CLIENT_TELEMETRY_ENABLED", "value": true}}}}.write(w)
}

func tokenOf(r *http.Request) string {
	return strings.TrimSuffix(strings.TrimPrefix(r.Header.Get("Authorization"), `Snowflake Token="`), `"`)
}

func (s *Server) signedIn(serve func(*session, *http.Request) reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		session := s.sessions[tokenOf(r)]
		gone, expired := session == nil || session.closed, session != nil && session.expired
		s.mu.Unlock()
		switch {
		case gone:
			reply{Code: "390111", Message: "Session no longer exists. New login required to access the service."}.write(w)
		case expired:
			reply{Code: "390112", Message: "Your session has expired. Please login again."}.write(w)
		default:
			serve(session, r).write(w)
		}
	}
}

// ExpireTokens makes every session renew its token.
func (s *Server) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.sessions {
		session.expired = true
	}
}

func (s *Server) renew(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for old, session := range s.sessions {
		if session.master == tokenOf(r) {
			token := rand.Text()
			delete(s.sessions, old)
			s.sessions[token], session.expired = session, false
			reply{Success: true, Data: map[string]any{"sessionToken": token, "masterToken": session.master, "sessionId": session.id}}.write(w)
			return
		}
	}
	reply{Code: "390114", Message: "Authentication token has expired."}.write(w)
}

// close leaves a running statement to run, which is the worst that Snowflake might do.
func (s *Server) close(session *session, _ *http.Request) reply {
	s.mu.Lock()
	session.closed = true
	s.mu.Unlock()
	if session.busy.TryLock() {
		defer session.busy.Unlock()
		session.end()
	}
	return reply{Success: true}
}

// query is one statement that was submitted.
type query struct {
	id, requestID, sql, tag string
	session                 *session
	cancel                  func()
	done                    chan struct{}
	reply                   reply // once done
}

func (s *Server) history() []*query {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.queries)
}

func (s *Server) submit(session *session, r *http.Request) reply {
	var request struct {
		SQLText    string
		Parameters struct {
			Tag string `json:"QUERY_TAG"`
		}
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		panic(http.ErrAbortHandler)
	}
	ctx, cancel := context.WithCancel(context.Background())
	q := &query{requestID: r.FormValue("requestId"), sql: request.SQLText, tag: request.Parameters.Tag, session: session,
		cancel: cancel, done: make(chan struct{})}
	s.mu.Lock()
	if slices.ContainsFunc(s.queries, func(other *query) bool { return other.requestID == q.requestID }) {
		s.t.Errorf("Snowflake was sent this twice: %s", q.sql)
	}
	q.id, s.queries = fmt.Sprint("query-", len(s.queries)+1), append(s.queries, q)
	s.mu.Unlock()
	s.running.Go(func() {
		defer close(q.done)
		q.reply = session.run(ctx, q)
	})
	return s.await(q, r)
}

// PollAfter sets how long a call waits for its statement before it answers that this still runs.
func (s *Server) PollAfter(wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pollAfter = wait
}

func (s *Server) await(q *query, r *http.Request) reply {
	s.mu.Lock()
	wait := s.pollAfter
	s.mu.Unlock()
	if r.Method == http.MethodGet || wait > 0 {
		select {
		case <-q.done:
			return q.reply
		case <-r.Context().Done():
		case <-time.After(max(wait, 20*time.Millisecond)):
		}
	}
	return reply{Success: true, Code: "333333", Data: map[string]any{"queryId": q.id, "getResultUrl": Poll + q.id}}
}

func (s *Server) find(is func(*query) bool) *query {
	for _, q := range s.history() {
		if is(q) {
			return q
		}
	}
	return nil
}

func (s *Server) poll(_ *session, r *http.Request) reply {
	return s.await(s.find(func(q *query) bool { return q.id == r.PathValue("id") }), r)
}

func (s *Server) abort(_ *session, r *http.Request) reply {
	var request struct{ RequestID string }
	_ = json.NewDecoder(r.Body).Decode(&request) // with no id nothing is found
	q := s.find(func(q *query) bool { return q.requestID == request.RequestID && q.status() == "RUNNING" })
	if q == nil {
		return reply{Code: "000605", Message: "Identified SQL statement is not currently executing."}
	}
	q.cancel()
	return reply{Success: true}
}

func (q *query) status() string {
	select {
	case <-q.done:
		return map[bool]string{true: "SUCCESS", false: "FAILED_WITH_ERROR"}[q.reply.Success]
	default:
		return "RUNNING"
	}
}

// Statements returns all that were submitted, in order.
func (s *Server) Statements() (statements []string) {
	for _, q := range s.history() {
		statements = append(statements, q.sql)
	}
	return statements
}
