//go:build !linux

package testrig

import "syscall"

// DyingWithParent does nothing where the system cannot signal an orphan.
func DyingWithParent(syscall.Signal) *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
