package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unique"

	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// cover is how much a node hides of what weaker files have at its path. Zero is nothing.
type cover int

const (
	// coversValue is a map, which merges with a map; or a key with nothing after it, which may be a map that was cut.
	coversValue cover = iota + 1
	// coversMap is a value, which replaces a map too.
	coversMap
	// coversPath is a null, which also unsets the paths below that are spelt with dots.
	coversPath
)

// flattener collects the leaves of one file by their keys.
type flattener struct {
	ref *v1alpha1.InventoryReference
	// isLayered is whether the inventory has defaults. Only then does a null unset.
	isOwn, isLayered bool
	// later is what stronger files hide of this one, and covers what this one hides of weaker ones.
	later, covers map[string]cover

	name                string
	labels, annotations map[string]string
	// labelLines and annotationLines have the line that gave each key.
	labelLines, annotationLines map[string]int
	// lists would be labels, were they not lists. unusable are the paths that no annotation can have as its key.
	lists, unusable []string
	// has are the sections that are present, gave those whose loss counts, and unsets those with a null.
	has, gave, unsets sets.Set[string]
	// isEmpty is whether the file is {}.
	isEmpty bool
}

// flatten also checks what later files hide: a mistake there is as much a sign that the file is damaged.
func flatten(root *yamlfile.Node, ref *v1alpha1.InventoryReference, isOwn bool, later map[string]cover) (*flattener, error) {
	entries := 0
	for _, section := range root.Fields() {
		entries += len(section.Content) / 2
	}
	f := &flattener{
		ref: ref, isOwn: isOwn, isLayered: len(ref.Layers()) > 0, later: later, covers: map[string]cover{},
		labels: make(map[string]string, entries), labelLines: make(map[string]int, entries),
		annotations: map[string]string{}, annotationLines: map[string]int{},
		has: sets.New[string](), gave: sets.New[string](), unsets: sets.New[string](), isEmpty: root.IsEmpty(),
	}
	if f.isEmpty && !f.isLayered {
		return nil, errEmpty
	}
	for key, value := range root.Fields() {
		if !f.looksCut(value) {
			f.has.Insert(headOf(key.Value))
		}
		if err := f.walk(key.Value, key, value, false); err != nil {
			return nil, err
		}
	}
	if f.isLayered {
		f.noteMaps(root)
	}
	if len(f.name) > maxNameLength || f.name != strings.TrimSpace(f.name) || strings.ContainsFunc(f.name, unicode.IsControl) {
		return nil, invalid("the inventory's cluster.name must be one line of at most %d bytes, with no space around it", maxNameLength)
	}
	return f, checkSize("annotations", f.annotations)
}

// walk takes the value of a map's key. hidden is whether a later file hides that map.
func (f *flattener) walk(path string, key, value *yamlfile.Node, hidden bool) error {
	at := placeOf(f.ref, path)
	if at.isBare && (at.key != "" || !f.looksCut(value)) {
		f.has.Insert(at.section)
	}
	hidden = hidden || f.isHidden(path, key.Value, value)
	isSection := slices.Contains(sections, path) || at.isBare && at.key == ""
	switch {
	case f.isLayered && value.IsExplicitNull():
		f.covers[path] = coversPath
		f.unsets.Insert(cmp.Or(at.section, headOf(path)))
		f.noteSection(at)
		return nil
	case isSection && value.IsNull():
		return nil
	case !value.IsMap() && !value.IsNull() && leadsToBareKeys(f.ref, path):
		return invalidAt(key.Line, "%s is not a map, so it has no keys for labelsAt or annotationsAt; "+
			"indent `key: value` lines under it", quote(path))
	case !value.IsMap() || len(at.key) > maxKeyLength:
		f.noteCover(path, value)
		f.noteSection(at)
		return f.leaf(at, key.Line, value, hidden)
	}
	f.noteCover(path, value)
	for childKey, child := range value.Fields() {
		if err := f.walk(path+"."+childKey.Value, childKey, child, hidden); err != nil {
			return err
		}
	}
	return nil
}

// looksCut reports whether a section counts as absent, as nothing follows its key. In a plain file, it is only empty.
func (f *flattener) looksCut(value *yamlfile.Node) bool {
	return value.IsNull() && !value.IsExplicitNull() && !isPlain(f.ref)
}

// isHidden reports whether a later file replaces or unsets the value of a key, which is the end of path.
func (f *flattener) isHidden(path, key string, value *yamlfile.Node) bool {
	if f.later[path] >= coversMap || f.later[path] == coversValue && !value.IsMap() {
		return true
	}
	// The dots in a key such as app.kubernetes.io/name are no path.
	if len(f.later) == 0 || len(key) > maxKeyLength || strings.Contains(key, "/") {
		return false
	}
	for end := len(path) - len(key); end < len(path); end++ {
		if path[end] == '.' && f.later[path[:end]] == coversPath {
			return true
		}
	}
	return false
}

