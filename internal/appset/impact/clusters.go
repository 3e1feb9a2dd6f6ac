package impact

import (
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

// IndexClusters returns Clusters for Secrets that do not change.
func IndexClusters(secrets []*corev1.Secret) Clusters {
	index := clusterIndex{
		bySecret:         map[string]*corev1.Secret{},
		byName:           map[string][]*corev1.Secret{},
		byServer:         map[string][]*corev1.Secret{},
		byNormalizedName: map[string][]*corev1.Secret{},
	}
	for _, secret := range secrets {
		if !clustersecret.IsCluster(secret) {
			continue
		}
		name := clustersecret.Name(secret)
		server := clustersecret.Server(secret)
		normalized := NormalizedName(secret)
		index.all = append(index.all, secret)
		index.bySecret[secret.Name] = secret
		index.byName[name] = append(index.byName[name], secret)
		index.byServer[server] = append(index.byServer[server], secret)
		index.byNormalizedName[normalized] = append(index.byNormalizedName[normalized], secret)
	}
	return index
}

type clusterIndex struct {
	all                                []*corev1.Secret
	bySecret                           map[string]*corev1.Secret
	byName, byServer, byNormalizedName map[string][]*corev1.Secret
}

func (x clusterIndex) All() []*corev1.Secret                     { return x.all }
func (x clusterIndex) Get(secretName string) *corev1.Secret      { return x.bySecret[secretName] }
func (x clusterIndex) WithName(name string) []*corev1.Secret     { return x.byName[name] }
func (x clusterIndex) WithServer(server string) []*corev1.Secret { return x.byServer[server] }

func (x clusterIndex) WithNormalizedName(name string) []*corev1.Secret {
	return x.byNormalizedName[name]
}
