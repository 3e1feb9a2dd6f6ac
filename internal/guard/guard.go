// Package guard keeps the removal budget of each Argo CD: what is pending, in memory, and what was carried out, in a ConfigMap.
package guard

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// Guard settles between workers which removals may go ahead.
type Guard struct {
	Rules registration.Rules
	// Hub writes, and lists FleetClusters from the cache. Live reads from the API server.
	Hub  client.Client
	Live client.Reader
	// Clusters counts those of an Argo CD that the budget is a share of.
	Clusters func(argoCD string) int
	// Wake is called for a FleetCluster whose removal another's has put on hold.
	Wake func(types.NamespacedName)

	// storing puts the writes to the ConfigMap in order. Every reconcile takes mu, so no request is made under that.
	storing sync.Mutex
	mu      sync.Mutex
	// ledgers is by Argo CD namespace, and filled on first use.
	ledgers map[string]*budget.Ledger
}

// Verdict returns where a FleetCluster's removal stands.
func (g *Guard) Verdict(argoCD string, fc types.NamespacedName) budget.Verdict {
	g.mu.Lock()
	defer g.mu.Unlock()
	if ledger := g.ledgers[argoCD]; ledger != nil {
		return ledger.Verdict(fc.String())
	}
	return budget.Verdict{}
}

// Request counts a FleetCluster's removal against the budget, and returns where it stands.
func (g *Guard) Request(ctx context.Context, argoCD string, fc types.NamespacedName, request budget.Request, now time.Time) (budget.Verdict, error) {
	clusters := g.Clusters(argoCD)
	ledger, err := g.ledger(ctx, argoCD, clusters, now)
	if err != nil {
		return budget.Verdict{}, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, held := range ledger.Request(fc.String(), request, clusters, now) {
		namespace, name, _ := strings.Cut(held, "/")
		g.Wake(types.NamespacedName{Namespace: namespace, Name: name})
	}
	return ledger.Verdict(fc.String()), nil
}

// Withdraw stops counting a FleetCluster's removal as pending.
func (g *Guard) Withdraw(fc types.NamespacedName) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, ledger := range g.ledgers {
		ledger.Withdraw(fc.String())
	}
}

// Record stores a removal that is about to be carried out. It fails with problem.ErrOutdated if that has been held meanwhile.
func (g *Guard) Record(ctx context.Context, argoCD string, fc types.NamespacedName, change string, now time.Time) error {
	g.storing.Lock()
	defer g.storing.Unlock()
	recorded, allowed := g.change(argoCD, func(ledger *budget.Ledger) bool { return ledger.Record(fc.String(), change, now) })
	if !allowed {
		return problem.ErrOutdated
	}
	if err := store(ctx, g.Hub, argoCD, recorded); err != nil {
		g.change(argoCD, func(ledger *budget.Ledger) bool { return ledger.Refund(fc.String()) })
		return err
	}
	logr.FromContextOrDiscard(ctx).Info("Recorded a removal, which is within the budget", "configMap", argoCD+"/"+ConfigMap, "clustersInWindow", len(recorded))
	return nil
}

// Refund takes back what Record stored, as the removal was not carried out.
func (g *Guard) Refund(ctx context.Context, argoCD string, fc types.NamespacedName) error {
	g.storing.Lock()
	defer g.storing.Unlock()
	recorded, refunded := g.change(argoCD, func(ledger *budget.Ledger) bool { return ledger.Refund(fc.String()) })
	if !refunded {
		return nil
	}
	return store(ctx, g.Hub, argoCD, recorded)
}

// change returns what is recorded after an edit of a ledger, if the edit was made.
func (g *Guard) change(argoCD string, edit func(*budget.Ledger) bool) (recorded map[string]time.Time, changed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if ledger := g.ledgers[argoCD]; ledger != nil && edit(ledger) {
		return maps.Clone(ledger.Recorded), true
	}
	return nil, false
}

// ledger starts from the API: the ConfigMap, and the removals that wait in status, whose delay begins again.
func (g *Guard) ledger(ctx context.Context, argoCD string, clusters int, now time.Time) (*budget.Ledger, error) {
	g.mu.Lock()
	loaded := g.ledgers[argoCD]
	g.mu.Unlock()
	if loaded != nil {
		return loaded, nil
	}
	recorded, err := Recorded(ctx, g.Live, argoCD)
	if err != nil {
		return nil, err
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	if loaded := g.ledgers[argoCD]; loaded != nil {
		return loaded, nil // Another worker was first.
	}
	var fleet v1alpha1.FleetClusterList
	if err := g.Hub.List(ctx, &fleet, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the removals that wait: %w", err)
	}
	ledger := budget.NewLedger(g.Rules.Budget, recorded)
	for i := range fleet.Items {
		fc := &fleet.Items[i]
		namespace, _ := g.Rules.Namespace(fc) // It is empty for one that is not ours.
		if request, counts := registration.BudgetRequest(fc.Status.Removal); counts && namespace == argoCD {
			ledger.Request(fc.Key().String(), request, clusters, now)
			g.Wake(fc.Key()) // It may have been reverted while no one led.
		}
	}
	if g.ledgers == nil {
		g.ledgers = map[string]*budget.Ledger{}
	}
	g.ledgers[argoCD] = ledger
	return ledger, nil
}
