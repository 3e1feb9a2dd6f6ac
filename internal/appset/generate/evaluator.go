package generate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// defaultMaxRows bounds what one generator may yield.
const defaultMaxRows = 100_000

// Input is what one generation reads.
type Input struct {
	// Set is nil if it does not exist.
	Set *Set
	// Clusters are those to generate for, sorted by name. With each must come all that have its name.
	Clusters []*Cluster
	// Others are the rest of the fleet, which only a set with the coupling Pairs needs.
	Others []*Cluster
	// ClustersChanged is set for the state after a change. An opaque generator that may read them then differs too.
	ClustersChanged bool
	Git             Git
	// MaxRows bounds what one generator may yield. Zero is the default.
	MaxRows int
}

// Evaluator generates Applications as one version of Argo CD would. It is for one goroutine.
// Opaque values can be compared only among the Applications of one Evaluator.
type Evaluator struct {
	argoCD         ArgoCD
	version        *version.Version
	versionMatters bool

	input    Input
	renderer *template.Renderer
	steps    *template.Steps
	// templates has one for each of the set's generators. They are kept while the set stays the same.
	templates []applicationTemplate
	// sectionsUsed is whether a set uses a section of an inventory.
	sectionsUsed map[sectionKey]bool
}

// NewEvaluator returns one for Argo CD's version, or for the first of some releases if that is not known.
func NewEvaluator(argoCD ArgoCD, releases Releases) *Evaluator {
	renderer := template.NewRenderer()
	return &Evaluator{
		argoCD:       argoCD,
		version:      cmp.Or(argoCD.Version, releases.First),
		renderer:     renderer,
		steps:        &renderer.Steps,
		sectionsUsed: map[sectionKey]bool{},
	}
}

// Generate returns a set's Applications, or why Argo CD cannot generate them, or why we cannot.
// Like Argo CD, it gives none if any fails.
func (e *Evaluator) Generate(input Input) ([]*Application, error) {
	set := input.Set
	switch {
	case set == nil:
		return nil, nil
	case set.err != nil:
		return nil, set.err
	case set.unknownField != "":
		return nil, template.NotEvaluated("it has the field spec.%s, which is not known here; check what it does by hand",
			set.unknownField)
	}
	if !set.Equal(e.input.Set) {
		e.templates = set.templates()
	}
	e.input = input
	e.renderer.GoTemplate = set.spec.GoTemplate
	e.renderer.GoTemplateOptions = set.spec.GoTemplateOptions
	e.renderer.Steps = template.StepsFor(len(input.Clusters) + len(input.Others))

	var applications []*Application
	for i, g := range set.generators {
		rows, err := e.rows(g, place{clusters: input.Clusters, others: input.Others})
		if err != nil {
			return nil, err
		}
		applications = slices.Grow(applications, len(rows))
		for _, r := range rows {
			application, err := e.application(e.templates[i], r)
			if err != nil {
				return nil, r.failure(err)
			}
			applications = append(applications, application)
		}
	}
	return applications, nil
}

// Show spells each opaque value in a text as the expression that it came from.
func (e *Evaluator) Show(text string) string { return e.renderer.Show(text) }

// VersionMatters reports whether another version of Argo CD could have generated something else so far.
func (e *Evaluator) VersionMatters() bool { return e.versionMatters }

// since reports whether Argo CD has a behaviour. Ask only where the answer matters.
func (e *Evaluator) since(first *version.Version) bool {
	e.versionMatters = true
	return e.version.AtLeast(first)
}

func (e *Evaluator) goTemplate() bool { return e.renderer.GoTemplate }

// place is where a generator stands in its set, and what it is given there.
type place struct {
	// depth is how many matrices and merges it is in.
	depth int
	// inMerge is whether any of those is a merge.
	inMerge bool
	// outer is the row of the generator before it in a matrix.
	outer row
	// clusters and others are as in an Input.
	clusters, others []*Cluster
}

// with returns the same place in a fleet of only these clusters.
func (p place) with(clusters []*Cluster) place {
	return place{depth: p.depth, inMerge: p.inMerge, outer: p.outer, clusters: clusters}
}

// inside returns the place of the children of a matrix or a merge.
func (e *Evaluator) inside(at place) place {
	at.depth++
	at.outer = e.inherited(at.outer)
	return at
}

// rows returns what a generator yields.
func (e *Evaluator) rows(g *generator, at place) ([]row, error) {
	selector := g.selector // Argo CD does not fill in its templates.
	if selector != nil && at.depth == maxDepth && !e.appliesNestedSelectors() {
		selector = nil
	}
	g, err := e.interpolate(g, at.outer, at.depth)
	if err != nil {
		return nil, err
	}
	rows, err := e.unfiltered(g, at)
	if err != nil {
		return nil, err
	}
	if err := e.steps.Spend(1 + len(rows)); err != nil {
		return nil, err
	}
	if err := e.checkRows(len(rows)); err != nil {
		return nil, err
	}
	if selector == nil {
		return rows, nil
	}
	return e.postSelect(rows, selector)
}

func (e *Evaluator) appliesNestedSelectors() bool {
	return e.input.Set.spec.ApplyNestedSelectors || e.since(sinceNestedSelectors)
}

func (e *Evaluator) checkRows(count int) error {
	limit := cmp.Or(e.input.MaxRows, defaultMaxRows)
	if count > limit {
		return template.NotEvaluated("one of its generators yields more than %d Applications", limit)
	}
	return nil
}

func (e *Evaluator) unfiltered(g *generator, at place) ([]row, error) {
	if g.err != nil {
		return nil, g.err
	}
	if g.unknownField != "" {
		return e.opaqueRows(g, fmt.Sprintf("has the field %s, which is not known here", g.unknownField)), nil
	}
	switch g.kind {
	case kindClusters:
		return e.clusterRows(g, at)
	case kindClusterDecision:
		return e.decisionRows(g, at.clusters), nil
	case kindList:
		return e.listRows(g)
	case kindGit:
		return e.gitRows(g.git, at.outer)
	case kindMatrix:
		return e.matrixRows(g, e.inside(at))
	case kindMerge:
		at.inMerge = true
		return e.mergeRows(g, e.inside(at))
	case "":
		if at.depth > 0 {
			return nil, errors.New("one of its generators is empty")
		}
		return nil, nil
	default:
		return e.opaqueRows(g, "is not evaluated"), nil
	}
}

// opaqueRows returns the one row of a generator that is not evaluated, which changes with all that it may read.
func (e *Evaluator) opaqueRows(g *generator, why string) []row {
	premise := template.Canonical(g.raw)
	e.steps.Charge(len(premise) / template.BytesPerStep)
	if e.input.ClustersChanged && g.hasClusters() {
		premise += "clusters changed"
	}
	if git := e.input.Git; g.has((*generator).isGit) && len(git.edits)+len(git.changed) > 0 {
		premise += "Git changed"
	}
	return []row{opaqueRow(premise, fmt.Sprintf("its %s generator %s; check what it yields by hand", g.kind, why))}
}
