package registration

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// The CRD's limits for the lists in status.removal.
const (
	maxListed     = 64
	maxListedText = 1024
	maxKeptLabels = 1024
)

// The changes that are more than a field.
const (
	changeUnregister = "the cluster is unregistered"
	changeDrain      = "the cluster is drained"
	changeCluster    = "the connection leads to another cluster"
)

// eventApproved is the reason of the event that a removal goes ahead because a person approved it.
const eventApproved = "RemovalApproved"

// guarded reports whether removals from this cluster may have to wait.
func (d *decider) guarded() bool {
	last := d.FleetCluster.Status.Removal
	wasHeld := last.IsHeld() && last.State != v1alpha1.RemovalStateClusterChanged
	return d.Fleet != nil && (d.Budget.Limit.IsSet() || d.Protected() || wasHeld)
}

// proposal is a removal that is asked for.
type proposal struct {
	cost
	changes    []string
	keptLabels map[string]v1alpha1.LabelValue
	// change tells it from any other.
	change         string
	unrestorable   string
	changesCluster bool
}

// proposalOf asks again for a removal that can no longer be judged.
func proposalOf(removal *v1alpha1.Removal) proposal {
	return proposal{
		cost:    cost{doubts: removal.Applications, otherProtected: removal.State == v1alpha1.RemovalStateOtherProtected},
		changes: removal.Changes, keptLabels: removal.KeptLabels, change: changeOf(removal), unrestorable: removal.Unrestorable,
		changesCluster: slices.Contains(removal.Changes, changeCluster),
	}
}

func changeID(fingerprint string) string {
	return fmt.Sprintf("%.5x", sha256.Sum256([]byte(fingerprint)))
}

// permit reports whether a removal may be carried out now, and otherwise holds it.
func (d *decider) permit(part Part, p proposal) bool {
	fc, last := d.FleetCluster, d.FleetCluster.Status.Removal
	if last == nil && !p.changesCluster && errors.Is(p.unseen, applications.ErrPending) {
		// It is not counted yet, or harmless changes would spend the budget, and put real removals on hold.
		d.Hold(part, problem.New(v1alpha1.ReasonRemovalPending, "waiting for the list of ApplicationSets and Applications, to see whether this is a removal"))
		return false
	}
	removal := &v1alpha1.Removal{
		// The second half of the ID is new each time that the change comes, so an approval is good once.
		ID:      fmt.Sprintf("%s-%.4x", p.change, sha256.Sum256(fmt.Append(nil, fc.UID, d.Now.UnixNano()))),
		Since:   metav1.NewTime(d.Now.Truncate(time.Second)),
		Changes: cut(p.changes), Applications: cut(p.atStake()), KeptLabels: p.keptLabels, Unrestorable: p.unrestorable,
	}
	if last != nil && changeOf(last) == p.change {
		removal.ID, removal.Since = last.ID, last.Since
	}
	d.Removal = removal

	switch {
	case fc.IsApproved(removal.ID):
		removal.State = v1alpha1.RemovalStateAllowed
		d.Events = append(d.Events, Event{corev1.EventTypeNormal, eventApproved, fmt.Sprintf("Removal %s was approved: %s", removal.ID, summarise(removal.Changes))})
		return true
	case last != nil && last.State == v1alpha1.RemovalStateOverBudget, d.Verdict.Held:
		removal.State = v1alpha1.RemovalStateOverBudget
	case p.changesCluster:
		removal.State = v1alpha1.RemovalStateClusterChanged
	case d.Protected():
		removal.State = v1alpha1.RemovalStateProtected
	case p.otherProtected:
		removal.State = v1alpha1.RemovalStateOtherProtected
	case d.exceedsBudgetAlone(p.cost):
		removal.State = v1alpha1.RemovalStateOverBudget
	case d.Verdict.Allows(p.change, d.Now):
		removal.State, d.RecordRemoval = v1alpha1.RemovalStateAllowed, p.change
		return true
	default:
		removal.State = v1alpha1.RemovalStatePending
	}
	if d.Checks == nil {
		return true // A command shows where the change leads, and d.Removal says what it waits for.
	}
	d.holdRemoval(part, p)
	return false
}

// exceedsBudgetAlone is for a change to one cluster, such as the hub, that takes something from many.
func (d *decider) exceedsBudgetAlone(c cost) bool {
	return len(c.others) > 0 && d.Budget.Limit.IsSet() && len(c.others) > d.Budget.Limit.Of(clustersecret.CountGuarded(d.fleet.Clusters))
}

