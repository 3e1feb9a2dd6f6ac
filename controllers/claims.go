package controllers

import (
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/argocd"
)

// claim is something that only one Secret of an Argo CD may have.
type claim struct {
	namespace string
	kind      claimKind
	value     string
}

type claimKind string

const (
	claimServer claimKind = "server"
	claimName   claimKind = "name"
	// claimSecret is the name of the Secret itself.
	claimSecret claimKind = "Secret"
)

func (c claim) String() string {
	return fmt.Sprintf("%s %q", c.kind, c.value)
}

func serverClaim(secret *corev1.Secret) claim {
	return claim{secret.Namespace, claimServer, argocd.Server(secret)}
}

// claimsOf returns what a Secret claims. It has no server or name while Argo CD does not take it for a cluster.
func claimsOf(secret *corev1.Secret) []claim {
	if secret == nil {
		return nil
	}
	own := claim{secret.Namespace, claimSecret, secret.Name}
	if !argocd.IsCluster(secret) {
		return []claim{own}
	}
	return []claim{serverClaim(secret), {secret.Namespace, claimName, argocd.Name(secret)}, own}
}

// rival is who else has a claim: a Secret, a FleetCluster that is about to write one, or both.
type rival struct {
	claim        claim
	secret       string
	fleetCluster types.NamespacedName
}

// claims settles races between workers. A cache shows a Secret only some time after it was written, so a worker
// reserves a server and a name here first. One leader writes to an Argo CD namespace, so memory is enough.
type claims struct {
	// wake queues a FleetCluster whose rival has given way.
	wake func(types.NamespacedName)

	mu      sync.Mutex
	holders map[claim]types.NamespacedName
	held    map[types.NamespacedName][]claim
	waiters map[claim]map[types.NamespacedName]struct{}
	awaited map[types.NamespacedName][]claim
}

func newClaims(wake func(types.NamespacedName)) *claims {
	return &claims{
		wake:    wake,
		holders: map[claim]types.NamespacedName{},
		held:    map[types.NamespacedName][]claim{},
		waiters: map[claim]map[types.NamespacedName]struct{}{},
		awaited: map[types.NamespacedName][]claim{},
	}
}

// reserve returns the rivals for the wanted claims, and reserves those claims unless an arriving one has a rival
// or the FleetCluster only looks. It then awaits them all, as any new rival changes what it reports.
// secretWith gives another Secret that has a claim. It is called under the lock, so that no wake-up is missed.
func (c *claims) reserve(fc types.NamespacedName, wanted, arriving []claim, onlyLook bool, secretWith func(claim) rival) []rival {
	c.mu.Lock()
	defer c.mu.Unlock()
	var rivals []rival
	refused := onlyLook
	for _, want := range wanted {
		other := secretWith(want)
		if holder := c.holders[want]; holder != fc && other.secret == "" {
			other.fleetCluster = holder
		}
		if other != (rival{claim: want}) {
			rivals = append(rivals, other)
			refused = refused || slices.Contains(arriving, want)
			c.await(fc, want)
		}
	}
	if refused {
		for _, want := range wanted {
			c.await(fc, want)
		}
	} else {
		c.take(fc, wanted)
	}
	return rivals
}

// settle leaves a FleetCluster with only the given claims, and waiting for only the contested ones.
func (c *claims) settle(fc types.NamespacedName, kept, contested []claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, old := range c.awaited[fc] {
		if delete(c.waiters[old], fc); len(c.waiters[old]) == 0 {
			delete(c.waiters, old)
		}
	}
	delete(c.awaited, fc)
	for _, want := range contested {
		c.await(fc, want)
	}

	released := c.held[fc]
	delete(c.held, fc)
	for _, old := range released {
		delete(c.holders, old)
		if !slices.Contains(kept, old) {
			for waiter := range c.waiters[old] {
				if waiter != fc {
					c.wake(waiter)
				}
			}
		}
	}
	c.take(fc, kept)
}

// concerned returns the FleetClusters that hold or await any of the claims.
func (c *claims) concerned(claims []claim) []types.NamespacedName {
	c.mu.Lock()
	defer c.mu.Unlock()
	var keys []types.NamespacedName
	for _, each := range claims {
		if holder, ok := c.holders[each]; ok {
			keys = append(keys, holder)
		}
		for waiter := range c.waiters[each] {
			keys = append(keys, waiter)
		}
	}
	return keys
}

// take gives a FleetCluster those of the claims that are free.
func (c *claims) take(fc types.NamespacedName, claims []claim) {
	for _, want := range claims {
		if _, taken := c.holders[want]; !taken {
			c.holders[want] = fc
			c.held[fc] = append(c.held[fc], want)
		}
	}
}

func (c *claims) await(fc types.NamespacedName, want claim) {
	if slices.Contains(c.awaited[fc], want) {
		return
	}
	if c.waiters[want] == nil {
		c.waiters[want] = map[types.NamespacedName]struct{}{}
	}
	c.waiters[want][fc] = struct{}{}
	c.awaited[fc] = append(c.awaited[fc], want)
}
