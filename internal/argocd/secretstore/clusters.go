package secretstore

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Clusters returns the cached cluster Secrets of an Argo CD. It is a view, which follows the cache.
func (s *Store) Clusters(namespace string) impact.Clusters {
	return s.caches[namespace]
}

// GuardedClusters counts the clusters of an Argo CD that the removal budget is a share of.
func (s *Store) GuardedClusters(namespace string) int {
	return int(s.caches[namespace].guarded.Load())
}

func (c *cache) All() []*corev1.Secret {
	var clusters []*corev1.Secret
	for _, object := range c.informer.GetStore().List() {
		if secret := object.(*corev1.Secret); clustersecret.IsCluster(secret) {
			clusters = append(clusters, secret)
		}
	}
	return clusters
}

func (c *cache) Get(secretName string) *corev1.Secret {
	named := c.named(secretName)
	if len(named) == 0 || !clustersecret.IsCluster(named[0]) {
		return nil
	}
	return named[0]
}

func (c *cache) WithName(name string) []*corev1.Secret {
	hasOtherName := func(secret *corev1.Secret) bool { return clustersecret.Name(secret) != name }
	return slices.DeleteFunc(c.WithNormalizedName(template.Normalize(name)), hasOtherName)
}

func (c *cache) WithServer(server string) []*corev1.Secret {
	return c.byIndex(indexServer, server)
}

func (c *cache) WithNormalizedName(name string) []*corev1.Secret {
	return c.byIndex(indexNormalizedName, name)
}

// countGuarded keeps the count as events come: every removal asks for it.
func (c *cache) countGuarded() toolscache.ResourceEventHandler {
	return toolscache.FilteringResourceEventHandler{
		FilterFunc: func(object any) bool {
			if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
				object = missed.Obj
			}
			return clustersecret.IsGuarded(object.(*corev1.Secret))
		},
		Handler: toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { c.guarded.Add(1) },
			DeleteFunc: func(any) { c.guarded.Add(-1) },
		},
	}
}
