package producers

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// deletions are those that a set's watches have shown. Only memory has them, so a restart errs towards keeping a cluster.
type deletions struct {
	// lifetime is the longest that one can count as evidence of a cluster's end.
	lifetime time.Duration

	mu             sync.Mutex
	byFleetCluster map[types.NamespacedName]discovery.Deletion
}

func newDeletions(goneAfter time.Duration) *deletions {
	return &deletions{
		lifetime:       goneAfter + discovery.ConfirmWithin,
		byFleetCluster: map[types.NamespacedName]discovery.Deletion{},
	}
}

func (d *deletions) note(cluster discovery.Cluster) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.byFleetCluster[cluster.FleetCluster] = discovery.Deletion{Cluster: cluster, At: time.Now()}
}

func (d *deletions) forget(fleetCluster types.NamespacedName) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.byFleetCluster, fleetCluster)
}

func (d *deletions) current() map[types.NamespacedName]discovery.Deletion {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.byFleetCluster, func(_ types.NamespacedName, deletion discovery.Deletion) bool {
		return !deletion.Outlived() && time.Since(deletion.At) > d.lifetime
	})
	return maps.Clone(d.byFleetCluster)
}
