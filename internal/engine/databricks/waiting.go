package databricks

import (
	"sync"
	"time"
)

// Why a task waits.
const (
	warehouseStarting = "the warehouse is starting"
	statementQueued   = "the warehouse is starting or busy"
	rateLimited       = "Databricks is limiting requests"
	contactLost       = "Databricks is not answering"
)

// slowOpening is when a session that has not opened is put down to a cold warehouse.
const slowOpening = 3 * time.Second

// waitingNotice passes on changes in why a task waits.
type waitingNotice struct {
	tell func(reason string)

	mu     sync.Mutex
	reason string
}

func (n *waitingNotice) set(reason string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.tell != nil && reason != n.reason {
		n.reason = reason
		n.tell(reason)
	}
}

// setIfSlow sets the reason after a while, unless the returned function is called first.
func (n *waitingNotice) setIfSlow(reason string) (stop func()) {
	done := make(chan struct{})
	timer := time.AfterFunc(slowOpening, func() {
		defer close(done)
		n.set(reason)
	})
	return func() {
		if !timer.Stop() {
			<-done
		}
	}
}
