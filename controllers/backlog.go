package controllers

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// afterAllElse queues a pass behind even the start-up pass, which itself yields to every change.
var afterAllElse = ctrl.Result{RequeueAfter: time.Nanosecond, Priority: new(handler.LowPriority - 1)}

// backlog puts registrations before reports. A status write and an event cost the API server more than the Secret
// does, so while other clusters wait for theirs, the status of a new one is kept here for a later pass.
type backlog struct {
	// busy reports whether more FleetClusters are queued than the workers take at once.
	busy func() bool

	mu       sync.Mutex
	statuses map[types.NamespacedName]unwritten
}

type unwritten struct {
	uid    types.UID
	status v1alpha1.FleetClusterStatus
}

func (b *backlog) keep(fc *v1alpha1.FleetCluster) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.statuses == nil {
		b.statuses = map[types.NamespacedName]unwritten{}
	}
	b.statuses[fc.Key()] = unwritten{fc.UID, fc.Status}
}

// restore gives a FleetCluster the status that was kept for it, whose UID may be the only proof of ownership left.
func (b *backlog) restore(fc *v1alpha1.FleetCluster) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if kept, ok := b.statuses[fc.Key()]; ok && kept.uid == fc.UID {
		kept.status.DeepCopyInto(&fc.Status)
	}
}

// drop forgets a FleetCluster's status, and reports whether one was kept.
func (b *backlog) drop(key types.NamespacedName) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, kept := b.statuses[key]
	if delete(b.statuses, key); len(b.statuses) == 0 {
		b.statuses = nil // A map never shrinks.
	}
	return kept
}
