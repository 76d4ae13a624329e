package local

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"medallion-bot/internal/core"
	"medallion-bot/internal/fault"
	"medallion-bot/internal/report"
)

const (
	// longestCall is far above the longest command line that a system allows.
	longestCall = 16 << 20
	// stallWait is how long a guest may take to send its call, or to read one answer.
	stallWait = 30 * time.Second
	// acceptRest follows a failure to accept, such as running out of file descriptors.
	acceptRest = 100 * time.Millisecond
)

// Host holds the store, and serves other commands on the socket beside it.
type Host struct {
	*core.Core
	dir  string
	self Holder

	ctx    context.Context // ends every guest's call
	cancel context.CancelFunc
	guests sync.WaitGroup
	// calls is held for reading through each guest's call, except a follow: a follower can carry on with the next holder.
	calls sync.RWMutex

	mu      sync.Mutex
	socket  *socket
	leaving bool
	started bool // a guest has started something since Leave last looked
}

func newHost(c *core.Core, dir, command string) *Host {
	h := &Host{Core: c, dir: dir, self: Holder{PID: os.Getpid(), Command: command, Since: time.Now().UnixNano()}}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	return h
}

func (h *Host) direct() direct { return direct{h.Dispatcher, h.self} }

// open starts serving guests, unless it has already, or is leaving.
func (h *Host) open() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.socket != nil || h.leaving {
		return nil
	}
	listener, err := listen(h.dir)
	if err != nil {
		return err
	}
	h.socket = listener
	h.guests.Go(func() {
		for {
			conn, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(acceptRest)
			default:
				h.guests.Go(func() { h.serve(conn) })
			}
		}
	})
	return nil
}

func (h *Host) isLeaving() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.leaving
}

// serve answers one guest. Hanging up before the last answer tells it to find the next holder.
func (h *Host) serve(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(h.ctx, func() { conn.Close() })()
	encoder := json.NewEncoder(conn)
	send := func(message any) error {
		return errors.Join(conn.SetWriteDeadline(time.Now().Add(stallWait)), encoder.Encode(message))
	}
	var c call
	if send(greeting{Holder: h.self, Leaving: h.isLeaving()}) != nil || conn.SetReadDeadline(time.Now().Add(stallWait)) != nil ||
		json.NewDecoder(io.LimitReader(conn, longestCall)).Decode(&c) != nil || conn.SetReadDeadline(time.Time{}) != nil {
		return
	}
	if c.Operation != opFollow {
		h.calls.RLock()
		defer h.calls.RUnlock()
	}
	if h.isLeaving() {
		return
	}

	ctx, cancel := context.WithCancel(h.ctx)
	defer cancel()
	h.guests.Go(func() {
		// A guest sends nothing more, so this returns when either side hangs up.
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	})
	err := h.direct().perform(ctx, c, func(a answer) error {
		if a.Reply != nil && a.Reply.Outcome == report.Started {
			h.mu.Lock()
			h.started = true
			h.mu.Unlock()
		}
		return send(a)
	})
	last := answer{Last: true}
	if err != nil {
		if h.isLeaving() {
			return
		}
		// The guest is the operator, who may see what a direct call would have shown.
		last.Fault = &fault.Error{Code: fault.From(err).Code, Message: err.Error()}
	}
	_ = send(last) // a guest that has gone needs no answer
}

// Refuse turns new guests away until the next holder. Those that follow a run go on doing so.
func (h *Host) Refuse() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.leaving = true
}

// drain serves guests until none of their calls or runs is left, and then refuses more.
func (h *Host) drain() error {
	for {
		if err := h.Drain(h.ctx); err != nil {
			return err
		}
		h.calls.Lock()
		h.mu.Lock()
		again := h.started
		h.started, h.leaving = false, !again
		h.mu.Unlock()
		h.calls.Unlock()
		if !again {
			return nil
		}
	}
}

// Close releases the store, letting running statements finish until ctx ends. Guests are told to wait meanwhile.
func (h *Host) Close(ctx context.Context) error {
	h.Refuse()
	err := h.Core.Close(ctx)
	if h.socket != nil {
		err = errors.Join(err, h.socket.remove())
	}
	h.cancel()
	h.guests.Wait()
	return err
}
