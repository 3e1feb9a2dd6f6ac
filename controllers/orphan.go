package controllers

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd"
)

// orphanPatience is how long failing requests may hold up a deletion that is promised to need no access.
const orphanPatience = 30 * time.Second

// orphan marks the Secret as left behind, if we can.
func (r *reconciler) orphan(ctx context.Context, fc *v1alpha1.FleetCluster, out outcome) outcome {
	switch {
	case out.secret == nil:
	case !r.targets.cacheShows(out.secret):
		out.fault = errOutdated // Our claims end with us, and then only the cache keeps a rival from the server.
	case !argocd.IsOrphaned(out.secret):
		marked := out.secret.DeepCopy()
		// The owner is written again, as the UID in status is about to go.
		metav1.SetMetaDataAnnotation(&marked.ObjectMeta, v1alpha1.OwnerAnnotation, fc.Key().String())
		metav1.SetMetaDataAnnotation(&marked.ObjectMeta, v1alpha1.OrphanedAnnotation, "true")
		if out.fault = r.targets.update(ctx, fc, marked); out.fault == nil {
			r.announce(ctx, fc, eventOrphaned, "Left Secret %s/%s in place", marked.Namespace, marked.Name)
		}
	}
	if isDenied(out.fault) || r.orphaning.triedFor(fc.Key(), r.clock.Now()) > orphanPatience {
		out.fault = nil
	}
	return out
}

// attempts remembers when this process first tried something. A deletion's own age would not do:
// the operator may have been down for all of it.
type attempts struct {
	mu    sync.Mutex
	first map[types.NamespacedName]time.Time
}

// triedFor notes an attempt, and returns the time since the first.
func (a *attempts) triedFor(key types.NamespacedName, now time.Time) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.first == nil {
		a.first = map[types.NamespacedName]time.Time{}
	}
	if _, tried := a.first[key]; !tried {
		a.first[key] = now
	}
	return now.Sub(a.first[key])
}

func (a *attempts) forget(key types.NamespacedName) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.first, key)
}
