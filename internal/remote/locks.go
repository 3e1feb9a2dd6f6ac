package remote

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// locks has one for each FleetCluster. None is shared, so a cluster that hangs delays no other. The zero value is ready.
type locks struct {
	// taken has a channel for each lock that is, which is closed on its release.
	taken sync.Map
}

func (l *locks) lock(fc types.NamespacedName) (unlock func()) {
	released := make(chan struct{})
	for {
		other, taken := l.taken.LoadOrStore(fc, released)
		if !taken {
			break
		}
		<-other.(chan struct{})
	}
	return func() {
		l.taken.Delete(fc)
		close(released)
	}
}
