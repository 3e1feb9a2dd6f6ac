package registration

import (
	"cmp"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// Outcome is what came of the writes for a decision.
type Outcome struct {
	// Stored is the Secret as the API server returned it, if the action wrote one.
	Stored *corev1.Secret
	// Err is why the action was not carried out, or cannot be relied on yet.
	Err error
	// OtherErr is why the duplicate was not updated, or the finalizer not removed.
	OtherErr error
}

// Report is how things stand once a decision has been carried out, as far as it could be.
type Report struct {
	Status v1alpha1.FleetClusterStatus
	// Secret is the FleetCluster's, or nil if it has none.
	Secret *corev1.Secret
	// Claims are what stays reserved.
	Claims []clustersecret.Claim
	// Checks is the work on the fleet cluster that should run from now on.
	Checks check.Requests
	// Rollouts is what the ledger of rollouts is to be told.
	Rollouts rollout.Cluster
	// IsRoutine is whether every problem is one that passes in the ordinary course, and so no cause for a warning.
	IsRoutine bool
	// Err has the requests that failed, and are worth a retry.
	Err error
	// RecheckAt is when to decide again though nothing has changed. Zero is never.
	RecheckAt time.Time
}

// Report is a pure function of a decision, of what it was made from, and of its outcome.
func (r Rules) Report(o Observation, decided Decision, outcome Outcome) Report {
	c := newCluster(r, o)
	d := c.carriedOut(decided, outcome)
	d.hold(PartNone, outcome.OtherErr)
	c.reportExpiry(&d.Findings, d.Secret)

	report := Report{Secret: d.Secret, Claims: d.Claims, Checks: c.checksFor(d), Err: failedRequests(d.Holds), RecheckAt: d.RecheckAt}
	report.Status = c.status(d, report.Checks.Probe)
	report.Rollouts = rollout.Cluster{
		Name:        c.FleetCluster.Key().String(),
		Updates:     d.Updates.Status,
		Requests:    d.Updates.Requests,
		Approved:    c.FleetCluster.Approved(),
		IsPaused:    d.Updates.IsPaused,
		IsUndecided: d.Updates.IsUndecided,
	}
	if c.hasAdvanced(d.Updates) {
		report.RecheckAt = c.Now
	}
	report.IsRoutine = isRoutine(d.Findings, report.Status.ArgoCDSecretRef != nil)
	if setup := d.Requests.Setup; setup != nil && !hasAccount(c.FleetCluster.Status, *setup) && hasAccount(report.Status, *setup) {
		report.RecheckAt = c.Now // The account can be set up as soon as this status is stored.
	}
	return report
}

// RemovesFinalizer reports whether a deletion is complete, given the outcome of its action.
func (r Rules) RemovesFinalizer(o Observation, decided Decision, outcome Outcome) bool {
	return decided.RemoveFinalizer && newCluster(r, o).carriedOut(decided, outcome).RemoveFinalizer
}

// carriedOut returns what has come true of a decision.
func (c *cluster) carriedOut(d Decision, outcome Outcome) Decision {
	if outcome.Err == nil {
		d.Secret = cmp.Or(outcome.Stored, d.Secret)
		return d
	}

	status := c.FleetCluster.Status
	rest := d
	rest.Secret = c.own
	rest.Accounts = status.ServiceAccounts
	rest.Requests.AccountRemoval = nil
	rest.RemoveFinalizer = false
	if d.Removal != nil && d.Removal.State == v1alpha1.RemovalStateAllowed {
		rest.Removal = status.Removal
	}
	if d.Drained != nil {
		rest.Drained = stillDraining("a write has failed; see the Ready condition")
	}
	if d.Action != ActionNone {
		rest.Connection = c.known
		rest.Updates = d.unwrittenUpdates
		rest.Waves = cmp.Or(status.Waves, d.Waves)
	}
	if status.WaitingSince != nil && d.WaitingSince.IsZero() {
		rest.WaitingSince = status.WaitingSince.Time
	}
	if !problem.IsTransient(outcome.Err) { // Otherwise the write may have been carried out.
		rest.Claims = clustersecret.ClaimsOf(c.own)
	}

	switch {
	case c.phase == PhaseLeaving && c.deletionPolicy() == v1alpha1.DeletionPolicyOrphan:
		rest.RemoveFinalizer = !c.retryOrphan(&rest.Findings, outcome.Err)
	case d.Action == ActionDelete || d.RemoveFinalizer:
		rest.Holds = nil
		failDeletion(&rest.Findings, outcome.Err)
	default:
		rest.hold(PartExistence, outcome.Err)
	}
	return rest
}

// reportExpiry watches over the credential that Argo CD holds. Its hold comes first, but for that of a removal.
func (c *cluster) reportExpiry(f *Findings, secret *corev1.Secret) {
	if !clustersecret.IsCluster(secret) {
		return
	}
	validity := connectionOf(secret).Credential.Validity()
	f.recheck(validity.Until, c.Now)
	if !validity.Expired(c.Now) || f.HeldBy(v1alpha1.ReasonConnecting) {
		return
	}
	at := 0
	if f.HoldsForRemoval() {
		at = 1
	}
	f.Holds = slices.Insert(slices.Clone(f.Holds), at, Hold{
		Part:    PartNone,
		Reason:  v1alpha1.ReasonCredentialsExpired,
		Message: "the credential that Argo CD holds expired at " + validity.Until.UTC().Format(time.RFC3339),
	})
}

// checksFor adds the probe of the stored connection to a decision's requests.
func (c *cluster) checksFor(d Decision) check.Requests {
	fc := c.FleetCluster
	checks := d.Requests
	// No account is set up until the finalizer and the stored status would see to its removal.
	if checks.Setup != nil && (!hasAccount(fc.Status, *checks.Setup) || !slices.Contains(fc.Finalizers, v1alpha1.Finalizer)) {
		checks.Setup = nil
	}
	if !clustersecret.IsCluster(d.Secret) {
		return checks
	}
	target := TargetOf(d.Secret)
	if !isInCluster(target.Connection) {
		checks.Probe = new(check.Probe(target))
		checks.History = historyOf(target.Connection.Server, d.Connection)
	}
	return checks
}

func hasAccount(status v1alpha1.FleetClusterStatus, setup check.AccountSetup) bool {
	ref := v1alpha1.ServiceAccountReference{Namespace: setup.Account.Namespace, Name: setup.Account.Name}
	return slices.Contains(status.ServiceAccounts, ref)
}

func failedRequests(holds []Hold) error {
	var errs []error
	for _, hold := range holds {
		if hold.Reason == v1alpha1.ReasonRequestFailed {
			errs = append(errs, errors.New(hold.Message))
		}
	}
	return errors.Join(errs...)
}

// isRoutine reports whether every problem passes in the ordinary course. A missing source or value does, until the cluster has been registered.
func isRoutine(f Findings, wasRegistered bool) bool {
	routine := sets.New(v1alpha1.ReasonConnecting, v1alpha1.ReasonWaitingToRegister, v1alpha1.ReasonRemovalPending,
		v1alpha1.ReasonUpdatePending, v1alpha1.ReasonDeleting, v1alpha1.ReasonSuspended)
	if !wasRegistered {
		routine.Insert(v1alpha1.ReasonSourceNotFound, v1alpha1.ReasonSourcePending, v1alpha1.ReasonValueMissing)
	}
	return !f.Stalled() && !slices.ContainsFunc(f.Problems(), func(hold Hold) bool { return !routine.Has(hold.Reason) })
}
