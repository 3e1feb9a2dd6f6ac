package producers

import (
	"maps"
	"sync"
	"time"

	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// deletions are those that a set's watches have shown. Only memory has them, so a restart errs towards keeping a cluster.
type deletions struct {
	// lifetime is the longest that one can count as evidence of a cluster's end.
	lifetime time.Duration

	mu       sync.Mutex
	byObject map[discovery.ObjectRef]discovery.Deletion
}

func newDeletions(goneAfter time.Duration) *deletions {
	return &deletions{
		lifetime: goneAfter + discovery.ConfirmWithin,
		byObject: map[discovery.ObjectRef]discovery.Deletion{},
	}
}

func (d *deletions) note(cluster discovery.Cluster) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.byObject[cluster.Object] = discovery.Deletion{Cluster: cluster, At: time.Now()}
}

func (d *deletions) forget(object discovery.ObjectRef) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.byObject, object)
}

func (d *deletions) current() map[discovery.ObjectRef]discovery.Deletion {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.byObject, func(_ discovery.ObjectRef, deletion discovery.Deletion) bool {
		return !deletion.Outlived() && time.Since(deletion.At) > d.lifetime
	})
	return maps.Clone(d.byObject)
}
