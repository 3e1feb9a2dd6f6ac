package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const assetsScript = "hack/control-plane.sh"

// Root returns the top of the repository, which the working directory must be in.
func Root() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	// go.mod would not do as the landmark: the repository holds several modules.
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, assetsScript)); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no %s in or above %s: run this from within the repository", assetsScript, start)
}

// Assets returns the folder that holds kube-apiserver, etcd and kubectl. If they have to be fetched first,
// progress goes to standard error.
func Assets(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	cmd := command(ctx, filepath.Join(root, assetsScript))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", assetsScript, err)
	}
	return strings.TrimSpace(string(out)), nil
}
