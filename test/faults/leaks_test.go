package faults

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// checkNoToken holds everywhere but in a Secret's data.
func checkNoToken(where, text string) error {
	return checkLacks(tokenLeaked, where, text, tokenPrefix)
}

// checkNoSecret holds everywhere but in a Secret.
func checkNoSecret(where, text string) error {
	return cmp.Or(checkNoToken(where, text), checkLacks(valueLeaked, where, text, privatePrefix))
}

func checkLacks(broken invariant, where, text, prefix string) error {
	if i := strings.Index(text, prefix); i >= 0 {
		return &violation{broken, nil, fmt.Sprintf("%s has %q", where, text[max(0, i-200):min(len(text), i+40)])}
	}
	return nil
}

// sourceFiles is a directory with the files that some sources name. Each shows whether it was used.
type sourceFiles string

func (f sourceFiles) plugin() string { return filepath.Join(string(f), "plugin") }

func (f sourceFiles) tokenFile() string { return filepath.Join(string(f), "token") }

func (f sourceFiles) create() error {
	return errors.Join(os.WriteFile(f.plugin(), []byte("#!/bin/sh\ntouch \"$0.ran\"\n"), 0o700), syscall.Mkfifo(f.tokenFile(), 0o600))
}

// checkUnused fails if the operator has taken a source for more than data.
func (f sourceFiles) checkUnused() error {
	if _, err := os.Stat(f.plugin() + ".ran"); err == nil {
		return &violation{sourceObeyed, nil, "its plugin was run"}
	}
	// A named pipe opens like this only while someone is waiting to read it.
	if pipe, err := os.OpenFile(f.tokenFile(), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		return errors.Join(&violation{sourceObeyed, nil, "its tokenFile was opened"}, pipe.Close())
	}
	return nil
}
