package snowflake

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/remote"
)

// The calls that the link treats specially.
const (
	submitPath = "/queries/v1/query-request"
	abortPath  = "/queries/v1/abort-request"
	closePath  = "/session"
)

const maxPause = 10 * time.Second

// link carries the driver's calls. It alone decides what is sent again, and it cancels statements: the driver would
// report a cancel without knowing whether it came in time.
type link struct{ *remote.Warehouse }

// call is one use of the driver. It reaches the link in the context of each request.
type call struct {
	task    context.Context // when it ends, the statement is to be cancelled
	contact context.Context // when it ends, requests are given up

	accepted   bool // Snowflake has the statement, so trouble from now on leaves its outcome unknown
	latest     atomic.Pointer[http.Header]
	cancelling sync.Once
}

type callKey struct{}

func withCall(ctx context.Context, c *call) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}

// RoundTrip gives the driver a whole reply, or an *engine.Error.
func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("CLIENT_APP_ID") == "" { // for cloud storage, which holds large results and staged files
		return l.Transport.RoundTrip(request)
	}
	var payload []byte
	if request.Body != nil {
		payload, _ = io.ReadAll(request.Body) // from memory
		_ = request.Body.Close()
	}
	if strings.HasPrefix(request.URL.Path, "/telemetry") { // the server can turn it on, whatever the session asked for
		return remote.Respond(request, []byte(`{"success": true}`)), nil
	}
	c, ok := request.Context().Value(callKey{}).(*call)
	if !ok || request.URL.Path == closePath {
		ctx, release := context.WithTimeout(context.Background(), l.Patience.Closing)
		defer release()
		c = &call{task: ctx, contact: ctx}
	}
	if request.URL.Path == submitPath || request.Method == http.MethodGet { // the others may not have the session's token
		c.latest.Store(&request.Header)
	}
	if request.URL.Path == submitPath {
		c.cancelling.Do(func() { go l.cancelWhenAsked(c, *request.URL) })
	}
	body, err := l.deliver(c, request, payload)
	if err != nil {
		return nil, err
	}
	return remote.Respond(request, body), nil
}

var errBrokenReply = errors.New("the reply was cut short, or is not Snowflake's")

// deliver sends a request, and again for as long as that is both safe and worth it.
func (l *link) deliver(c *call, request *http.Request, payload []byte) ([]byte, error) {
	submits := request.URL.Path == submitPath
	if submits {
		c.accepted = false // the driver submits again only after a reply that says the token had expired
	}
	interrupted := c.task
	if c.accepted {
		interrupted = c.contact
	}
	for attempt, began, pause := 1, time.Now(), l.Patience.FirstPause; ; attempt, pause = attempt+1, min(2*pause, maxPause) {
		if interrupted.Err() != nil {
			return nil, c.failure(remote.Answer{Err: interrupted.Err()}, c.accepted)
		}
		a := l.send(c.contact, request, payload)
		var reply struct {
			Success *bool
			Code    string
		}
		if a.Status == http.StatusOK && (json.Unmarshal(a.Body, &reply) != nil || reply.Success == nil) {
			a.Status, a.Err = 0, errBrokenReply
		}
		if a.Status == http.StatusOK {
			c.accepted = c.accepted || submits && !strings.HasPrefix(reply.Code, sessionCodes)
			return a.Body, nil
		}
		inDoubt := c.accepted || submits && a.MayHaveRun()
		again := !inDoubt && attempt < remote.AttemptsIfDown || c.accepted && time.Since(began) < l.Patience.Contact
		if !again || a.Lasting() {
			return nil, c.failure(a, inDoubt)
		}
		remote.Pause(interrupted, min(max(pause, a.RetryAfter), maxPause))
	}
}

func (l *link) send(ctx context.Context, request *http.Request, payload []byte) remote.Answer {
	ctx, release := context.WithTimeout(ctx, l.Patience.Reply)
	defer release()
	return remote.Send(ctx, l.Transport, request, payload)
}

// cancelWhenAsked asks Snowflake to stop a statement until its reply has come, which then says how it really ended.
// One request would not do: it may overtake the statement.
func (l *link) cancelWhenAsked(c *call, address url.URL) {
	select {
	case <-c.task.Done():
	case <-c.contact.Done():
		return
	}
	payload, _ := json.Marshal(map[string]string{"requestId": address.Query().Get("requestId")}) // of strings
	address.Path = abortPath
	for pause := l.Patience.FirstPause; c.contact.Err() == nil; pause = min(2*pause, maxPause) {
		address.RawQuery = "requestId=" + sf.NewUUID().String()
		l.send(c.contact, &http.Request{Method: http.MethodPost, URL: &address, Header: *c.latest.Load()}, payload)
		remote.Pause(c.contact, pause)
	}
}

func (c *call) failure(a remote.Answer, inDoubt bool) *engine.Error {
	class := engine.Transient
	switch {
	case inDoubt && c.contact.Err() != nil:
		return engine.Errorf(engine.OutcomeUnknown, "Snowflake did not confirm that the statement was cancelled")
	case inDoubt:
		class = engine.OutcomeUnknown
	case c.task.Err() != nil:
		return engine.StoppedError()
	case a.Lasting():
		class = engine.SQLError
	}
	if a.Status != 0 && a.Lasting() {
		return a.Failure(class, "Snowflake", "check account and host")
	}
	return a.Failure(class, "Snowflake", http.StatusText(a.Status))
}
