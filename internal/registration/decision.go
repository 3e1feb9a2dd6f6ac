package registration

import (
	"cmp"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// Decision is what to do about one FleetCluster.
type Decision struct {
	Action Action
	// Secret is the FleetCluster's Secret once Action is carried out, or nil if it then has none.
	Secret *corev1.Secret
	// Duplicate is an update to a second Secret of the same FleetCluster, if one is due.
	Duplicate *corev1.Secret
	// Holds say what is not as declared, the most important first.
	Holds []Hold
	// Omissions say what the inputs have that the Secret does not get. They are no problem.
	Omissions []string
	// Claims are what no other FleetCluster may take.
	Claims []Claim
	// Requests is the work on the fleet cluster that is wanted now.
	Requests check.Requests
	// RecordRemoval names the change that has to be recorded against the budget before Action, if one has.
	RecordRemoval string
	// RemoveFinalizer is whether the deletion is complete once Action is carried out.
	RemoveFinalizer bool
	// Events are told once.
	Events []Event
	// RecheckAt is when to decide again though nothing has changed. Zero is never.
	RecheckAt time.Time

	// These are remembered in status.
	Connection       v1alpha1.ConnectionStatus
	Accounts         []v1alpha1.ServiceAccountReference
	WaitingSince     time.Time
	ForeignInventory string
	Removal          *v1alpha1.Removal
	Waits            []v1alpha1.Wait
	UnprotectedSince time.Time
	ExpendableSince  time.Time
	// Drained is nil unless a drain is asked for.
	Drained *metav1.Condition

	// orphaning is whether this is a deletion under the Orphan policy, which no failure may block for long.
	orphaning bool
}

// Action is a write to the Argo CD Secret.
type Action string

// The actions.
const (
	ActionNone   Action = "None"
	ActionCreate Action = "Create"
	ActionUpdate Action = "Update"
	ActionDelete Action = "Delete"
	// ActionOrphan is the update that annotates the Secret as left behind.
	ActionOrphan Action = "Orphan"
)

// Hold is a part of the registration that stays as it is, and why.
type Hold struct {
	Part Part
	// Reason is one of the Ready condition's. It is Reconciled for a hold that the spec asks for.
	Reason  string
	Message string
	// RecheckAt is when the hold may end by itself. Zero means that it takes a change.
	RecheckAt time.Time
}

// Part is what a Hold keeps as it is.
type Part string

// The parts of a registration.
const (
	// PartExistence is whether Argo CD has the cluster at all.
	PartExistence Part = "existence"
	// PartConnection is the server and the credential. The scope stays with them: a retained credential gets no new use.
	PartConnection Part = "connection"
	// PartScope is the project, the namespaces and clusterResources.
	PartScope Part = "scope"
	// PartMetadata is the name, and the labels and annotations from one origin.
	PartMetadata Part = "metadata"
	// PartNone is for a problem that stops no write.
	PartNone Part = "none"
)

// Event is something to tell, besides a write to the Secret or a change of Ready.
type Event struct {
	// Type is Normal or Warning.
	Type, Reason, Message string
}

// Problems returns the holds that keep the FleetCluster from being Ready.
func (d *Decision) Problems() []Hold {
	return slices.DeleteFunc(slices.Clone(d.Holds), func(hold Hold) bool { return hold.Reason == v1alpha1.ReasonReconciled })
}

// OnlyWaits reports whether every problem is an ordinary wait. One for a source is, until the cluster has been registered.
func (d *Decision) OnlyWaits(wasRegistered bool) bool {
	waits := []string{
		v1alpha1.ReasonConnecting, v1alpha1.ReasonWaitingToRegister, v1alpha1.ReasonRemovalPending, v1alpha1.ReasonDeleting, v1alpha1.ReasonSuspended,
	}
	if !wasRegistered {
		waits = append(waits, v1alpha1.ReasonSourceNotFound, v1alpha1.ReasonSourcePending)
	}
	return !d.Stalled() && !slices.ContainsFunc(d.Problems(), func(hold Hold) bool { return !slices.Contains(waits, hold.Reason) })
}

// Err returns the problems as one error, or nil.
func (d *Decision) Err() (err error) {
	for _, hold := range d.Problems() {
		err = errors.Join(err, problem.New(hold.Reason, "%s", hold.Message))
	}
	return err
}

// HeldBy reports whether a hold has the reason.
func (d *Decision) HeldBy(reason string) bool {
	return slices.ContainsFunc(d.Holds, func(hold Hold) bool { return hold.Reason == reason })
}

// Stalled reports whether a wait has passed its limit.
func (d *Decision) Stalled() bool {
	return slices.ContainsFunc(d.Waits, func(wait v1alpha1.Wait) bool { return wait.Stalled })
}

// HoldsRemoval reports whether a removal waits. Its hold is then the first.
func (d *Decision) HoldsRemoval() bool {
	return d.HeldBy(v1alpha1.ReasonRemovalHeld) || d.HeldBy(v1alpha1.ReasonRemovalPending) || d.HeldBy(v1alpha1.ReasonClusterChanged)
}

// NeedsFinalizer reports whether there is, or is about to be, something to clean up.
func (d *Decision) NeedsFinalizer() bool {
	return d.Secret != nil || d.Requests.Setup != nil
}

// Failed returns what remains of a decision whose writes failed with err.
func (d *Decision) Failed(o Observation, err error) Decision {
	after := &decider{Observation: o, Decision: *d}
	after.Action, after.Secret, after.Events = ActionNone, o.Own(), nil
	after.Accounts, after.Requests.Removal = o.FleetCluster.Status.ServiceAccounts, nil
	if d.Removal != nil && d.Removal.State == v1alpha1.RemovalStateAllowed {
		after.Removal = o.FleetCluster.Status.Removal
	}
	if d.Drained != nil {
		after.Drained = &metav1.Condition{
			Type: v1alpha1.ConditionDrained, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonDraining, Message: "a write has failed; see the Ready condition",
		}
	}
	if d.Action != ActionNone {
		after.Connection = o.recallVerdicts()
	}
	if since := o.FleetCluster.Status.WaitingSince; since != nil && d.WaitingSince.IsZero() {
		after.WaitingSince = since.Time
	}
	if !problem.IsTransient(err) { // Otherwise the write may have been carried out.
		after.Claims = ClaimsOf(after.Secret)
	}
	switch {
	case d.orphaning:
		after.failOrphan(err)
	case d.Action == ActionDelete || d.RemoveFinalizer:
		after.Holds = nil
		after.failDeletion(err)
	default:
		after.Hold(PartExistence, err)
	}
	return after.Decision
}

// Hold adds a hold for each error in err.
func (d *Decision) Hold(part Part, err error) {
	for _, err := range problem.Split(err) {
		hold := Hold{Part: part, Reason: cmp.Or(problem.Reason(err), v1alpha1.ReasonRequestFailed), Message: err.Error()}
		if apierrors.IsForbidden(err) {
			hold.Message += "; grant the operator's service account that permission"
		}
		d.Holds = append(d.Holds, hold)
	}
}

// Recheck brings RecheckAt forward to a time, if that is still to come.
func (d *Decision) Recheck(at, now time.Time) {
	if at.After(now) && (d.RecheckAt.IsZero() || at.Before(d.RecheckAt)) {
		d.RecheckAt = at
	}
}

// holdUntil adds one hold that may end by itself.
func (d *decider) holdUntil(recheckAt time.Time, part Part, err error) {
	d.Hold(part, err)
	d.Holds[len(d.Holds)-1].RecheckAt = recheckAt
	d.Recheck(recheckAt, d.Now)
}
