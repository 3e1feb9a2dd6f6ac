package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// Manifests seldom show a whole fleet. This file makes the answer unknown where it rests on what they do not show.

const bringIntoSight = "run 'fleetcluster snapshot' on the hub, and give its output to --snapshot, or plan against the hub"

// seesFleet reports whether the plan has all of a hub's clusters and ApplicationSets.
func (r *run) seesFleet() bool { return r.Base == nil || r.Snapshot != nil }

func (r *run) howToSee() string {
	if r.Snapshot != nil {
		return "take a new snapshot, or plan against the hub"
	}
	return bringIntoSight
}

// checkSightOfObjects is for a FleetClusterSet that changes. after is nil for one that is deleted.
func (r *run) checkSightOfObjects(key types.NamespacedName, after *v1alpha1.FleetClusterSet) {
	switch {
	case r.Base == nil:
	case r.Snapshot == nil && !r.showsClustersOf(key):
		r.reportUnknown("cannot evaluate FleetClusterSet %s: the manifests have none of the objects that it selects; %s",
			key, bringIntoSight)
	case r.Snapshot == nil, after == nil, r.snapshotCovers(after):
	case r.tree.snapshot.FleetClusterSets[key] != nil || !r.showsClustersOf(key):
		r.reportUnknown("cannot evaluate FleetClusterSet %s: it reads objects or fields that no set read "+
			"when the snapshot was taken; plan against the hub", key)
	}
}

// showsClustersOf reports whether a FleetClusterSet has any cluster in either tree.
func (r *run) showsClustersOf(set types.NamespacedName) bool {
	for _, manifests := range r.trees() {
		for _, fc := range manifests.FleetClusters {
			if owner, _ := discovery.SetOf(fc); owner == set {
				return true
			}
		}
	}
	return false
}

// unseenClusterMakers names what the trees have that registers clusters which they do not show.
func (r *run) unseenClusterMakers() []string {
	if r.Base == nil {
		return nil
	}
	var makers []string
	if r.Snapshot == nil {
		makers = r.unevaluatedClusterMakers()
	}
	for _, key := range keysOf(r.Base.FleetClusterSets, r.input.FleetClusterSets) {
		set := cmp.Or(r.Base.FleetClusterSets[key], r.input.FleetClusterSets[key])
		if !r.showsClustersOf(key) && (r.Snapshot == nil || !r.snapshotCovers(set)) {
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
	before := set.before.Lookups()
	after := before
	if edited {
		after = set.after.Lookups()
	}

	why := ""
	switch {
	case reachesAll && len(unseenMakers) > 0:
		why = "the manifests do not show the clusters of " + strings.Join(unseenMakers, ", ")
	case !r.seesFleet() && (edited && !effect.HasClusters || reachesAll && len(argo.before) == 0):
		why = "no cluster in the manifests matches it"
	case before.NamesLabel(clustersecret.KubernetesVersionLabel) && argo.reaches(set, reachesAll, r.lacksVersion):
		why = "it reads the label " + clustersecret.KubernetesVersionLabel + ", which Argo CD writes"
	}
	if why != "" {
		r.reportUnknown("cannot evaluate ApplicationSet %s: %s; %s", set.name, why, r.howToSee())
	}

	matchesServer := before.MatchesServer || after.MatchesServer
	if matchesServer && argo.reaches(set, reachesAll, hasUnknownServer) {
		r.reportUnknown("cannot evaluate ApplicationSet %s: it matches clusters by their servers, which only the hub has; "+
			"match by name, set spec.connection.server, or plan against the hub", set.name)
	}
	r.checkSightOfLabels(argo, set, reachesAll, before, after)
}

// checkSightOfLabels is for those whose values a snapshot hides.
func (r *run) checkSightOfLabels(argo *argoCD, set applicationSet, reachesAll bool, before, after generate.Lookups) {
	for key := range r.tree.hiddenLabels {
		isRead := before.NamesLabel(key) || after.NamesLabel(key)
		isHidden := func(secret *corev1.Secret) bool { return secret.Labels[key] == redact.Hidden }
		if isRead && argo.reaches(set, reachesAll, isHidden) {
			r.reportUnknown("cannot evaluate ApplicationSet %s: it reads the label %s, which the snapshot hides "+
				"as it repeats a Secret's data; plan against the hub", set.name, key)
		}
	}
}

// lacksVersion is false for a cluster of the snapshot, which shows whether Argo CD has written the label.
func (r *run) lacksVersion(secret *corev1.Secret) bool {
	inSnapshot := r.Snapshot != nil && r.tree.snapshot.Secrets[client.ObjectKeyFromObject(secret)] != nil
	return !inSnapshot && secret.Labels[clustersecret.KubernetesVersionLabel] == ""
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

// checkSightOfArgoCD is for cluster Secrets in a namespace where nothing else shows an Argo CD, as when they name none.
func (r *run) checkSightOfArgoCD(argo *argoCD, hasSets bool) {
	isKnown := hasSets || slices.Contains(slices.Concat(r.operatorsArgoCDs(), configuredArgoCDs(r.input)), argo.namespace)
	setsElsewhere := r.seesFleet() || len(r.Base.Sets)+len(r.input.Sets) > 0
	if !isKnown && setsElsewhere && argo.changesClusters() {
		r.reportUnknown("cluster Secrets change in namespace %s, where no Argo CD is known; "+
			"give them Argo CD's metadata.namespace, or give that to -n", argo.namespace)
	}
}

// mayServe reports whether a change to clusters reaches a set in another namespace, with no settings to rule that out.
func (r *run) mayServe(set *generate.Set) bool {
	for _, argo := range r.argoCDs {
		unconfigured := !r.seesFleet() && !slices.Contains(configuredArgoCDs(r.input), argo.namespace)
		if unconfigured && argo.reaches(applicationSet{before: set}, false, clustersecret.IsCluster) {
			return true
		}
	}
	return false
}

// checkSightOfSets is for trees that have clusters alone. A label is there for some ApplicationSet to select.
func (r *run) checkSightOfSets() {
	if r.seesFleet() || len(r.Base.Sets)+len(r.input.Sets) > 0 {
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
