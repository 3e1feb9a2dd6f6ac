//go:build unix

package cli

import "syscall"

// forbidCoreFile keeps the credentials in memory off the disk.
func forbidCoreFile() {
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // Any process may lower its limit.
}
