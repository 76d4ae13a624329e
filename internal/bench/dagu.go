package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"medallion-bot/internal/testrig"
)

// Only the server runs, on loopback and with no update check. What it can do without is off:
// the scheduler, the web pages, sign-in, and the audit and event logs.
const daguConfig = `host: 127.0.0.1
port: %d
check_updates: false
headless: true
skip_examples: true
auth: {mode: none}
audit: {enabled: false}
event_store: {enabled: false}
`

// dagu is the peer, driven through its own API and PostgreSQL executor.
type dagu struct {
	ctx               context.Context
	binary, home, url string
	process           *exec.Cmd
	client            *http.Client
}

func (b *bench) newDagu(dsn string, shapes map[string]shape) (*dagu, error) {
	port, err := testrig.FreePort()
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp(b.dir, "dagu-")
	if err != nil {
		return nil, err
	}
	d := &dagu{ctx: b.ctx, binary: b.dagu, home: home, url: fmt.Sprintf("http://127.0.0.1:%d/api/v1", port),
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	b.atEnd(func() error { return errors.Join(d.stop(), os.RemoveAll(home)) })
	files := map[string]string{"config.yaml": fmt.Sprintf(daguConfig, port)}
	for name, s := range shapes {
		files["dags/"+name+".yaml"] = fmt.Sprintf("type: graph\nmax_active_steps: %d\nsteps:\n", concurrency) +
			s.list(`  - {id: %s, depends: [%s], action: postgres.query, with: {query: %q, dsn: "`+dsn+"\"}%s}\n")
	}
	return d, writeFiles(home, files)
}

// start returns when a new process answers its health route.
func (d *dagu) start() error {
	log, err := os.Create(filepath.Join(d.home, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(d.binary, "server")
	cmd.Env = []string{"DAGU_HOME=" + d.home, "HOME=" + d.home, "PATH=" + os.Getenv("PATH")}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, testrig.DyingWithParent(syscall.SIGKILL)
	if err := cmd.Start(); err != nil {
		return err
	}
	d.process = cmd
	ctx, cancel := context.WithTimeout(d.ctx, time.Minute)
	defer cancel()
	if err := poll(ctx, time.Now(), func() bool { return d.call(ctx, "GET /health", &struct{}{}) == nil }); err != nil {
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("Dagu did not start: %w\n%s", err, said)
	}
	return nil
}

func (d *dagu) stop() error {
	if d.process == nil {
		return nil
	}
	defer func() { d.process = nil }()
	return errors.Join(d.process.Process.Signal(syscall.SIGTERM), d.process.Wait())
}

// run times runs of a workflow until the last has its result. Dagu answers a start, and a wait, only on a tick of 100 ms,
// so the runs are named here and their state is asked for meanwhile, one run at a time.
func (d *dagu) run(name string, runs int) (float64, error) {
	ctx, cancel := context.WithTimeout(d.ctx, 5*time.Minute)
	defer cancel()
	starts, ctx := errgroup.WithContext(ctx)
	ids, began := make([]string, runs), time.Now()
	for i := range ids {
		ids[i] = rand.Text()
		starts.Go(func() error {
			return d.call(ctx, fmt.Sprintf(`POST /dags/%s/start {"dagRunId": %q}`, name, ids[i]), &struct{}{})
		})
	}
	var failure error
	for _, id := range ids {
		var answer struct{ DagRunDetails struct{ StatusLabel string } }
		state := &answer.DagRunDetails.StatusLabel
		if err := poll(ctx, began, func() bool {
			return d.call(ctx, "GET /dag-runs/"+name+"/"+id, &answer) == nil && *state != "not_started" && *state != "running"
		}); err != nil || *state != "succeeded" {
			failure = fmt.Errorf("Dagu's run of %s is %q", name, *state)
		}
	}
	took := milliseconds(time.Since(began))
	err := errors.Join(starts.Wait(), failure)
	time.Sleep(100 * time.Millisecond) // its processes outlive their results, and would slow the next side
	return took, err
}

// poll pauses for a thirtieth of the time so far, or 2 ms: the answer is little late, and the asking takes little CPU from the work.
func poll(ctx context.Context, began time.Time, done func() bool) error {
	for !done() {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		time.Sleep(max(2*time.Millisecond, time.Since(began)/30))
	}
	return nil
}

func (d *dagu) call(ctx context.Context, line string, answer any) error {
	call := request(line)
	r, err := http.NewRequestWithContext(ctx, call.Method, d.url+call.Path, strings.NewReader(call.Body))
	if err != nil {
		return err
	}
	r.Header.Set("Content-Type", "application/json")
	response, err := d.client.Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(err, fmt.Errorf("Dagu answered %s with %d: %s", line, response.StatusCode, body))
	}
	return json.Unmarshal(body, answer)
}
