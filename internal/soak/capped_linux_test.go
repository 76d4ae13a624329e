package soak_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"medallion-bot/internal/report"
	"medallion-bot/internal/testrig/botproc"
)

// memoryCap is on all that the process maps for writing, of which the stacks of its threads take much and touch little.
const memoryCap = 512 << 20

// cappedRig takes further lines of bot.yaml.
func cappedRig(t *testing.T, config ...string) *rig {
	t.Setenv("GOMAXPROCS", "2") // so that the number of threads does not follow the machine
	config = append(config, "datasources: {warehouse: {type: duckdb, threads: 1, show_rows: true}, other: {type: duckdb, threads: 1}}\n")
	r := newRig(t, strings.Join(config, "\n"), map[string]string{
		"daily": `  tasks: [{name: load, type: sql, datasource: warehouse, statements: ["SELECT DATE {{ run_date }}"]}]`,
		"stuck": `  tasks: [{name: load, type: sql, datasource: warehouse, retry_count: 1, retry_delay_seconds: 3600, statements: ["SELECT error('not yet')"]}]`,
	})
	r.capMemory()
	t.Cleanup(func() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.server.PID()))
		t.Logf("%s", regexp.MustCompile(`Vm(HWM|Data):.*`).FindAll(status, -1))
	})
	return r
}

func (r *rig) capMemory() {
	must(r.t, unix.Prlimit(r.server.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
}

func (r *rig) refuses(t *testing.T, call botproc.Call, status int, saying string) {
	t.Helper()
	_, err := r.server.Do(t.Context(), call)
	if refusal, _ := errors.AsType[*botproc.StatusError](err); refusal == nil || refusal.Status != status || !strings.Contains(refusal.Body, saying) {
		t.Errorf("got %.600v; want %d and %q", err, status, saying)
	}
}

// says wants an answer, and not a refusal, that holds some text.
func (r *rig) says(t *testing.T, call botproc.Call, saying ...string) {
	t.Helper()
	body, err := r.server.Do(t.Context(), call)
	for _, part := range saying {
		if err != nil || !strings.Contains(string(body), part) {
			t.Errorf("got %.600v and %.600s; want %q", err, body, part)
		}
	}
}

// exits runs a command of its own under the cap.
func (r *rig) exits(t *testing.T, status int, saying string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -d "$0" && exec "$@"`, strconv.Itoa(memoryCap >> 10), *binary}, args...)...)
	cmd.Dir = r.dir
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(output), saying) {
		t.Errorf("%v: %v: %.600s; want %q", args, cmd.ProcessState, output, saying)
	}
}

func asking(text string) botproc.Call {
	return botproc.Call{Method: "POST", Path: "/api/ask", Body: `{"text": "` + text + `"}`}
}

func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

// write makes a file in the rig's folder. A size above 0 pads it with a hole, which takes no room.
func (r *rig) write(name, content string, size int64) {
	path := filepath.Join(r.dir, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(r.t, os.WriteFile(path, []byte(content), 0o600))
	if size > 0 {
		must(r.t, os.Truncate(path, size))
	}
}

// writeJob makes a job of one task, from its keys.
func (r *rig) writeJob(name, task string) {
	r.write("jobs/"+name+".yaml", fmt.Sprintf(jobHead, name)+"  tasks: [{name: a, datasource: warehouse, "+task+"}]\n", 0)
}

// failsSaying runs a job of one task, which must fail.
func (r *rig) failsSaying(t *testing.T, job, task, saying string) {
	t.Helper()
	r.writeJob(job, task)
	call := startOf(job)
	call.Path += "?wait=2m"
	run, err := botproc.JSON[report.Run](t.Context(), r.server, call)
	if err != nil || run.Failure == nil || !strings.Contains(run.Failure.Message, saying) {
		t.Fatalf("%s: got %.600v and %.600v; want %q", job, err, run.Failure, saying)
	}
}
