package databricks

import (
	"time"

	"medallion-bot/internal/engine"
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

// setIfSlow sets the reason after a while, unless the returned function is called first.
func setIfSlow(n *engine.Notice, reason string) (stop func()) {
	done := make(chan struct{})
	timer := time.AfterFunc(slowOpening, func() {
		defer close(done)
		n.Set(reason)
	})
	return func() {
		if !timer.Stop() {
			<-done
		}
	}
}
