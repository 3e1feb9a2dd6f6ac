package discovery

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// templatesFor returns the set's own template, and those of the overrides that select an object.
func (s *Set) templatesFor(object *unstructured.Unstructured) []*template {
	objectLabels := labels.Set(object.GetLabels())
	return slices.DeleteFunc(slices.Clone(s.templates), func(t *template) bool { return !t.selector.Matches(objectLabels) })
}

// fillTemplates lays a cluster's templates over each other.
func (s *Set) fillTemplates(c Cluster) (given, error) {
	namespace := c.FleetCluster.Namespace
	if err := checkSize(c.templates, c.name, namespace); err != nil {
		return given{}, err
	}
	var merged document
	origins := map[string]SetField{}
	decided := sets.New[string]()
	for _, t := range c.templates {
		var next document
		_ = utiljson.Unmarshal([]byte(fill(string(t.data), c.name, namespace)), &next) // New has decoded it.
		for _, part := range keyedParts {
			for key := range next.mapAt(part) {
				origins[part+key] = t.field
				decided.Insert(objectField(part + key))
			}
		}
		merged = next.over(merged)
	}
	for _, key := range merged.namedOutputs() {
		decided.Insert(inSpecAnnotations + key)
	}

	data, _ := json.Marshal(merged) // It was decoded from JSON.
	fc, err := c.templates[len(c.templates)-1].decode(data)
	if err != nil {
		return given{}, err
	}
	if !s.hasSource(fc.Spec) {
		return given{}, errNoSource
	}
	return given{FleetCluster: fc, origins: origins, decided: decided}, nil
}

// document is a template as JSON, where false, empty and null differ from what is left out.
type document map[string]any

func pathOf(name string) []string { return strings.Split(strings.TrimSuffix(name, "."), ".") }

func (d document) at(name string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(d, pathOf(name)...)
	return value
}

func (d document) mapAt(name string) map[string]any {
	keys, _ := d.at(name).(map[string]any)
	return keys
}

// namedOutputs returns the annotations that the entries of spec.annotationsFrom name in their keys.
func (d document) namedOutputs() []string {
	var entries []v1alpha1.AnnotationsSource
	data, _ := json.Marshal(d.at("spec.annotationsFrom")) // It was decoded from JSON.
	_ = json.Unmarshal(data, &entries)                    // New has decoded it.
	var annotations []string
	for _, entry := range entries {
		for _, key := range entry.Keys {
			annotations = append(annotations, entry.Prefix+key)
		}
	}
	return annotations
}

func (d document) isOn(name string) bool {
	value := d.at(name)
	return value != nil && value != false && value != ""
}

// over changes base, unless that is nil.
func (d document) over(base document) document {
	if base == nil {
		return d
	}
	for _, name := range d.displaces() {
		unstructured.RemoveNestedField(base, pathOf(name)...)
	}
	d.displaceKeysOf(base)
	mergeInto(base, d)
	return base
}

// displaceKeysOf removes the labels and annotations that the document gives or unsets by another field.
func (d document) displaceKeysOf(base document) {
	for key := range d.mapAt(inLabels) {
		delete(base.mapAt(inSpecLabels), key)
	}
	for key := range d.mapAt(inSpecLabels) {
		delete(base.mapAt(inLabels), key)
	}
	for _, key := range d.namedOutputs() {
		delete(base.mapAt(inSpecAnnotations), key)
	}
}

// displaces returns the fields of earlier templates that cannot stay beside those that the document gives.
func (d document) displaces() []string {
	var names []string
	for _, group := range alternatives {
		if slices.ContainsFunc(group, d.isOn) {
			names = append(names, slices.DeleteFunc(slices.Clone(group), d.isOn)...)
		}
	}
	if d.isOn("spec.auth.none") && d.isOn("spec.connection.server") {
		names = append(names, "spec.secretRef", "spec.context")
	}
	return names
}

// mergeInto is a JSON merge patch: maps merge, null unsets, and all else replaces.
func mergeInto(base, patch map[string]any) {
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(base, key)
		case map[string]any:
			mergeInto(objectAt(base, []string{key}), value)
		default:
			base[key] = value
		}
	}
}
