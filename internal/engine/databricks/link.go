package databricks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"medallion-bot/internal/engine"
	"medallion-bot/internal/engine/databricks/wire"
	"medallion-bot/internal/engine/remote"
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
	pendingState    = 7 // of TOperationState
	operationStatus = 2 // field of TGetOperationStatusResp
)

// link carries one session's calls. It alone decides what is sent again, and it sees what the
// driver hides: whether a call left this machine, and how a cancelled statement really ended.
// The driver calls it on the goroutine that called the driver.
type link struct {
	warehouse *warehouse
	waiting   engine.Notice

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
		return remote.Respond(request, []byte(`{"flags": []}`)), nil
	}
	call, err := wire.Read(request.Body)
	if err != nil {
		return nil, err
	}
	if call.Method == pollStatement && l.task.Err() != nil && !l.cancelled {
		// The two requests have the same fields. The driver goes on polling, and so learns the outcome.
		cancel := call
		cancel.Method = cancelStatement
		l.cancelled = l.warehouse.send(l.contact, request, cancel.Bytes()).Status == http.StatusOK
	}
	body, failure := l.deliver(request, call)
	if failure != nil {
		if !strings.HasPrefix(call.Method, "Close") { // tidying up changes no outcome
			l.failure = l.warehouse.credentials.scrub(failure)
		}
		return nil, failure
	}
	if call.Method != openSession {
		l.waiting.Set(reasonIn(call.Method, body))
	}
	return remote.Respond(request, body), nil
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
	patience := l.warehouse.Patience
	payload, began, pause := call.Bytes(), time.Now(), patience.FirstPause
	interrupted := l.contact
	if call.Method == executeStatement {
		interrupted = l.task // nothing is running between its attempts
	}
	for attempt := 1; ; attempt++ {
		a := l.warehouse.send(l.contact, request, payload)
		reason, again := contactLost, false
		switch {
		case a.Status == http.StatusOK:
			return a.Body, nil
		case a.Status == http.StatusTooManyRequests:
			reason, again = rateLimited, time.Since(began) < patience.Busy
		case a.Status == http.StatusServiceUnavailable && call.Method == openSession:
			reason, again = warehouseStarting, time.Since(began) < patience.Busy
		case a.lasting():
		case a.MayHaveRun() && (call.Method == executeStatement || call.Method == fetchResults): // a second fetch would skip a page
		case call.Method == pollStatement:
			again = time.Since(began) < patience.Contact
		default:
			again = attempt < remote.AttemptsIfDown
		}
		if !again {
			return nil, a.failure(call.Method)
		}
		l.waiting.Set(reason)
		if !remote.Pause(interrupted, min(max(pause, a.RetryAfter), maxPause)) {
			return nil, a.failure(call.Method)
		}
		pause = min(2*pause, maxPause)
	}
}

// answer is what came of sending a call once.
type answer struct {
	remote.Answer
	reason string
	token  *oauth2.Token
}

// send repeats a call only if its OAuth token is refused: once, with a new one.
func (w *warehouse) send(ctx context.Context, request *http.Request, payload []byte) answer {
	a := w.sendSigned(ctx, request, payload, nil)
	if a.Unauthorised() && w.credentials.oauth != nil {
		return w.sendSigned(ctx, request, payload, a.token)
	}
	return a
}

func (w *warehouse) sendSigned(ctx context.Context, request *http.Request, payload []byte, refused *oauth2.Token) (a answer) {
	if a.token, a.Err = w.credentials.token(ctx, refused); a.Err != nil {
		return a
	}
	ctx, release := context.WithTimeout(ctx, w.Patience.Reply)
	defer release()
	request = request.Clone(ctx)
	a.token.SetAuthHeader(request)
	a.Answer = remote.Send(ctx, w.Transport, request, payload)
	a.reason = hide(cmp.Or(a.Header.Get("X-Databricks-Reason-Phrase"), a.Header.Get("X-Thriftserver-Error-Message"),
		http.StatusText(a.Status)), a.token.AccessToken)
	return a
}

func (a answer) lasting() bool { return a.Lasting() || errors.Is(a.Err, errSignInRefused) }

func (a answer) failure(method string) *engine.Error {
	class := engine.Transient
	switch {
	case method == pollStatement, method == executeStatement && a.MayHaveRun():
		class = engine.OutcomeUnknown
	case a.lasting():
		class = engine.SQLError
	}
	switch {
	case a.Unauthorised():
		failure := engine.Errorf(class, "Databricks refused the credentials, which may have expired (HTTP %d: %s)", a.Status, a.reason)
		failure.Code = "28000"
		return failure
	case a.Status == http.StatusBadRequest && strings.Contains(a.reason+string(a.Body), "not supported for Thrift"):
		return engine.Errorf(class, "this warehouse refuses Thrift, as Lakehouse//RT warehouses do. Set http_path to another SQL warehouse")
	}
	return a.Failure(class, "Databricks", a.reason)
}
