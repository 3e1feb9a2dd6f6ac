package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// Repo is a local Git repository, with the branch main.
type Repo struct {
	// Dir is the work tree.
	Dir string
	// URL is what Argo CD clones.
	URL string
}

// Files are the contents of files, by path. Empty content removes the file.
type Files map[string]string

func newRepo(ctx context.Context, parent string) (*Repo, error) {
	dir := filepath.Join(parent, "repo")
	repo := &Repo{Dir: dir, URL: "file://" + dir}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	if err := repo.git(ctx, "init", "--initial-branch=main"); err != nil {
		return nil, err
	}
	return repo, repo.commit(ctx, nil)
}

// Commit commits files, and all else in the work tree, and then tells Argo CD as a webhook would.
func (w *World) Commit(ctx context.Context, files Files) error {
	if err := w.Repo.commit(ctx, files); err != nil {
		return err
	}
	return w.ArgoCD.Refresh(ctx)
}

func (r *Repo) commit(ctx context.Context, files Files) error {
	for name, content := range files {
		if err := writeOrRemove(filepath.Join(r.Dir, name), content); err != nil {
			return err
		}
	}
	if err := r.git(ctx, "add", "--all"); err != nil {
		return err
	}
	return r.git(ctx, "-c", "user.name=harness", "-c", "user.email=harness@example.com", "commit", "--allow-empty", "--message=Change")
}

func writeOrRemove(path, content string) error {
	if content == "" {
		return os.RemoveAll(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

func (r *Repo) git(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Dir
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	_, err := testenv.Output(cmd)
	return err
}
