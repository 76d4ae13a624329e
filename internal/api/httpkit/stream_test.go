package httpkit

import (
	"context"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStreamMergesChangesAndKeepsAQuietLinkOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changed, states := make(chan struct{}, 1), make(chan int, 1)
		change := func(state int) {
			select {
			case <-states:
			default:
			}
			states <- state
			select {
			case changed <- struct{}{}:
			default:
			}
		}
		states <- 0
		w := httptest.NewRecorder()
		done := make(chan error)
		go func() {
			streams := &Streams{Watcher: signal(changed)}
			done <- streams.Serve(w, httptest.NewRequest("GET", "/", nil), Topic{}, func() (Event, error) {
				state := <-states
				return Event{Name: "n", Data: state, Last: state < 0}, nil
			})
		}()
		synctest.Wait()
		for state := range 1000 {
			change(state)
		}
		time.Sleep(heartbeat + time.Second)
		change(-1)
		if err := <-done; err != nil {
			t.Fatal(err)
		}
		if want := "event: n\ndata: 0\n\nevent: n\ndata: 999\n\n: waiting\n\nevent: n\ndata: -1\n\n"; w.Body.String() != want {
			t.Errorf("got %q", w.Body)
		}
	})
}

type signal chan struct{}

func (s signal) Watch(string) (<-chan struct{}, func()) { return s, func() {} }

func (signal) Wait(ctx context.Context, _ string) error { <-ctx.Done(); return ctx.Err() }

func TestStreamsOfOneAudienceShareEachRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changed := make(signal)
		streams := &Streams{Watcher: changed}
		var reads atomic.Int32
		var ended atomic.Bool
		var clients sync.WaitGroup
		for _, audience := range strings.Fields(strings.Repeat("admin viewer ", 100)) {
			clients.Go(func() {
				w := httptest.NewRecorder()
				err := streams.Serve(w, httptest.NewRequest("GET", "/", nil), Topic{"1", audience}, func() (Event, error) {
					reads.Add(1)
					return Event{Name: audience, Data: ended.Load(), Last: ended.Load()}, nil
				})
				if want := "event: " + audience + "\ndata: false\n\nevent: " + audience + "\ndata: true\n\n"; err != nil || w.Body.String() != want {
					t.Errorf("got %q, %v", w.Body, err)
				}
			})
		}
		synctest.Wait()
		ended.Store(true)
		close(changed)
		if clients.Wait(); reads.Load() != 4 || len(streams.feeds) != 0 {
			t.Errorf("%d reads, and %d feeds are left", reads.Load(), len(streams.feeds))
		}
	})
}

// ending is a subject that ends when it is closed.
type ending chan struct{}

func (e ending) Watch(string) (<-chan struct{}, func()) { return e, func() {} }

func (e ending) Wait(context.Context, string) error { <-e; return nil }

func TestAnEndIsSentWithoutARest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		end, began, reads := make(ending), time.Now(), 0
		err := (&Streams{Watcher: end}).Serve(httptest.NewRecorder(), httptest.NewRequest("GET", "/", nil), Topic{}, func() (Event, error) {
			if reads++; reads == 1 {
				close(end)
			}
			return Event{Last: reads > 1}, nil
		})
		if err != nil || reads != 2 || !time.Now().Equal(began) { // the test's clock moves only while all goroutines wait for it
			t.Errorf("%d reads, after %v: %v", reads, time.Since(began), err)
		}
	})
}
