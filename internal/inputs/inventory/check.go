package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// Given is what an inventory last gave to a cluster.
type Given struct {
	Labels, Annotations map[string]string
	// Unknown is whether the labels and annotations are lost, with the Secret or its record.
	Unknown bool
	// Sections are those of themes and workloads that gave labels.
	Sections []string
	// Files is empty if the inventory was a plain file.
	Files []v1alpha1.InventoryFile
}

// Check refuses an inventory that has lost a part which it had, as a typo or a cut would otherwise remove all that the part gave.
func (i Inventory) Check(ref *v1alpha1.InventoryReference, last Given) error {
	if len(last.Files) == 0 && isPlain(ref) {
		return cmp.Or(i.CheckSections(last.Sections), i.CheckLabels(last.Labels, ref.LabelGlobs()))
	}
	return cmp.Or(i.checkFiles(ref, last), i.CheckLabels(last.Labels, nil), i.checkSomeLabel(last.Labels, ref.LabelGlobs()))
}

// SectionsOf returns the sections that an inventory's labels came from. Its files, if given, tell them from bare keys.
func SectionsOf(labels map[string]string, files ...v1alpha1.InventoryFile) []string {
	var sections []string
	for key := range labels {
		section := headOf(key)
		if !slices.Contains(sections, section) && slices.Contains(labelSections, section) {
			sections = append(sections, section)
		}
	}
	slices.Sort(sections)
	return slices.DeleteFunc(sections, func(section string) bool {
		has := func(file v1alpha1.InventoryFile) bool { return slices.Contains(file.Sections, section) }
		return len(files) > 0 && !slices.ContainsFunc(files, has)
	})
}

// CheckSections refuses an inventory that lacks one of the sections which gave labels before.
// A typo or a cut file would otherwise remove all of that section's labels at once.
func (i Inventory) CheckSections(given []string) error {
	for _, section := range given {
		if !slices.Contains(i.Sections, section) {
			return errNoSection(section)
		}
	}
	return nil
}

// CheckLabels refuses an inventory in which a label that it gave before has become a list, and so an annotation.
// For the labels that labelGlobs still asks for, it also does what CheckSections does.
func (i Inventory) CheckLabels(given map[string]string, labelGlobs []string) error {
	if len(i.lists) == 0 && len(labelGlobs) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		section, _, nested := strings.Cut(key, ".")
		switch {
		case slices.Contains(i.lists, key):
			return invalid("%s was a label and is now a list, which no label can hold; "+
				"give it one value, or remove it first to drop the label on purpose", key)
		case nested && !strings.Contains(key, "/") && glob.Matches(key, labelGlobs...) && !i.has(section):
			return errNoSection(section)
		}
	}
	return i.checkSomeLabel(given, labelGlobs)
}

// checkSomeLabel is for labels at the top level, which have no section to lose.
func (i Inventory) checkSomeLabel(given map[string]string, labelGlobs []string) error {
	picked := func(key string) bool { return glob.Matches(key, labelGlobs...) && !strings.Contains(key, ".") }
	if len(i.Labels) == 0 && slices.ContainsFunc(slices.Collect(maps.Keys(given)), picked) {
		return invalid("the inventory has none of the paths that gave labels before; " +
			"restore it, or take them out of inventoryRef.labels to remove those labels on purpose")
	}
	return nil
}

func errNoSection(section string) error {
	return invalid("the inventory has no %[1]s section, which gave labels before; "+
		"restore it, or write `%[1]s: {}` to remove those labels on purpose", section)
}
