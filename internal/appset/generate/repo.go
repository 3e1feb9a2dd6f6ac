package generate

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// Repo is a checkout of a Git repository. It reads each file once, and is for one goroutine.
type Repo struct {
	fsys fs.FS
	// origin is the Repo that Before was called on, or else itself.
	origin *Repo
	// reverted are edits that the checkout has, and that this Repo is without.
	reverted []inventoryEdit
	// lost are those of them whose file is not in the checkout. It is nil until they are looked for.
	lost []inventoryEdit

	files, folders []string
	matched        map[glob][]string
	parsed         map[string][]object
}

type glob struct {
	pattern     string
	newGlobbing bool
}

// NewRepo returns the repository whose files are in fsys.
func NewRepo(fsys fs.FS) *Repo {
	r := &Repo{fsys: fsys, matched: map[glob][]string{}, parsed: map[string][]object{}}
	r.origin = r
	return r
}

// Before returns the repository as it was before the edits, for when there is no checkout of that.
// An inventory's file is found by its content.
func (r *Repo) Before(edits []InventoryEdit) *Repo {
	before := NewRepo(r.fsys)
	before.origin = r.origin
	before.reverted = inventoryEditsOf(edits)
	return before
}

// lostEdits returns the edits that cannot be reverted, as their file is removed, or the checkout has it otherwise.
func (r *Repo) lostEdits() []inventoryEdit {
	if r.lost != nil || len(r.reverted) == 0 {
		return r.lost
	}
	sizes := map[int64]bool{}
	for _, edit := range r.reverted {
		sizes[int64(len(edit.After))] = edit.After != ""
	}
	found := map[string]bool{}
	files, _ := r.list() // A file that cannot be read is not found.
	for _, file := range files {
		if info, err := fs.Stat(r.fsys, file); err == nil && sizes[info.Size()] {
			text, err := r.read(file)
			found[string(text)] = err == nil
		}
	}
	r.lost = slices.DeleteFunc(slices.Clone(r.reverted), func(edit inventoryEdit) bool { return found[edit.After] })
	return r.lost
}

var scpLike = regexp.MustCompile(`^[^/@]+@([^/:]+):`)

// RepoKey spells each URL of a repository alike, whether that is for HTTPS or for SSH.
func RepoKey(repoURL string) string {
	if template.IsOpaque(repoURL) {
		return repoURL
	}
	key := scpLike.ReplaceAllString(strings.ToLower(strings.TrimSpace(repoURL)), "ssh://$1/")
	if parsed, err := url.Parse(key); err == nil && parsed.Scheme != "" {
		key = parsed.Hostname() + parsed.Path
	}
	return strings.TrimSuffix(strings.TrimRight(key, "/"), ".git")
}

var userInfo = regexp.MustCompile(`://[^/]*@`)

func printableURL(repoURL string) string { return userInfo.ReplaceAllString(repoURL, "://") }

func (r *Repo) list() ([]string, error) {
	if r.files != nil {
		return r.files, nil
	}
	files := []string{}
	err := fs.WalkDir(r.fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return template.NotEvaluated("its repository's checkout cannot be read: %w", err)
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir() && entry.Name() != ".git":
			files = append(files, name)
		}
		return nil
	})
	if err == nil {
		r.files = files
	}
	return files, err
}

// directories returns those that hold a file, as Git has no others.
func (r *Repo) directories() ([]string, error) {
	files, err := r.list()
	if err == nil && r.folders == nil {
		found := map[string]bool{}
		for _, file := range files {
			for directory := path.Dir(file); directory != "." && !found[directory]; directory = path.Dir(directory) {
				found[directory] = true
			}
		}
		r.folders = slices.Sorted(maps.Keys(found))
	}
	return r.folders, err
}

func (r *Repo) match(pattern string, newGlobbing bool, steps *template.Steps) ([]string, error) {
	key := glob{pattern, newGlobbing}
	if matched, known := r.matched[key]; known {
		return matched, nil
	}
	files, err := r.list()
	if err != nil {
		return nil, err
	}
	if err := steps.Spend(100 + len(pattern) + len(files)/16); err != nil {
		return nil, err
	}
	cleaned := path.Clean(pattern)
	expression := globToRegexp(cleaned, newGlobbing)
	prefix, _ := expression.LiteralPrefix()
	if newGlobbing {
		directories, _ := r.directories() // The files are listed already.
		for _, directory := range directories {
			if expression.MatchString(directory) || strings.HasSuffix(cleaned, "/**") && expression.MatchString(directory+"/") {
				return nil, fmt.Errorf("its Git generator's path %s matches the directory %s, "+
					"which Argo CD cannot read as a file", pattern, directory)
			}
		}
	}
	var matched []string
	for _, file := range files {
		// Argo CD's default is a pathspec of git ls-files, which also takes a directory for all that is in it.
		inDirectory := !newGlobbing && (cleaned == "." || strings.HasPrefix(file, cleaned+"/"))
		if inDirectory || strings.HasPrefix(file, prefix) && expression.MatchString(file) {
			matched = append(matched, file)
		}
	}
	r.matched[key] = matched
	return matched, nil
}

// parse returns the object in a file, or each in its list. It returns nil for a file that a reverted edit added.
func (r *Repo) parse(file string) ([]object, error) {
	if documents, known := r.parsed[file]; known {
		return documents, nil
	}
	text, err := r.read(file)
	if err != nil {
		return nil, err
	}
	wrote := func(edit inventoryEdit) bool { return edit.After != "" && edit.After == string(text) }
	if i := slices.IndexFunc(r.reverted, wrote); i >= 0 {
		text = []byte(r.reverted[i].Before)
		if len(text) == 0 {
			return nil, nil
		}
	}
	documents := []object{{}}
	if err := template.DecodeYAML(text, &documents[0]); err != nil {
		documents = []object{}
		if err := template.DecodeYAML(text, &documents); err != nil {
			return nil, template.YAMLError(err, "the file "+file+" is not a YAML or JSON object, or a list of them")
		}
	}
	r.parsed[file] = documents
	return documents, nil
}

func (r *Repo) read(name string) ([]byte, error) {
	file, err := r.fsys.Open(name)
	if err != nil {
		return nil, template.NotEvaluated("its repository's checkout cannot be read: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, template.MaxFileSize+1))
	if err != nil || len(text) > template.MaxFileSize {
		return nil, template.NotEvaluated("the file %s cannot be read, or is larger than %d MiB", name, template.MaxFileSize>>20)
	}
	return text, nil
}
