// Package release builds releases from the repository's history, for tests to compare with.
package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// Version is a release, by its commit.
type Version string

const (
	// Latest is 0.2.0, whose public surface every change must keep.
	Latest Version = "eaec7b0503c50cd418f71280de0cdd908f67d2b7"
	// First is 0.1.0. What it stored must still open.
	First Version = "71810bb0115769d8d9bb0a39e3431029bdae92a4"
)

// Tree is one version's source, and the binary built from it.
type Tree struct {
	Dir, Binary string
}

// Current builds the working tree.
func Current(ctx context.Context) (Tree, error) {
	root, err := testenv.Root()
	if err != nil {
		return Tree{}, err
	}
	binary, err := testenv.BuildOperator(ctx)
	return Tree{Dir: root, Binary: binary}, err
}

// Released returns a version's tree. It is built once, and kept under bin/.
func Released(ctx context.Context, version Version) (Tree, error) {
	root, err := testenv.Root()
	if err != nil {
		return Tree{}, err
	}
	tree := treeIn(filepath.Join(root, "bin", "release-"+string(version[:7])))
	if _, err := os.Stat(tree.Binary); err == nil {
		return tree, nil
	}

	// Build aside and rename, so that a suite running beside this one never sees half a tree.
	partial := fmt.Sprintf("%s.%d", tree.Dir, os.Getpid())
	defer os.RemoveAll(partial)
	if err := Extract(ctx, version, partial); err != nil {
		return Tree{}, err
	}
	if _, err := Build(ctx, partial); err != nil {
		return Tree{}, err
	}
	if err := os.Rename(partial, tree.Dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return Tree{}, err
	}
	return tree, nil
}

// Extract writes the source of a version into dir.
func Extract(ctx context.Context, version Version, dir string) error {
	root, err := testenv.Root()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	archive := filepath.Join(dir, "release.tar")
	if err := run(ctx, root, "git", "archive", "--output", archive, string(version)); err != nil {
		return fmt.Errorf("cannot read the released commit %s from Git; use a clone with the full history, "+
			"or run 'git fetch --unshallow' in a shallow one: %w", version, err)
	}
	if err := run(ctx, dir, "tar", "-xf", archive); err != nil {
		return err
	}
	return os.Remove(archive)
}

// Build compiles the source in dir.
func Build(ctx context.Context, dir string) (Tree, error) {
	tree := treeIn(dir)
	return tree, run(ctx, dir, "go", "build", "-buildvcs=false", "-o", tree.Binary, ".")
}

func treeIn(dir string) Tree { return Tree{Dir: dir, Binary: filepath.Join(dir, "fleetcluster")} }

func run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	_, err := testenv.Output(cmd)
	return err
}
