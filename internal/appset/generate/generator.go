package generate

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// The kinds of generator that are evaluated, and the one other that reads clusters.
const (
	kindClusters        = "clusters"
	kindList            = "list"
	kindGit             = "git"
	kindMatrix          = "matrix"
	kindMerge           = "merge"
	kindClusterDecision = "clusterDecisionResource"
)

// remoteKinds get their parameters from somewhere that we do not go, and read no cluster Secret.
var remoteKinds = []string{"plugin", "scmProvider", "pullRequest", "oci"}

// generator is one generator of a set, at any depth.
type generator struct {
	kind string
	// raw is the generator as JSON, and source the same as text, without the padding that Argo CD adds.
	raw    object
	source string
	// selector filters what it yields, by parameters. template is laid over the set's.
	selector *metav1.LabelSelector
	template object

	clusters  clusterGenerator
	list      listGenerator
	git       gitGenerator
	children  []*generator
	mergeKeys []string

	// unknownField makes the generator opaque. err is why Argo CD cannot use it either.
	unknownField string
	err          error
}

type clusterGenerator struct {
	Selector metav1.LabelSelector `json:"selector"`
	Values   map[string]string    `json:"values"`
	FlatList bool                 `json:"flatList"`
	Template ignored              `json:"template"`
}

type listGenerator struct {
	Elements     []object `json:"elements"`
	ElementsYAML string   `json:"elementsYaml"`
	Template     ignored  `json:"template"`
}

type gitGenerator struct {
	RepoURL         string            `json:"repoURL"`
	Revision        string            `json:"revision"`
	Directories     []gitPath         `json:"directories"`
	Files           []gitPath         `json:"files"`
	PathParamPrefix string            `json:"pathParamPrefix"`
	Values          map[string]string `json:"values"`
	Template        ignored           `json:"template"`
}

type gitPath struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

type combination struct {
	Generators []object `json:"generators"`
	MergeKeys  []string `json:"mergeKeys"`
	Template   ignored  `json:"template"`
}

// maxDepth is how many matrices and merges a generator may be in.
const maxDepth = 2

func parseGenerator(raw object, depth int) *generator {
	var kinds []string
	for key, value := range template.Sorted(raw) {
		if key != "selector" && value != nil {
			kinds = append(kinds, key)
		}
	}
	g := &generator{kind: strings.Join(kinds, " and ")}
	if len(kinds) != 1 {
		g.raw = raw
		g.source = template.Canonical(raw)
		return g
	}

	fields, isObject := raw[g.kind].(object)
	if !isObject {
		g.err = errors.New("its " + g.kind + " generator is not an object")
	}
	own, _ := fields["template"].(object)
	g.template = withoutEmpty(own)
	fields = decisiveFields(fields)
	g.raw = object{g.kind: fields}
	if selector, _ := raw["selector"].(object); len(selector) > 0 {
		g.raw["selector"] = selector
		_, err := decode([]byte(template.Canonical(selector)), &g.selector)
		g.err = cmp.Or(g.err, err)
	}
	err := g.decodeFields(fields, depth)
	g.err = cmp.Or(g.err, err)
	g.source = template.Canonical(g.raw) + template.Canonical(g.template)
	return g
}

// decodeFields fills in what the generator's kind has. It puts the children, as they are parsed, back into fields.
func (g *generator) decodeFields(fields object, depth int) (err error) {
	data := []byte(template.Canonical(fields))
	switch g.kind {
	case kindClusters:
		g.unknownField, err = decode(data, &g.clusters)
	case kindList:
		g.unknownField, err = decode(data, &g.list)
	case kindGit:
		g.unknownField, err = decode(data, &g.git)
	case kindMatrix, kindMerge:
		if depth >= maxDepth {
			return errors.New("its generators are nested deeper than Argo CD allows")
		}
		var nested combination
		g.unknownField, err = decode(data, &nested)
		g.mergeKeys = nested.MergeKeys
		var children []any
		for _, raw := range nested.Generators {
			child := parseGenerator(raw, depth+1)
			g.children = append(g.children, child)
			children = append(children, child.raw)
		}
		fields["generators"] = children
	}
	return err
}

// decisiveFields returns a generator's fields without its template, and without what cannot change its result.
func decisiveFields(fields object) object {
	kept := object{}
	for key, value := range fields {
		nested, isObject := value.(object)
		selectsAll := key == "selector" && isObject && len(nested) == 0
		if value != nil && key != "template" && key != "requeueAfterSeconds" && !selectsAll {
			kept[key] = value
		}
	}
	return kept
}

func (g *generator) has(test func(*generator) bool) bool {
	return test(g) || slices.ContainsFunc(g.children, func(child *generator) bool { return child.has(test) })
}

func (g *generator) firstError() error {
	err := g.err
	for _, child := range g.children {
		err = cmp.Or(err, child.firstError())
	}
	return err
}

// readsClusters is true of any kind that we do not know.
func (g *generator) readsClusters() bool {
	return !slices.Contains([]string{"", kindList, kindGit, kindMatrix, kindMerge}, g.kind) &&
		!slices.Contains(remoteKinds, g.kind)
}

// hasClusters reports whether it, or a generator in it, reads clusters.
func (g *generator) hasClusters() bool { return g.has((*generator).readsClusters) }

// mayReadAnything reports whether we do not know what it reads of the clusters.
func (g *generator) mayReadAnything() bool {
	return g.unknownField != "" || g.readsClusters() && g.kind != kindClusters && g.kind != kindClusterDecision
}

func (g *generator) isTemplated() bool { return template.IsTemplate(g.source) }

func (g *generator) isGit() bool { return g.kind == kindGit }

func (g *generator) isMerge() bool { return g.kind == kindMerge }
