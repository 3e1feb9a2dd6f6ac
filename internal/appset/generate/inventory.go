package generate

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// InventoryEdit is a change to an inventory, which is most likely a file in Git too.
type InventoryEdit struct {
	// Before and After are the file's text. One is empty if it is added or removed.
	Before, After string
	// Key is its key in the ConfigMap. Names are those of the ConfigMap, the FleetCluster and the cluster.
	Key   string
	Names []string
}

// inventoryEdit has what is needed to guess which generators read the file, as its path is not known.
type inventoryEdit struct {
	InventoryEdit
	fileNames []string
	// sections parses the file on first use, as only a Git files generator needs them.
	sections func() []string
}

func inventoryEditsOf(edits []InventoryEdit) []inventoryEdit {
	prepared := make([]inventoryEdit, len(edits))
	for i, edit := range edits {
		names := []string{edit.Key}
		for _, name := range edit.Names {
			names = append(names, name+".yaml", name+".yml", name+path.Ext(edit.Key))
		}
		slices.Sort(names)
		prepared[i] = inventoryEdit{
			InventoryEdit: edit,
			fileNames:     slices.Compact(names),
			sections:      sync.OnceValue(edit.readSections),
		}
	}
	return prepared
}

// readSections returns the top-level keys that the file has, before or after.
func (edit InventoryEdit) readSections() []string {
	sections := object{}
	for _, text := range []string{edit.Before, edit.After} {
		_ = template.DecodeYAML([]byte(text), &sections) // A broken file has none.
	}
	return slices.Collect(maps.Keys(sections))
}

// mayRead reports whether an edited file could be among a generator's. That goes by the names that the file may have,
// and by whether the set uses one of its sections. A new file takes nothing away, unless a merge lays it over others.
func (e *Evaluator) mayRead(git gitGenerator, edits []inventoryEdit) bool {
	if len(git.Files) == 0 || len(edits) == 0 {
		return false
	}
	var patterns []*regexp.Regexp
	for _, file := range git.Files {
		name := template.ReplaceOpaque(path.Base(file.Path), "*")
		if path.Ext(name) == "" {
			name = "*" // It may be a directory.
		}
		patterns = append(patterns, globToRegexp(name, false))
		e.steps.Charge(100 + len(name) + len(edits))
	}
	merges := e.input.Set.has((*generator).isMerge)
	return slices.ContainsFunc(edits, func(edit inventoryEdit) bool {
		if edit.Before == "" && !merges {
			return false
		}
		fitsName := func(pattern *regexp.Regexp) bool { return slices.ContainsFunc(edit.fileNames, pattern.MatchString) }
		return slices.ContainsFunc(patterns, fitsName) || slices.ContainsFunc(edit.sections(), e.usesSection)
	})
}

type sectionKey struct {
	set     *Set
	section string
}

// usesSection reports whether a template, a post-selector or a merge key starts with a section's name.
func (e *Evaluator) usesSection(section string) bool {
	used, known := e.sectionsUsed[sectionKey{e.input.Set, section}]
	if known {
		return used
	}
	texts := []string{template.Canonical([]any{e.input.Set.spec.Template, e.input.Set.spec.TemplatePatch})}
	for _, g := range e.input.Set.generators {
		texts = append(texts, g.source)
	}
	if text := strings.Join(texts, ""); strings.Contains(text, section) {
		inTemplate := regexp.MustCompile(`(\{\{-?\s*|[\s(|$]|\{\{[^}]*\\")\.?` + regexp.QuoteMeta(section) + `\b[^{}]*\}\}`)
		used = inTemplate.MatchString(text) || e.input.Set.has(func(g *generator) bool {
			keys := template.Canonical([]any{g.selector, g.mergeKeys})
			return strings.Contains(keys, `"`+section+`"`) || strings.Contains(keys, `"`+section+`.`)
		})
	}
	e.sectionsUsed[sectionKey{e.input.Set, section}] = used
	return used
}
