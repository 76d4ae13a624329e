package engine

import "sync"

// Notice passes on each change in why a task waits. It is safe for concurrent use.
type Notice struct {
	Tell func(reason string) // SessionOptions.Waiting, which may be nil

	mu     sync.Mutex
	reason string
}

// Set takes "" when the wait is over.
func (n *Notice) Set(reason string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.Tell != nil && reason != n.reason {
		n.reason = reason
		n.Tell(reason)
	}
}

// Transaction gives Finish to a Session that itself keeps track of whether one is open.
type Transaction struct{ InTransaction bool }

func (t *Transaction) Finish() error {
	if t.InTransaction {
		return OpenTransactionError()
	}
	return nil
}
