// Package guard is the state behind removals: the budget of each Argo CD, and the judgements that are under way.
// What has been asked for is in memory, and what has been carried out is in a ConfigMap.
package guard

import (
	"context"
	"fmt"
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
	// Wake is called for a FleetCluster whose removal another's has put over budget.
	Wake func(types.NamespacedName)

	// storing puts the writes to the ConfigMap in order. Every reconcile takes mu, so no request is made under that.
	storing sync.Mutex
	mu      sync.Mutex
	// ledgers is by Argo CD namespace, and filled on first use.
	ledgers map[string]*budget.Ledger
}

// Standing returns where a FleetCluster's removal stands.
func (g *Guard) Standing(argoCD string, fc types.NamespacedName) budget.Standing {
	g.mu.Lock()
	defer g.mu.Unlock()
	if ledger := g.ledgers[argoCD]; ledger != nil {
		return ledger.Standing(fc.String())
	}
	return budget.Standing{}
}

// Request counts a FleetCluster's removal against the budget, and returns where it stands.
func (g *Guard) Request(ctx context.Context, argoCD string, fc types.NamespacedName, request budget.Request, now time.Time) (budget.Standing, error) {
	ledger, err := g.ledger(ctx, argoCD, now)
	if err != nil {
		return budget.Standing{}, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, overBudget := range ledger.Request(fc.String(), request, g.Clusters(argoCD), now) {
		namespace, name, _ := strings.Cut(overBudget, "/")
		g.Wake(types.NamespacedName{Namespace: namespace, Name: name})
	}
	return ledger.Standing(fc.String()), nil
}

// Withdraw stops counting a FleetCluster's removal as waiting.
func (g *Guard) Withdraw(fc types.NamespacedName) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, ledger := range g.ledgers {
		ledger.Withdraw(fc.String())
	}
}

// Spend stores a removal that is about to be carried out. It fails with problem.ErrOutdated if that has been held meanwhile.
func (g *Guard) Spend(ctx context.Context, argoCD string, fc types.NamespacedName, change string, now time.Time) error {
	g.storing.Lock()
	defer g.storing.Unlock()
	spent, allowed := g.edit(argoCD, func(ledger *budget.Ledger) bool { return ledger.Spend(fc.String(), change, now) })
	if !allowed {
		return problem.ErrOutdated
	}
	if err := store(ctx, g.Hub, argoCD, spent); err != nil {
		g.edit(argoCD, func(ledger *budget.Ledger) bool { return ledger.Refund(fc.String()) })
		return err
	}
	logr.FromContextOrDiscard(ctx).Info("Recorded a removal, which is within the budget",
		"configMap", argoCD+"/"+ConfigMap, "clustersInWindow", len(spent))
	return nil
}

// Refund takes back what Spend stored, as the removal was not carried out.
func (g *Guard) Refund(ctx context.Context, argoCD string, fc types.NamespacedName) error {
	g.storing.Lock()
	defer g.storing.Unlock()
	spent, refunded := g.edit(argoCD, func(ledger *budget.Ledger) bool { return ledger.Refund(fc.String()) })
	if !refunded {
		return nil
	}
	return store(ctx, g.Hub, argoCD, spent)
}

// edit returns what has been spent after an edit of a ledger, if the edit was made.
func (g *Guard) edit(argoCD string, edit func(*budget.Ledger) bool) (spent map[string]time.Time, edited bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	ledger := g.ledgers[argoCD]
	if ledger == nil || !edit(ledger) {
		return nil, false
	}
	return ledger.Spent(), true
}

// ledger starts from the API: the ConfigMap, and the removals that wait in status, whose delay begins again.
func (g *Guard) ledger(ctx context.Context, argoCD string, now time.Time) (*budget.Ledger, error) {
	g.mu.Lock()
	loaded := g.ledgers[argoCD]
	g.mu.Unlock()
	if loaded != nil {
		return loaded, nil
	}
	spent, err := Spent(ctx, g.Live, argoCD)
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
	ledger := budget.NewLedger(g.Rules.Budget, spent)
	for i := range fleet.Items {
		fc := &fleet.Items[i]
		namespace, _ := g.Rules.Namespace(fc) // It is empty for one that is not ours.
		request, counts := registration.BudgetRequest(fc.Status.Removal)
		if counts && namespace == argoCD {
			ledger.Request(fc.Key().String(), request, g.Clusters(argoCD), now)
			g.Wake(fc.Key()) // It may have been reverted while no one led.
		}
	}
	if g.ledgers == nil {
		g.ledgers = map[string]*budget.Ledger{}
	}
	g.ledgers[argoCD] = ledger
	return ledger, nil
}
