package appcache

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// Statuses returns those of all Applications, or why an Argo CD's cannot be seen. The FleetCluster is woken when they can.
func (c *Cache) Statuses(ctx context.Context, fc types.NamespacedName, argoCD string) (applications.Statuses, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	seen := c.look(ctx, fc, time.Time{}, func(s *sight) { s.seeArgoCD(argoCD) })
	if seen.err != nil {
		return applications.Statuses{}, seen.err
	}
	return c.index.Statuses(), nil
}

// Follow has a FleetCluster woken when the status of some Applications is no longer as it was seen, and for no others.
// So a status that changes costs nothing while nothing waits for it.
func (c *Cache) Follow(fc types.NamespacedName, ids []string, seen applications.Statuses) {
	c.watchers.watchStatuses(fc, ids)
	if len(ids) == 0 {
		return
	}
	c.mu.Lock()
	now := c.index.Statuses()
	c.mu.Unlock()
	if slices.ContainsFunc(ids, func(id string) bool { return now.Get(id) != seen.Get(id) }) {
		c.wake(fc)
	}
}

// put adds or replaces an object, and returns the versions of it that differ in more than their status.
func (i *informer) put(decoded *item) []*applications.Object {
	if decoded.status != nil && i.index.PutStatus(decoded.status) {
		i.cache.wakeEach(i.cache.watchers.ofStatus(decoded.status.ID))
	}
	return i.index.Put(decoded.object)
}

// remove deletes an object, and returns it if it was there.
func (i *informer) remove(ref applications.Ref) []*applications.Object {
	if ref.Kind == applications.KindApplication {
		i.cache.wakeEach(i.cache.watchers.ofStatus(ref.ID()))
	}
	return i.index.Delete(ref)
}
