package inventory

import (
	"strings"

	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

var (
	limits   = yamlfile.Limits{Bytes: 256 << 10, Depth: 16}
	errEmpty = invalid("the inventory is empty; restore the file, or write `workloads: {}` if it is to give nothing")
)

// parse returns the tree of a file whose top level is sound.
func parse(file string) (*yamlfile.Node, error) {
	root, err := load(file)
	if err != nil {
		return nil, invalid("the inventory cannot be read: %v", err)
	}
	return root, checkTopLevel(root)
}

func load(file string) (*yamlfile.Node, error) {
	if err := limits.CheckSize(len(file)); err != nil {
		return nil, err
	}
	text, err := yamlfile.Text([]byte(file))
	if err != nil {
		return nil, err
	}
	return yamlfile.Parse(text, limits)
}

// checkTopLevel refuses a top level that would send labels to the annotations, or nowhere.
func checkTopLevel(root *yamlfile.Node) error {
	if root.IsEmpty() && !root.IsMap() {
		return errEmpty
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
