package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	if err := poll(ctx, func() bool { return d.call(ctx, "GET /health") == nil }); err != nil {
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

// run times runs of a workflow until the last has its result, on the terms that favour Dagu. Its API answers a start only on a tick
// of 100 ms, and reads a run's whole log of states for each question. So the clock stops when that log has the result.
func (d *dagu) run(name string, runs int) (float64, error) {
	ctx, cancel := context.WithTimeout(d.ctx, 5*time.Minute)
	defer cancel()
	starts, ctx := errgroup.WithContext(ctx)
	ids, began := make([]string, runs), time.Now()
	for i := range ids {
		ids[i] = rand.Text()
		starts.Go(func() error {
			return d.call(ctx, fmt.Sprintf(`POST /dags/%s/start {"dagRunId": %q}`, name, ids[i]))
		})
	}
	var failure error
	for _, id := range ids {
		failure = errors.Join(failure, d.awaitSuccess(ctx, name, id))
	}
	took := milliseconds(time.Since(began))
	err := errors.Join(starts.Wait(), failure)
	time.Sleep(time.Since(began) / 2) // its processes outlive their results to compact their logs, and would slow the next side
	return took, err
}

// daguState begins each line of a run's log: 0 and 1 are not started and running, and 4 is succeeded.
var daguState = regexp.MustCompile(`"status":(\d+)`)

func (d *dagu) awaitSuccess(ctx context.Context, name, id string) error {
	var paths []string
	if err := poll(ctx, func() bool {
		paths, _ = filepath.Glob(filepath.Join(d.home, "data/dag-runs", name, "dag-runs/*/*/*/*"+id, "*/status.jsonl"))
		return len(paths) > 0
	}); err != nil {
		return fmt.Errorf("Dagu keeps no log of %s where version 2.15 does: %w", name, err)
	}
	file, err := os.Open(paths[0])
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(growingFile{ctx, file})
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		switch state := daguState.FindSubmatch(lines.Bytes()); {
		case state == nil, string(state[1]) == "0", string(state[1]) == "1":
		case string(state[1]) == "4":
			return nil
		default:
			return fmt.Errorf("Dagu's run of %s ended in state %s", name, state[1])
		}
	}
	return lines.Err()
}

// growingFile waits at its end for more.
type growingFile struct {
	ctx  context.Context
	file *os.File
}

func (g growingFile) Read(into []byte) (n int, err error) {
	gaveUp := poll(g.ctx, func() bool {
		n, err = g.file.Read(into)
		return !errors.Is(err, io.EOF)
	})
	return n, cmp.Or(gaveUp, err)
}

func poll(ctx context.Context, done func() bool) error {
	for !done() {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		time.Sleep(2 * time.Millisecond)
	}
	return nil
}

func (d *dagu) call(ctx context.Context, line string) error {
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
	return nil
}