// holdRemoval puts its hold first, as whatever else is wrong may be the cause.
func (d *decider) holdRemoval(part Part, p proposal) {
	fc, removal := d.FleetCluster, d.Removal
	what := summarise(removal.Changes)
	if len(removal.Applications) > 0 {
		what += "; the Applications at stake are " + summarise(removal.Applications)
	}
	hold := Hold{Part: part, Reason: v1alpha1.ReasonRemovalHeld}
	wayOut := fmt.Sprintf("run %s, or revert the change", d.approveCommand())
	if d.Deleting() {
		wayOut = fmt.Sprintf("run %s, or keep the cluster with 'fleetcluster reject %s -n %s'", d.approveCommand(), fc.Name, fc.Namespace)
	}
	switch {
	case p.changesCluster:
		hold.Reason = v1alpha1.ReasonClusterChanged
		hold.Message = fmt.Sprintf("held, as Argo CD would deploy this cluster's Applications to another: %s; %s", what, wayOut)
	case removal.State == v1alpha1.RemovalStateOverBudget:
		hold.Message = fmt.Sprintf("held, as more clusters had a removal at once than --removal-budget allows: %s; %s", what, wayOut)
	case removal.State == v1alpha1.RemovalStateProtected:
		hold.Message = fmt.Sprintf("held, as the cluster is protected: %s; %s", what, wayOut)
	case removal.State == v1alpha1.RemovalStateOtherProtected:
		hold.Message = fmt.Sprintf("held, as it takes from another cluster, which is protected: %s; %s", what, wayOut)
	default:
		hold.Reason, hold.RecheckAt = v1alpha1.ReasonRemovalPending, d.Now.Add(d.Budget.Delay)
		if d.Verdict.Change == changeOf(removal) {
			hold.RecheckAt = d.Verdict.ReadyAt
		}
		hold.Message = fmt.Sprintf("waiting %s, to see whether more clusters have a removal: %s", d.Budget.Delay, what)
		d.Recheck(hold.RecheckAt, d.Now)
	}
	d.Holds = slices.Insert(d.Holds, 0, hold)
}

// BudgetRequest returns what a removal asks of the budget, and whether it counts against that.
func BudgetRequest(removal *v1alpha1.Removal) (request budget.Request, counts bool) {
	if removal == nil {
		return request, false
	}
	request = budget.Request{Change: changeOf(removal), Held: removal.State == v1alpha1.RemovalStateOverBudget}
	return request, request.Held || removal.State == v1alpha1.RemovalStatePending
}

func changeOf(removal *v1alpha1.Removal) string {
	change, _, _ := strings.Cut(removal.ID, "-")
	return change
}

// permitDeletion reports whether the guard lets the Secret go, after a drain if the policy asks for one.
func (d *decider) permitDeletion(drain bool) bool {
	own, last := d.Own(), d.FleetCluster.Status.Removal
	if own == nil || !own.DeletionTimestamp.IsZero() || !d.guarded() || d.destroyed() {
		d.Removal = nil
		return true
	}
	// To give up a drain that was allowed needs no second approval, but to add one does.
	if last != nil && last.State == v1alpha1.RemovalStateAllowed && slices.Contains(last.Changes, changeUnregister) && (!drain || slices.Contains(last.Changes, changeDrain)) {
		return true
	}
	p := proposal{changes: []string{changeUnregister}}
	var drained *corev1.Secret
	var kept []string
	if drain {
		if spec := d.FleetCluster.Spec.Drain; spec != nil {
			kept = slices.Sorted(slices.Values(spec.KeepLabels))
		}
		drained = own.DeepCopy()
		d.drain(drained)
		p.changes = []string{changeDrain, changeUnregister}
	}
	p.cost = d.costOfDeletion(drained)
	p.change = changeID(strings.Join(slices.Concat(p.changes, kept), ", "))
	if p.harmless() {
		d.Removal = nil
		return true
	}
	if last == nil && d.awaitsProbe() {
		why := problem.New(v1alpha1.ReasonRemovalPending, "waiting for a probe, to see whether the cluster has been destroyed")
		d.holdUntil(d.Now.Add(deletionPoll), PartExistence, why)
		return false
	}
	d.pollApplications()
	return d.permit(PartExistence, p)
}

func cut(list []string) []string {
	list = slices.Clone(list)
	if len(list) > maxListed {
		list = append(list[:maxListed-1], fmt.Sprintf("and %d more", len(list)-maxListed+1))
	}
	for i, text := range list {
		list[i] = fmt.Sprintf("%.*s", maxListedText, text)
	}
	return list
}

// summarise keeps a message short enough for what comes after it to fit.
func summarise(list []string) string {
	return problem.List(list, func(text string) string { return fmt.Sprintf("%.180s", text) })
}
