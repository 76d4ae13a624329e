//go:build !linux

package trigger

// isBeingWritten cannot tell here.
func isBeingWritten(string) bool { return false }
