package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/registration"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// Limits in characters, as the CRD counts.
const (
	maxNameLength    = 253
	maxServerLength  = 2048
	maxMessageLength = 4096
)

// stalledReasons are those that only a person can fix. They make Flux and kstatus fail, rather than wait.
var stalledReasons = []string{
	v1alpha1.ReasonSourceInvalid, v1alpha1.ReasonSourceNotPermitted, v1alpha1.ReasonInventoryInvalid, v1alpha1.ReasonSpecInvalid,
	v1alpha1.ReasonCredentialsMissing, v1alpha1.ReasonCredentialsExpired, v1alpha1.ReasonCredentialsRejected,
	v1alpha1.ReasonNotAllowed, v1alpha1.ReasonConflict, v1alpha1.ReasonMoveRefused, v1alpha1.ReasonRemovalHeld,
	v1alpha1.ReasonClusterChanged, v1alpha1.ReasonInClusterDisabled,
}

// report is the one place where status is written.
func (r *reconciler) report(ctx context.Context, s *scope) error {
	updated := s.fc.DeepCopy()
	s.setReady(updated)
	if s.observed.CurrentErr == nil {
		s.setRegistration(updated)
		s.setReachable(updated)
		s.setRemoval(updated)
	} else if updated.Status.ArgoCDSecretRef == nil {
		// What is known of the Secret stands. Of one that never was, that is its absence.
		s.setCondition(updated, registeredCondition(nil))
	}
	if since := s.decision.WaitingSince; !since.IsZero() {
		updated.Status.WaitingSince = microTime(since)
	}
	r.metrics.observe(updated, s.decision.Secret)

	if equality.Semantic.DeepEqual(s.fc.Status, updated.Status) {
		return nil
	}
	if err := r.fleetClusters.UpdateStatus(ctx, updated); err != nil {
		return err
	}
	r.announceReady(ctx, s, updated)
	r.announceReachable(ctx, s.fc, updated)
	return nil
}

func (s *scope) setCondition(fc *v1alpha1.FleetCluster, condition metav1.Condition) {
	condition.ObservedGeneration, condition.LastTransitionTime = fc.Generation, metav1.NewTime(s.observed.Now)
	meta.SetStatusCondition(&fc.Status.Conditions, condition)
}

func (s *scope) setReady(fc *v1alpha1.FleetCluster) {
	// A check of a registered cluster takes moments, and must not make Ready flap.
	if s.decision.HeldBy(v1alpha1.ReasonConnecting) && s.decision.Secret != nil && !s.decision.HoldsRemoval() &&
		meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady) != nil {
		return
	}
	fc.Status.ObservedGeneration = fc.Generation
	ready := readyCondition(fc, s.decision.Problems())
	ready.Message = truncate(strings.Join(append([]string{ready.Message}, s.decision.Omissions...), "; "), maxMessageLength)
	s.setCondition(fc, ready)
	if slices.Contains(stalledReasons, ready.Reason) || s.decision.Stalled() && ready.Status == metav1.ConditionFalse {
		s.setCondition(fc, metav1.Condition{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue, Reason: ready.Reason, Message: ready.Message})
	} else {
		meta.RemoveStatusCondition(&fc.Status.Conditions, v1alpha1.ConditionStalled)
	}
}

func (s *scope) setRegistration(fc *v1alpha1.FleetCluster) {
	s.setCondition(fc, registeredCondition(s.decision.Secret))
	fc.Status.ServiceAccounts, fc.Status.WaitingSince = s.decision.Accounts, nil
	fc.Status.ForeignInventory = s.decision.ForeignInventory
	if last := cmp.Or(s.decision.Secret, s.observed.Own()); last != nil {
		describe(fc, last)
	}
	if ref := fc.Status.ArgoCDSecretRef; ref != nil && s.decision.Secret == nil {
		ref.UID = "" // The Secret is gone, or has become another's, whose annotations Argo CD could wipe.
		fc.Status.CredentialsExpireAt = nil
	}
}

func (s *scope) setRemoval(fc *v1alpha1.FleetCluster) {
	// A change that is allowed has been written by now. A deletion takes longer.
	if fc.Status.Removal = s.decision.Removal; fc.Status.Removal != nil && fc.Status.Removal.State == v1alpha1.RemovalStateAllowed && !s.observed.Deleting() {
		fc.Status.Removal = nil
	}
	fc.Status.Waits = s.decision.Waits
	fc.Status.UnprotectedSince = microTime(s.decision.UnprotectedSince)
	fc.Status.ExpendableSince = microTime(s.decision.ExpendableSince)
	if drained := s.decision.Drained; drained != nil {
		drained.Message = truncate(drained.Message, maxMessageLength)
		s.setCondition(fc, *drained)
	} else {
		meta.RemoveStatusCondition(&fc.Status.Conditions, v1alpha1.ConditionDrained)
	}
}

