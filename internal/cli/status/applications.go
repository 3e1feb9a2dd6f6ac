package status

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// applicationsView is one Argo CD, with its sets generated for its Secrets.
type applicationsView struct {
	*argoCD
	statuses     applications.Statuses
	destinations map[applications.Ref]applications.Destination
	sets         []*generatedSet
	// setOf has the set that owns or generates each Application.
	setOf map[applications.Ref]*generatedSet
	// hub is Argo CD's own cluster.
	hub    applications.Destination
	policy generate.ArgoCD
}

// newApplicationsView takes all the cluster Secrets of an Argo CD. Without them, it evaluates no set.
func newApplicationsView(a *argoCD, secrets []*corev1.Secret) *applicationsView {
	v := &applicationsView{
		argoCD:       a,
		statuses:     a.index.Statuses(),
		destinations: map[applications.Ref]applications.Destination{},
		setOf:        map[applications.Ref]*generatedSet{},
		policy:       a.settings.ArgoCD,
	}
	// The guard takes a policy that it cannot see for the worst. Here that would wait for what a set says it never does.
	v.policy.PolicyUnseen = false
	for application := range a.index.All(applications.KindApplication, "") {
		v.destinations[application.Ref] = application.Destination
	}

	clusters := generate.ClustersOf(secrets)
	if !generate.HasInCluster(clusters) {
		clusters = generate.SortClusters(append(clusters, generate.InCluster()))
	}
	hub := clusters[slices.IndexFunc(clusters, (*generate.Cluster).IsInCluster)]
	v.hub = applications.Destination{Name: hub.Name, Server: hub.Server}
	if len(secrets) == 0 {
		return v
	}
	for _, live := range a.index.Sets(a.settings) {
		v.addSet(generateSet(live, clusters, v.policy))
	}
	return v
}

func (v *applicationsView) addSet(set *generatedSet) {
	v.sets = append(v.sets, set)
	for _, generated := range set.byName {
		v.setOf[generated.ref] = cmp.Or(v.setOf[generated.ref], set)
	}
	for _, owned := range set.Applications.All() {
		v.setOf[applications.Ref{Kind: applications.KindApplication, Namespace: set.Namespace, Name: owned.Name}] = set
	}
}

// applicationsOf returns, by name, those that target a cluster, those that a set generates for it, and the ones that
// they deploy. Some may not exist yet. The Secret is nil if it could not be read.
func (v *applicationsView) applicationsOf(cluster applications.Destination, secret *corev1.Secret) map[string]Progress {
	// The parent of an app of apps deploys to the hub. What deploys to another cluster counts for that one.
	isElsewhere := func(destination applications.Destination) bool {
		return !destination.Overlaps(cluster) && !destination.Overlaps(v.hub)
	}
	queue := v.targeting(cluster)
	for _, generated := range v.generatedFor(secret) {
		if !isElsewhere(generated.destination) {
			queue = append(queue, generated.ref)
		}
	}

	found := map[string]Progress{}
	for ; len(queue) > 0; queue = queue[1:] {
		ref := queue[0]
		name := v.nameOf(ref.Namespace, ref.Name)
		if _, seen := found[name]; seen {
			continue
		}
		status := v.statuses.Get(ref.ID())
		found[name] = progressOf(status, v.stepFor(ref, status))
		if status == nil || !v.destinations[ref].Overlaps(v.hub) {
			continue // Applications that it deploys to another cluster are for an Argo CD there.
		}
		for _, child := range status.Children {
			destination, exists := v.destinations[child]
			if !exists || !isElsewhere(destination) {
				queue = append(queue, child)
			}
		}
	}
	return found
}

func (v *applicationsView) targeting(cluster applications.Destination) []applications.Ref {
	targeting, _ := v.index.Targeting(v.settings, cluster)
	var refs []applications.Ref
	for _, each := range targeting {
		ref := applications.Ref{Kind: applications.KindApplication, Namespace: v.settings.Namespace, Name: each.Name}
		if namespace, name, qualified := strings.Cut(each.Name, "/"); qualified {
			ref.Namespace = namespace
			ref.Name = name
		}
		refs = append(refs, ref)
	}
	return refs
}

func (v *applicationsView) generatedFor(secret *corev1.Secret) []*generatedApplication {
	if secret == nil {
		return nil
	}
	var generated []*generatedApplication
	for _, set := range v.sets {
		generated = append(generated, set.generatedFor(secret)...)
	}
	return generated
}

func (v *applicationsView) stepFor(ref applications.Ref, status *applications.Status) SetStep {
	set := v.setOf[ref]
	if set == nil {
		return ""
	}
	return set.stepFor(ref.Name, status, v.policy)
}
