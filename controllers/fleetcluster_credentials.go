package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// syncChecks hands the decision's requests to the monitor, and watches over the credential that is now stored:
// it is probed, and its expiry is reported when it comes.
func (r *reconciler) syncChecks(ctx context.Context, s *scope) error {
	if s.observed.CurrentErr != nil {
		return nil //nolint:nilerr // The decision has reported it, and what runs already goes on.
	}
	requests := s.decision.Requests
	switch setup := requests.Setup; {
	case setup == nil:
	case !s.maySetUp(setup.Account):
		requests.Setup = nil
	case setup.Subject() != s.observed.Checks.Setup.Subject:
		// A new setup writes to the cluster, which a FleetCluster that lives on only in the cache must not cause.
		if err := r.fleetClusters.Confirm(ctx, s.fc); err != nil {
			return err
		}
	}
	if clustersecret.IsCluster(s.decision.Secret) {
		target := registration.TargetOf(s.decision.Secret)
		if clustersecret.AuthType(target.Connection) != v1alpha1.AuthTypeInCluster {
			requests.Probe = new(check.Probe(target))
			requests.History = registration.HistoryOf(target.Connection.Server, s.decision.Connection)
		}
		s.reportExpiry(target.Connection.Credential.Validity())
	}
	s.probe = requests.Probe
	r.monitor.Sync(s.fc.Key(), requests)
	return nil
}

// maySetUp reports whether the finalizer and the stored status would see to an account's removal.
// If this reconcile's status is the first to name the account, the next reconcile follows at once.
func (s *scope) maySetUp(account check.Account) bool {
	ref := v1alpha1.ServiceAccountReference{Namespace: account.Namespace, Name: account.Name}
	recorded := slices.Contains(s.fc.Status.ServiceAccounts, ref)
	if !recorded && slices.Contains(s.decision.Accounts, ref) {
		s.decision.RecheckAt = s.observed.Now
	}
	return recorded && controllerutil.ContainsFinalizer(s.fc, v1alpha1.Finalizer)
}

func (s *scope) reportExpiry(validity connection.Validity) {
	s.decision.Recheck(validity.Until, s.observed.Now)
	if validity.Expired(s.observed.Now) && !s.decision.HeldBy(v1alpha1.ReasonConnecting) {
		at := 0
		if s.decision.HoldsRemoval() {
			at = 1
		}
		s.decision.Holds = slices.Insert(s.decision.Holds, at, registration.Hold{
			Part: registration.PartNone, Reason: v1alpha1.ReasonCredentialsExpired,
			Message: fmt.Sprintf("the credential that Argo CD holds expired at %s", validity.Until.UTC().Format(time.RFC3339)),
		})
	}
}
