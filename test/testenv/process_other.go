//go:build !linux

package testenv

import "syscall"

// childAttributes give a child its own process group, so that Ctrl-C reaches only the parent, which then stops
// its children in order. Only Linux can also kill them when the parent is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
