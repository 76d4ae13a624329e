package fault

import (
	"fmt"
	"log/slog"
	"runtime/debug"
)

// Contain runs work, and lets a panic in it end that work alone. The panic is logged with its stack, under the name what.
func Contain(log *slog.Logger, what string, work func()) (panicked bool) {
	defer func() {
		if cause := recover(); cause != nil {
			panicked = true
			log.Error("panic contained", "in", what, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
		}
	}()
	work()
	return false
}
