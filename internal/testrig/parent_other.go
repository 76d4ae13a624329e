//go:build !linux

package testrig

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
