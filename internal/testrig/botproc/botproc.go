// Package botproc runs the real binary as a server, for tests and benchmarks that must kill or time it.
package botproc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"medallion-bot/internal/testrig"
)

// Build compiles the bot into dir, and returns the binary's path. It must be called inside the module.
func Build(dir string) (string, error) {
	binary := filepath.Join(dir, "bot")
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", binary, "medallion-bot/cmd/bot").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the bot: %w\n%s", err, out)
	}
	return binary, nil
}

// Server is one `bot serve` process.
type Server struct {
	URL     string
	Token   string
	Startup time.Duration // from exec until it listens, with recovery done

	cmd    *exec.Cmd
	client *http.Client
}

// Serve starts the binary on dir/bot.yaml and a free loopback port, and returns when it is ready. token is one of its API tokens.
func Serve(binary, dir, token string, log io.Writer) (*Server, error) {
	cmd := exec.Command(binary, "serve", "--json", "--listen", "127.0.0.1:0", "--config", filepath.Join(dir, "bot.yaml"))
	cmd.Stderr, cmd.SysProcAttr = log, testrig.DyingWithParent(syscall.SIGKILL)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &Server{Token: token, cmd: cmd, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, ExpectContinueTimeout: time.Minute}}}
	var ready struct{ Listen, Text string }
	if err := json.NewDecoder(stdout).Decode(&ready); err != nil || ready.Listen == "" {
		s.Kill()
		return nil, errors.Join(fmt.Errorf("the bot did not start: %s", ready.Text), err)
	}
	s.URL, s.Startup = "http://"+ready.Listen, time.Since(began)
	return s, nil
}

// PID is the process's id.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Kill is kill -9, and returns when the process is gone.
func (s *Server) Kill() { _ = s.end(syscall.SIGKILL) } // the error says only that it was killed

// Stop is SIGTERM, and returns when the process has exited.
func (s *Server) Stop() error { return s.end(syscall.SIGTERM) }

func (s *Server) end(signal syscall.Signal) error {
	defer s.client.CloseIdleConnections()
	return errors.Join(s.cmd.Process.Signal(signal), s.cmd.Wait())
}

// Call is one HTTP request. The server's token goes with it, unless Header has an Authorization.
type Call struct {
	Method, Path string
	Body         string
	Header       http.Header
}

// StatusError is an answer outside 2xx.
type StatusError struct {
	Status int
	Body   string
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Body) }

// Do returns the body of a 2xx answer.
func (s *Server) Do(ctx context.Context, call Call) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, call.Method, s.URL+call.Path, bytes.NewReader([]byte(call.Body)))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.Token)
	request.Header.Set("Content-Type", "application/json")
	for name, values := range call.Header {
		request.Header[name] = values
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = &StatusError{response.StatusCode, string(body)}
	}
	return body, err
}

// JSON is Do, with the answer decoded.
func JSON[T any](ctx context.Context, s *Server, call Call) (answer T, err error) {
	body, err := s.Do(ctx, call)
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	return answer, err
}
