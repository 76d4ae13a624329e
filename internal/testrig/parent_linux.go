package testrig

import "syscall"

// DyingWithParent keeps a server from outliving a test that panics or times out.
func DyingWithParent(signal syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: signal}
}
