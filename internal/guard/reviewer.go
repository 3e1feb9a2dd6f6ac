package guard

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"fleetcluster.dev/fleetcluster/internal/guard/review"
)

// gatherTime is how long the Reviewer lets writes gather. A commit to the whole fleet is so judged in a few rounds.
const gatherTime = time.Second

// Reviewer judges writes after they are made, on one goroutine of its own, and tells of the ApplicationSets that they
// broke. It takes no turn from the Judge, as no removal should wait for it.
type Reviewer struct {
	look func(argoCD string) review.Fleet
	tell func(context.Context, review.Write, []review.Fault)
	// noted is signalled when writes is no longer empty.
	noted chan struct{}

	mu sync.Mutex
	// writes is by Argo CD's namespace, and in order.
	writes map[string][]review.Write
}

// NewReviewer returns a Reviewer that calls look for an Argo CD as it is, and tell for each write with a fault.
func NewReviewer(
	look func(argoCD string) review.Fleet,
	tell func(context.Context, review.Write, []review.Fault),
) *Reviewer {
	return &Reviewer{look: look, tell: tell, noted: make(chan struct{}, 1), writes: map[string][]review.Write{}}
}

// Note hands over a write, and returns at once.
func (r *Reviewer) Note(write review.Write) {
	r.mu.Lock()
	defer r.mu.Unlock()
	argoCD := write.After.Namespace
	r.writes[argoCD] = append(r.writes[argoCD], write)
	select {
	case r.noted <- struct{}{}:
	default:
	}
}

// Start reviews until ctx ends. It implements manager.Runnable.
func (r *Reviewer) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-r.noted:
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(gatherTime):
		}
		r.reviewAll(ctx)
	}
}

// reviewAll looks before it takes the writes, so that no Secret shows a write that is left for the next round.
func (r *Reviewer) reviewAll(ctx context.Context) {
	for _, argoCD := range r.argoCDs() {
		fleet := r.look(argoCD)
		writes := r.take(argoCD)
		if len(fleet.Sets) > 0 {
			r.review(ctx, fleet, writes)
		}
	}
}

func (r *Reviewer) argoCDs() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.writes))
}

func (r *Reviewer) take(argoCD string) []review.Write {
	r.mu.Lock()
	defer r.mu.Unlock()
	writes := r.writes[argoCD]
	delete(r.writes, argoCD)
	return writes
}

// review survives a panic, so that one ApplicationSet cannot end the operator.
func (r *Reviewer) review(ctx context.Context, fleet review.Fleet, writes []review.Write) {
	defer func() {
		if cause := recover(); cause != nil {
			err := fmt.Errorf("evaluating the ApplicationSets: %v", cause)
			logr.FromContextOrDiscard(ctx).Error(err, "Observed a panic", "stack", string(debug.Stack()))
		}
	}()
	for i, faults := range fleet.Faults(writes) {
		if len(faults) > 0 {
			r.tell(ctx, writes[i], faults)
		}
	}
}
