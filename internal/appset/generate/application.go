package generate

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// ResourcesFinalizer makes Argo CD delete an Application's resources. It can have a suffix.
const ResourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

// Application is what a set makes of one row. With a Premise, it stands for any number of Applications.
type Application struct {
	Name string
	// Manifest has its metadata and spec. It is shared, and its strings may hold opaque values, as Name may.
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

func (e *Evaluator) application(base object, r row) (*Application, error) {
	manifest, err := e.manifest(base, r)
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

func (e *Evaluator) manifest(base object, r row) (object, error) {
	if r.isEmpty() {
		return base, nil // Argo CD then renders nothing, and adds no finalizer.
	}
	manifest, err := e.renderer.RenderObject(base, r.scope())
	if err != nil {
		return nil, err
	}
	if len(template.Finalizers(manifest)) == 0 && !e.input.Set.PreservesResources() {
		metadata, isObject := manifest["metadata"].(object)
		if !isObject {
			metadata = object{}
		}
		metadata["finalizers"] = []any{ResourcesFinalizer}
		manifest["metadata"] = metadata
	}
	return manifest, nil
}
