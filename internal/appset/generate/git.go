package generate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// Git is the repositories at one time.
type Git struct {
	// Repos are by RepoKey. A Git generator on any other repository is opaque.
	Repos map[string]*Repo
	// edits and changed, the keys of the repositories that have another checkout, are set by After.
	// They go into the premise of the opaque generators that may read them.
	edits   []inventoryEdit
	changed map[string]bool
}

// After returns the repositories after a change, which has these checkouts and edits these inventories.
func (g Git) After(repos map[string]*Repo, edits []InventoryEdit) Git {
	after := Git{Repos: repos, edits: inventoryEditsOf(edits), changed: map[string]bool{}}
	for key, is := range repos {
		if was := g.Repos[key]; was == nil || is == nil || was.origin != is.origin {
			after.changed[key] = true
		}
	}
	return after
}

// pinnedRevision matches a commit or a version's tag. A checkout stands for a branch, and says nothing of those.
var pinnedRevision = regexp.MustCompile(`^([0-9a-f]{7,40}|refs/tags/.*|v?\d+\.[\d*x].*|[<>=~^].*)$`)

func (e *Evaluator) gitRows(git gitGenerator, outer row) ([]row, error) {
	if len(git.Directories) > 0 {
		git.Files = nil
	} else if len(git.Files) == 0 {
		return nil, errors.New("its Git generator has neither directories nor files")
	}
	rows, err := e.foundInGit(git)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		rows[i], err = e.withValues(rows[i], git.Values, outer)
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (e *Evaluator) foundInGit(git gitGenerator) ([]row, error) {
	switch repo := e.input.Git.Repos[RepoKey(git.RepoURL)]; {
	case template.IsOpaque(git.RepoURL) || repo != nil && template.IsOpaque(git.where()):
		const cause = "where its Git generator reads depends on what is not evaluated"
		return e.opaqueGitRows(git, cause, len(e.input.Git.changed) > 0), nil
	case repo == nil:
		cause := fmt.Sprintf("its Git generator reads %s; give plan a checkout with --repo", printableURL(git.RepoURL))
		return e.opaqueGitRows(git, cause, false), nil
	case pinnedRevision.MatchString(git.Revision):
		cause := fmt.Sprintf("its Git generator is pinned to %s, for which a checkout cannot stand", git.Revision)
		return e.opaqueGitRows(git, cause, false), nil
	case len(git.Directories) > 0:
		return e.directoryRows(git, repo)
	default:
		return e.fileRows(git, repo)
	}
}

// where is all that decides what a generator finds in one state of Git.
func (g gitGenerator) where() string {
	return template.Canonical([]any{RepoKey(g.RepoURL), g.branch(), g.Directories, g.Files, g.PathParamPrefix})
}

func (g gitGenerator) branch() string { return cmp.Or(g.Revision, "HEAD") }

// opaqueGitRows has one row for all that the generator finds. A directory has no parameters but those of its path.
func (e *Evaluator) opaqueGitRows(git gitGenerator, cause string, changed bool) []row {
	premise := git.where()
	e.steps.Charge(len(premise) / template.BytesPerStep)
	if e.mayRead(git, e.input.Git.edits) {
		changed = true
		cause = "an inventory file is edited, and " + cause
	}
	r := opaqueRow(fmt.Sprint(premise, changed), cause)
	if len(git.Directories) == 0 || template.IsOpaque(git.PathParamPrefix) {
		return []row{r}
	}
	depth := 0
	for _, directory := range git.Directories {
		depth = max(depth, strings.Count(template.ReplaceOpaque(directory.Path, "////////"), "/"))
	}
	r.open = false
	for key := range e.withPath(object{}, git.PathParamPrefix, strings.Repeat("x/", depth)+"x", "") {
		r.params[key] = e.renderer.Parameter(key, r.premise)
	}
	return []row{r}
}

func (e *Evaluator) directoryRows(git gitGenerator, repo *Repo) ([]row, error) {
	directories, err := repo.directories()
	if err != nil {
		return nil, err
	}
	if err := e.steps.Spend(len(directories) * len(git.Directories) / 4); err != nil {
		return nil, err
	}
	var rows []row
	for _, directory := range directories {
		hidden := directory[0] == '.' || strings.Contains(directory, "/.")
		if (e.argoCD.HiddenDirectories || !hidden) && git.includes(directory) {
			params := e.withPath(object{}, git.PathParamPrefix, directory, "")
			rows = append(rows, row{params: params, branch: git.branch()})
		}
	}
	return rows, nil
}

func (g gitGenerator) includes(directory string) bool {
	included := false
	for _, pattern := range g.Directories {
		matched, _ := path.Match(pattern.Path, directory) // Argo CD passes over a bad pattern.
		if matched && pattern.Exclude {
			return false
		}
		included = included || matched
	}
	return included
}

func (e *Evaluator) filesOf(git gitGenerator, repo *Repo) ([]string, error) {
	excluded := map[string]bool{}
	for _, pattern := range git.Files {
		files, err := repo.match(pattern.Path, e.argoCD.NewGlobbing, e.steps)
		if err != nil {
			return nil, err
		}
		if err := e.steps.Spend(len(files)); err != nil {
			return nil, err
		}
		for _, file := range files {
			excluded[file] = excluded[file] || pattern.Exclude && e.since(sinceFileExcludes)
		}
	}
	maps.DeleteFunc(excluded, func(_ string, excluded bool) bool { return excluded })
	return slices.Sorted(maps.Keys(excluded)), nil
}

func (e *Evaluator) fileRows(git gitGenerator, repo *Repo) ([]row, error) {
	if e.mayRead(git, repo.lostEdits()) {
		return nil, template.NotEvaluated("its Git generator may read an inventory file that is removed, " +
			"or that the checkout has otherwise; give the state before with --base-repo")
	}
	files, err := e.filesOf(git, repo)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, file := range files {
		documents, err := repo.parse(file)
		if err != nil {
			return nil, err
		}
		if documents != nil && len(documents) == 0 && !e.since(sinceFileExcludes) {
			documents = []object{{}}
		}
		for _, document := range documents {
			params := e.withPath(e.paramsOfFile(document), git.PathParamPrefix, path.Dir(file), path.Base(file))
			rows = append(rows, row{params: params, branch: git.branch()})
			if err := e.steps.Spend(len(params)); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

func (e *Evaluator) paramsOfFile(document object) object {
	params := object{}
	if e.goTemplate() {
		maps.Copy(params, document)
		return params
	}
	template.Flatten("", document, func(path string, value any) {
		params[path] = fmt.Sprint(value)
		e.steps.Charge(len(path) / template.BytesPerStep)
	})
	return params
}

// withPath adds the parameters that say where a directory or a file is.
func (e *Evaluator) withPath(params object, prefix, directory, file string) object {
	segments := strings.Split(directory, "/")
	e.steps.Charge(2*template.StepsPerMap + len(segments))
	about := object{"basename": path.Base(directory), "basenameNormalized": template.Normalize(path.Base(directory))}
	if file != "" {
		about["filename"] = file
		about["filenameNormalized"] = template.Normalize(file)
	}
	if e.goTemplate() {
		about["path"] = directory
		about["segments"] = segments
		if prefix == "" {
			params["path"] = about
		} else {
			params[prefix] = object{"path": about}
		}
		return params
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	params[name] = directory
	for key, value := range about {
		params[name+"."+key] = value
	}
	for i, segment := range segments {
		params[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
	return params
}
