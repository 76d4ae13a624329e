package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"sync/atomic"
	"time"

	"medallion-bot/internal/engine"
)

// newTransport returns the transport of one datasource.
func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: 16,
		// Shorter than a load balancer's: a statement sent as it hangs up has an unknown outcome.
		IdleConnTimeout: 30 * time.Second,
	}
}

// NewClient follows no redirect, which would take a secret or a statement elsewhere.
func NewClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Answer is what came of sending a call once.
type Answer struct {
	Status     int   // 0 if no whole reply came
	Err        error // why not
	Connected  bool  // without which nothing was sent
	Header     http.Header
	Body       []byte
	RetryAfter time.Duration
}

// Send sends a request's method, address and headers once, with a payload, and reads the whole reply. It follows no redirect.
func Send(ctx context.Context, transport http.RoundTripper, like *http.Request, payload []byte) (a Answer) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	// With such a body, net/http moves a request to another connection only if the server cannot have acted on it.
	request, err := http.NewRequestWithContext(ctx, like.Method, like.URL.String(), bytes.NewReader(payload))
	if err != nil {
		return Answer{Err: err}
	}
	request.Header = like.Header.Clone()
	response, err := transport.RoundTrip(request)
	if a.Err, a.Connected = err, connected.Load(); err != nil {
		return a
	}
	defer response.Body.Close()
	if a.Body, a.Err = io.ReadAll(response.Body); a.Err != nil {
		return a
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	a.Status, a.Header, a.RetryAfter = response.StatusCode, response.Header, time.Duration(seconds)*time.Second
	return a
}

// Unauthorised reports a 401 or a 403.
func (a Answer) Unauthorised() bool {
	return a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden
}

// turnedAway reports a redirect or a 4xx, which are given in place of acting on a call. A 408 or 499 may come after.
func (a Answer) turnedAway() bool {
	return a.Status >= 300 && a.Status < 499 && a.Status != http.StatusRequestTimeout
}

// MayHaveRun reports whether the server may have acted on the call.
func (a Answer) MayHaveRun() bool { return a.Connected && !a.turnedAway() }

// Lasting reports a failure that only a change of settings will mend.
func (a Answer) Lasting() bool {
	return a.turnedAway() && a.Status != http.StatusTooManyRequests || errors.As(a.Err, new(*tls.CertificateVerificationError))
}

// Failure is the error of a call to the named service. reason goes with the status, if there is one.
func (a Answer) Failure(class engine.Class, service, reason string) *engine.Error {
	switch {
	case a.Status != 0:
		return engine.Errorf(class, "%s answered HTTP %d: %s", service, a.Status, reason)
	case a.Connected:
		return engine.Errorf(class, "the connection to %s was lost: %v", service, a.Err)
	}
	return engine.Errorf(class, "cannot connect to %s: %v", service, a.Err)
}

// Respond gives a driver a successful reply.
func Respond(request *http.Request, body []byte) *http.Response {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body)), Request: request}
}

// Pause waits, unless ctx ends first.
func Pause(ctx context.Context, length time.Duration) (whole bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// Outlast returns a context that ends a while after task does: the time in which a warehouse may confirm a cancel.
func Outlast(task context.Context, by time.Duration) (contact context.Context, release func()) {
	contact, giveUp := context.WithCancel(context.Background())
	stop := context.AfterFunc(task, func() {
		Pause(contact, by)
		giveUp()
	})
	return contact, func() {
		stop()
		giveUp()
	}
}
