package impact

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Clusters finds the cluster Secrets of one Argo CD. They are shared, and in no order. They may change between calls.
type Clusters interface {
	All() []*corev1.Secret
	// Get returns the Secret of that name, or nil.
	Get(secretName string) *corev1.Secret
	// WithName and WithServer go by clustersecret.Name and clustersecret.Server.
	WithName(name string) []*corev1.Secret
	WithServer(server string) []*corev1.Secret
	// WithNormalizedName goes by NormalizedName.
	WithNormalizedName(name string) []*corev1.Secret
}

// NormalizedName returns a cluster's nameNormalized.
func NormalizedName(secret *corev1.Secret) string {
	return template.Normalize(clustersecret.Name(secret))
}

// ClusterIndex is Clusters for Secrets that no informer keeps.
type ClusterIndex struct {
	bySecret                           map[string]*corev1.Secret
	byName, byServer, byNormalizedName secretsBy
}

type secretsBy map[string][]*corev1.Secret

// IndexClusters returns an index of those Secrets that are clusters. Any of them may be nil.
func IndexClusters(secrets []*corev1.Secret) ClusterIndex {
	index := ClusterIndex{bySecret: map[string]*corev1.Secret{}, byName: secretsBy{}, byServer: secretsBy{}, byNormalizedName: secretsBy{}}
	for _, secret := range secrets {
		if secret != nil {
			index.Put(secret)
		}
	}
	return index
}

// Put adds a Secret, in place of any of the same name.
func (x ClusterIndex) Put(secret *corev1.Secret) {
	if old := x.bySecret[secret.Name]; old != nil {
		delete(x.bySecret, old.Name)
		x.file(old, secretsBy.remove)
	}
	if clustersecret.IsCluster(secret) {
		x.bySecret[secret.Name] = secret
		x.file(secret, secretsBy.add)
	}
}

func (x ClusterIndex) file(secret *corev1.Secret, edit func(secretsBy, string, *corev1.Secret)) {
	edit(x.byName, clustersecret.Name(secret), secret)
	edit(x.byServer, clustersecret.Server(secret), secret)
	edit(x.byNormalizedName, NormalizedName(secret), secret)
}

func (s secretsBy) add(key string, secret *corev1.Secret) { s[key] = append(s[key], secret) }

func (s secretsBy) remove(key string, secret *corev1.Secret) {
	s[key] = slices.DeleteFunc(slices.Clone(s[key]), func(each *corev1.Secret) bool { return each == secret })
}

// All implements Clusters.
func (x ClusterIndex) All() []*corev1.Secret { return slices.Collect(maps.Values(x.bySecret)) }

// Get implements Clusters.
func (x ClusterIndex) Get(secretName string) *corev1.Secret { return x.bySecret[secretName] }

// WithName implements Clusters.
func (x ClusterIndex) WithName(name string) []*corev1.Secret { return x.byName[name] }

// WithServer implements Clusters.
func (x ClusterIndex) WithServer(server string) []*corev1.Secret { return x.byServer[server] }

// WithNormalizedName implements Clusters.
func (x ClusterIndex) WithNormalizedName(name string) []*corev1.Secret {
	return x.byNormalizedName[name]
}
