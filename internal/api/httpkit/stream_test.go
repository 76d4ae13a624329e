package httpkit

import (
	"net/http/httptest"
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
			done <- Stream(w, httptest.NewRequest("GET", "/", nil), changed, func() (Event, error) {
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
