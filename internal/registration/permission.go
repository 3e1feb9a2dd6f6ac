package registration

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// eventApproved is the reason of the event that a removal goes ahead because a person approved it.
const eventApproved = "RemovalApproved"

// permission is whether a removal may be carried out now.
type permission struct {
	granted bool
	// spendsBudget is whether it is granted within the budget, not by a person.
	spendsBudget bool
	// removal is what status says of it.
	removal *v1alpha1.Removal
}

// permit decides about a removal, and holds it unless it is granted.
func (c *cluster) permit(f *Findings, part Part, p proposal) permission {
	fc := c.FleetCluster
	last := fc.Status.Removal
	if last == nil && !p.otherCluster && errors.Is(p.cost.Unseen, applications.ErrPending) {
		// It is not counted yet, or harmless changes would spend the budget, and put real removals on hold.
		f.hold(part, problem.New(v1alpha1.ReasonRemovalPending,
			"waiting for the list of ApplicationSets and Applications, to see whether this is a removal"))
		return permission{}
	}

	asked := p.describe(c.redactor())
	if last != nil && changeOf(last) == p.digest() {
		asked.ID = last.ID
		asked.Since = last.Since
	} else {
		// The second half of the ID is new each time that the change comes, so an approval is good once.
		asked.ID = fmt.Sprintf("%s-%.4x", p.digest(), sha256.Sum256(fmt.Append(nil, fc.UID, c.Now.UnixNano())))
		asked.Since = metav1.NewTime(c.Now.Truncate(time.Second))
	}
	return c.grantOrHold(f, part, asked, p.cost)
}

// permitAgain decides about the removal in status, which can no longer be judged.
func (c *cluster) permitAgain(f *Findings, last v1alpha1.Removal) permission {
	return c.grantOrHold(f, PartExistence, last, removal.Cost{OtherProtected: last.State == v1alpha1.RemovalStateOtherProtected})
}

func (c *cluster) grantOrHold(f *Findings, part Part, asked v1alpha1.Removal, cost removal.Cost) permission {
	asked.Budget = nil
	asked.DueAt = metav1.Time{}
	if c.FleetCluster.IsApproved(asked.ID) {
		asked.State = v1alpha1.RemovalStateAllowed
		if last := c.FleetCluster.Status.Removal; last == nil || last.IsOutstanding() {
			f.tell(corev1.EventTypeNormal, eventApproved, fmt.Sprintf("Removal %s was approved: %s", asked.ID, summarise(asked.Changes)))
		}
		return permission{granted: true, removal: &asked}
	}
	asked.State = c.stateOf(&asked, cost)
	if limits := c.rules.Budget; asked.State == v1alpha1.RemovalStateOverBudget && limits.Limit.IsSet() {
		asked.Budget = &v1alpha1.RemovalBudget{Limit: limits.Limit.String(), Window: metav1.Duration{Duration: limits.Window}}
	}
	if asked.IsPending() {
		asked.DueAt = metav1.NewTime(asked.Since.Add(c.rules.Budget.Delay).Truncate(time.Second))
	}
	if asked.State == v1alpha1.RemovalStateAllowed {
		return permission{granted: true, spendsBudget: true, removal: &asked}
	}
	c.holdForRemoval(f, part, &asked)
	return permission{removal: &asked}
}

// stateOf returns what a removal that nobody has approved waits for.
func (c *cluster) stateOf(asked *v1alpha1.Removal, cost removal.Cost) v1alpha1.RemovalState {
	last := c.FleetCluster.Status.Removal
	wasOtherProtected := last != nil && last.State == v1alpha1.RemovalStateOtherProtected
	limit := c.rules.Budget.Limit
	switch {
	case c.Standing.OverBudget, last != nil && last.State == v1alpha1.RemovalStateOverBudget:
		// That lasts until it is approved or reverted. Status carries it across a restart.
		return v1alpha1.RemovalStateOverBudget
	case hasKind(asked, v1alpha1.RemovalKindCluster):
		return v1alpha1.RemovalStateClusterChanged
	case c.protected():
		return v1alpha1.RemovalStateProtected
	case cost.OtherProtected, wasOtherProtected && len(cost.OtherClusters) > 0:
		// That lasts too, as the same commit may have lifted the other cluster's protection.
		return v1alpha1.RemovalStateOtherProtected
	case limit.IsSet() && len(cost.OtherClusters) > limit.Of(c.GuardedClusters):
		return v1alpha1.RemovalStateOverBudget // A change to one cluster, such as the hub, takes something from many.
	case c.Standing.Allows(changeOf(asked), c.Now):
		return v1alpha1.RemovalStateAllowed
	default:
		return v1alpha1.RemovalStatePending
	}
}

