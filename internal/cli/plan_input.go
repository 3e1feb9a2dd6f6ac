package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
)

const maxManifestBytes = 64 << 20

func readManifests(manifests *plan.Manifests, stdin io.Reader, paths []string) error {
	for _, path := range paths {
		if err := addManifests(manifests, stdin, path); err != nil {
			return err
		}
	}
	return nil
}

// readTree reads one side of a comparison. An empty file is what a failed kustomize leaves, so only a folder may be empty.
func readTree(manifests *plan.Manifests, stdin io.Reader, paths []string) error {
	if err := readManifests(manifests, stdin, paths); err != nil || manifests.HasObjects() {
		return err
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			return fmt.Errorf("%s has no Kubernetes object; check the command that renders it, or give an empty folder for an empty tree", displayName(path))
		}
	}
	return nil
}

func addManifests(manifests *plan.Manifests, stdin io.Reader, root string) error {
	add := func(path string) error {
		file, err := readFile(stdin, path, maxManifestBytes)
		if err != nil {
			return err
		}
		if err := manifests.Add(file); err != nil {
			return fmt.Errorf("%s: %w", displayName(path), err)
		}
		return nil
	}
	if root == "-" {
		return add(root)
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !entry.IsDir() && (path == root || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))):
			return add(path)
		default:
			return nil
		}
	})
}

// checkouts are the open folders of --repo and --base-repo.
type checkouts []*os.Root

// open returns the repositories of a flag. A link in one cannot lead out of it.
func (c *checkouts) open(flag string, values []string) (map[string]*appset.Repo, error) {
	repos := map[string]*appset.Repo{}
	for _, value := range values {
		// The URL is not shown, as it may hold a password.
		url, dir, _ := strings.Cut(value, "=")
		key := appset.RepoKey(url)
		switch {
		case key == "" || dir == "":
			return nil, errors.New(flag + " takes URL=DIR: the repoURL of a Git generator, and the folder of a checkout")
		case repos[key] != nil:
			return nil, errors.New(flag + " names one repository twice; remove one")
		}
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; give the folder of a checkout", flag, err)
		}
		*c, repos[key] = append(*c, root), appset.NewRepo(root.FS())
	}
	return repos, nil
}

func (c *checkouts) close() {
	for _, root := range *c {
		_ = root.Close() // It was only read.
	}
}
