package cli

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"

	"fleetcluster.dev/fleetcluster/controllers"
)

// readyzPatience is how long one probe waits for the caches.
const readyzPatience = 200 * time.Millisecond

// readiness answers /readyz. A leader is ready once its caches are filled, and its inputs watched. A standby has neither,
// and is ready once it has seen that another replica leads, so that a rolling update can go on. A replica that has been ready stays so.
type readiness struct {
	manager ctrl.Manager
	inputs  controllers.InputWatches
	lease   observedLease
	filled  atomic.Bool
}

func (r *readiness) check(request *http.Request) error {
	if r.filled.Load() || r.lease.sawAnotherLeader.Load() {
		return nil
	}
	select {
	case <-r.manager.Elected():
	default:
		return errors.New("no leader is known yet")
	}
	ctx, cancel := context.WithTimeout(request.Context(), readyzPatience)
	defer cancel()
	if !controllers.CacheFilled(ctx, r.manager.GetCache()) {
		return errors.New("the caches are not filled yet")
	}
	if !r.inputs.HaveBegun(ctx) {
		return errors.New("the hub's Secrets and ConfigMaps are not watched yet")
	}
	r.filled.Store(true)
	return nil
}

// observedLease tells what the election has read, which the manager keeps to itself.
type observedLease struct {
	resourcelock.Interface
	sawAnotherLeader atomic.Bool
}

func (l *observedLease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	lease, raw, err := l.Interface.Get(ctx)
	if err == nil && lease.HolderIdentity != "" && lease.HolderIdentity != l.Identity() {
		l.sawAnotherLeader.Store(true)
	}
	return lease, raw, err
}
