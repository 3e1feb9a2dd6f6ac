package status

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// generatedSet is what an ApplicationSet should have made of the Secrets as they are now. Argo CD takes a moment for
// that, and until then its Applications are Synced and Healthy for the labels of before.
type generatedSet struct {
	impact.LiveSet
	// fails is whether Argo CD cannot generate it, and so changes none of its Applications.
	fails bool
	// isEvaluated is whether we know the name of each Application that it generates.
	isEvaluated bool
	// byName has those that are certain to be generated.
	byName map[string]*generatedApplication
	// bySecret and byDestination find them by the cluster that they are for, and by the one that they deploy to.
	bySecret      map[string][]*generatedApplication
	byDestination map[applications.Destination][]*generatedApplication
	// opaqueFor has the Secrets for which it may generate others.
	opaqueFor sets.Set[string]
}

type generatedApplication struct {
	ref         applications.Ref
	destination applications.Destination
	// spec is the impact.SpecDigest, and is empty if a part is opaque.
	spec string
}

func generateSet(live impact.LiveSet, clusters []*generate.Cluster, argoCD generate.ArgoCD) *generatedSet {
	set := &generatedSet{
		LiveSet:       live,
		byName:        map[string]*generatedApplication{},
		bySecret:      map[string][]*generatedApplication{},
		byDestination: map[applications.Destination][]*generatedApplication{},
		opaqueFor:     sets.New[string](),
	}
	evaluator := generate.NewEvaluator(argoCD, generate.AllReleases[0])
	generated, err := evaluator.Generate(generate.Input{Set: live.Set, Clusters: clusters})
	if err != nil || evaluator.VersionMatters() {
		set.fails = err != nil && !evaluator.VersionMatters() && !template.IsNotEvaluated(err) && !generate.IsConditional(err)
		for _, cluster := range clusters {
			set.opaqueFor.Insert(cluster.SecretName())
		}
		return set
	}
	set.isEvaluated = true
	for _, application := range generated {
		set.add(application)
	}
	return set
}

func (s *generatedSet) add(application *generate.Application) {
	if application.Premise != "" || template.IsOpaque(application.Name) {
		s.isEvaluated = false
		for _, cluster := range application.Clusters {
			s.opaqueFor.Insert(cluster.SecretName())
		}
		return
	}
	spec, _ := application.Manifest["spec"].(template.Object)
	added := &generatedApplication{
		ref: applications.Ref{Kind: applications.KindApplication, Namespace: s.Namespace, Name: application.Name},
		destination: applications.Destination{
			Name:   template.TextAt(spec, "destination", "name"),
			Server: strings.TrimRight(template.TextAt(spec, "destination", "server"), "/"),
		},
	}
	// Argo CD gives templates our record too, which the evaluation leaves out.
	readsRecord := s.ReadsKey(generate.Key{IsAnnotation: true, Name: v1alpha1.RecordAnnotation})
	if application.Overrides == "" && !readsRecord {
		added.spec = impact.SpecDigest(spec)
	}
	s.byName[application.Name] = added
	for _, cluster := range application.Clusters {
		s.bySecret[cluster.SecretName()] = append(s.bySecret[cluster.SecretName()], added)
	}
	for _, half := range added.destination.Halves() {
		s.byDestination[half] = append(s.byDestination[half], added)
	}
}

// generatedFor returns those that come from a cluster's Secret, or deploy to the cluster. One can come twice.
func (s *generatedSet) generatedFor(secret *corev1.Secret) []*generatedApplication {
	found := slices.Clone(s.bySecret[secret.Name])
	for _, half := range destinationOf(secret).Halves() {
		found = append(found, s.byDestination[half]...)
	}
	return found
}

// stepFor returns what the set has yet to do to an Application, as far as that is certain and its policy lets it.
// The status is nil if the Application does not exist.
func (s *generatedSet) stepFor(name string, status *applications.Status, argoCD generate.ArgoCD) SetStep {
	wanted := s.byName[name]
	switch {
	case wanted == nil && s.isEvaluated && s.Owns(name) && argoCD.Deletes(s.Set):
		return SetStepDelete
	case wanted == nil:
		return ""
	case status == nil:
		return SetStepCreate
	case wanted.spec != "" && wanted.spec != status.Spec && argoCD.Updates(s.Set) && !s.IgnoresDifferences():
		return SetStepUpdate
	default:
		return ""
	}
}

// mayOwe reports whether the set may generate Applications for a cluster that we cannot name, and has made none for it.
func (s *generatedSet) mayOwe(secret *corev1.Secret) bool {
	live := s.Applications.For(clustersecret.Name(secret), clustersecret.Server(secret))
	return s.opaqueFor.Has(secret.Name) && s.Selects(secret.Labels) && len(live) == 0
}

// selectsAll reports whether the set takes a cluster whatever its labels, which is no sign that it has anything for it.
func (s *generatedSet) selectsAll() bool {
	return s.Selects(labels.Set{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster})
}

func destinationOf(secret *corev1.Secret) applications.Destination {
	return applications.Destination{Name: clustersecret.Name(secret), Server: clustersecret.Server(secret)}
}
