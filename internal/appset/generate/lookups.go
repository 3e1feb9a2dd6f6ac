package generate

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// Key is one label or annotation of a cluster.
type Key struct {
	IsAnnotation bool
	Name         string
}

func (k Key) String() string {
	if k.IsAnnotation {
		return "annotation " + k.Name
	}
	return "label " + k.Name
}

// IsOn reports whether a cluster Secret has the key.
func (k Key) IsOn(secret *corev1.Secret) bool {
	values := secret.Labels
	if k.IsAnnotation {
		values = secret.Annotations
	}
	_, has := values[k.Name]
	return has
}

// Lookups are what a set looks up by name on a cluster. They explain a result to people, and decide nothing.
type Lookups struct {
	// Requirements are those of all its selectors on a cluster's labels, but for any that is a template.
	Requirements []metav1.LabelSelectorRequirement
	// MatchesServer is whether it compares a cluster's server with one that is written elsewhere.
	MatchesServer bool

	root *lookup
}

// lookup is the part of one generator in Lookups.
type lookup struct {
	kind     string
	selector selector
	// keys are those that its own templates name.
	keys     []Key
	children []*lookup
}

// Lookups returns those of the set, which can be nil.
func (s *Set) Lookups() Lookups {
	l := Lookups{root: &lookup{}}
	if s == nil {
		return l
	}
	l.root.keys = s.keysNamedIn(s.spec.Template, s.spec.TemplatePatch)
	for _, g := range s.generators {
		l.root.children = append(l.root.children, l.add(s, g))
	}
	return l
}

func (l *Lookups) add(set *Set, g *generator) *lookup {
	own := &lookup{kind: g.kind, selector: requirementsOf(&g.clusters.Selector)}
	for _, requirement := range requirementsOf(g.selector) {
		l.MatchesServer = l.MatchesServer || requirement.Key == "server" && g.hasClusters()
		if label, isLabel := strings.CutPrefix(requirement.Key, "metadata.labels."); isLabel {
			requirement.Key = label
			own.selector = append(own.selector, requirement)
		}
	}
	own.selector = slices.DeleteFunc(own.selector, func(r metav1.LabelSelectorRequirement) bool {
		return template.IsTemplate(r.Key) || slices.ContainsFunc(r.Values, template.IsTemplate)
	})
	l.Requirements = append(l.Requirements, own.selector...)

	reading := len(g.childrenWithClusters())
	if slices.Contains(g.mergeKeys, "server") && reading > 0 && reading < len(g.children) {
		l.MatchesServer = true
	}
	own.keys = set.keysNamedIn(g.template)
	if len(g.children) == 0 {
		own.keys = set.keysNamedIn(g.template, g.raw)
	}
	for _, child := range g.children {
		own.children = append(own.children, l.add(set, child))
	}
	return own
}

func (s *Set) keysNamedIn(templates ...any) []Key {
	finder := keyFinder{Keys: noKeys(), goTemplate: s.spec.GoTemplate}
	finder.addTemplates(templates)
	var keys []Key
	for name := range finder.labels {
		keys = append(keys, Key{Name: name})
	}
	for name := range finder.annotations {
		keys = append(keys, Key{IsAnnotation: true, Name: name})
	}
	return keys
}

// NamesLabel reports whether any selector or template names a label.
func (l Lookups) NamesLabel(name string) bool {
	selected := slices.ContainsFunc(l.Requirements, func(r metav1.LabelSelectorRequirement) bool { return r.Key == name })
	return selected || l.root.names(Key{Name: name})
}

func (l *lookup) names(key Key) bool {
	return slices.Contains(l.keys, key) || slices.ContainsFunc(l.children, func(child *lookup) bool { return child.names(key) })
}

// Missing returns, sorted, the keys that the set's templates read of a cluster, and that the cluster lacks.
// A set that does not select the cluster reads none.
func (l Lookups) Missing(secret *corev1.Secret) []Key {
	var missing []Key
	selected := false
	for _, g := range l.root.children {
		if g.selects(secret) {
			selected = true
			missing = g.appendMissing(missing, secret)
		}
	}
	if !selected {
		return nil
	}
	missing = appendLacking(missing, l.root.keys, secret)
	slices.SortFunc(missing, func(a, b Key) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(missing)
}

// selects reports whether a generator may yield a row that comes from the cluster.
func (l *lookup) selects(secret *corev1.Secret) bool {
	if !l.admits(secret) {
		return false
	}
	selects := func(child *lookup) bool { return child.selects(secret) }
	if l.kind == kindMerge && len(l.children) > 0 && l.children[0].kind == kindClusters {
		return selects(l.children[0])
	}
	return l.kind == kindClusters || slices.ContainsFunc(l.children, selects)
}

func (l *lookup) admits(secret *corev1.Secret) bool {
	matched, _ := l.selector.matches(secret.Labels, row{})
	return matched
}

func (l *lookup) appendMissing(missing []Key, secret *corev1.Secret) []Key {
	missing = appendLacking(missing, l.keys, secret)
	for _, child := range l.children {
		if child.admits(secret) {
			missing = child.appendMissing(missing, secret)
		}
	}
	return missing
}

func appendLacking(missing, keys []Key, secret *corev1.Secret) []Key {
	for _, key := range keys {
		if !key.IsOn(secret) {
			missing = append(missing, key)
		}
	}
	return missing
}
