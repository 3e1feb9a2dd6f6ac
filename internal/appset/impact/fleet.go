// Package impact judges what a change does to Applications.
package impact

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// These are the facts that a judgement takes and gives.
type (
	// Effect is what a change does to one set.
	Effect = appset.Effect
	// ApplicationChange is what happens to one Application.
	ApplicationChange = appset.ApplicationChange
	// Unknown is what could not be found out.
	Unknown = appset.Unknown
	// LiveApplication is an Application on the hub.
	LiveApplication = appset.LiveApplication
	// Destination identifies a cluster.
	Destination = appset.Destination
)

// The actions.
const (
	Added   = appset.Added
	Updated = appset.Updated
	Deleted = appset.Deleted
)

// These tell what an Application's finalizers do.
var (
	DeletesResources = appset.DeletesResources
	RunsDeleteHooks  = appset.RunsDeleteHooks
)

// Fleet is all of one Argo CD that decides what a change to a cluster does.
type Fleet struct {
	ArgoCD   generate.ArgoCD
	Sets     []LiveSet
	Clusters Clusters
}

// LiveSet is an ApplicationSet on the hub, with the Applications that it owns.
type LiveSet struct {
	*generate.Set
	Applications []LiveApplication
}

// NewLiveSet returns a set with the Applications that it owns.
func NewLiveSet(set *generate.Set, applications []LiveApplication) LiveSet {
	return LiveSet{Set: set, Applications: applications}
}

// Owns reports whether the set has a live Application of that name.
func (s LiveSet) Owns(application string) bool {
	return slices.ContainsFunc(s.Applications, func(live LiveApplication) bool { return live.Name == application })
}

// SetEffect is what a change does to one ApplicationSet.
type SetEffect struct {
	Set LiveSet
	Effect
}

// Judge compares two versions of one cluster Secret, of which one can be nil. They stand in for the one in Clusters.
func (f Fleet) Judge(before, after *corev1.Secret) []SetEffect {
	others := slices.DeleteFunc(slices.Clone(f.Clusters.All()), func(secret *corev1.Secret) bool { return secret.Name == cmp.Or(before, after).Name })
	others = slices.Clip(others)
	comparison := appset.Compare(appset.Change{
		ArgoCD: f.ArgoCD, Before: appset.State{Clusters: append(others, before)}, After: appset.State{Clusters: append(others, after)},
	})
	var effects []SetEffect
	for _, set := range f.Sets {
		if effect := comparison.Of(set.Set, set.Set, set.Applications); !effect.IsZero() {
			effects = append(effects, SetEffect{set, effect})
		}
	}
	return effects
}

// Clusters finds the cluster Secrets of one Argo CD. They are shared, and in no order.
type Clusters interface {
	All() []*corev1.Secret
	// Get returns the Secret of that name, or nil.
	Get(secretName string) *corev1.Secret
	// WithName and WithServer go by clustersecret.Name and clustersecret.Server.
	WithName(name string) []*corev1.Secret
	WithServer(server string) []*corev1.Secret
}

// IndexClusters returns Clusters for Secrets that do not change.
func IndexClusters(secrets []*corev1.Secret) Clusters {
	index := clusterIndex{bySecret: map[string]*corev1.Secret{}, byName: map[string][]*corev1.Secret{}, byServer: map[string][]*corev1.Secret{}}
	for _, secret := range secrets {
		if !clustersecret.IsCluster(secret) {
			continue
		}
		name, server := clustersecret.Name(secret), clustersecret.Server(secret)
		index.all = append(index.all, secret)
		index.bySecret[secret.Name] = secret
		index.byName[name] = append(index.byName[name], secret)
		index.byServer[server] = append(index.byServer[server], secret)
	}
	return index
}

type clusterIndex struct {
	all              []*corev1.Secret
	bySecret         map[string]*corev1.Secret
	byName, byServer map[string][]*corev1.Secret
}

func (x clusterIndex) All() []*corev1.Secret                     { return x.all }
func (x clusterIndex) Get(secretName string) *corev1.Secret      { return x.bySecret[secretName] }
func (x clusterIndex) WithName(name string) []*corev1.Secret     { return x.byName[name] }
func (x clusterIndex) WithServer(server string) []*corev1.Secret { return x.byServer[server] }
