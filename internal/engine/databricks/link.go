package databricks

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/databricks/wire"
)

// The Thrift calls that the link treats specially.
const (
	openSession      = "OpenSession"
	executeStatement = "ExecuteStatement"
	pollStatement    = "GetOperationStatus"
	cancelStatement  = "CancelOperation"
	fetchResults     = "FetchResults"
)

const (
	maxPause        = 30 * time.Second
	attemptsIfDown  = 3 // for a call that nothing running depends on
	pendingState    = 7 // of TOperationState
	operationStatus = 2 // field of TGetOperationStatusResp
)

// link carries one session's calls. It alone decides what is sent again, and it sees what the
// driver hides: whether a call left this machine, and how a cancelled statement really ended.
// The driver calls it on the goroutine that called the driver.
type link struct {
	warehouse *warehouse
	waiting   waitingNotice

	task      context.Context // when it ends, the statement is to be cancelled
	contact   context.Context // when it ends, calls are given up
	cancelled bool            // the warehouse has taken the cancel
	failure   *engine.Error   // why a call failed; the driver drops some errors and reclasses others
}

// begin starts one use of the driver.
func (l *link) begin(task, contact context.Context) {
	l.task, l.contact, l.cancelled, l.failure = task, contact, false, nil
}

func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		defer request.Body.Close()
	}
	// Telemetry is on if a feature flag says so. Neither the question nor a report leaves.
	// An error status here would make net/http log a line for every session.
	if request.Header.Get("Content-Type") != "application/x-thrift" {
		return respond(request, []byte(`{"flags": []}`)), nil
	}
	call, err := wire.Read(request.Body)
	if err != nil {
		return nil, err
	}
	if call.Method == pollStatement && l.task.Err() != nil && !l.cancelled {
		// The two requests have the same fields. The driver goes on polling, and so learns the outcome.
		cancel := call
		cancel.Method = cancelStatement
		l.cancelled = l.send(request, cancel.Bytes(), nil).status == http.StatusOK
	}
	body, failure := l.deliver(request, call)
	if failure != nil {
		if !strings.HasPrefix(call.Method, "Close") { // tidying up changes no outcome
			l.failure = l.warehouse.credentials.scrub(failure)
		}
		return nil, failure
	}
	if call.Method != openSession {
		l.waiting.set(reasonIn(call.Method, body))
	}
	return respond(request, body), nil
}

func respond(request *http.Request, body []byte) *http.Response {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body)), Request: request}
}

func reasonIn(method string, body []byte) string {
	if method == pollStatement {
		if reply, err := wire.Read(bytes.NewReader(body)); err == nil && reply.Body.At(0, operationStatus).Equal(wire.Int32(pendingState)) {
			return statementQueued
		}
	}
	return ""
}

// deliver sends a call, and again for as long as that is both safe and worth it.
func (l *link) deliver(request *http.Request, call wire.Message) ([]byte, *engine.Error) {
	patience := l.warehouse.patience
	payload, began, pause := call.Bytes(), time.Now(), patience.firstPause
	interrupted := l.contact
	if call.Method == executeStatement {
		interrupted = l.task // nothing is running between its attempts
	}
	var refused *oauth2.Token
	for attempt := 1; ; attempt++ {
		a := l.send(request, payload, refused)
		reason, again := contactLost, false
		switch {
		case a.status == http.StatusOK:
			return a.body, nil
		case a.unauthorised() && refused == nil && l.warehouse.credentials.oauth != nil:
			refused = a.token
			continue
		case a.status == http.StatusTooManyRequests:
			reason, again = rateLimited, time.Since(began) < patience.busy
		case a.status == http.StatusServiceUnavailable && call.Method == openSession:
			reason, again = warehouseStarting, time.Since(began) < patience.busy
		case a.lasting():
		case a.mayHaveRun() && (call.Method == executeStatement || call.Method == fetchResults): // a second fetch would skip a page
		case call.Method == pollStatement:
			again = time.Since(began) < patience.contact
		default:
			again = attempt < attemptsIfDown
		}
		if !again {
			return nil, a.failure(call.Method)
		}
		l.waiting.set(reason)
		select {
		case <-interrupted.Done():
			return nil, a.failure(call.Method)
		case <-time.After(min(max(pause, a.retryAfter), maxPause)):
			pause = min(2*pause, maxPause)
		}
	}
}

// answer is what came of sending a call once.
type answer struct {
	status     int   // 0 if no whole reply came
	err        error // why not
	connected  bool  // without which nothing was sent
	body       []byte
	reason     string
	retryAfter time.Duration
	token      *oauth2.Token
}

func (l *link) send(request *http.Request, payload []byte, refused *oauth2.Token) (a answer) {
	if a.token, a.err = l.warehouse.credentials.token(l.contact, refused); a.err != nil {
		return a
	}
	ctx, release := context.WithTimeout(l.contact, l.warehouse.patience.busy)
	defer release()
	var connected atomic.Bool
	request = request.Clone(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	// With GetBody, net/http moves a request to another connection only if the server cannot have acted on it.
	if payload != nil {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(payload)), nil }
		request.Body, _ = request.GetBody()
		request.ContentLength = int64(len(payload))
	}
	a.token.SetAuthHeader(request)
	response, err := l.warehouse.transport.RoundTrip(request)
	if a.err, a.connected = err, connected.Load(); err != nil {
		return a
	}
	defer response.Body.Close()
	if a.body, a.err = io.ReadAll(response.Body); a.err != nil {
		return a
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	a.status, a.retryAfter = response.StatusCode, time.Duration(seconds)*time.Second
	a.reason = hide(cmp.Or(response.Header.Get("X-Databricks-Reason-Phrase"), response.Header.Get("X-Thriftserver-Error-Message"),
		http.StatusText(a.status)), a.token.AccessToken)
	return a
}

func (a answer) unauthorised() bool {
	return a.status == http.StatusUnauthorized || a.status == http.StatusForbidden
}

// turnedAway reports a redirect or a 4xx, which are given in place of acting on a call. A 408 or 499 may come after.
func (a answer) turnedAway() bool {
	return a.status >= 300 && a.status < 499 && a.status != http.StatusRequestTimeout
}

func (a answer) mayHaveRun() bool { return a.connected && !a.turnedAway() }

// lasting reports a failure that only a change of settings will mend.
func (a answer) lasting() bool {
	return a.turnedAway() && a.status != http.StatusTooManyRequests ||
		errors.Is(a.err, errSignInRefused) || errors.As(a.err, new(*tls.CertificateVerificationError))
}

func (a answer) failure(method string) *engine.Error {
	class := engine.Transient
	switch {
	case method == pollStatement, method == executeStatement && a.mayHaveRun():
		class = engine.OutcomeUnknown
	case a.lasting():
		class = engine.SQLError
	}
	var failure *engine.Error
	switch {
	case a.unauthorised():
		failure = engine.Errorf(class, "Databricks refused the credentials, which may have expired (HTTP %d: %s)", a.status, a.reason)
		failure.Code = "28000"
	case a.status != 0:
		failure = engine.Errorf(class, "Databricks answered HTTP %d: %s", a.status, a.reason)
	case a.connected:
		failure = engine.Errorf(class, "the connection to Databricks was lost: %v", a.err)
	default:
		failure = engine.Errorf(class, "cannot connect to Databricks: %v", a.err)
	}
	return failure
}
