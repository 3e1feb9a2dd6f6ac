package inventory

import (
	"maps"
	"slices"

	"fleetcluster.dev/fleetcluster/internal/problem"
)

// FromConfigMap parses the inventory under a ConfigMap's key, which may be empty if there is only one.
// A file that is not UTF-8 is in binaryData: kubectl and kustomize put it there.
func FromConfigMap(data map[string]string, binaryData map[string][]byte, key string, labelGlobs ...string) (Inventory, error) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(data)), maps.Keys(binaryData))
	switch {
	case len(keys) == 0:
		return Inventory{}, invalid("the inventory ConfigMap has no data; put the inventory file in it")
	case key == "" && len(keys) > 1:
		return Inventory{}, invalid("the inventory ConfigMap has several keys (%s); choose one with inventoryRef.key", list(keys))
	case key == "":
		key = keys[0]
	}
	if file, ok := data[key]; ok {
		return Parse([]byte(file), labelGlobs...)
	}
	if file, ok := binaryData[key]; ok {
		return Parse(file, labelGlobs...)
	}
	return Inventory{}, invalid("the inventory ConfigMap has no key %s; set inventoryRef.key to one of %s",
		quote(key), list(keys))
}

func list(names []string) string { return problem.List(names, quote) }
