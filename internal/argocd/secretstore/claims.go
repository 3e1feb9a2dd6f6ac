package secretstore

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// claims settles races between workers. A cache shows a Secret only some time after it was written, so a worker
// reserves a server and a name here first. One leader writes to an Argo CD namespace, so memory is enough.
type claims struct {
	wake func(types.NamespacedName)

	mu sync.Mutex
	// holders has each reservation, and held is the same by FleetCluster.
	holders  map[registration.Claim]types.NamespacedName
	held     map[types.NamespacedName][]registration.Claim
	watchers informers.Watchers[registration.Claim]
	// seen is when an event last showed a Secret with a server. It is swept of old entries now and then.
	seen  map[registration.Claim]time.Time
	swept time.Time
}

func newClaims(wake func(types.NamespacedName)) *claims {
	return &claims{
		wake:    wake,
		holders: map[registration.Claim]types.NamespacedName{},
		held:    map[types.NamespacedName][]registration.Claim{},
		seen:    map[registration.Claim]time.Time{},
	}
}

// Conflicts returns who else has any of the claims. own is the FleetCluster's Secret, or nil.
// From now on, the FleetCluster is concerned by any change to those claims.
func (s *Store) Conflicts(fc types.NamespacedName, own *corev1.Secret, wanted []registration.Claim) []registration.Conflict {
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	s.claims.watchers.Watch(fc, wanted)
	return s.conflicts(fc, own, wanted)
}

// Reserve gives a FleetCluster those of the claims that are free. It fails with problem.ErrOutdated if one of them
// has a conflict that was not known to the decision.
func (s *Store) Reserve(fc types.NamespacedName, own *corev1.Secret, wanted []registration.Claim, known []registration.Conflict) error {
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	for _, conflict := range s.conflicts(fc, own, wanted) {
		if !slices.Contains(known, conflict) {
			return problem.ErrOutdated
		}
	}
	for _, claim := range wanted {
		if _, taken := s.claims.holders[claim]; !taken {
			s.claims.holders[claim], s.claims.held[fc] = fc, append(s.claims.held[fc], claim)
		}
	}
	return nil
}

// ReleaseExcept releases a FleetCluster's other reservations.
func (s *Store) ReleaseExcept(fc types.NamespacedName, kept []registration.Claim) {
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	s.claims.releaseExcept(fc, kept)
}

// Notice takes note of a Secret that a watch event shows, and returns the FleetClusters that it names or whose claims it has.
func (s *Store) Notice(secret *corev1.Secret) []types.NamespacedName {
	keys, now := fleetClustersNamedBy(secret), time.Now()
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	for _, claim := range registration.ClaimsOf(secret) {
		if keys = append(keys, s.claims.watchers.Of(claim)...); claim.Kind == registration.ClaimServer {
			s.claims.seen[claim] = now
		}
	}
	if now.Sub(s.claims.swept) > s.rules.ApplicationWait {
		maps.DeleteFunc(s.claims.seen, func(_ registration.Claim, at time.Time) bool { return now.Sub(at) > s.rules.ApplicationWait })
		s.claims.swept = now
	}
	return keys
}

// SawServer reports whether a Secret with a server has changed, or gone, within --application-wait.
func (s *Store) SawServer(namespace, server string) bool {
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	return time.Since(s.claims.seen[registration.Claim{Namespace: namespace, Kind: registration.ClaimServer, Value: server}]) < s.rules.ApplicationWait
}

// conflicts prefers Secrets to reservations, which after a restart depend on who came first.
func (s *Store) conflicts(fc types.NamespacedName, own *corev1.Secret, wanted []registration.Claim) []registration.Conflict {
	var conflicts []registration.Conflict
	for _, claim := range wanted {
		if conflict, found := registration.ConflictAmong(s.caches[claim.Namespace].claiming(claim), claim, own); found {
			conflicts = append(conflicts, conflict)
		} else if holder, taken := s.claims.holders[claim]; taken && holder != fc {
			conflicts = append(conflicts, registration.Conflict{Claim: claim, FleetCluster: holder})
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

func (c *claims) releaseExcept(fc types.NamespacedName, kept []registration.Claim) {
	c.held[fc] = slices.DeleteFunc(c.held[fc], func(claim registration.Claim) bool {
		if slices.Contains(kept, claim) {
			return false
		}
		delete(c.holders, claim)
		for _, watcher := range c.watchers.Of(claim) {
			if watcher != fc {
				c.wake(watcher)
			}
		}
		return true
	})
	if len(c.held[fc]) == 0 {
		delete(c.held, fc)
	}
}
