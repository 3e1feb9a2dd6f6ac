package appcache

import (
	"time"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// ClusterSets returns how an Argo CD behaves, and those of its ApplicationSets in the cache that read clusters.
// Nothing is waited for or confirmed live, so no step may rest on the answer.
func (c *Cache) ClusterSets(argoCD string) (generate.ArgoCD, []*generate.Set) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.index.HasClusterSets() {
		return generate.ArgoCD{}, nil // To look would ask again for a CRD that is absent.
	}
	seen := &sight{cache: c, now: time.Now()}
	seen.seeSettings(argoCD)
	return seen.settings.ArgoCD, c.index.ClusterSets(seen.settings)
}
