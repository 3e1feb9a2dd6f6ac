package plan

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/cli/argfile"
)

const maxManifestBytes = 64 << 20

var manifestExtensions = []string{".yaml", ".yml", ".json"}

// Read adds the manifests in files, folders and standard input.
func (m *Manifests) Read(stdin io.Reader, paths []string) error {
	for _, path := range paths {
		if err := m.readPath(stdin, path); err != nil {
			return err
		}
	}
	return nil
}

// ReadTree is Read for one side of a comparison.
// An empty file is what a failed kustomize leaves, so only a folder may be empty.
func (m *Manifests) ReadTree(stdin io.Reader, paths []string) error {
	if err := m.Read(stdin, paths); err != nil {
		return err
	}
	if len(m.byKind) > 0 {
		return nil
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !info.IsDir() {
			return fmt.Errorf("%s has no Kubernetes object; check the command that renders it, "+
				"or give an empty folder for an empty tree", argfile.Name(path))
		}
	}
	return nil
}

func (m *Manifests) readPath(stdin io.Reader, root string) error {
	if root == argfile.Stdin {
		return m.readFile(stdin, root)
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		isManifest := path == root || slices.Contains(manifestExtensions, strings.ToLower(filepath.Ext(path)))
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !entry.IsDir() && isManifest:
			return m.readFile(stdin, path)
		default:
			return nil
		}
	})
}

func (m *Manifests) readFile(stdin io.Reader, path string) error {
	file, err := argfile.Read(stdin, path, maxManifestBytes)
	if err != nil {
		return err
	}
	if err := m.Add(file); err != nil {
		return fmt.Errorf("%s: %w", argfile.Name(path), err)
	}
	return nil
}
