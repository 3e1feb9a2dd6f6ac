package status

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/approval"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
	"fleetcluster.dev/fleetcluster/internal/guard"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
)

// Budget is the removal budget of one Argo CD. What could not be read is absent.
type Budget struct {
	ArgoCDNamespace string `json:"argocdNamespace"`
	// Limit and Window are the operator's flags.
	Limit  string          `json:"limit"`
	Window metav1.Duration `json:"window"`
	// Allowed is how many clusters the Limit comes to, and Spent how many have had a removal within the Window.
	Allowed *int `json:"allowed,omitempty"`
	Spent   *int `json:"spent,omitempty"`
	// Held counts all that the user may list, whatever is selected.
	Held int `json:"held"`
}

// spending is when each cluster of an Argo CD last had a removal, or why that is not known.
type spending struct {
	at  map[string]time.Time
	err error
}

func isOverBudget(fc *v1alpha1.FleetCluster) bool {
	return fc.Status.Removal != nil && fc.Status.Removal.State == v1alpha1.RemovalStateOverBudget
}

// readSpending reads it for the Argo CDs where one of some FleetClusters is over budget.
func (h *Hub) readSpending(ctx context.Context, reader client.Reader, some []*v1alpha1.FleetCluster) (warnings []string) {
	overBudget := slices.DeleteFunc(slices.Clone(some), func(fc *v1alpha1.FleetCluster) bool { return !isOverBudget(fc) })
	h.spent = map[string]spending{}
	for _, argoCD := range fleet.RegisteredIn(overBudget...) {
		at, err := guard.Spent(ctx, reader, argoCD)
		h.spent[argoCD] = spending{at: at, err: err}
		if apierrors.IsForbidden(err) {
			warnings = append(warnings, "you may not get ConfigMap "+argoCD+"/"+guard.ConfigMap+", so it is not known how much of the budget is spent")
		} else if err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	return warnings
}

// budgetOf is nil if the operator has no budget any more.
func (h *Hub) budgetOf(hold approval.Hold, now time.Time) *Budget {
	flags := hold.Approvals[0].Removal.Budget
	var limits budget.Budget
	if flags == nil || limits.Limit.Set(flags.Limit) != nil || !limits.Limit.IsSet() {
		return nil
	}
	limits.Window = flags.Window.Duration
	b := &Budget{ArgoCDNamespace: hold.ArgoCD, Limit: flags.Limit, Window: flags.Window}
	for _, fc := range h.In("") {
		if isOverBudget(fc) && fleet.ArgoCDOf(fc) == hold.ArgoCD {
			b.Held++
		}
	}
	if !b.isShare() || slices.Contains(h.ArgoCDNamespaces, hold.ArgoCD) {
		guarded := 0
		for _, secret := range h.SecretsIn(hold.ArgoCD) {
			if clustersecret.IsGuarded(secret) {
				guarded++
			}
		}
		b.Allowed = new(limits.Limit.Of(guarded))
	}
	if spent, isRead := h.spent[hold.ArgoCD]; isRead && spent.err == nil {
		b.Spent = new(0)
		for _, at := range spent.at {
			if limits.Counts(at, now) {
				*b.Spent++
			}
		}
	}
	return b
}

func (b Budget) isShare() bool { return strings.HasSuffix(b.Limit, "%") }

func (b Budget) line() string {
	allowed := b.Limit + " of the clusters"
	switch {
	case b.Allowed != nil && b.isShare():
		allowed = fmt.Sprintf("%s (%s)", counted(*b.Allowed, "cluster"), b.Limit)
	case b.Allowed != nil:
		allowed = counted(*b.Allowed, "cluster")
	}
	spent := ""
	if b.Spent != nil {
		spent = fmt.Sprintf("%d spent, ", *b.Spent)
	}
	return fmt.Sprintf("The budget of the Argo CD in %s is %s in %s: %s%d held.",
		b.ArgoCDNamespace, allowed, duration.HumanDuration(b.Window.Duration), spent, b.Held)
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
