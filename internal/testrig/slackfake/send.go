package slackfake

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"time"
)

// Envelope is one delivery to the app. Sending it again is a retry.
type Envelope struct {
	TS    string // of the message, when it is about one
	Retry int

	kind    string // as Socket Mode names it
	payload object
}

// SendOverHTTP makes Send call the app's handler with signed requests, in place of Socket Mode.
// For an app in another process, pass an httputil.ReverseProxy.
func (s *Server) SendOverHTTP(app http.Handler) {
	defer s.write()()
	s.target = app
}

// Send delivers an envelope, and returns nil when the app has acknowledged it within Slack's three seconds.
// In Socket Mode it first waits for the app to connect.
func (s *Server) Send(ctx context.Context, e Envelope) error {
	unlock := s.read()
	app := s.target
	unlock()
	if app != nil {
		return sendHTTP(ctx, app, e)
	}
	return s.sendSocket(ctx, e)
}

const ackWithin = 3 * time.Second

var errLate = errors.New("not acknowledged within 3 s")

func sendHTTP(ctx context.Context, app http.Handler, e Envelope) error {
	ctx, cancel := context.WithTimeout(ctx, ackWithin)
	defer cancel()
	answer := httptest.NewRecorder()
	app.ServeHTTP(answer, e.Request(SigningSecret, time.Now()).WithContext(ctx))
	switch {
	case ctx.Err() != nil:
		return errLate
	case answer.Code != http.StatusOK:
		return fmt.Errorf("the app answered %d: %s", answer.Code, answer.Body)
	}
	return nil
}

func (s *Server) sendSocket(ctx context.Context, e Envelope) error {
	var sock *socket
	if err := s.Wait(ctx, func() bool {
		defer s.read()()
		if len(s.sockets) > 0 {
			sock = s.sockets[len(s.sockets)-1]
		}
		return sock != nil
	}); err != nil {
		return err
	}
	unlock := s.read()
	id, acked := s.newID("envelope-"), make(chan struct{})
	s.acks[id] = acked
	unlock()

	sock.send(object{"type": e.kind, "envelope_id": id, "payload": e.payload, "retry_attempt": e.Retry})
	select {
	case <-acked:
		return nil
	case <-time.After(ackWithin):
		return errLate
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Request is the envelope as Slack would post it at a given time.
func (e Envelope) Request(secret string, at time.Time) *http.Request {
	body, _ := json.Marshal(e.payload) // it holds only JSON's own types
	path, contentType := "/slack/events", "application/json"
	if e.kind != "events_api" {
		form := url.Values{"payload": {string(body)}}
		path, contentType = "/slack/interactions", "application/x-www-form-urlencoded"
		if e.kind == "slash_commands" {
			form, path = url.Values{}, "/slack/commands"
			for name, value := range e.payload {
				form.Set(name, fmt.Sprint(value))
			}
		}
		body = []byte(form.Encode())
	}
	stamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%s:%s", stamp, body)

	r := httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	r.Header.Set("X-Slack-Request-Timestamp", stamp)
	r.Header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
	if e.Retry > 0 {
		r.Header.Set("X-Slack-Retry-Num", strconv.Itoa(e.Retry))
	}
	return r
}
