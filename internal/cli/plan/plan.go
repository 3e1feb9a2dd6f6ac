// Package plan works out, without writing anything, what the operator and Argo CD would do about changed manifests.
// Start at Planner.Plan.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/redact"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// Operator is what is known of the flags that an operator runs with.
type Operator struct {
	Rules           registration.Rules
	WatchNamespaces options.WatchNamespaces
	// Flags are those that give the rest, as a snapshot stores them.
	Flags []string
	// Assumed is whether these are only the defaults.
	Assumed bool
}

// Planner compares manifests with a live hub, or with other manifests.
type Planner struct {
	// Either Hub or Base is the state before the change.
	Hub  *Hub
	Base *tree.Manifests
	// Snapshot is what a hub had, or nil. Base, if any, and the manifests are laid over it.
	Snapshot *Snapshot
	// Operators is not empty. A FleetCluster belongs to the first that watches its namespace.
	Operators []Operator
	// Prune takes what the manifests lack to be deleted. On a hub, that is limited to the namespaces where they have
	// others of the kind.
	Prune bool
	// ArgoCDVersion is nil if it is not known.
	ArgoCDVersion *version.Version
	// Repos and BaseRepos are checkouts after and before the change, by generate.RepoKey.
	Repos, BaseRepos map[string]*generate.Repo
	// EmitTo is the folder to write the affected Applications and cluster Secrets to, or empty.
	EmitTo string
}

// baseline is the state before a change. Its Get finds ConfigMaps, Secrets and Namespaces.
type baseline interface {
	client.Reader
	// fleetClusters returns at least those that the manifests can bear on.
	fleetClusters(ctx context.Context, manifests *tree.Manifests) (map[types.NamespacedName]*v1alpha1.FleetCluster, error)
	clusterSecrets(ctx context.Context, namespace string) ([]*corev1.Secret, error)
	// allFleetClusters returns as many as may be listed.
	allFleetClusters(ctx context.Context) ([]*v1alpha1.FleetCluster, error)
	sets(ctx context.Context, argoCD settings) (existingSets, error)
	// sourceNamespaces returns those that an Argo CD's AppProjects name.
	sourceNamespaces(ctx context.Context, argoCD string) ([]string, error)
	// targeting returns the live Applications that have a cluster as their destination, if they may be listed.
	targeting(ctx context.Context, argoCD settings, cluster applications.Destination) (applications.View, error)
	setMetadata(ctx context.Context, key types.NamespacedName) (metav1.Object, error)
	// rollouts returns those of an Argo CD that are held or have updates waiting. known are FleetClusters that were read.
	rollouts(ctx context.Context, argoCD string, known []*v1alpha1.FleetCluster) (map[string]OngoingRollout, error)
}

// existingSets are one Argo CD's ApplicationSets before the change.
type existingSets struct {
	sets map[types.NamespacedName]impact.LiveSet
	// hidden says why some may be missing, and which permission to grant.
	hidden []string
	// listed has the namespaces whose sets are all there. Nil is every namespace.
	listed map[string]bool
	// applicationsHidden has the namespaces whose Applications may not be listed.
	applicationsHidden map[string]bool
	// autoSync is what a snapshot has in place of their Applications.
	autoSync map[types.NamespacedName]*AutoSync
}

// run is one plan in the making.
type run struct {
	Planner
	now    time.Time
	before baseline
	// tree is the same as before, if there is no hub.
	tree *baseTree
	// input is all the manifests. changes leaves out those that the base tree has too.
	input, changes *tree.Manifests

	// live has the FleetClusters before the change, as far as they were read.
	live map[types.NamespacedName]*v1alpha1.FleetCluster
	// undiscovered are the FleetClusters that their sets would delete.
	undiscovered []*v1alpha1.FleetCluster
	// setsHidden is whether there may be FleetClusterSets besides liveSets.
	// readsManifests is whether one reads any of the input.
	setsHidden, readsManifests bool
	liveSets                   map[types.NamespacedName]*v1alpha1.FleetClusterSet
	// valueProblems are those that the sets have with their labelsFrom and annotationsFrom.
	valueProblems []v1alpha1.ClusterProblem

	// argoCDs is by namespace, and filled on first use.
	argoCDs        map[string]*argoCD
	inventoryEdits []generate.InventoryEdit
	layerEdits     sets.Set[layerEdit]
	// outputSecrets are those that a cluster takes annotations from, both before the change and after it.
	outputSecrets sets.Set[types.NamespacedName]
	clusters      []*report.Cluster
	report        report.Report
	emitted       []emittedApplication
	// credentials are those of the Secrets in learned.
	credentials redact.Known
	learned     map[*corev1.Secret]bool
}

// Plan returns what would follow from applying the manifests.
func (p Planner) Plan(ctx context.Context, manifests *tree.Manifests) (report.Report, error) {
	r := &run{
		Planner: p, now: time.Now(), input: manifests, changes: manifests, argoCDs: map[string]*argoCD{},
		layerEdits: sets.New[layerEdit](), outputSecrets: sets.New[types.NamespacedName](),
	}
	if p.Hub != nil {
		r.before = newLiveHub(p.Hub, manifests)
	} else if err := r.settleBase(ctx); err != nil {
		return report.Report{}, err
	}
	empty := manifests.IsEmpty()
	phases := []func(context.Context) error{
		// The cluster Secrets after the change.
		r.expandFleetClusterSets, r.nameFleetClusterSets, r.planClusterSecrets, r.planFleetClusters,
		// What Argo CD and the guard make of those.
		r.planSets, r.planHolds, r.planRollouts, r.planWaves,
		// What none of those has looked at.
		r.planUnevaluated,
	}
	for _, phase := range phases {
		if err := phase(ctx); err != nil {
			return report.Report{}, err
		}
	}
	if empty && p.Base == nil && !r.readsManifests {
		// In a pipeline, that is a failed kustomize. It must not pass for "no change".
		return report.Report{}, errors.New("the input has no FleetCluster, FleetClusterSet, ConfigMap, Secret or ApplicationSet, " +
			"and nothing that a set selects; check the path, or the command that feeds it")
	}
	if p.EmitTo != "" {
		if err := r.emit(); err != nil {
			return report.Report{}, fmt.Errorf("--emit: %w", err)
		}
	}
	return r.finish(), nil
}

const notWatched = "no operator watches its namespace; add that to --watch-namespace"

func (r *run) operatorOf(object metav1.Object) (Operator, bool) {
	for _, operator := range r.Operators {
		if operator.WatchNamespaces.Has(object.GetNamespace()) {
			return operator, true
		}
	}
	return Operator{}, false
}

// operatorsArgoCDs returns the namespaces that some operator writes to.
func (r *run) operatorsArgoCDs() []string {
	var namespaces []string
	for _, operator := range r.Operators {
		namespaces = append(namespaces, operator.Rules.ArgoCDNamespaces...)
	}
	return distinct(namespaces)
}

// namespacesOf returns the sorted namespaces that some key is in.
func namespacesOf(keys ...iter.Seq[types.NamespacedName]) []string {
	var namespaces []string
	for _, some := range keys {
		for key := range some {
			namespaces = append(namespaces, key.Namespace)
		}
	}
	return distinct(namespaces)
}

// keysOf returns the sorted keys that either map has.
func keysOf[A, B any](a map[types.NamespacedName]A, b map[types.NamespacedName]B) []types.NamespacedName {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(keys, func(a, b types.NamespacedName) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(keys)
}

func distinct(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
