//go:build !unix

package cli

// forbidCoreFile has nothing to do where there are none.
func forbidCoreFile() {}
