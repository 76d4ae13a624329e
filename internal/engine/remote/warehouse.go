package remote

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"medallion-bot/internal/engine"
)

// AttemptsIfDown is how often a call is tried that nothing running depends on.
const AttemptsIfDown = 3

// Patience is how long each kind of trouble is waited out.
type Patience struct {
	FirstPause time.Duration // before the first repeat; it doubles
	Reply      time.Duration // for one call
	Contact    time.Duration // a running statement that cannot be asked about
	Busy       time.Duration // a warehouse that is starting, or still runs a task's earlier statement
	Cancel     time.Duration // for the warehouse to confirm a cancel
	Closing    time.Duration // for a session to close
	History    time.Duration // for the query history to show a change
}

// Warehouse is the part of an engine.Engine that is the same for all of them.
type Warehouse struct {
	Env       engine.Environment
	Transport *http.Transport
	Patience  Patience

	slots   *semaphore.Weighted
	closing sync.WaitGroup
}

func NewWarehouse(env engine.Environment, patience Patience) *Warehouse {
	return &Warehouse{Env: env, Transport: newTransport(), Patience: patience, slots: semaphore.NewWeighted(int64(cmp.Or(env.MaxSessions, math.MaxInt32)))}
}

func (w *Warehouse) Health() error { return nil }

func (w *Warehouse) Close() error {
	w.closing.Wait()
	w.Transport.CloseIdleConnections()
	return nil
}

// ReadKeyFile reads the file that a setting names. Its error does not repeat the path, since that may be a damaged key.
func (w *Warehouse) ReadKeyFile(path string) ([]byte, error) {
	if path = strings.TrimSpace(path); !filepath.IsAbs(path) {
		path = filepath.Join(w.Env.BaseDir, path)
	}
	content, err := os.ReadFile(path)
	return content, errors.Unwrap(err)
}

// Slot gives Close to a session. It is one of the datasource's max_sessions, and is held until the session has ended in the warehouse too.
type Slot struct {
	HangUp func(context.Context) // if set, ends the session there. One that is left open expires
	Closed bool

	owner *Warehouse
}

// TakeSlot waits until one is free.
func (w *Warehouse) TakeSlot(ctx context.Context) (*Slot, error) {
	if ctx.Err() != nil || w.slots.Acquire(ctx, 1) != nil {
		return nil, engine.StoppedError()
	}
	return &Slot{owner: w}, nil
}

func (s *Slot) Close() {
	if !s.Closed {
		s.Closed = true
		s.owner.closing.Go(s.free)
	}
}

// CloseAndWait is for a slot that is not closed yet.
func (s *Slot) CloseAndWait() {
	s.Closed = true
	s.free()
}

func (s *Slot) free() {
	defer s.owner.slots.Release(1)
	if s.HangUp != nil {
		ctx, release := context.WithTimeout(context.Background(), s.owner.Patience.Closing)
		defer release()
		s.HangUp(ctx)
	}
}
