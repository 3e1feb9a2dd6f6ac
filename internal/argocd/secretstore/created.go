package secretstore

import (
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// UncachedRetry is how long the cache may take to see a Secret before that is looked at again. Its deletion might bring no event.
const UncachedRetry = 30 * time.Second

// creations are the Secrets that we have created, and that the watch has yet to show. That event is no news to their
// FleetCluster, and would cost each new cluster a second reconcile and a second read of its source.
type creations struct {
	mu      sync.Mutex
	pending map[types.NamespacedName]creation
}

type creation struct {
	secret *corev1.Secret
	retry  *time.Timer
}

// ExpectCreation spares a FleetCluster the event for a Secret that it is about to create. If none comes, it is woken.
func (s *Store) ExpectCreation(fc types.NamespacedName, secret *corev1.Secret) {
	s.created.take(fc)
	s.created.mu.Lock()
	defer s.created.mu.Unlock()
	s.created.pending[fc] = creation{secret, time.AfterFunc(UncachedRetry, func() {
		s.created.take(fc)
		s.claims.wake(fc)
	})}
}

// WasExpected reports whether a Secret that has just appeared is exactly as a FleetCluster created it.
func (s *Store) WasExpected(fc types.NamespacedName, secret *corev1.Secret) bool {
	sent := s.created.take(fc)
	if sent == nil || sent.Namespace != secret.Namespace || sent.Name != secret.Name {
		return false
	}
	return len(clustersecret.Changes(sent, secret)) == 0
}

func (c *creations) take(fc types.NamespacedName) *corev1.Secret {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken, found := c.pending[fc]
	delete(c.pending, fc)
	if found {
		taken.retry.Stop()
	}
	return taken.secret
}

// Expects reports whether a FleetCluster's creation has yet to be shown.
func (s *Store) Expects(fc types.NamespacedName) bool {
	s.created.mu.Lock()
	defer s.created.mu.Unlock()
	_, found := s.created.pending[fc]
	return found
}
