// Package argfile reads the files that a command line names.
package argfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Stdin is the name that stands for standard input.
const Stdin = "-"

// Read reads a file or standard input, and refuses more than limit bytes.
func Read(stdin io.Reader, name string, limit int64) ([]byte, error) {
	in := stdin
	if name != Stdin {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	data, err := io.ReadAll(io.LimitReader(in, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB; check that it is the right file", Name(name), limit>>20)
	}
	return data, err
}

// RealPath returns a path that is absolute, and has no link in it.
func RealPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Name returns what a message calls a file.
func Name(name string) string {
	if name == Stdin {
		return "standard input"
	}
	return name
}
