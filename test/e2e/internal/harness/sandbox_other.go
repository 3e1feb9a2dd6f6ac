//go:build !linux

package harness

import (
	"fmt"
	"os"
)

// Sandbox fails: it is made of Linux namespaces.
func Sandbox(func() int) int {
	fmt.Fprintln(os.Stderr, "Running Argo CD as local processes needs Linux.")
	return 1
}

func sandboxed() bool { return false }
