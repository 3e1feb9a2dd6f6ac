package inventory

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// outline is what a file has now, to compare with what it last had.
type outline struct {
	v1alpha1.InventoryFile
	name string
	// has are the sections that are present, even if empty. isEmpty is whether the file is {}.
	has     sets.Set[string]
	isEmpty bool
	// picked is the value of the label KeyFrom, and whyMissing says why there is no file.
	picked     string
	whyMissing error
}

func outlineOf(source *Source, flat *flattener) outline {
	o := outline{name: source.Name, has: flat.has, isEmpty: flat.isEmpty, picked: source.picked, whyMissing: source.missing}
	o.Sections = slices.Sorted(maps.Keys(flat.gave))
	o.Unsets = slices.Sorted(maps.Keys(flat.unsets.Intersection(flat.gave)))
	// The own file is the same one wherever it is kept.
	if !source.File.Own {
		o.ConfigMap = source.File.ConfigMap
		o.Key = source.File.Key
		o.KeyFrom = source.keyFrom
		o.Missing = source.missing != nil
	}
	return o
}

// Outlines returns what the next Check needs to know of the files. A plain file needs none: its labels tell its sections.
func (i Inventory) Outlines(ref *v1alpha1.InventoryReference) []v1alpha1.InventoryFile {
	if isPlain(ref) {
		return nil
	}
	var files []v1alpha1.InventoryFile
	for _, o := range i.outlines {
		files = append(files, o.InventoryFile)
	}
	return files
}

// has reports whether any file has a section.
func (i Inventory) has(section string) bool {
	return slices.ContainsFunc(i.outlines, func(o outline) bool { return o.has.Has(section) })
}

func isPlain(ref *v1alpha1.InventoryReference) bool {
	return ref == nil || len(ref.Layers()) == 0 && ref.LabelsAt == "" && ref.AnnotationsAt == ""
}

// checkFiles refuses the loss of a layer that is still declared, or of a section of a file that is still read, if that shows.
func (i Inventory) checkFiles(ref *v1alpha1.InventoryReference, last Given) error {
	for _, was := range last.files() {
		is, declared := i.successor(was, last.Files)
		switch {
		case !declared, was.Missing:
		case is.Missing:
			repicked := is.KeyFrom != "" && is.picked != strings.TrimSuffix(was.Key, path.Ext(was.Key))
			if repicked || i.changes(ref, last, was, "") {
				return fmt.Errorf("%w. The cluster has used %s of this optional layer, and keeps what that gave; "+
					"to do without it, pick a file that holds `{}`, or take the entry out of inventoryRef.defaults",
					is.whyMissing, quote(was.Key))
			}
		case is.Key == was.Key && !is.isEmpty: // No cut or typo leaves {}.
			for _, section := range was.Sections {
				if pathOf(ref, section) != "" && !is.has.Has(section) && i.changes(ref, last, was, section) {
					return fmt.Errorf("%s: %w", is.name, errLostSection(ref, section))
				}
			}
		}
	}
	return nil
}

func errLostSection(ref *v1alpha1.InventoryReference, section string) error {
	if section != labelsAt && section != annotationsAt {
		return invalid("the inventory has no %[1]s section, or a blank one, and that gave keys before; "+
			"restore it, or write `%[1]s: {}` to remove those keys on purpose", section)
	}
	return invalid("the inventory has no map %[1]s, and the one that %[2]s names gave keys before; "+
		"restore it, fix that path, or write `%[1]s: {}` to remove those keys on purpose", pathOf(ref, section), section)
}

// files returns Files or, for what was a plain file, the sections that its labels tell of.
func (g Given) files() []v1alpha1.InventoryFile {
	if len(g.Files) > 0 {
		return g.Files
	}
	had := sets.New(g.Sections...)
	for key := range g.Labels {
		if section, _, nested := strings.Cut(key, "."); nested && !strings.Contains(key, "/") {
			had.Insert(section)
		}
	}
	return []v1alpha1.InventoryFile{{Sections: sets.List(had)}}
}

// successor returns the file that stands where another stood: that of the same entry, or else of a new entry that looks like
// an edit of it. So neither a typo in an optional entry nor a ConfigMap that is renamed passes for an entry that was taken out.
func (i Inventory) successor(was v1alpha1.InventoryFile, last []v1alpha1.InventoryFile) (outline, bool) {
	index := slices.IndexFunc(i.outlines, func(is outline) bool { return is.sameEntry(was) })
	if index < 0 && was.ConfigMap != "" {
		index = slices.IndexFunc(i.outlines, func(is outline) bool {
			resembles := is.Key == was.Key || is.Missing && (is.ConfigMap == was.ConfigMap || is.KeyFrom == was.KeyFrom)
			return resembles && !slices.ContainsFunc(last, is.sameEntry)
		})
	}
	if index < 0 {
		return outline{}, false
	}
	return i.outlines[index], true
}

func (o outline) sameEntry(other v1alpha1.InventoryFile) bool {
	return o.ConfigMap == other.ConfigMap && o.KeyFrom == other.KeyFrom && (o.KeyFrom != "" || o.Key == other.Key)
}

// changes reports whether a key differs that a section of a file may have given. The empty section is the whole file.
func (i Inventory) changes(ref *v1alpha1.InventoryReference, last Given, was v1alpha1.InventoryFile, section string) bool {
	mayHaveGiven := func(key string) bool {
		if section == "" || section == labelsAt || section == annotationsAt {
			return true
		}
		counts := len(ref.Layers()) > 0 || slices.Contains(labelSections, section) || glob.Matches(key, ref.LabelGlobs()...)
		return counts && strings.HasPrefix(key, section+".")
	}
	// A cut just after a section's key leaves that as an empty annotation.
	gainsOwnKey := lacks(last.Annotations, i.Annotations, func(key string) bool { return key == section })
	mayHaveUnset := section == "" || slices.Contains(was.Unsets, section)
	differ := func(before, after map[string]string) bool {
		return lacks(after, before, mayHaveGiven) || mayHaveUnset && lacks(before, after, mayHaveGiven)
	}
	return last.Unknown || gainsOwnKey ||
		section != annotationsAt && differ(last.Labels, i.Labels) ||
		section != labelsAt && differ(last.Annotations, i.Annotations)
}

// lacks reports whether values is without one of the wanted keys that count, or has another value for it.
func lacks(values, wanted map[string]string, counts func(key string) bool) bool {
	for key, want := range wanted {
		if value, has := values[key]; (!has || value != want) && counts(key) {
			return true
		}
	}
	return false
}
