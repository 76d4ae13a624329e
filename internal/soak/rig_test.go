// Package soak_test holds the real binary to its promise under load, kills and faults.
package soak_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/botproc"
)

var (
	runs  = flag.Int("soak.runs", 300, "requests sent while the bot is being killed")
	kills = flag.Int("soak.kills", 10, "how often it is killed")
	seed  = flag.Uint64("soak.seed", 1995, "chooses the moments and the mix")

	binary = flag.String("soak.binary", "", "a bot that is already built, such as a release")
)

const (
	token      = "soak-token-0123456789"
	hookSecret = "soak-hook-0123456789"
	jobHead    = "apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec:\n"
	retries    = "retry_count: 100, retry_delay_seconds: 0.2"
	// patience is how long a wait may take before the test fails. It is far above any real wait, also on a busy machine.
	patience = 3 * time.Minute
)

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "soak")
	if err == nil && *binary == "" {
		*binary, err = botproc.Build(dir)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a folder, and whichever process serves it at the moment.
type rig struct {
	t   *testing.T
	dir string

	mu      sync.RWMutex // held for writing while the bot is down
	server  *botproc.Server
	log     bytes.Buffer // of the last process
	slowest time.Duration
	filled  sync.Map // the processes whose disk has been filled
}

func newRig(t *testing.T, config string, jobs map[string]string) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	config += fmt.Sprintf("editor: true\nusers: {lead: {role: admin, slack: U0LEAD, api_token: %s}}\nwebhook_secrets: {loader: %s}\n", token, hookSecret)
	must(t, os.WriteFile(filepath.Join(r.dir, "bot.yaml"), []byte(config), 0o600))
	must(t, os.Mkdir(filepath.Join(r.dir, "jobs"), 0o700))
	for name, spec := range jobs {
		source := fmt.Sprintf(jobHead, name) + spec
		must(t, os.WriteFile(filepath.Join(r.dir, "jobs", name+".yaml"), []byte(source), 0o600))
	}
	r.serve()
	t.Cleanup(func() {
		r.server.Kill()
		if t.Failed() {
			t.Logf("the end of the bot's log:\n%s", r.log.Bytes()[max(0, r.log.Len()-3000):])
		}
	})
	return r
}

func (r *rig) serve() {
	r.log.Reset()
	server, err := botproc.Serve(*binary, r.dir, token, &r.log)
	if err != nil {
		r.t.Fatalf("%v\n%s", err, &r.log)
	}
	r.server, r.slowest = server, max(r.slowest, server.Startup)
}

// crash is kill -9 and a restart.
func (r *rig) crash() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.server.Kill()
	r.serve()
}

// current waits while the bot is down.
func (r *rig) current() *botproc.Server {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.server
}

// ServeHTTP passes Slack's requests to the process of the moment.
func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	target, _ := url.Parse(r.current().URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ServeHTTP(w, request)
}

func (r *rig) diskFilled(server *botproc.Server) bool {
	_, filled := r.filled.Load(server)
	return filled
}

// statusOf is that of a refusal, and 0 for success or for no answer.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*botproc.StatusError](err); ok {
		return refusal.Status
	}
	return 0
}

// insist repeats a call until a process with room on its disk has answered it, as a careful client does.
func insist[T any](ctx context.Context, r *rig, call botproc.Call) (T, error) {
	for giveUp := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		server := r.current()
		answer, err := botproc.JSON[T](ctx, server, call)
		unanswered := err != nil && statusOf(err) == 0
		again := unanswered || statusOf(err) == http.StatusServiceUnavailable && r.diskFilled(server)
		if !again || ctx.Err() != nil || time.Now().After(giveUp) {
			return answer, err
		}
	}
}

// eventually calls a check until it passes, and returns its last complaint if that takes minutes.
func eventually(ctx context.Context, check func() error) error {
	for giveUp := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if err := check(); err == nil || ctx.Err() != nil || time.Now().After(giveUp) {
			return err
		}
	}
}

func get(path string) botproc.Call { return botproc.Call{Method: "GET", Path: path} }

func startOf(job string) botproc.Call {
	return botproc.Call{Method: "POST", Path: "/api/lakeflow/jobs/" + job + "/run"}
}

// start asks for one run, however often the request must be sent.
func (r *rig) start(ctx context.Context, job string) (id string, err error) {
	call := startOf(job)
	call.Header = http.Header{"Idempotency-Key": {rand.Text()}}
	run, err := insist[report.Run](ctx, r, call)
	return run.ID, err
}

func (r *rig) ended(id string) report.Run {
	r.t.Helper()
	run, err := insist[report.Run](r.t.Context(), r, get("/api/lakeflow/runs/"+id+"?wait=2m"))
	if err != nil || !run.Status.Ended() {
		r.t.Fatalf("run %s is %s: %v", id, run.Status, err)
	}
	return run
}

func (r *rig) completes(job string) report.Run {
	r.t.Helper()
	run, err := insist[report.Run](r.t.Context(), r, botproc.Call{Method: "POST", Path: "/api/lakeflow/jobs/" + job + "/run?wait=2m"})
	if err != nil || run.Status != report.Completed {
		r.t.Fatalf("%s is %s: %v %+v", job, run.Status, err, run.Failure)
	}
	return run
}

// list returns a job's stored runs without their tasks, newest first. With "" it returns all jobs'.
func (r *rig) list(job string) (all []report.Run) {
	type page struct {
		Runs []report.Run `json:"runs"`
		Next string       `json:"next_cursor"`
	}
	for cursor, more := "", true; more; more = cursor != "" {
		listed, err := insist[page](r.t.Context(), r, get("/api/lakeflow/runs?limit=100&job="+job+"&cursor="+cursor))
		must(r.t, err)
		all, cursor = append(all, listed.Runs...), listed.Next
	}
	return all
}

// history waits for every run that was asked for to end, and returns them whole.
func (r *rig) history() (all []report.Run) {
	for _, run := range r.list("") {
		if triggeredJobs()[run.Job] == "" && run.Job != "landing" && run.Job != "query" {
			all = append(all, r.ended(run.ID))
		}
	}
	return all
}
