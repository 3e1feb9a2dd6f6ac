package discovery

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// fields are the labels, the annotations and the spec of a FleetCluster, cut into the parts that can each have an owner.
// Their names are paths, such as spec.connection.server or metadata.labels.env.
type fields map[string]field

type field struct {
	path  []string
	value any
	// item is whether the path ends in an item of a list.
	item bool
}

// globLists are owned item by item, since each item decides about labels of its own.
var globLists = []string{"spec.drain.keepLabels", "spec.inventoryRef.labels"}

func fieldsOf(fc *v1alpha1.FleetCluster) fields {
	all := fields{}
	for key, value := range fc.Labels {
		all.add([]string{"metadata", "labels", key}, value)
	}
	for key, value := range fc.Annotations {
		all.add([]string{"metadata", "annotations", key}, value)
	}
	spec, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&fc.Spec) // It is plain data.
	all.add([]string{"spec"}, spec)
	return all
}

func (f fields) add(path []string, value any) {
	name := strings.Join(path, ".")
	object, isObject := value.(map[string]any)
	items, isList := value.([]any)
	switch {
	case isObject:
		if len(path) == 3 && path[1] == "auth" { // A way to authenticate has a meaning even when it is empty.
			f[name] = field{path: path, value: struct{}{}}
		}
		for key, member := range object {
			f.add(append(slices.Clip(path), key), member)
		}
	case isList && slices.Contains(globLists, name):
		for _, item := range items {
			glob, _ := item.(string)
			f[name+"."+glob] = field{path: append(slices.Clip(path), glob), value: glob, item: true}
		}
	default:
		f[name] = field{path: path, value: value}
	}
}

// under returns the names of a field and of all that are within it.
func (f fields) under(name string) []string {
	var names []string
	for each := range f {
		if isUnder(each, name) {
			names = append(names, each)
		}
	}
	return names
}

// keysIn returns the keys of a map, such as inLabels, by the names of their fields.
func (f fields) keysIn(part string) map[string]string {
	keys := map[string]string{}
	for name := range f {
		if key, within := strings.CutPrefix(name, part); within {
			keys[name] = key
		}
	}
	return keys
}

func isUnder(name string, parents ...string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool { return name == parent || strings.HasPrefix(name, parent+".") })
}

func (f fields) has(name string) bool {
	_, has := f[name]
	return has
}

// isOn reports whether a field is there, and is not false.
func (f fields) isOn(name string) bool { return f.has(name) && f[name].value != false }

// digest stands for a field's value in lastApplied. It is empty for a field that is not there.
func (f fields) digest(name string) string {
	if !f.has(name) {
		return ""
	}
	data, _ := json.Marshal(f[name].value) // It is plain data.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:4])
}

// storeOn replaces a FleetCluster's labels, annotations and spec.
func (f fields) storeOn(fc *v1alpha1.FleetCluster) {
	tree := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		each := f[name]
		last := len(each.path) - 1
		switch {
		case each.item:
			parent := objectAt(tree, each.path[:last-1])
			key := each.path[last-1]
			items, _ := parent[key].([]any)
			parent[key] = append(items, each.value)
		case each.value == struct{}{}:
			objectAt(tree, each.path)
		default:
			objectAt(tree, each.path[:last])[each.path[last]] = each.value
		}
	}
	stored := v1alpha1.FleetCluster{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{}, Annotations: map[string]string{}}}
	data, _ := json.Marshal(tree)     // It is plain data.
	_ = json.Unmarshal(data, &stored) // Each field came from this type.
	fc.Labels = stored.Labels
	fc.Annotations = stored.Annotations
	fc.Spec = stored.Spec
}

// objectAt makes the objects that are not there yet.
func objectAt(tree map[string]any, path []string) map[string]any {
	for _, key := range path {
		child, exists := tree[key].(map[string]any)
		if !exists {
			child = map[string]any{}
			tree[key] = child
		}
		tree = child
	}
	return tree
}
