package faults

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// ledger tells who made each change to a Secret of Argo CD's. The proxy enters the operator's, the driver its own.
type ledger struct {
	mu      sync.Mutex
	entries map[change]entry
}

// change is one version of a Secret. Its deletion has no version.
type change struct {
	uid     types.UID
	version string
}

func stored(secret *corev1.Secret) change { return change{secret.UID, secret.ResourceVersion} }

func deleted(uid types.UID) change { return change{uid: uid} }

type entry struct {
	byOperator bool
	span
	// operatorStarted is when the process that wrote began. It knows nothing older, but from the API.
	operatorStarted time.Time
	// ofUpdate is whether the write gives a cluster another version.
	ofUpdate bool
	// fc and applications are the FleetCluster, if any, and the sets of its Applications, just before the write.
	fc           *v1alpha1.FleetCluster
	applications []string
	wait         waitState
}

func (l *ledger) enter(c change, e entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries == nil {
		l.entries = map[change]entry{}
	}
	l.entries[c] = e
}

// take waits for a change's entry, since a watch can be faster than the writer's own reply.
func (l *ledger) take(ctx context.Context, c change) (entry, error) {
	var e entry
	err := wait.PollUntilContextTimeout(ctx, time.Millisecond, waitTimeout, true, func(context.Context) (found bool, _ error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		e, found = l.entries[c]
		delete(l.entries, c)
		return found, nil
	})
	if err != nil {
		return e, fmt.Errorf("nobody owns up to change %v: %w", c, err)
	}
	return e, nil
}
