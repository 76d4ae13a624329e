package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"medallion-bot/internal/testrig/slackfake"
)

// The scripts in testdata use the bot as a person or a shell script does, each command in a process of its own.

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"bot": main}) }

func commands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, run := range map[string]func(*testscript.TestScript, []string){
		"exits": exits, "json": jsonLines, "nowhere": nowhere, "private": private, "get": get, "example": example,
		"set-format": setFormat, "fake-slack": fakeSlack, "dead-server": deadServer,
		"start": start, "serve": serve, "gate": gate,
	} {
		commands[name] = positive(run)
	}
	return commands
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata", Cmds: commands(), RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TZ", "UTC")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			script := strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")
			if example, named := strings.CutPrefix(script, "example-"); named {
				return os.CopyFS(env.WorkDir, os.DirFS("../../examples/"+example))
			}
			if strings.HasPrefix(script, "new-") {
				return nil // it begins with no bot.yaml
			}
			return os.CopyFS(env.WorkDir, os.DirFS("testdata/folder"))
		},
	})
}

func positive(run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		run(ts, args)
	}
}

// exits STATUS PROGRAM ARG… is exec, with the exact exit status.
func exits(ts *testscript.TestScript, args []string) {
	checkStatus(ts, ts.Exec(args[1], args[2:]...), args[0])
}

func checkStatus(ts *testscript.TestScript, err error, want string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != want {
		ts.Fatalf("the exit status is %d, want %s", status, want)
	}
}

// json N checks that standard output is N lines, each a JSON object.
func jsonLines(ts *testscript.TestScript, args []string) {
	n := 0
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		if n++; !strings.HasPrefix(line, "{") || !json.Valid([]byte(line)) {
			ts.Fatalf("not a JSON object: %q", line)
		}
	}
	if strconv.Itoa(n) != args[0] {
		ts.Fatalf("%d lines of JSON, want %s", n, args[0])
	}
}

// nowhere TEXT… checks the last command's output, and every file of the script's folder.
func nowhere(ts *testscript.TestScript, texts []string) {
	check := func(name string) {
		content := []byte(ts.ReadFile(name))
		for _, text := range texts {
			if bytes.Contains(content, []byte(text)) {
				ts.Fatalf("%s holds %q", name, text)
			}
		}
	}
	check("stdout")
	check("stderr")
	ts.Check(filepath.WalkDir(ts.MkAbs("."), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			check(path)
		}
		return err
	}))
}

// private PATH… checks that only the owner has any right to each.
func private(ts *testscript.TestScript, paths []string) {
	for _, path := range paths {
		info, err := os.Stat(ts.MkAbs(path))
		ts.Check(err)
		if info.Mode().Perm()&0o077 != 0 {
			ts.Fatalf("%s has the mode %v", path, info.Mode())
		}
	}
}

// get PATH [TOKEN-FILE] prints the status and body that the script's server answers with.
func get(ts *testscript.TestScript, args []string) {
	request, err := http.NewRequest(http.MethodGet, ts.Getenv("URL")+args[0], nil)
	ts.Check(err)
	if len(args) > 1 {
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(ts.ReadFile(args[1])))
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), io.MultiReader(strings.NewReader(response.Status+"\n"), response.Body))
	ts.Check(err)
}

// example PAGE FILE saves the first YAML that a page of the manual prints.
func example(ts *testscript.TestScript, args []string) {
	page, err := os.ReadFile(filepath.Join("../..", args[0]))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1], 0o600))
}

// set-format FILE DIGIT makes a store look as if another release had written it. bbolt keeps a key and its value side by side.
func setFormat(ts *testscript.TestScript, args []string) {
	changed := regexp.MustCompile(`format\d`).ReplaceAllString(ts.ReadFile(args[0]), "format"+args[1])
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(changed), 0o600))
}

// fake-slack sets SLACK_URL, SLACK_BOT_TOKEN, SLACK_APP_TOKEN and SLACK_CHANNEL.
func fakeSlack(ts *testscript.TestScript, _ []string) {
	slack, err := slackfake.New(slackfake.Options{})
	ts.Check(err)
	ts.Defer(slack.Close)
	ts.Setenv("SLACK_URL", slack.APIURL())
	ts.Setenv("SLACK_BOT_TOKEN", slackfake.BotToken)
	ts.Setenv("SLACK_APP_TOKEN", slackfake.AppToken)
	ts.Setenv("SLACK_CHANNEL", slackfake.Channel)
}

// dead-server sets DEAD_PORT to a loopback port that hangs up on everyone.
func deadServer(ts *testscript.TestScript, _ []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Defer(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	ts.Setenv("DEAD_PORT", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
}
