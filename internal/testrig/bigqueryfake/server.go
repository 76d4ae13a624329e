// Package bigqueryfake is BigQuery's REST API on loopback, for the real client to talk to. It checks the service account's JWT and
// the requests, and runs their SQL in DuckDB through sqlglot. It is written from Google's documents, and was never compared with the service.
package bigqueryfake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/duckdb"
	"medallion-bot/internal/testrig/faults"
	"medallion-bot/internal/testrig/sqlglot"
)

// The fake starts with one dataset. The project has a dash and the dataset a capital, which both need care.
const (
	Project  = "fake-shop"
	Dataset  = "Scratch"
	Location = "europe-west1"
)

// A fault is in a method of the API, such as jobs.insert, or in one of these steps.
const (
	Job  = "job"  // fails with the fault's Err, a JobError, and runs none of its SQL. No call gives an error for that
	Hang = "hang" // keeps a job running until it is cancelled
)

// Account has the fields of the adapter's settings.
type Account struct{ Project, Credentials, Location, Dataset, Endpoint string }

// Any returns the real account that the environment names, or else that of a new fake.
func Any(t testing.TB) Account {
	if dataset := os.Getenv("BIGQUERY_TEST_DATASET"); dataset != "" {
		return Account{os.Getenv("BIGQUERY_PROJECT"), os.Getenv("BIGQUERY_CREDENTIALS"), os.Getenv("BIGQUERY_LOCATION"), dataset, ""}
	}
	return Start(t).Account
}

// Server is one fake, with a warehouse of its own.
type Server struct {
	faults.Injector
	Account Account
	// KeepsFailedTransactions leaves a transaction open after a job in it fails. Otherwise it is rolled back. Google's documents allow both.
	KeepsFailedTransactions bool

	t          testing.TB
	dir        string
	warehouse  engine.Engine
	translator *sqlglot.Translator
	running    sync.WaitGroup
	starting   sync.Mutex                  // held from finding that a job's id is free to taking it
	lastDryRun atomic.Pointer[translation] // most often, the next statement to run

	mu          sync.Mutex
	tokens      map[string]bool
	jobs        map[string]*job
	sessions    map[string]*session
	uploads     map[string]*upload
	datasets    map[string]bool       // as project.dataset
	definitions map[string]definition // of views and routines, by their full names
}

// Start skips the test if sqlglot is not installed.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, translator: sqlglot.New(t, "bigquery", rules), dir: t.TempDir(),
		tokens: map[string]bool{}, jobs: map[string]*job{}, sessions: map[string]*session{}, uploads: map[string]*upload{},
		datasets: map[string]bool{Project + "." + Dataset: true}, definitions: map[string]definition{}}
	s.warehouse = (&duckdb.Settings{Threads: 1}).Open(engine.Environment{Datasource: "fake", DataDir: s.dir, BaseDir: s.dir})
	if _, err := s.ask("CREATE MACRO farm_fingerprint(text) AS CAST(hash(text) >> 1 AS BIGINT)"); err != nil {
		t.Fatal(err)
	}
	listener := httptest.NewServer(s.routes())
	s.Account = Account{Project, serviceAccountKey(listener.URL + "/token"), Location, Dataset, listener.URL}
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
		s.stop()
	})
	return s
}

func (s *Server) stop() {
	s.mu.Lock()
	for _, j := range s.jobs {
		j.cancel()
	}
	s.mu.Unlock()
	s.running.Wait()
	for _, open := range s.sessions {
		open.Close()
	}
	if err := s.warehouse.Close(); err != nil {
		s.t.Error(err)
	}
}

// handler answers one method of the API. An error is a *refusal.
type handler func(http.ResponseWriter, *http.Request) (any, error)

func (s *Server) routes() http.Handler {
	const project, dataset = "/bigquery/v2/projects/{project}", "/bigquery/v2/projects/{project}/datasets/{dataset}"
	mux := http.NewServeMux()
	for _, route := range []struct {
		name, pattern string
		handle        handler
	}{
		{"token", "POST /token", s.signIn},
		{"jobs.insert", "POST " + project + "/jobs", s.insertJob},
		{"jobs.list", "GET " + project + "/jobs", s.listJobs},
		{"jobs.get", "GET " + project + "/jobs/{job}", s.getJob},
		{"jobs.cancel", "POST " + project + "/jobs/{job}/cancel", s.cancelJob},
		{"jobs.getQueryResults", "GET " + project + "/queries/{job}", s.getQueryResults},
		{"upload", "POST /upload" + project + "/jobs", s.beginUpload},
		{"upload.chunk", "POST /chunks/{upload}", s.addChunk},
		{"datasets.list", "GET " + project + "/datasets", s.listDatasets},
		{"tables.list", "GET " + dataset + "/tables", s.listTables},
		{"tables.get", "GET " + dataset + "/tables/{name}", s.getTable},
		{"routines.list", "GET " + dataset + "/routines", s.listRoutines},
		{"routines.get", "GET " + dataset + "/routines/{name}", s.getRoutine},
	} {
		mux.Handle(route.pattern, s.Intercept(route.name, func(w http.ResponseWriter, r *http.Request) {
			var reply any
			err := s.authorise(r)
			if err == nil || route.name == "token" {
				reply, err = route.handle(w, r)
			}
			respond(w, reply, err)
		}))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.t.Errorf("BigQuery has no %s %s", r.Method, r.URL.Path)
		http.NotFound(w, r)
	})
	return mux
}

// refusal is an error of a call or of a job.
type refusal struct{ reason, message string }

func (r *refusal) Error() string { return r.message }

func refuse(reason, format string, args ...any) error {
	return &refusal{reason, fmt.Sprintf(format, args...)}
}

func JobError(reason, message string) error { return &refusal{reason, message} }

// Fail answers with an error of BigQuery's, and does not act.
func Fail(reason string) faults.Answer {
	return func(w http.ResponseWriter, _ func() []byte) { respond(w, nil, &refusal{reason, reason}) }
}

var statusOfReason = map[string]int{
	"authError": 401, "accessDenied": 403, "rateLimitExceeded": 403, "notFound": 404, "duplicate": 409, "backendError": 503, "internalError": 500,
}

func respond(w http.ResponseWriter, reply any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		r := refusalOf(err)
		status := cmp.Or(statusOfReason[r.reason], http.StatusBadRequest)
		w.WriteHeader(status)
		details := []map[string]string{{"reason": r.reason, "message": r.message}}
		reply = map[string]any{"error": map[string]any{"code": status, "message": r.message, "errors": details}}
	}
	_ = json.NewEncoder(w).Encode(reply) // the client may have gone
}

func decode(body io.Reader, into any) error {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return refuse("invalid", "Invalid JSON payload received. %v", err)
	}
	return nil
}

// listedAtOnce is so few that a client must follow the pages of a list.
const listedAtOnce = 3

// page cuts a list at the request's token, and gives the next.
func page[T any](r *http.Request, all []T, size int) (items []T, next string) {
	from, _ := strconv.Atoi(r.FormValue("pageToken"))
	if asked, err := strconv.Atoi(r.FormValue("maxResults")); err == nil {
		size = min(size, asked)
	}
	from = min(from, len(all))
	if from+size < len(all) {
		return all[from : from+size], strconv.Itoa(from + size)
	}
	return all[from:], ""
}
