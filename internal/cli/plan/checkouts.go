package plan

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// Checkouts are the open folders of --repo and --base-repo. A link in one cannot lead out of it.
type Checkouts struct {
	roots []*os.Root
}

// Open gives a Planner the repositories of the two flags, whose values are URL=DIR.
func (c *Checkouts) Open(planner *Planner, repos, baseRepos []string) error {
	var err error
	planner.Repos, err = c.open("--repo", repos)
	if err != nil {
		return err
	}
	planner.BaseRepos, err = c.open("--base-repo", baseRepos)
	if err != nil {
		return err
	}
	for key := range planner.BaseRepos {
		if planner.Repos[key] == nil {
			return errors.New("--base-repo names a repository that --repo does not; give its checkout after the change too")
		}
	}
	return nil
}

func (c *Checkouts) open(flag string, values []string) (map[string]*generate.Repo, error) {
	repos := map[string]*generate.Repo{}
	for _, value := range values {
		// The URL is not shown, as it may hold a password.
		url, dir, _ := strings.Cut(value, "=")
		key := generate.RepoKey(url)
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
		c.roots = append(c.roots, root)
		repos[key] = generate.NewRepo(root.FS())
	}
	return repos, nil
}

// Close closes all that Open has opened.
func (c *Checkouts) Close() {
	for _, root := range c.roots {
		_ = root.Close() // It was only read.
	}
}