func (f *flattener) noteCover(path string, value *yamlfile.Node) {
	switch {
	case !f.isLayered, value.IsMap() && value.IsEmpty():
	case value.IsMap(), value.IsNull():
		f.covers[path] = max(f.covers[path], coversValue)
	default:
		f.covers[path] = max(f.covers[path], coversMap)
	}
}

func (f *flattener) noteSection(at place) {
	const most = 60 // With themes, workloads and the two maps, that is all that status has room for.
	isFixed := at.isBare || slices.Contains(labelSections, at.section)
	if at.section != "" && !f.gave.Has(at.section) && (isFixed || len(f.gave) < most) {
		f.gave.Insert(at.section)
	}
}

// noteMaps makes a section of each top-level map. It comes last, so that those with labels have room first.
func (f *flattener) noteMaps(root *yamlfile.Node) {
	for key, value := range root.Fields() {
		head := headOf(key.Value)
		fitsStatus := len(head) <= validation.LabelValueMaxLength && isLabelKey(head)
		if value.IsMap() && !value.IsEmpty() && fitsStatus && !placeOf(f.ref, key.Value).isBare {
			f.noteSection(place{section: head})
		}
	}
}

func (f *flattener) leaf(at place, line int, value *yamlfile.Node, hidden bool) error {
	key := at.key
	switch {
	case strings.HasPrefix(value.Value, "ENC["):
		return invalidAt(line, "%s is still encrypted with SOPS; decrypt the file before it goes into the ConfigMap", quote(key))
	case value.IsNull() && strings.Contains(key, ":"):
		return invalidAt(line, "a value has run into its key; put a space after the colon")
	case at.path == clusterName && !f.isOwn:
		return invalidAt(line, "cluster.name in a layer would give every cluster the same name; move it to the cluster's own file")
	case at.isLabel && !isLabelKey(key):
		return invalidAt(line, "no label can have the key %s; keep the dotted path to 63 letters, digits, '-', '_' and '.', "+
			"with a letter or digit at each end", quote(key))
	case !at.isLabel && !isLabelKey(strings.ToLower(key)):
		name := quote(key)
		if strings.ContainsAny(key, ":@=") { // It may be a URL with a password.
			name = fmt.Sprintf("the key on line %d", line)
		}
		if !hidden {
			f.unusable = append(f.unusable, name)
		}
		return nil
	}
	if err := f.addKey(at, line, value.IsList()); err != nil {
		return err
	}

	text := value.Value
	switch {
	case value.IsList():
		text = norm.NFC.String(string(value.JSON()))
	case !at.isLabel:
		text = norm.NFC.String(text)
	case value.IsNull():
		return invalidAt(line, `%s has no value, as if the line were cut; `+
			`give it one, write "" for an empty label, or remove the line`, quote(key))
	case !isLabelValue(text):
		return invalidAt(line, "no label can hold the value of %s; use at most 63 letters, digits, '-', '_' and '.', "+
			"with a letter or digit at each end, or keep it out of %s", quote(key), at.labelSources())
	}
	if !hidden {
		f.set(at, text, value.IsList())
	}
	return nil
}

func (f *flattener) set(at place, text string, isList bool) {
	if at.path == clusterName {
		f.name = text
	}
	if at.isLabel && !isList {
		// A fleet has the same labels many times over. With one copy of each, selectors find them in the CPU's cache.
		f.labels[unique.Make(at.key).Value()] = unique.Make(text).Value()
		return
	}
	f.annotations[at.key] = text
	if at.isLabel {
		f.lists = append(f.lists, at.key)
	}
}

// addKey records the key of the leaf on a line, if it is free and not reserved. A list is always an annotation.
func (f *flattener) addKey(at place, line int, isList bool) error {
	isAnnotation := !at.isLabel || isList
	if prefix, reserved := reservedPrefix(at.key); reserved {
		return invalidAt(line, "%s is under the reserved prefix %s; rename it", quote(at.key), prefix)
	}
	if (at.isBare || !f.isOwn) && belongsToTool(at.key, isAnnotation) {
		return invalidAt(line, "%s belongs to a tool, which could prune or copy the Secret for it; remove it", quote(at.key))
	}
	if at.isLabel {
		if err := claim(f.labelLines, at.key, line); err != nil {
			return err
		}
	}
	if isAnnotation {
		return claim(f.annotationLines, at.key, line)
	}
	return nil
}

func claim(lines map[string]int, key string, line int) error {
	if first, taken := lines[key]; taken {
		return invalidAt(line, "%s is also given by line %d; keep one", quote(key), first)
	}
	lines[key] = line
	return nil
}
