// Package serial has queues that run work in order within a key, and a signal that wakes one loop.
package serial

import "sync"

// Queues holds a goroutine for each key that has work. The zero value is ready.
type Queues struct {
	mu      sync.Mutex
	waiting map[string][]func()
	running sync.WaitGroup
}

// Go runs work after all that was queued under the same key. It does not block.
func (q *Queues) Go(key string, work func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == nil {
		q.waiting = map[string][]func(){}
	}
	queue, busy := q.waiting[key]
	q.waiting[key] = append(queue, work)
	if !busy {
		q.running.Go(func() {
			for work := q.next(key); work != nil; work = q.next(key) {
				work()
			}
		})
	}
}

func (q *Queues) next(key string) func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	queue := q.waiting[key]
	if len(queue) == 0 {
		delete(q.waiting, key)
		return nil
	}
	q.waiting[key] = queue[1:]
	return queue[0]
}

// Wait returns when all work is done.
func (q *Queues) Wait() { q.running.Wait() }

// Signal wakes one loop. Signals that come while it is busy merge.
type Signal chan struct{}

// NewSignal returns a Signal that has not been raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise does not block.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
