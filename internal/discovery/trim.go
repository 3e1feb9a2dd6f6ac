package discovery

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
)

// Unnarrowed returns the set as it would be without its own selector, so that an edit of that can be judged.
// A set of Secrets or ConfigMaps stays as it is, since most of those have nothing to do with clusters.
func (s *Set) Unnarrowed() *Set {
	if s.Source.onlyDescribes() {
		return s
	}
	wide := *s
	wide.Selector, _ = labels.Parse(s.Source.Selector) // It is a preset's.
	return &wide
}

// Covers reports whether what Unnarrowed selects, once it is trimmed, is all that another set could read.
func (s *Set) Covers(other *Set) bool {
	sameReach := s.Namespaces != nil || other.Namespaces == nil && other.Namespace == s.Namespace
	if !sameReach || other.Spec.Source != s.Spec.Source {
		return false
	}
	have, _ := other.Selector.Requirements()
	required, _ := s.Unnarrowed().Selector.Requirements()
	for _, requirement := range required {
		if !slices.ContainsFunc(have, requirement.Equal) {
			return false
		}
	}
	for _, wanted := range other.valuePaths {
		read := slices.ContainsFunc(s.valuePaths, func(p valuePath) bool { return p.path == wanted.path })
		if !read && !readsKeptMetadata(wanted.path) {
			return false
		}
	}
	return true
}

func readsKeptMetadata(path v1alpha1.JSONPath) bool {
	template := templateOf(path)
	reads := func(field string) bool { return strings.HasPrefix(template, "{.metadata."+field) }
	return strings.Count(template, "{") == 1 && slices.ContainsFunc([]string{"name", "labels", "annotations"}, reads)
}

// Trim takes out of an object, its metadata apart, each field without which the sets read the same clusters.
// Whether it is ready comes and goes, and counts only until it has its FleetCluster.
func Trim(object *unstructured.Unstructured, sets []*Set, hasFleetCluster func(Cluster) bool) {
	var readers []*Set
	for _, set := range sets {
		readers = append(readers, set.withoutCredentialsIn(object))
	}
	read := func() (clusters []Cluster) {
		for _, set := range readers {
			for _, cluster := range set.Read(&unstructured.Unstructured{Object: object.Object}) {
				cluster.ready = cluster.ready || hasFleetCluster(cluster)
				clusters = append(clusters, cluster)
			}
		}
		return clusters
	}
	want := read()
	readsSame := func() bool { return reflect.DeepEqual(read(), want) }
	for _, key := range slices.Sorted(maps.Keys(object.Object)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata"}, key) {
			trimField(object.Object, key, readsSame)
		}
	}
}

// withoutCredentialsIn returns a set that does not read where an object has a credential, or too much to tell.
// Trim would keep that, since it makes a difference.
func (s *Set) withoutCredentialsIn(object *unstructured.Unstructured) *Set {
	narrow := *s
	narrow.valuePaths = slices.DeleteFunc(slices.Clone(s.valuePaths), func(p valuePath) bool {
		text, fits := textAt(templateOf(p.path), object, maxAnnotationLength)
		return !fits || outputs.CredentialIn(text, nil) != ""
	})
	return &narrow
}

func trimField(parent map[string]any, key string, readsSame func() bool) {
	value := parent[key]
	delete(parent, key)
	if readsSame() {
		return
	}
	parent[key] = value
	items, isList := value.([]any)
	if !isList {
		trimMembers(value, readsSame)
		return
	}
	for i, item := range slices.Backward(items) {
		fewer := slices.Concat(items[:i], items[i+1:])
		parent[key] = fewer
		if readsSame() {
			items = fewer
			continue
		}
		parent[key] = items
		trimMembers(item, readsSame)
	}
}

func trimMembers(value any, readsSame func() bool) {
	members, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		trimField(members, key, readsSame)
	}
}

// EditValues calls edit, which may change the values of a FleetCluster. Those that its set gave remain the set's.
func EditValues(fc *v1alpha1.FleetCluster, edit func()) {
	last := lastAppliedTo(fc)
	before := fieldsOf(fc)
	edit()
	if len(last.Fields) == 0 {
		return
	}
	after := fieldsOf(fc)
	for name, digest := range last.Fields {
		if digest == before.digest(name) {
			last.Fields[name] = after.digest(name)
		}
	}
	last.storeOn(fc)
}
