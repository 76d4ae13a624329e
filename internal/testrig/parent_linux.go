package testrig

import "syscall"

// dieWithParent keeps a server from outliving a test that panics or times out.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGQUIT }
