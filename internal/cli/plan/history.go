package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// history is what counts against an Argo CD's budget before the change. Its maps are by FleetCluster.
type history struct {
	budget  budget.Budget
	now     time.Time
	spent   map[string]time.Time
	waiting map[string]budget.Request
	// notes say what may be missing, and which permission to grant.
	notes []string
}

// historyOf has no removal without a hub.
func (r *run) historyOf(ctx context.Context, argoCD string, limits budget.Budget) (history, error) {
	past := history{budget: limits, now: r.now, waiting: map[string]budget.Request{}}
	if r.Snapshot != nil {
		past.notes = []string{"a snapshot has no recent or waiting removals, which count against the budget too"}
	}
	if r.tree != nil || !limits.Limit.IsSet() {
		return past, nil
	}

	var err error
	past.spent, err = guard.Spent(ctx, r.before, argoCD)
	if apierrors.IsForbidden(err) {
		past.notes = append(past.notes, fmt.Sprintf("recent removals count against the budget too; to include them, "+
			"grant the permission to get ConfigMap %s/%s", argoCD, guard.ConfigMap))
	} else if err != nil {
		return past, err
	}

	var all v1alpha1.FleetClusterList
	err = r.before.List(ctx, &all)
	if apierrors.IsForbidden(err) {
		past.notes = append(past.notes, "removals that wait in other namespaces count against the budget too; "+
			"to include them, grant the permission to list FleetClusters across the hub")
	} else if err != nil {
		return past, fmt.Errorf("listing FleetClusters: %w", err)
	}
	seen := slices.Concat(slices.Collect(maps.Values(r.live)), r.undiscovered)
	for i := range all.Items {
		seen = append(seen, &all.Items[i])
	}
	for _, fc := range seen {
		request, counts := registration.BudgetRequest(fc.Status.Removal)
		ref := fc.Status.ArgoCDSecretRef
		if counts && ref != nil && ref.Namespace == argoCD {
			past.waiting[fc.Key().String()] = request
		}
	}
	return past, nil
}

// newLedger returns the operator's, for a fleet of so many clusters.
func (h history) newLedger(clusters int) *budget.Ledger {
	ledger := budget.NewLedger(h.budget, h.spent)
	for fc, request := range h.waiting {
		ledger.Request(fc, request, clusters, h.now)
	}
	return ledger
}
