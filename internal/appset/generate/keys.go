package generate

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// Keys are some of a cluster's labels and annotations, or else all that a generator can see of it.
type Keys struct {
	all                 bool
	labels, annotations sets.Set[string]
}

func noKeys() Keys { return Keys{labels: sets.New[string](), annotations: sets.New[string]()} }

// ChangedKeys returns those in which two versions of a cluster differ. One is nil if it comes or goes.
func ChangedKeys(was, is *Cluster) Keys {
	if was == nil || is == nil || !maps.Equal(was.identity(), is.identity()) {
		return Keys{all: true}
	}
	before := was.annotations()
	after := is.annotations()
	if (before == nil) != (after == nil) {
		return Keys{all: true} // Whatever key a Go template looks for, it fails without the map.
	}
	return Keys{labels: differing(was.labels, is.labels), annotations: differing(before, after)}
}

func differing(before, after map[string]string) sets.Set[string] {
	keys := sets.New[string]()
	for key, was := range before {
		if is, stays := after[key]; !stays || is != was {
			keys.Insert(key)
		}
	}
	for key := range after {
		if _, had := before[key]; !had {
			keys.Insert(key)
		}
	}
	return keys
}

// IsEmpty reports whether there is none.
func (k Keys) IsEmpty() bool { return !k.all && len(k.labels)+len(k.annotations) == 0 }

// Union returns the keys that any of several has.
func Union(several []Keys) Keys {
	union := noKeys()
	for _, keys := range several {
		union.all = union.all || keys.all
		maps.Copy(union.labels, keys.labels)
		maps.Copy(union.annotations, keys.annotations)
	}
	return union
}

// Reads reports whether a change to these keys of a cluster can alter what the set generates.
func (s *Set) Reads(changed Keys) bool {
	if changed.IsEmpty() || !s.ReadsClusters() {
		return false
	}
	return changed.all || s.keys.all ||
		overlap(changed.labels, s.keys.labels) || overlap(changed.annotations, s.keys.annotations)
}

// ReadsKey reports whether the set, which can be nil, can read one label or annotation of a cluster.
func (s *Set) ReadsKey(key Key) bool {
	return s != nil && s.keys.has(key)
}

// RendersKey is ReadsKey, but false of a key that only decides which Applications there are.
func (s *Set) RendersKey(key Key) bool {
	return s != nil && s.renderedKeys.has(key)
}

func (k Keys) has(key Key) bool {
	if key.IsAnnotation {
		return k.all || k.annotations.Has(key.Name)
	}
	return k.all || k.labels.Has(key.Name)
}

// NamedAnnotations returns those that the set reads by name.
func (s *Set) NamedAnnotations() []string { return s.keys.annotations.UnsortedList() }

func overlap(a, b sets.Set[string]) bool { return a.Intersection(b).Len() > 0 }

// keyFinder collects the keys that a set can read. It errs towards all: that costs only an evaluation.
type keyFinder struct {
	Keys
	goTemplate, withSelectors bool
}

func keysReadBy(set *Set, withSelectors bool) Keys {
	if set.Broken() || set.unknownField != "" {
		return Keys{all: true}
	}
	f := keyFinder{Keys: noKeys(), goTemplate: set.spec.GoTemplate, withSelectors: withSelectors}
	f.addTemplates(set.spec.Template)
	f.addTemplates(set.spec.TemplatePatch)
	for _, g := range set.generators {
		f.addTemplates(g.raw) // That has its children too.
		f.addGenerator(g)
	}
	return f.Keys
}

func (f *keyFinder) addGenerator(g *generator) {
	// A list's element may have a parameter that a cluster has too, and the two then clash in a matrix.
	mayClash := g.kind == kindList && strings.Contains(g.source, "metadata")
	if g.mayReadAnything() || mayClash {
		f.all = true
		return
	}
	if f.withSelectors {
		f.addSelectors(g)
	}
	for _, key := range g.mergeKeys {
		f.addPath(template.PathOf(key))
	}
	f.addTemplates(g.template)
	if g.kind == kindMatrix && len(g.children) > 1 {
		f.addFilledIn(g.children[1])
	}
	for _, child := range g.children {
		f.addGenerator(child)
	}
}

func (f *keyFinder) addSelectors(g *generator) {
	for _, requirement := range requirementsOf(&g.clusters.Selector) {
		f.labels.Insert(requirement.Key)
	}
	for _, requirement := range requirementsOf(g.selector) {
		f.addPath(template.PathOf(requirement.Key))
	}
}

// addFilledIn adds what a matrix's second generator may read only once the first has filled it in:
// by a selector's key, and by whatever is then rendered once more, with a cluster's parameters.
func (f *keyFinder) addFilledIn(g *generator) {
	if len(g.children) > 0 && g.isTemplated() && g.hasClusters() {
		f.all = true
	}
	for _, requirement := range requirementsOf(&g.clusters.Selector) {
		f.all = f.all || f.withSelectors && template.IsTemplate(requirement.Key)
	}
	for _, value := range g.clusters.Values {
		filledIn, isConstant := template.Unescape(value)
		f.all = f.all || !isConstant
		f.addTemplates(filledIn)
	}
}

// addTemplates adds what the strings in free-form data read, and its keys.
func (f *keyFinder) addTemplates(value any) {
	switch value := value.(type) {
	case string:
		for _, path := range template.Reads(value, f.goTemplate) {
			f.addPath(path)
		}
	case []any:
		for _, each := range value {
			f.addTemplates(each)
		}
	case object:
		for key, each := range value {
			f.addTemplates(key)
			f.addTemplates(each)
		}
	}
}

// addPath adds a parameter, with all that is below it.
func (f *keyFinder) addPath(path []string) {
	switch {
	case len(path) == 0 || path[0] == "clusters": // The latter is all of a flatList.
		f.all = true
	case path[0] != "metadata":
	case len(path) < 3:
		f.all = true
	case path[1] == "labels":
		f.labels.Insert(path[2])
	case path[1] == "annotations":
		f.annotations.Insert(path[2])
	}
}
