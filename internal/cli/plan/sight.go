package plan

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// Manifests seldom show a whole fleet. This file makes the answer unknown where it rests on what they do not show.

const bringIntoSight = "run 'fleetcluster snapshot' on the hub, and give its output to --snapshot, or plan against the hub"

// seesFleet reports whether the plan has all of a hub's clusters and ApplicationSets.
func (r *run) seesFleet() bool { return r.Base == nil || r.Snapshot != nil }

// checkSightOfObjects is for a FleetClusterSet that changes. was or is can be nil.
func (r *run) checkSightOfObjects(key types.NamespacedName, was, is *v1alpha1.FleetClusterSet) {
	switch {
	case r.Base == nil:
	case r.Snapshot == nil && !r.showsClustersOf(key):
		r.reportUnknown("cannot evaluate FleetClusterSet %s: the manifests have none of the objects that it selects; %s",
			key, bringIntoSight)
	case r.Snapshot != nil && was != nil && (is == nil || selectsAlike(was.Spec, is.Spec)):
	case r.Snapshot != nil && (was != nil || !r.showsClustersOf(key)):
		r.reportUnknown("cannot evaluate FleetClusterSet %s: a snapshot has only the objects that were selected "+
			"when it was taken; plan against the hub", key)
	}
}

func selectsAlike(a, b v1alpha1.FleetClusterSetSpec) bool {
	selection := func(spec v1alpha1.FleetClusterSetSpec) v1alpha1.FleetClusterSetSpec {
		return v1alpha1.FleetClusterSetSpec{Source: spec.Source, Selector: spec.Selector, NamespaceSelector: spec.NamespaceSelector}
	}
	return equality.Semantic.DeepEqual(selection(a), selection(b))
}

// showsClustersOf reports whether a FleetClusterSet has any cluster in either tree.
func (r *run) showsClustersOf(set types.NamespacedName) bool {
	for _, manifests := range []*Manifests{r.Base, r.input} {
		for _, fc := range manifests.fleetClusters {
			if owner, _ := discovery.SetOf(fc); owner == set {
				return true
			}
		}
	}
	return false
}

// unseenClusterMakers names what the trees have that registers clusters which they do not show.
func (r *run) unseenClusterMakers() []string {
	if r.seesFleet() {
		return nil
	}
	var makers []string
	for _, key := range keysOf(r.Base.fleetClusterSets, r.input.fleetClusterSets) {
		if !r.showsClustersOf(key) {
			makers = append(makers, v1alpha1.SetKind+" "+key.String())
		}
	}
	return makers
}

// checkSightOfClusters is for each ApplicationSet.
func (r *run) checkSightOfClusters(argo *argoCD, set applicationSet, effect impact.Effect, unseenMakers []string) {
	if r.Base == nil || set.before == nil || !set.before.ReadsClusters() {
		return // A set that has no Application for any cluster can take nothing from one.
	}
	edited := !set.before.Equal(set.after)
	gitChanges := set.before.ReadsGit() && len(r.BaseRepos)+len(r.inventoryEdits) > 0
	reachesAll := edited || gitChanges

	why := ""
	switch {
	case r.seesFleet():
	case reachesAll && len(unseenMakers) > 0:
		why = "the manifests do not show the clusters of " + strings.Join(unseenMakers, ", ")
	case edited && !effect.HasClusters, reachesAll && len(argo.before) == 0:
		why = "no cluster in the manifests matches it"
	case set.before.Lookups().NamesLabel(clustersecret.KubernetesVersionLabel) && argo.reaches(set, reachesAll, lacksVersion):
		why = "it reads the label " + clustersecret.KubernetesVersionLabel + ", which Argo CD writes"
	}
	if why != "" {
		r.reportUnknown("cannot evaluate ApplicationSet %s: %s; %s", set.name, why, bringIntoSight)
	}

	matchesServer := set.before.Lookups().MatchesServer || edited && set.after.Lookups().MatchesServer
	if matchesServer && argo.reaches(set, reachesAll, hasUnknownServer) {
		r.reportUnknown("cannot evaluate ApplicationSet %s: it matches clusters by their servers, which only the hub has; "+
			"match by name, set spec.connection.server, or plan against the hub", set.name)
	}
}

func lacksVersion(secret *corev1.Secret) bool {
	return secret.Labels[clustersecret.KubernetesVersionLabel] == ""
}

func hasUnknownServer(secret *corev1.Secret) bool {
	return strings.HasSuffix(clustersecret.Server(secret), unknownServerSuffix)
}

// reaches reports whether the change can alter what a set generates for some present cluster that passes a test.
func (a *argoCD) reaches(set applicationSet, reachesAll bool, test func(*corev1.Secret) bool) bool {
	for name, was := range a.before {
		is := a.after[name]
		if test(was) && (reachesAll || was != is && set.before.Reads(changedKeys(was, is))) {
			return true
		}
	}
	return false
}

// changedKeys takes nil for a Secret that is deleted.
func changedKeys(was, is *corev1.Secret) generate.Keys {
	clusterOf := func(secret *corev1.Secret) *generate.Cluster {
		for _, cluster := range generate.ClustersOf([]*corev1.Secret{secret}) {
			return cluster
		}
		return nil
	}
	return generate.ChangedKeys(clusterOf(was), clusterOf(is))
}

// checkSightOfSets is for trees that have clusters alone. A label is there for some ApplicationSet to select.
func (r *run) checkSightOfSets() {
	if r.seesFleet() || len(r.Base.sets)+len(r.input.sets) > 0 {
		return
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(r.argoCDs)), (*argoCD).losesLabels) {
		r.reportUnknown("clusters lose labels, and the manifests have no ApplicationSet to try that on; %s", bringIntoSight)
	}
}

// losesLabels reports whether a cluster that stays has a label dropped, or given another value.
func (a *argoCD) losesLabels() bool {
	for name, was := range a.before {
		is := a.after[name]
		if is == nil || is == was {
			continue
		}
		labels := clustersecret.Changes(was, is).SeenByGenerators().Of(clustersecret.FieldLabels)
		if slices.ContainsFunc(labels, func(change clustersecret.Change) bool { return !change.Added && !change.IsOurs() }) {
			return true
		}
	}
	return false
}
