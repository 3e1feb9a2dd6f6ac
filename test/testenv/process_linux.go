package testenv

import "syscall"

// childAttributes give a child its own process group, so that Ctrl-C reaches only the parent, which then stops
// its children in order. Should the parent die first, the kernel kills them.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
