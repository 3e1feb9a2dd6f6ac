package tree

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/cli/argfile"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

const maxManifestBytes = 64 << 20

var (
	// manifestExtensions are those that kubectl and Argo CD apply from a folder.
	manifestExtensions = []string{".yaml", ".yml", ".json"}
	// proseExtensions are those of files that quote manifests as examples.
	proseExtensions = []string{".md", ".markdown", ".rst", ".adoc"}
)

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
	for _, path := range paths {
		before := m.documents
		if err := m.readPath(stdin, path); err != nil {
			return err
		}
		if m.documents == before && !isFolder(path) {
			return fmt.Errorf("%s has no Kubernetes object; check the command that renders it, "+
				"or give an empty folder for an empty tree", argfile.Name(path))
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return path != argfile.Stdin && err == nil && info.IsDir()
}

func (m *Manifests) readPath(stdin io.Reader, path string) error {
	if isFolder(path) {
		return folderReader{manifests: m, seen: sets.New[string]()}.read(path, false)
	}
	file, err := argfile.Read(stdin, path, maxManifestBytes)
	if err != nil {
		return err
	}
	return m.addFile(path, file)
}

func (m *Manifests) addFile(path string, file []byte) error {
	if err := m.Add(file); err != nil {
		return fmt.Errorf("%s: %w", argfile.Name(path), err)
	}
	return nil
}

// folderReader follows symbolic links, and reads what several of them lead to once.
type folderReader struct {
	manifests *Manifests
	seen      sets.Set[string]
}

// read takes a file or a folder. hidden is whether its name, or that of a folder above it, starts with a dot.
func (f folderReader) read(path string, hidden bool) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%w; if it is a broken link, mend or remove it", err)
	}
	if !info.IsDir() && !slices.Contains(manifestExtensions, extensionOf(path)) {
		return checkHasNoManifests(path, info)
	}
	target, err := argfile.RealPath(path)
	if err != nil || f.seen.Has(target) {
		return err
	}
	f.seen.Insert(target)
	if info.IsDir() {
		return f.readFolder(path, hidden)
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is no ordinary file; remove it from the folder", path)
	}
	file, err := argfile.Read(nil, path, maxManifestBytes)
	if err != nil {
		return err
	}
	if hidden && !looksLikeManifests(file) {
		return nil // Tools keep their settings there, as in .github and .sops.yaml.
	}
	return f.manifests.addFile(path, file)
}

func (f folderReader) readFolder(path string, hidden bool) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if name == ".git" {
			continue
		}
		if err := f.read(filepath.Join(path, name), hidden || strings.HasPrefix(name, ".")); err != nil {
			return err
		}
	}
	return nil
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// checkHasNoManifests is for a file with another extension. Nothing tells whether it is applied, so both reading it
// and passing over it could hide a deletion.
func checkHasNoManifests(path string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() || info.Size() > maxManifestBytes || slices.Contains(proseExtensions, extensionOf(path)) {
		return nil
	}
	file, err := os.ReadFile(path)
	if err != nil || !looksLikeManifests(file) {
		return err
	}
	return fmt.Errorf("%s has manifests, and its name does not end in .yaml, .yml or .json; "+
		"rename it, move it out of the folder, or give plan the rendered manifests", path)
}

var (
	apiVersionField = regexp.MustCompile(`apiVersion["']?\s*:\s*\S`)
	kindField       = regexp.MustCompile(`kind["']?\s*:\s*\S`)
)

func looksLikeManifests(file []byte) bool {
	text, err := yamlfile.Text(file)
	if err != nil {
		text = string(file)
	}
	isBinary := strings.ContainsRune(text, 0)
	return !isBinary && apiVersionField.MatchString(text) && kindField.MatchString(text)
}
