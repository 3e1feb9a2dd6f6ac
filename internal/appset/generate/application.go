package generate

import (
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// ResourcesFinalizer makes Argo CD delete an Application's resources. It can have a suffix.
const ResourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

// Application is what a set makes of one row. With a Premise, it stands for any number of Applications.
type Application struct {
	Name string
	// Manifest has its metadata and spec. Its strings may hold opaque values, as Name may.
	// It shares parts with the set and with other Applications, so change only a template.Clone of it.
	Manifest template.Object
	// Clusters are those that it came from.
	Clusters []*Cluster
	// Premise is all that is opaque and decides whether it exists, and how often.
	Premise string
	// Overrides stands for the opaque parameters that a matrix or a merge may have laid over its own.
	Overrides string
	// Branch is the revision that a checkout has stood for.
	Branch string
	// Causes say, for people, what is opaque and how to resolve that.
	Causes []string
}

// IsOpaque reports whether some of it, or its very existence, depends on what is not evaluated.
func (a *Application) IsOpaque() bool {
	return a.Premise != "" || template.IsOpaque(template.Canonical(a.Manifest))
}

// State is what generators read, at one time.
type State struct {
	// Clusters are the Secrets in Argo CD's namespace. Those that it does not take for a cluster are passed over.
	Clusters []*corev1.Secret
	// Repos are by RepoKey. A Git generator on any other repository is opaque.
	Repos map[string]*Repo
}

// Applications generates a set for a whole fleet, and spells the names for people.
// It takes Argo CD to be of the latest version unless that is given.
func Applications(set *Set, state State, argoCD ArgoCD) ([]*Application, error) {
	clusters := ClustersOf(state.Clusters)
	if !HasInCluster(clusters) {
		clusters = SortClusters(append(clusters, InCluster()))
	}
	e := NewEvaluator(argoCD, AllReleases[0])
	applications, err := e.Generate(Input{Set: set, Clusters: clusters, Git: Git{Repos: state.Repos}})
	for _, a := range applications {
		a.Name = e.Show(a.Name)
	}
	return applications, err
}

// overlayTemplate lays a generator's template over the set's.
func overlayTemplate(base, over object) object {
	merged := maps.Clone(base)
	for key, value := range over {
		under, _ := base[key].(object)
		nested, isObject := value.(object)
		list, isList := value.([]any)
		isEmpty := value == false || value == "" || isList && len(list) == 0
		switch {
		case isObject && under != nil && key != "valuesObject":
			merged[key] = overlayTemplate(under, nested)
		case base[key] == nil || !isEmpty:
			merged[key] = value
		}
	}
	return merged
}

// applicationTemplate is what the rows of one generator fill in. Each form is made for the first row that needs it.
type applicationTemplate struct {
	// written is the set's template under the generator's. prepared also has the finalizer that Argo CD adds.
	written  func() object
	prepared func() *template.Prepared
}

// templates returns one for each generator.
func (s *Set) templates() []applicationTemplate {
	templates := make([]applicationTemplate, len(s.generators))
	for i, g := range s.generators {
		written := sync.OnceValue(func() object { return overlayTemplate(s.spec.Template, g.template) })
		prepared := sync.OnceValue(func() *template.Prepared { return template.Prepare(s.withFinalizer(written())) })
		templates[i] = applicationTemplate{written: written, prepared: prepared}
	}
	return templates
}

func (s *Set) withFinalizer(manifest object) object {
	if len(template.Finalizers(manifest)) > 0 || s.PreservesResources() {
		return manifest
	}
	return overlayTemplate(manifest, object{"metadata": object{"finalizers": []any{ResourcesFinalizer}}})
}

func (e *Evaluator) application(t applicationTemplate, r row) (*Application, error) {
	manifest, err := e.manifest(t, r)
	if err != nil {
		return nil, err
	}
	if patch := e.input.Set.spec.TemplatePatch; patch != "" {
		manifest, err = e.renderer.Patch(manifest, patch, r.scope())
		if err != nil {
			return nil, err
		}
	}
	return &Application{
		Name:      template.TextAt(manifest, "metadata", "name"),
		Manifest:  manifest,
		Clusters:  r.clusters,
		Premise:   r.premise,
		Overrides: r.overrides,
		Branch:    r.branch,
		Causes:    r.causes,
	}, e.steps.Spend(template.StepsPerMap)
}

func (e *Evaluator) manifest(t applicationTemplate, r row) (object, error) {
	if r.isEmpty() {
		return t.written(), nil // Argo CD then renders nothing, and adds no finalizer.
	}
	return e.renderer.RenderObject(t.prepared(), r.scope())
}
