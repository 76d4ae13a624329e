package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"medallion-bot/internal/testrig"
)

// hung only keeps a broken bot from holding a script for ever.
const hung = 2 * time.Minute

// process is a bot in the background. Unlike with testscript's own &, a script can wait for what it prints.
type process struct {
	cmd     *exec.Cmd
	printed chan struct{}
	ended   chan struct{}
	err     error // once it has ended

	mu     sync.Mutex
	output []byte // both streams
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output = append(p.output, data...)
	select {
	case p.printed <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (p *process) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.output)
}

// start NAME ARG… runs the bot in the background, and gives the script these commands:
//
//	NAME says PATTERN   waits for that output
//	NAME gets SIGNAL    INT, TERM or KILL
//	NAME exits STATUS   waits for its end (-1 if killed); all that it printed is then standard output
func start(ts *testscript.TestScript, args []string) { launch(ts, args[0], args[1:]...) }

// serve starts `bot serve` under the name server, waits until it is ready, and sets URL.
func serve(ts *testscript.TestScript, args []string) {
	server := launch(ts, "server", append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	ts.Setenv("URL", server.await(ts, `Listening on (\S+)\n`)[1])
}

func launch(ts *testscript.TestScript, name string, args ...string) *process {
	p := &process{cmd: exec.Command("bot", args...), printed: make(chan struct{}, 1), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = ts.MkAbs("."), p, p, testrig.DyingWithParent(syscall.SIGKILL)
	for _, variable := range []string{"TZ", "GORACE", "GOCOVERDIR", "PG_DSN", "SLACK_URL", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_CHANNEL"} {
		p.cmd.Env = append(p.cmd.Env, variable+"="+ts.Getenv(variable))
	}
	ts.Check(p.cmd.Start())
	go func() {
		defer close(p.ended)
		p.err = p.cmd.Wait()
	}()
	ts.Defer(func() {
		_ = p.cmd.Process.Kill() // it has usually ended
		<-p.ended
	})
	ts.SetCmd(name, positive(p.command))
	return p
}

func (p *process) command(ts *testscript.TestScript, args []string) {
	switch args[0] {
	case "says":
		p.await(ts, args[1])
	case "gets":
		ts.Check(p.cmd.Process.Signal(map[string]os.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL}[args[1]]))
	case "exits":
		select {
		case <-p.ended:
		case <-time.After(hung):
			ts.Fatalf("it does not end, and has said:\n%s", p.text())
		}
		_, err := io.WriteString(ts.Stdout(), p.text())
		ts.Check(err)
		checkStatus(ts, p.err, args[1])
	default:
		ts.Fatalf("a process says, gets or exits")
	}
}

func (p *process) await(ts *testscript.TestScript, pattern string) []string {
	wanted, deadline := regexp.MustCompile(pattern), time.After(hung)
	for over := false; ; {
		if found := wanted.FindStringSubmatch(p.text()); found != nil {
			return found
		} else if over {
			ts.Fatalf("it never said that, only:\n%s", p.text())
		}
		select {
		case <-p.printed:
		case <-p.ended:
			over = true
		case <-deadline:
			over = true
		}
	}
}

// gate makes the named pipe that the job `held` reads, and gives the script two commands:
//
//	reached   waits until that statement is running in DuckDB
//	release   lets it finish
func gate(ts *testscript.TestScript, _ []string) {
	path := ts.MkAbs("gate.csv")
	ts.Check(syscall.Mkfifo(path, 0o600))
	ts.SetCmd("reached", positive(func(ts *testscript.TestScript, _ []string) {
		opened := make(chan *os.File, 1)
		go func() {
			pipe, _ := os.OpenFile(path, os.O_WRONLY, 0) // a nil file fails in release
			opened <- pipe
		}()
		select {
		case pipe := <-opened:
			ts.SetCmd("release", positive(func(ts *testscript.TestScript, _ []string) {
				_, err := pipe.WriteString("1\n")
				ts.Check(errors.Join(err, pipe.Close()))
			}))
		case <-time.After(hung):
			ts.Fatalf("no statement reads the gate")
		}
	}))
}
