package httpkit

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"
)

const (
	// WriteTimeout is how long a client has to take a reply, or one event.
	WriteTimeout = 2 * time.Minute

	heartbeat = 15 * time.Second
	// A stream rests after each event for shortestRest, or for restFactor times what the event took to make.
	shortestRest = 100 * time.Millisecond
	restFactor   = 10
)

type shutdownKey struct{}

// EndWaitsOnShutdown makes the server's Shutdown end every context from UntilShutdown.
// Requests that are doing work, and not just waiting, are left to finish.
func EndWaitsOnShutdown(server *http.Server) {
	serving, stop := context.WithCancel(context.Background())
	server.RegisterOnShutdown(stop)
	server.BaseContext = func(net.Listener) context.Context {
		return context.WithValue(context.Background(), shutdownKey{}, serving)
	}
}

// UntilShutdown returns a request's context that also ends when the server begins to shut down.
func UntilShutdown(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	serving, ok := ctx.Value(shutdownKey{}).(context.Context)
	if !ok {
		return ctx, cancel
	}
	release := context.AfterFunc(serving, cancel)
	return ctx, func() { release(); cancel() }
}

// RenewWriteDeadline gives the client WriteTimeout from now, after the handler has spent time waiting.
func RenewWriteDeadline(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(WriteTimeout)) // a writer without deadlines needs none
}

// Event is the present state of what a stream follows.
type Event struct {
	Name  string
	Data  any // sent as JSON
	Last  bool
	Stale time.Duration // if set, read again after this long even if nothing changed
}

// Stream sends the present state as a server-sent event, and again after each change, until the last.
// Changes that come while it writes or rests merge, so a slow client sees fewer events and delays nobody.
// An error means that the first read failed, and nothing was written.
func Stream(w http.ResponseWriter, r *http.Request, changed <-chan struct{}, read func() (Event, error)) error {
	ctx, cancel := UntilShutdown(r.Context())
	defer cancel()
	began := time.Now()
	event, err := read()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	for err == nil {
		rest := max(shortestRest, restFactor*time.Since(began))
		if !sendEvent(w, event) || event.Last || !awaitChange(ctx, w, changed, rest, event.Stale) {
			break
		}
		began = time.Now()
		event, err = read()
	}
	return nil
}

func sendEvent(w http.ResponseWriter, event Event) bool {
	data, err := json.Marshal(event.Data)
	return err == nil && send(w, "event: %s\ndata: %s\n\n", event.Name, data)
}

func send(w http.ResponseWriter, format string, args ...any) bool {
	RenewWriteDeadline(w)
	_, err := fmt.Fprintf(w, format, args...)
	return err == nil && http.NewResponseController(w).Flush() == nil
}

// awaitChange reports whether there is something new to send.
func awaitChange(ctx context.Context, w http.ResponseWriter, changed <-chan struct{}, rest, stale time.Duration) bool {
	var expired <-chan time.Time
	if stale > 0 {
		expired = time.After(stale)
	}
	select {
	case <-time.After(rest):
	case <-ctx.Done():
		return false
	}
	for {
		select {
		case <-changed:
			return true
		case <-expired:
			return true
		case <-ctx.Done():
			return false
		case <-time.After(heartbeat):
			if !send(w, ": waiting\n\n") {
				return false
			}
		}
	}
}
