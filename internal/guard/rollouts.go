package guard

import (
	"context"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// The first cluster of a rollout is chosen once no update has come for quietTime and the operator is not busy, or after maxGatherTime.
const (
	quietTime     = 500 * time.Millisecond
	maxGatherTime = 30 * time.Second
)

// Rollouts settles between workers whose update may be written.
type Rollouts struct {
	Rules registration.Rules
	// Hub lists FleetClusters from the cache.
	Hub client.Reader
	// Wake is called for a FleetCluster whose standing has changed. IsBusy reports whether any has yet to be decided.
	Wake   func(types.NamespacedName)
	IsBusy func() bool

	mu sync.Mutex
	// ledgers is by Argo CD namespace, and filled on first use.
	ledgers map[string]*rollouts
}

// rollouts are those of one Argo CD.
type rollouts struct {
	*rollout.Ledger
	// gatheringSince is zero unless a timer runs. lastRequest is when a cluster last joined a rollout that gathers.
	gatheringSince, lastRequest time.Time
}

// Standings returns where a FleetCluster stands in each rollout that it has a part in.
func (r *Rollouts) Standings(ctx context.Context, argoCD string, fc types.NamespacedName) (rollout.Standings, error) {
	if !r.Rules.Updates.Limit.IsSet() {
		return nil, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	ledger, err := r.ledger(ctx, argoCD)
	if err != nil {
		return nil, err
	}
	return ledger.Standings(fc.String()), nil
}

// Sync tells of a FleetCluster's updates, as they were decided on some standings. It is woken if those no longer hold.
func (r *Rollouts) Sync(argoCD string, cluster rollout.Cluster, decidedOn rollout.Standings) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ledger := r.ledgers[argoCD]
	if ledger == nil {
		return
	}
	now := time.Now()
	ledger.Sync(cluster, now)
	standings := ledger.Standings(cluster.Name)
	if len(cluster.Updates) > 0 && !reflect.DeepEqual(standings, decidedOn) {
		r.wake(cluster.Name)
	}
	for set, standing := range standings {
		if standing.Gathering && !decidedOn[set].Gathering {
			r.gather(ledger, now)
		}
	}
	r.wakeAll(ledger)
}

// Forget takes a FleetCluster out of every rollout.
func (r *Rollouts) Forget(fc types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, ledger := range r.ledgers {
		ledger.Sync(rollout.Cluster{Name: fc.String()}, time.Now())
		r.wakeAll(ledger)
	}
}

func (r *Rollouts) gather(ledger *rollouts, now time.Time) {
	ledger.lastRequest = now
	if ledger.gatheringSince.IsZero() {
		ledger.gatheringSince = now
		time.AfterFunc(quietTime, func() { r.endGathering(ledger) })
	}
}

func (r *Rollouts) endGathering(ledger *rollouts) {
	isBusy := r.IsBusy()
	r.mu.Lock()
	defer r.mu.Unlock()
	moreMayCome := isBusy || time.Since(ledger.lastRequest) < quietTime
	if moreMayCome && time.Since(ledger.gatheringSince) < maxGatherTime {
		time.AfterFunc(quietTime/5, func() { r.endGathering(ledger) })
		return
	}
	ledger.gatheringSince = time.Time{}
	ledger.EndGathering()
	r.wakeAll(ledger)
}

func (r *Rollouts) wakeAll(ledger *rollouts) {
	for _, cluster := range ledger.Woken() {
		r.wake(cluster)
	}
}

func (r *Rollouts) wake(cluster string) {
	namespace, name, _ := strings.Cut(cluster, "/")
	r.Wake(types.NamespacedName{Namespace: namespace, Name: name})
}

// ledger starts from the status of the Argo CD's FleetClusters.
func (r *Rollouts) ledger(ctx context.Context, argoCD string) (*rollouts, error) {
	if loaded := r.ledgers[argoCD]; loaded != nil {
		return loaded, nil
	}
	fleet, err := r.list(ctx, argoCD)
	if err != nil {
		return nil, err
	}
	var stored []rollout.Cluster
	for _, fc := range fleet {
		if len(fc.Status.Updates) > 0 {
			stored = append(stored, rollout.Cluster{Name: fc.Key().String(), Updates: fc.Status.Updates})
		}
	}
	ctx = context.WithoutCancel(ctx)
	ledger := &rollouts{Ledger: rollout.NewLedger(r.Rules.Updates, func() rollout.Fleet { return r.count(ctx, argoCD) }, stored)}
	if r.ledgers == nil {
		r.ledgers = map[string]*rollouts{}
	}
	r.ledgers[argoCD] = ledger
	r.wakeAll(ledger)
	return ledger, nil
}

// count errs towards a small budget.
func (r *Rollouts) count(ctx context.Context, argoCD string) rollout.Fleet {
	all, err := r.list(ctx, argoCD)
	if err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot count the clusters, so one update is in flight at a time")
	}
	fleet := rollout.Fleet{Clusters: len(all), BestRank: rollout.RankProtected}
	for _, fc := range all {
		fleet.BestRank = min(fleet.BestRank, registration.RankOf(fc))
	}
	return fleet
}

func (r *Rollouts) list(ctx context.Context, argoCD string) ([]*v1alpha1.FleetCluster, error) {
	var all v1alpha1.FleetClusterList
	if err := r.Hub.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var fleet []*v1alpha1.FleetCluster
	for i := range all.Items {
		if namespace, _ := r.Rules.Namespace(&all.Items[i]); namespace == argoCD {
			fleet = append(fleet, &all.Items[i])
		}
	}
	return fleet, nil
}
