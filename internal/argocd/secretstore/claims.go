package secretstore

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// claims settles races between workers. A cache shows a Secret only some time after it was written, so a worker
// reserves a server and a name here first. One leader writes to an Argo CD namespace, so memory is enough.
type claims struct {
	wake func(types.NamespacedName)
	// memory is how long an entry in seen counts.
	memory time.Duration

	mu sync.Mutex
	// reservedBy has each reservation, and reserved is the same by FleetCluster.
	reservedBy map[clustersecret.Claim]types.NamespacedName
	reserved   map[types.NamespacedName][]clustersecret.Claim
	watchers   informers.Watchers[clustersecret.Claim]
	// seen is when an event last showed a Secret with a server. It is swept of old entries now and then.
	seen  map[clustersecret.Claim]time.Time
	swept time.Time
}

func newClaims(memory time.Duration, wake func(types.NamespacedName)) *claims {
	return &claims{
		wake:       wake,
		memory:     memory,
		reservedBy: map[clustersecret.Claim]types.NamespacedName{},
		reserved:   map[types.NamespacedName][]clustersecret.Claim{},
		seen:       map[clustersecret.Claim]time.Time{},
	}
}

// Conflicts returns who else has any of the claims. own is the FleetCluster's Secret, or nil.
// From now on, the FleetCluster is concerned by any change to those claims.
func (s *Store) Conflicts(fc types.NamespacedName, own *corev1.Secret, wanted []clustersecret.Claim) []clustersecret.Conflict {
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	s.claims.watchers.Watch(fc, wanted)
	return s.conflicts(fc, own, wanted)
}

// Reserve gives a FleetCluster those of the claims that are free. It fails with problem.ErrOutdated if one of them
// has a conflict that was not known to the decision.
func (s *Store) Reserve(fc types.NamespacedName, own *corev1.Secret, wanted []clustersecret.Claim, known []clustersecret.Conflict) error {
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	for _, conflict := range s.conflicts(fc, own, wanted) {
		if !slices.Contains(known, conflict) {
			return problem.ErrOutdated
		}
	}
	for _, claim := range wanted {
		if _, taken := s.claims.reservedBy[claim]; !taken {
			s.claims.reservedBy[claim] = fc
			s.claims.reserved[fc] = append(s.claims.reserved[fc], claim)
		}
	}
	return nil
}

// ReleaseExcept releases a FleetCluster's other reservations.
func (s *Store) ReleaseExcept(fc types.NamespacedName, kept []clustersecret.Claim) {
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	s.claims.releaseExcept(fc, kept)
}

// Notice takes note of a Secret that a watch event shows, and returns the FleetClusters that it names or whose claims it has.
func (s *Store) Notice(secret *corev1.Secret) []types.NamespacedName {
	keys := fleetClustersNamedBy(secret)
	now := time.Now()
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	for _, claim := range clustersecret.ClaimsOf(secret) {
		keys = append(keys, s.claims.watchers.Of(claim)...)
		if claim.Kind == clustersecret.ClaimServer {
			s.claims.seen[claim] = now
		}
	}
	if now.Sub(s.claims.swept) > s.claims.memory {
		maps.DeleteFunc(s.claims.seen, func(_ clustersecret.Claim, at time.Time) bool { return now.Sub(at) > s.claims.memory })
		s.claims.swept = now
	}
	return keys
}

// SawServer reports whether a Secret with a server has changed, or gone, within --application-wait.
func (s *Store) SawServer(namespace, server string) bool {
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	claim := clustersecret.Claim{Namespace: namespace, Kind: clustersecret.ClaimServer, Value: server}
	return time.Since(s.claims.seen[claim]) < s.claims.memory
}

// conflicts prefers Secrets to reservations, which after a restart depend on who came first.
func (s *Store) conflicts(fc types.NamespacedName, own *corev1.Secret, wanted []clustersecret.Claim) []clustersecret.Conflict {
	var conflicts []clustersecret.Conflict
	for _, claim := range wanted {
		if conflict, found := clustersecret.ConflictAmong(s.caches[claim.Namespace].claiming(claim), claim, own); found {
			conflicts = append(conflicts, conflict)
		} else if other, taken := s.claims.reservedBy[claim]; taken && other != fc {
			conflicts = append(conflicts, clustersecret.Conflict{Claim: claim, FleetCluster: other})
		}
	}
	return conflicts
}

func (c *claims) forget(fc types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers.Watch(fc, nil)
	c.releaseExcept(fc, nil)
}

func (c *claims) releaseExcept(fc types.NamespacedName, kept []clustersecret.Claim) {
	c.reserved[fc] = slices.DeleteFunc(c.reserved[fc], func(claim clustersecret.Claim) bool {
		if slices.Contains(kept, claim) {
			return false
		}
		delete(c.reservedBy, claim)
		for _, watcher := range c.watchers.Of(claim) {
			if watcher != fc {
				c.wake(watcher)
			}
		}
		return true
	})
	if len(c.reserved[fc]) == 0 {
		delete(c.reserved, fc)
	}
}
