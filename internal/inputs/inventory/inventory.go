// Package inventory turns a cluster's inventory file into labels and annotations.
//
// A lost label makes Argo CD delete workloads, so a file that may hold a mistake is refused.
package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Inventory is what an inventory file gives.
type Inventory struct {
	// ClusterName is cluster.name, or empty.
	ClusterName string
	Labels      map[string]string
	Annotations map[string]string
	// Sections are those of themes and workloads that are present, even if empty, in that order.
	Sections []string
	// Omissions say what the file has that gives nothing, or less than its author may expect.
	Omissions []string
	// lists are the paths that would be labels, were they not lists. topLevel has the first part of every path.
	lists, topLevel []string
}

const (
	clusterSection = "cluster"
	clusterName    = "cluster.name"
	maxNameLength  = 253
)

var (
	labelSections = []string{"themes", "workloads"}
	sections      = append([]string{clusterSection}, labelSections...)
	limits        = yamlfile.Limits{Bytes: 256 << 10, Depth: 16}
)

// Parse reads an inventory file. The paths that match labelGlobs become labels, as those in a label section do.
// Its errors have the reason InventoryInvalid.
func Parse(file []byte, labelGlobs ...string) (Inventory, error) {
	root, err := load(file)
	if err != nil {
		return Inventory{}, invalid("the inventory cannot be read: %v", err)
	}
	if err := checkTopLevel(root); err != nil {
		return Inventory{}, err
	}
	flat, err := flatten(root, labelGlobs)
	if err != nil {
		return Inventory{}, err
	}
	name := cmp.Or(flat.labels[clusterName], flat.annotations[clusterName])
	if len(name) > maxNameLength || name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return Inventory{}, invalid("the inventory's cluster.name must be one line of at most %d bytes, with no space around it", maxNameLength)
	}
	inventory := Inventory{ClusterName: name, Labels: flat.labels, Annotations: flat.annotations, lists: flat.lists}
	for _, section := range labelSections {
		if root.Has(section) {
			inventory.Sections = append(inventory.Sections, section)
		}
	}
	if len(labelGlobs) > 0 {
		for key := range root.Fields() {
			head, _, _ := strings.Cut(key.Value, ".")
			inventory.topLevel = append(inventory.topLevel, head)
		}
	}
	inventory.Omissions = flat.omissions(len(inventory.Sections) > 0)
	return inventory, nil
}

// SectionsOf returns the sections that an inventory's labels came from.
func SectionsOf(labels map[string]string) []string {
	var sections []string
	for key := range labels {
		section, _, _ := strings.Cut(key, ".")
		if !slices.Contains(sections, section) && slices.Contains(labelSections, section) {
			sections = append(sections, section)
		}
	}
	slices.Sort(sections)
	return sections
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
		case nested && !strings.Contains(key, "/") && glob.Matches(key, labelGlobs...) && !slices.Contains(i.topLevel, section):
			return errNoSection(section)
		}
	}
	picked := func(key string) bool { return glob.Matches(key, labelGlobs...) && !strings.Contains(key, ".") }
	if slices.ContainsFunc(slices.Collect(maps.Keys(given)), picked) && len(i.Labels) == 0 {
		return invalid("the inventory has none of the paths that gave labels before; " +
			"restore it, or take them out of inventoryRef.labels to remove those labels on purpose")
	}
	return nil
}

func errNoSection(section string) error {
	return invalid("the inventory has no %[1]s section, which gave labels before; "+
		"restore it, or write `%[1]s: {}` to remove those labels on purpose", section)
}

func load(file []byte) (*yamlfile.Node, error) {
	if err := limits.CheckSize(len(file)); err != nil {
		return nil, err
	}
	text, err := yamlfile.Text(file)
	if err != nil {
		return nil, err
	}
	return yamlfile.Parse(text, limits)
}

// checkTopLevel refuses a top level that would send labels to the annotations, or nowhere.
func checkTopLevel(root *yamlfile.Node) error {
	if root.IsEmpty() {
		return invalid("the inventory is empty; restore the file, or write `workloads: {}` if it is to give nothing")
	}
	if !root.IsMap() {
		return invalid("the inventory is not a map; write it as sections, such as cluster, themes and workloads")
	}
	for key, value := range root.Fields() {
		head, _, dotted := strings.Cut(key.Value, ".")
		for _, section := range sections {
			switch {
			case key.Value == section:
				if !value.IsMap() && !value.IsNull() {
					return invalidAt(key.Line, "%s is not a map; indent `key: value` lines under it", section)
				}
			case strings.EqualFold(strings.TrimSpace(key.Value), section):
				return invalidAt(key.Line, "%s is not a section; spell it %q", quote(key.Value), section)
			case dotted && head == section && section != clusterSection:
				return invalidAt(key.Line, "%s would not become a label; nest it under %s", quote(key.Value), section)
			}
		}
	}
	if name := root.Get(clusterSection).Get("name"); name.IsMap() || name.IsList() {
		return invalidAt(name.Line, "cluster.name is not text; give it one name")
	}
	return nil
}

func invalid(format string, args ...any) error {
	return problem.New(v1alpha1.ReasonInventoryInvalid, format, args...)
}

func invalidAt(line int, format string, args ...any) error {
	return invalid("line %d of the inventory: %s", line, fmt.Sprintf(format, args...))
}

// quote shows a key in a message, at a bounded length. Values are never shown.
func quote(key string) string {
	const most = 80
	if len(key) > most {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(key[:most], ""))
	}
	return fmt.Sprintf("%q", key)
}
