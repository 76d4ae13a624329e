package runner

import (
	"sync"
	"time"
)

// longestIdle is how long a worker waits for more work.
const longestIdle = time.Second

// workers runs each piece of work on a goroutine of its own, and keeps that goroutine for later work.
// A new one would grow its stack several times on the way down to a driver, which costs about as much as a quick statement.
type workers struct {
	busy sync.WaitGroup
	next chan func()     // unbuffered, so only an idle worker takes from it
	quit <-chan struct{} // ends the idle ones
}

// Go never waits for other work to end.
func (w *workers) Go(work func()) {
	w.busy.Add(1)
	select {
	case w.next <- work:
	default:
		go w.serve(work)
	}
}

func (w *workers) serve(work func()) {
	for {
		work()
		w.busy.Done()
		select {
		case work = <-w.next:
		case <-time.After(longestIdle):
			return
		case <-w.quit:
			return
		}
	}
}

// Wait returns when all work has ended.
func (w *workers) Wait() { w.busy.Wait() }
