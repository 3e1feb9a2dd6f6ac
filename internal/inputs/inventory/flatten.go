package inventory

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"

	"golang.org/x/text/unicode/norm"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// maxKeyLength is that of a Kubernetes key with the longest prefix.
const maxKeyLength = 253 + len("/") + 63

var reservedPrefixes = []string{"fleetcluster.dev/", "argocd.argoproj.io/"}

// flattener collects leaves by their dotted path.
type flattener struct {
	labelGlobs          []string
	labels, annotations map[string]string
	// lines has the line that gave each key.
	lines map[string]int
	// lists would be labels, were they not lists. unusable are the paths that no annotation can have as its key.
	lists, unusable []string
}

func flatten(root *yamlfile.Node, labelGlobs []string) (*flattener, error) {
	entries := 0
	for _, section := range root.Fields() {
		entries += len(section.Content) / 2
	}
	f := &flattener{
		labelGlobs:  labelGlobs,
		labels:      make(map[string]string, entries),
		annotations: map[string]string{},
		lines:       make(map[string]int, entries),
	}
	for key, value := range root.Fields() {
		if slices.Contains(sections, key.Value) && value.IsEmpty() {
			continue
		}
		if err := f.walk(key.Value, key.Line, value, slices.Contains(labelSections, key.Value)); err != nil {
			return nil, err
		}
	}
	if apivalidation.ValidateAnnotationsSize(f.annotations) != nil {
		return nil, invalid("the inventory's annotations come to more than the %d KiB that Kubernetes allows; "+
			"move large values elsewhere",
			apivalidation.TotalAnnotationSizeLimitB>>10)
	}
	return f, nil
}

func (f *flattener) walk(path string, line int, value *yamlfile.Node, inLabelSection bool) error {
	if !value.IsMap() || len(path) > maxKeyLength {
		// A glob is not tried on more than a key can hold, which bounds its time.
		isLabel := inLabelSection || glob.Matches(path[:min(len(path), maxKeyLength)], f.labelGlobs...)
		return f.leaf(path, line, value, isLabel)
	}
	for key, child := range value.Fields() {
		if err := f.walk(path+"."+key.Value, key.Line, child, inLabelSection); err != nil {
			return err
		}
	}
	return nil
}

func (f *flattener) leaf(key string, line int, value *yamlfile.Node, isLabel bool) error {
	if strings.HasPrefix(value.Value, "ENC[") {
		return invalidAt(line, "%s is still encrypted with SOPS; decrypt the file before it goes into the ConfigMap", quote(key))
	}
	switch {
	case value.IsNull() && strings.Contains(key, ":"):
		return invalidAt(line, "a value has run into its key; put a space after the colon")
	case isLabel && !isLabelKey(key):
		return invalidAt(line, "no label can have the key %s; keep the dotted path to 63 letters, digits, '-', '_' and '.', "+
			"with a letter or digit at each end", quote(key))
	case !isLabel && !isLabelKey(strings.ToLower(key)):
		name := quote(key)
		if strings.ContainsAny(key, ":@=") { // It may be a URL with a password.
			name = fmt.Sprintf("the key on line %d", line)
		}
		f.unusable = append(f.unusable, name)
		return nil
	}
	if err := f.addKey(key, line); err != nil {
		return err
	}
	switch {
	case value.IsList():
		f.annotations[key] = norm.NFC.String(string(value.JSON()))
		if isLabel {
			f.lists = append(f.lists, key)
		}
	case !isLabel:
		f.annotations[key] = norm.NFC.String(value.Value)
	case value.IsNull():
		return invalidAt(line, `%s has no value, as if the line were cut; `+
			`give it one, write "" for an empty label, or remove the line`, quote(key))
	case !isLabelValue(value.Value):
		return invalidAt(line, "no label can hold the value of %s; use at most 63 letters, digits, '-', '_' and '.', "+
			"with a letter or digit at each end, or keep it out of themes, workloads and inventoryRef.labels", quote(key))
	default:
		// A fleet has the same labels many times over. With one copy of each, selectors find them in the CPU's cache.
		f.labels[unique.Make(key).Value()] = unique.Make(value.Value).Value()
	}
	return nil
}

// addKey records the key of the leaf on a line, if it is free and not reserved.
func (f *flattener) addKey(key string, line int) error {
	lower := strings.ToLower(key)
	for _, prefix := range reservedPrefixes {
		if strings.HasPrefix(lower, prefix) {
			return invalidAt(line, "%s is under the reserved prefix %s; rename it", quote(key), prefix)
		}
	}
	if first, taken := f.lines[key]; taken {
		return invalidAt(line, "%s is also given by line %d; keep one", quote(key), first)
	}
	f.lines[key] = line
	return nil
}

func (f *flattener) omissions(hasLabelSections bool) (notes []string) {
	if len(f.unusable) > 0 {
		notes = append(notes, "the inventory is read without "+problem.Names(f.unusable)+", as no annotation can have such a key")
	}
	if len(f.lists) > 0 {
		notes = append(notes, "no label can hold a list, so the inventory makes an annotation of "+list(f.lists))
	}
	if len(f.labels) == 0 && len(f.labelGlobs) == 0 && !hasLabelSections {
		notes = append(notes, "the inventory gives no label, as it has neither themes nor workloads; "+
			"to make labels of other paths, name them in inventoryRef.labels")
	}
	if len(f.labelGlobs) == 0 {
		return notes
	}
	paths := slices.AppendSeq(slices.Clone(f.lists), maps.Keys(f.labels))
	unmatched := slices.DeleteFunc(slices.Clone(f.labelGlobs), func(labelGlob string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return glob.Matches(path, labelGlob) })
	})
	if len(unmatched) > 0 {
		notes = append(notes, "no value of the inventory has a path that matches "+list(unmatched)+" in inventoryRef.labels")
	}
	return notes
}
