package registration

import (
	"cmp"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Findings are what the steps of a decision have to tell, besides their results. Each step adds its own.
type Findings struct {
	// Holds say what is not as declared, the most important first.
	Holds []Hold
	// Waits are the steps that are not known to be safe.
	Waits []v1alpha1.Wait
	// WaitingSince is when the wait for Applications began, or zero.
	WaitingSince time.Time
	// Events are told once.
	Events []Event
	// RecheckAt is when to decide again though nothing has changed. Zero is never.
	RecheckAt time.Time
	// Followed are the IDs of the Applications whose status the decision rests on.
	Followed []string
	// AwaitedSets are the ApplicationSets that cannot be evaluated, and whose next Application may belong to a wave.
	AwaitedSets []applications.Ref

	// admitted are the claims that were found to have no conflict.
	admitted []clustersecret.Claim
	// unjudged is the first judgement that was needed, and that the Observation lacks.
	unjudged removal.Request
}

// Hold is a part of the registration that stays as it is, and why.
type Hold struct {
	Part Part
	// Reason is one of the Ready condition's. It is Reconciled for a hold that the spec asks for.
	Reason  string
	Message string
	// IsBrief is whether it ends in a moment, and so must not make Ready flap.
	IsBrief bool
}

// Part is what a Hold keeps as it is. It is for the log: each step keeps back its own part.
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

// IsJudged is false if the decision lacks a judgement, and so holds back what that would be about.
func (f Findings) IsJudged() bool {
	return f.unjudged == nil
}

// Problems returns the holds that keep the FleetCluster from being Ready.
func (f Findings) Problems() []Hold {
	return slices.DeleteFunc(slices.Clone(f.Holds), func(hold Hold) bool { return hold.Reason == v1alpha1.ReasonReconciled })
}

// Err returns the problems as one error, or nil.
func (f Findings) Err() error {
	var errs []error
	for _, hold := range f.Problems() {
		errs = append(errs, problem.New(hold.Reason, "%s", hold.Message))
	}
	return errors.Join(errs...)
}

// HeldBy reports whether a hold has one of the reasons.
func (f Findings) HeldBy(reasons ...string) bool {
	return slices.ContainsFunc(f.Holds, func(hold Hold) bool { return slices.Contains(reasons, hold.Reason) })
}

// HoldsForRemoval reports whether a removal is pending or held. Its hold is then the first.
func (f Findings) HoldsForRemoval() bool {
	return f.HeldBy(v1alpha1.ReasonRemovalHeld, v1alpha1.ReasonRemovalPending, v1alpha1.ReasonClusterChanged)
}

// Stalled reports whether a wait has passed its limit.
func (f Findings) Stalled() bool {
	return slices.ContainsFunc(f.Waits, func(wait v1alpha1.Wait) bool { return wait.Stalled })
}

func (f Findings) hasProblems() bool {
	return len(f.Problems()) > 0
}

// delayedClaims stay reserved while a wait or a check delays the write.
func (f Findings) delayedClaims() []clustersecret.Claim {
	if f.HeldBy(v1alpha1.ReasonWaitingToRegister, v1alpha1.ReasonConnecting) {
		return f.admitted
	}
	return nil
}

// hold adds a hold for each error in err, which can be nil.
func (f *Findings) hold(part Part, err error) {
	for _, err := range problem.Split(err) {
		hold := Hold{Part: part, Reason: cmp.Or(problem.Reason(err), v1alpha1.ReasonRequestFailed), Message: err.Error()}
		if apierrors.IsForbidden(err) {
			hold.Message += "; grant the operator's service account that permission"
		}
		f.Holds = append(slices.Clip(f.Holds), hold)
	}
}

// holdFirst adds the hold that gives Ready its reason.
func (f *Findings) holdFirst(hold Hold) {
	f.Holds = append([]Hold{hold}, f.Holds...)
}

// recheck brings RecheckAt forward to a time, if that is still to come.
func (f *Findings) recheck(at, now time.Time) {
	if at.After(now) && (f.RecheckAt.IsZero() || at.Before(f.RecheckAt)) {
		f.RecheckAt = at
	}
}

func (f *Findings) tell(eventType, reason, message string) {
	f.Events = append(f.Events, Event{Type: eventType, Reason: reason, Message: message})
}

// ask notes a judgement that is lacking. What is asked after the first one rests on a guess, so it is passed over.
func (f *Findings) ask(request removal.Request) {
	if f.unjudged == nil {
		f.unjudged = request
	}
}
