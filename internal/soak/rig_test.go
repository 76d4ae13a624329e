// Package soak_test holds the real binary to its promise under load, kills and faults.
package soak_test

import (
	"bytes"
	"context"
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

	binary string
)

const (
	token      = "soak-token-0123456789"
	hookSecret = "soak-hook-0123456789"
	jobHead    = "apiVersion: qry.dev/v1\nkind: Job\nmetadata: {name: %s}\nspec:\n"
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "soak")
	if err == nil {
		binary, err = botproc.Build(dir)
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
}

func newRig(t *testing.T, config string, jobs map[string]string) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	config += fmt.Sprintf("users: {lead: {role: admin, slack: U0LEAD, api_token: %s}}\nwebhook_secrets: {loader: %s}\n", token, hookSecret)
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
	server, err := botproc.Serve(binary, r.dir, token, &r.log)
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

// insist repeats a call until a process has answered it, as a careful client does.
func insist[T any](ctx context.Context, r *rig, call botproc.Call) (T, error) {
	for {
		answer, err := botproc.JSON[T](ctx, r.current(), call)
		if _, answered := errors.AsType[*botproc.StatusError](err); err == nil || answered || ctx.Err() != nil {
			return answer, err
		}
	}
}

func (r *rig) ended(id string) report.Run {
	r.t.Helper()
	run, err := insist[report.Run](r.t.Context(), r, botproc.Call{Method: "GET", Path: "/api/lakeflow/runs/" + id + "?wait=2m"})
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
		listed, err := insist[page](r.t.Context(), r, botproc.Call{Method: "GET", Path: "/api/lakeflow/runs?limit=100&job=" + job + "&cursor=" + cursor})
		must(r.t, err)
		all, cursor = append(all, listed.Runs...), listed.Next
	}
	return all
}

// history waits for every run that was asked for to end, and returns them whole.
func (r *rig) history() (all []report.Run) {
	for _, run := range r.list("") {
		if triggeredJobs()[run.Job] == "" {
			all = append(all, r.ended(run.ID))
		}
	}
	return all
}
