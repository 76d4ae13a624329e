package soak_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// outageLength is well within what the jobs' retries cover.
const outageLength = 500 * time.Millisecond

// outage makes a mishap of a function that takes a service down, waits, and brings it back. Requests and kills go on meanwhile.
func (l *load) outage(downAndUp func(wait func()) error) func() {
	var oneAtATime sync.Mutex
	return l.aside(func(context.Context) error {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		return downAndUp(func() { time.Sleep(outageLength) })
	})
}

// fillDisk fails the bot's writes until it says that it is unwell. Then it does as an operator would: frees the space, and restarts it.
func (l *load) fillDisk() {
	ctx, server := l.t.Context(), l.current()
	l.filled.Store(server, true)
	err := forbidWrites(server.PID())
	if errors.Is(err, errors.ErrUnsupported) {
		l.t.Log("NOT TESTED, for want of Linux: a full disk")
		return
	}
	must(l.t, err)
	if _, err = server.Do(ctx, startOf("count")); statusOf(err) != http.StatusServiceUnavailable {
		l.t.Fatalf("a start on a full disk got %v", err)
	}
	must(l.t, eventually(ctx, func() error {
		if _, err := server.Do(ctx, get("/healthz")); statusOf(err) != http.StatusServiceUnavailable {
			return fmt.Errorf("/healthz on a full disk: %w", err)
		}
		return nil
	}))
	l.crash()
}