// cannotJudgeAgainYet reports whether status has a removal, and a judgement or a list that it needs is under way.
func (c *cluster) cannotJudgeAgainYet(f *Findings, unseen error) bool {
	isUnderWay := !f.IsJudged() || errors.Is(unseen, applications.ErrPending)
	return isUnderWay && c.FleetCluster.Status.Removal != nil
}

// awaitJudgement leaves the removal in status as it is until the change has been judged, which brings another reconcile.
func (c *cluster) awaitJudgement(f *Findings, part Part) permission {
	last := c.FleetCluster.Status.Removal
	if last.IsOutstanding() {
		c.holdForRemoval(f, part, last)
	} else {
		f.hold(part, problem.New(v1alpha1.ReasonRemovalPending, "evaluating the ApplicationSets, to see whether this is a removal"))
	}
	return permission{removal: last}
}

// holdForRemoval puts its hold first, as whatever else is wrong may be the cause.
func (c *cluster) holdForRemoval(f *Findings, part Part, outstanding *v1alpha1.Removal) {
	fc := c.FleetCluster
	what := summarise(outstanding.Changes)
	if len(outstanding.Applications) > 0 {
		what += "; the Applications at stake are " + summarise(outstanding.Applications)
	}
	held := func(reason, why string) {
		f.holdFirst(Hold{Part: part, Reason: reason, Message: fmt.Sprintf("%s%s: %s; %s", heldOpening, why, what, wayOutOfRemoval(fc))})
	}

	switch {
	case hasKind(outstanding, v1alpha1.RemovalKindCluster):
		held(v1alpha1.ReasonClusterChanged, "Argo CD would deploy this cluster's Applications to another")
	case outstanding.State == v1alpha1.RemovalStateOverBudget:
		held(v1alpha1.ReasonRemovalHeld, "more clusters had a removal at once than --removal-budget allows")
	case outstanding.State == v1alpha1.RemovalStateProtected:
		held(v1alpha1.ReasonRemovalHeld, "the cluster is protected")
	case outstanding.State == v1alpha1.RemovalStateOtherProtected:
		held(v1alpha1.ReasonRemovalHeld, "it takes from another cluster, which is protected")
	default:
		delay := c.rules.Budget.Delay
		message := fmt.Sprintf("this removal goes ahead after %s, unless you %s: %s", delay, wayToStopRemoval(fc), what)
		f.holdFirst(Hold{Part: part, Reason: v1alpha1.ReasonRemovalPending, Message: message})
		readyAt := c.Now.Add(delay)
		if c.Standing.Change == changeOf(outstanding) {
			readyAt = c.Standing.ReadyAt
		}
		f.recheck(readyAt, c.Now)
	}
}

// heldOpening begins the message of a held removal, and wayOutOfRemoval ends it.
const heldOpening = "held, as "

func wayOutOfRemoval(fc *v1alpha1.FleetCluster) string {
	return fmt.Sprintf("run %s, or %s", approveCommand(fc), wayToStopRemoval(fc))
}

func wayToStopRemoval(fc *v1alpha1.FleetCluster) string {
	if fc.DeletionTimestamp.IsZero() {
		return "revert the change"
	}
	return fmt.Sprintf("keep the cluster with 'fleetcluster reject %s -n %s'", fc.Name, fc.Namespace)
}

// BudgetRequest returns what a removal asks of the budget, and whether it counts against that while it waits.
func BudgetRequest(asked *v1alpha1.Removal) (request budget.Request, counts bool) {
	if asked == nil {
		return budget.Request{}, false
	}
	request = budget.Request{Change: changeOf(asked), OverBudget: asked.State == v1alpha1.RemovalStateOverBudget}
	return request, request.OverBudget || asked.IsPending()
}

// changeOf returns the half of a removal's ID that is the same for the same change.
func changeOf(asked *v1alpha1.Removal) string {
	change, _, _ := strings.Cut(asked.ID, "-")
	return change
}
