package runner

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"medallion-bot/internal/fault"
)

// Change tells a listener that a run, a back-fill or the outbox changed.
type Change struct {
	ID       string // the run or back-fill; empty when only the outbox gained a notice
	Job      string
	Status   string
	Ended    bool          // this is its last change
	Parked   bool          // it can go no further until a person answers
	Duration time.Duration // of a run that ended
}

// Hub tells listeners of each committed change. They run on the runner's goroutine, and must not block.
type Hub struct {
	mu        sync.Mutex
	listeners map[string][]*func(Change) // by id; "" hears everything
}

// Listen calls f for each change of one run or back-fill or, with an empty id, for every change.
func (h *Hub) Listen(id string, f func(Change)) (stop func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.listeners == nil {
		h.listeners = map[string][]*func(Change){}
	}
	h.listeners[id] = append(h.listeners[id], &f)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.listeners[id] = slices.DeleteFunc(h.listeners[id], func(other *func(Change)) bool { return other == &f })
		if len(h.listeners[id]) == 0 {
			delete(h.listeners, id)
		}
	}
}

func (h *Hub) publish(log *slog.Logger, changes []Change) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, change := range changes {
		for _, f := range h.listeners[""] {
			fault.Contain(log, "a listener", func() { (*f)(change) })
		}
		if change.ID != "" {
			for _, f := range h.listeners[change.ID] {
				fault.Contain(log, "a listener", func() { (*f)(change) })
			}
		}
	}
}
