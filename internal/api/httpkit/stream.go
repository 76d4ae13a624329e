package httpkit

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"medallion-bot/internal/fault"
)

const (
	heartbeat = 15 * time.Second
	// After each event a feed rests, so that all feeds together take about a restFactor-th of one core.
	shortestRest, longestRest = 100 * time.Millisecond, 10 * time.Second
	restFactor                = 10
	// A write's own time says more of the client than of its cost, so that is estimated.
	costPerWrite, costPerByte = 20 * time.Microsecond, 2 * time.Nanosecond
)

// Event is the present state of what a stream follows.
type Event struct {
	Name  string
	Data  any // sent as JSON
	Last  bool
	Stale time.Duration // if set, read again after this long even if nothing changed
}

// Watcher tells when a run or back-fill changes, and when it has ended.
type Watcher interface {
	Watch(id string) (changed <-chan struct{}, stop func())
	Wait(ctx context.Context, id string) error
}

// Topic is what a stream follows. Streams with equal topics must be entitled to the same events, since they share them.
type Topic struct{ ID, Audience string }

// Streams serves server-sent events. Each is read and encoded once for all the streams on its topic.
type Streams struct {
	Watcher Watcher
	Log     *slog.Logger

	mu    sync.Mutex
	feeds map[Topic]*feed
}

type feed struct {
	readers int
	latest  *frame
	stop    context.CancelFunc
}

// frame is an encoded event. Its fields are set once ready is closed, and the last has no next.
type frame struct {
	ready chan struct{}
	text  []byte
	err   error
	next  *frame
}

// Serve sends the present state, and again after each change, until the last. Changes that come while it writes or
// rests merge, so a slow client sees fewer events and delays nobody. An error means that nothing was written.
func (s *Streams) Serve(w http.ResponseWriter, r *http.Request, topic Topic, read func() (Event, error)) error {
	ctx, cancel := UntilShutdown(r.Context())
	defer cancel()
	f := s.join(topic, read)
	defer s.leave(topic, f)
	at := s.latest(f)
	if <-at.ready; at.err != nil {
		return at.err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	for at.err == nil && send(w, at.text) && at.next != nil && await(ctx, w, at.next.ready) {
		at = s.latest(f)
	}
	return nil
}

func (s *Streams) join(topic Topic, read func() (Event, error)) *feed {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.feeds == nil {
		s.feeds = map[Topic]*feed{}
	}
	f := s.feeds[topic]
	if f == nil {
		ctx, stop := context.WithCancel(context.Background())
		f = &feed{latest: &frame{ready: make(chan struct{})}, stop: stop}
		s.feeds[topic] = f
		go s.produce(ctx, topic, f, f.latest, read)
	}
	f.readers++
	return f
}

func (s *Streams) leave(topic Topic, f *feed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.readers--; f.readers == 0 {
		f.stop()
		s.retire(topic, f)
	}
}

func (s *Streams) retire(topic Topic, f *feed) {
	if s.feeds[topic] == f {
		delete(s.feeds, topic)
	}
}

func (s *Streams) latest(f *feed) *frame {
	s.mu.Lock()
	defer s.mu.Unlock()
	return f.latest
}

func (s *Streams) produce(ctx context.Context, topic Topic, f *feed, at *frame, read func() (Event, error)) {
	changed, stop := s.Watcher.Watch(topic.ID)
	defer stop()
	for ; ctx.Err() == nil; at = at.next {
		began := time.Now()
		event := at.fill(s.Log, read)
		s.mu.Lock()
		if f.latest = at; at.next == nil {
			s.retire(topic, f) // a back-fill that has ended may be resumed
		}
		cost := time.Since(began) + time.Duration(f.readers)*(costPerWrite+time.Duration(len(at.text))*costPerByte)
		rest := min(longestRest, max(shortestRest, restFactor*cost*time.Duration(len(s.feeds))))
		s.mu.Unlock()
		if close(at.ready); at.next == nil {
			return
		}
		s.pause(ctx, topic.ID, changed, rest, event.Stale)
	}
}

func (at *frame) fill(log *slog.Logger, read func() (Event, error)) (event Event) {
	var data []byte
	at.err = fault.From(nil) // unless read returns
	fault.Contain(log, "an event stream", func() {
		if event, at.err = read(); at.err == nil {
			data, at.err = json.Marshal(event.Data)
		}
	})
	if at.text = fmt.Appendf(nil, "event: %s\ndata: %s\n\n", event.Name, data); at.err == nil && !event.Last {
		at.next = &frame{ready: make(chan struct{})}
	}
	return event
}

// pause rests, though not past the subject's end, and then waits until there is something new to send.
func (s *Streams) pause(ctx context.Context, id string, changed <-chan struct{}, rest, stale time.Duration) {
	var expired <-chan time.Time
	if stale > 0 {
		expired = time.After(stale)
	}
	resting, cancel := context.WithTimeout(ctx, rest)
	defer cancel()
	_ = s.Watcher.Wait(resting, id) // whatever ends the rest, the next read says how things stand
	select {
	case <-changed:
	case <-expired:
	case <-ctx.Done():
	}
}

func send(w http.ResponseWriter, text []byte) bool {
	RenewWriteDeadline(w)
	_, err := w.Write(text)
	return err == nil && http.NewResponseController(w).Flush() == nil
}

// await keeps the link open until ready is closed. It is false if the client or the server has gone.
func await(ctx context.Context, w http.ResponseWriter, ready <-chan struct{}) bool {
	for {
		select {
		case <-ready:
			return true
		case <-ctx.Done():
			return false
		case <-time.After(heartbeat):
			if !send(w, []byte(": waiting\n\n")) {
				return false
			}
		}
	}
}