func (s *scope) setReachable(fc *v1alpha1.FleetCluster) {
	fc.Status.Connection = nil
	remembers := s.observed.Checks.Probing || s.decision.Connection.OtherCluster != ""
	if remembers && (fc.Status.ArgoCDSecretRef != nil || s.observed.Current != nil) {
		fc.Status.Connection = &s.decision.Connection
	}
	switch checks := s.observed.Checks; {
	case !checks.Probing || !clustersecret.IsCluster(s.decision.Secret):
		meta.RemoveStatusCondition(&fc.Status.Conditions, v1alpha1.ConditionReachable)
		fc.Status.KubernetesVersion = ""
	case s.probe == nil:
		s.setCondition(fc, reachableCondition(connection.ProbeResult{
			Reason: v1alpha1.ReasonNotProbed, Message: "Argo CD reaches its own cluster with its own identity",
		}))
	default:
		if result, done := checks.Probe.For(s.probe); done {
			if checks.Liveness == check.LivenessGone {
				result.Message += "; it has been silent for --gone-after, so it counts as destroyed"
			}
			s.setCondition(fc, reachableCondition(result))
			fc.Status.KubernetesVersion = cmp.Or(result.Version, fc.Status.KubernetesVersion)
		}
	}
}

// describe fills the status fields that mirror the Argo CD Secret. They outlast it, to guide its repair or removal.
func describe(fc *v1alpha1.FleetCluster, secret *corev1.Secret) {
	status := &fc.Status
	conn, _ := clustersecret.ConnectionOf(secret)
	status.Name = truncate(registration.NameInForce(fc, secret), maxNameLength)
	status.Server = truncate(clustersecret.Printable(conn.Server), maxServerLength)
	status.AuthType = clustersecret.AuthType(conn)
	if registration.IsAccountToken(fc, conn.Credential.Token) {
		status.AuthType = v1alpha1.AuthTypeServiceAccount
	}
	status.CredentialsExpireAt = nil
	if until := conn.Credential.Validity().Until; !until.IsZero() {
		status.CredentialsExpireAt = new(metav1.NewTime(until))
	}
	status.InventorySections = registration.SectionsGiven(fc, secret)
	status.ArgoCDSecretRef = &v1alpha1.ArgoCDSecretReference{Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID}
	if rotatedAt := clustersecret.RecordOf(secret).RotatedAt; !rotatedAt.IsZero() {
		status.LastRotationTime = new(metav1.NewTime(rotatedAt))
	}
}

// readyCondition takes its reason from the first problem, and its message from all of them.
func readyCondition(fc *v1alpha1.FleetCluster, problems []registration.Hold) metav1.Condition {
	ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse}
	if len(problems) == 0 {
		ready.Status, ready.Reason = metav1.ConditionTrue, v1alpha1.ReasonReconciled
		ready.Message = "Argo CD's Secret matches what is declared"
		if fc.Spec.Suspend {
			ready.Message += "; writes are suspended"
		}
		return ready
	}

	ready.Reason = problems[0].Reason
	if !fc.DeletionTimestamp.IsZero() && ready.Reason != v1alpha1.ReasonRemovalHeld && ready.Reason != v1alpha1.ReasonRemovalPending {
		ready.Reason = v1alpha1.ReasonDeleting
	}
	messages := make([]string, len(problems))
	for i, hold := range problems {
		messages[i] = hold.Message
	}
	ready.Message = strings.Join(messages, "; ")
	return ready
}

func registeredCondition(secret *corev1.Secret) metav1.Condition {
	if !clustersecret.IsCluster(secret) {
		return metav1.Condition{
			Type: v1alpha1.ConditionRegistered, Status: metav1.ConditionFalse,
			Reason: v1alpha1.ReasonSecretAbsent, Message: "Argo CD has no Secret for this cluster",
		}
	}
	return metav1.Condition{
		Type: v1alpha1.ConditionRegistered, Status: metav1.ConditionTrue,
		Reason: v1alpha1.ReasonSecretPresent, Message: fmt.Sprintf("Argo CD has Secret %s/%s", secret.Namespace, secret.Name),
	}
}

func reachableCondition(result connection.ProbeResult) metav1.Condition {
	reachable := metav1.Condition{Type: v1alpha1.ConditionReachable, Status: metav1.ConditionFalse, Reason: result.Reason, Message: result.Message}
	switch result.Reason {
	case v1alpha1.ReasonAuthenticated, v1alpha1.ReasonConnectionOnly:
		reachable.Status = metav1.ConditionTrue
	case v1alpha1.ReasonNotProbed:
		reachable.Status = metav1.ConditionUnknown
	}
	return reachable
}

// microTime is nil for the zero time, and otherwise as precise as the API server stores it.
func microTime(at time.Time) *metav1.MicroTime {
	if at.IsZero() {
		return nil
	}
	return new(metav1.NewMicroTime(at.Truncate(time.Microsecond)))
}

// truncate cuts text to at most limit characters of valid UTF-8.
func truncate(text string, limit int) string {
	return fmt.Sprintf("%.*s", limit, strings.ToValidUTF8(text, ""))
}
