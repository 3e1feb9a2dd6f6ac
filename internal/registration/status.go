package registration

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// Limits in characters, as the CRD counts.
const (
	maxNameLength   = 253
	maxServerLength = 2048
)

// stalledReasons are those that only a person can fix. They make Flux and kstatus fail, rather than wait.
var stalledReasons = []string{
	v1alpha1.ReasonSourceInvalid, v1alpha1.ReasonSourceNotPermitted, v1alpha1.ReasonInventoryInvalid, v1alpha1.ReasonSpecInvalid,
	v1alpha1.ReasonCredentialsMissing, v1alpha1.ReasonCredentialsExpired, v1alpha1.ReasonCredentialsRejected,
	v1alpha1.ReasonNotAllowed, v1alpha1.ReasonConflict, v1alpha1.ReasonMoveRefused, v1alpha1.ReasonRemovalHeld,
	v1alpha1.ReasonClusterChanged, v1alpha1.ReasonInClusterDisabled, v1alpha1.ReasonValueInvalid, v1alpha1.ReasonUpdateHeld,
}

// status returns the FleetCluster's status after a decision. probe is nil if the Secret's connection is not probed.
func (c *cluster) status(d Decision, probe *check.Probe) v1alpha1.FleetClusterStatus {
	status := c.FleetCluster.Status.DeepCopy()
	c.setReady(status, d)
	if c.CurrentErr == nil {
		c.setRegistration(status, d)
		c.setReachable(status, d, probe)
		c.setGuard(status, d)
		c.setWaves(status, d)
	} else if status.ArgoCDSecretRef == nil {
		// What is known of the Secret stands. Of one that never was, that is its absence.
		c.setCondition(status, registeredCondition(nil))
	}
	c.setUpdates(status, d)
	if !d.WaitingSince.IsZero() {
		status.WaitingSince = microTime(d.WaitingSince)
	}
	return *status
}

func (c *cluster) setCondition(status *v1alpha1.FleetClusterStatus, condition metav1.Condition) {
	condition.Message = problem.Truncate(condition.Message, problem.MaxMessageLength)
	condition.ObservedGeneration = c.FleetCluster.Generation
	condition.LastTransitionTime = metav1.NewTime(c.Now)
	meta.SetStatusCondition(&status.Conditions, condition)
}

func (c *cluster) setReady(status *v1alpha1.FleetClusterStatus, d Decision) {
	// A check of a registered cluster takes moments, and must not make Ready flap.
	isBeingChecked := d.HeldBy(v1alpha1.ReasonConnecting) && d.Secret != nil && !d.HoldsForRemoval()
	if (isBeingChecked || c.waitsBriefly(d)) && meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady) != nil {
		return
	}
	status.ObservedGeneration = c.FleetCluster.Generation
	ready := c.readyCondition(d.Problems())
	ready.Message = strings.Join(append([]string{ready.Message}, d.Omissions...), "; ")
	if d.Waves != nil && len(d.Waves.HeldBack) > 0 && d.Secret != nil {
		ready.Message += "; some labels wait for an earlier wave, as WorkloadsReady says"
	}
	c.setCondition(status, ready)

	if slices.Contains(stalledReasons, ready.Reason) || d.Stalled() && ready.Status == metav1.ConditionFalse {
		c.setCondition(status, metav1.Condition{
			Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue, Reason: ready.Reason, Message: ready.Message,
		})
	} else {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionStalled)
	}
}

// waitsBriefly reports whether all that is amiss is an update that is about to get an answer, or is being judged again.
func (c *cluster) waitsBriefly(d Decision) bool {
	problems := d.Problems()
	isJudgedAgain := !d.IsJudged() && len(c.FleetCluster.Status.WaitingKeys) > 0
	lasts := func(hold Hold) bool {
		isEvaluating := hold.Reason == v1alpha1.ReasonRemovalPending || hold.Reason == v1alpha1.ReasonUpdatePending
		return !hold.IsBrief && (!isJudgedAgain || !isEvaluating)
	}
	return len(problems) > 0 && !slices.ContainsFunc(problems, lasts)
}

// readyCondition takes its reason from the first problem, and its message from all of them.
func (c *cluster) readyCondition(problems []Hold) metav1.Condition {
	if len(problems) == 0 {
		message := "Argo CD's Secret matches what is declared"
		if c.FleetCluster.Spec.Suspend {
			message += "; writes are suspended"
		}
		return metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonReconciled, Message: message}
	}

	reason := problems[0].Reason
	if c.phase == PhaseLeaving && reason != v1alpha1.ReasonRemovalHeld && reason != v1alpha1.ReasonRemovalPending {
		reason = v1alpha1.ReasonDeleting
	}
	var messages []string
	for _, hold := range problems {
		messages = append(messages, hold.Message)
	}
	return metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: strings.Join(messages, "; ")}
}

func (c *cluster) setRegistration(status *v1alpha1.FleetClusterStatus, d Decision) {
	c.setCondition(status, registeredCondition(d.Secret))
	status.ServiceAccounts = d.Accounts
	status.WaitingSince = nil
	status.ForeignInventory = d.ForeignInventory
	if last := cmp.Or(d.Secret, c.own); last != nil {
		c.mirror(status, last)
	}
	if status.ArgoCDSecretRef != nil && d.Secret == nil {
		status.ArgoCDSecretRef.UID = "" // The Secret is gone, or has become another's, whose annotations Argo CD could wipe.
		status.CredentialsExpireAt = nil
	}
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

// mirror fills the fields that describe the Argo CD Secret. They outlast it, to guide its repair or removal.
func (c *cluster) mirror(status *v1alpha1.FleetClusterStatus, secret *corev1.Secret) {
	fc := c.FleetCluster
	conn := connectionOf(secret)
	status.Name = problem.Truncate(nameInForce(fc, secret), maxNameLength)
	status.Server = problem.Truncate(clustersecret.Printable(conn.Server), maxServerLength)
	status.AuthType = clustersecret.AuthType(conn)
	if issuerOf(conn.Credential.Token, fc, status.ServiceAccounts) >= 0 {
		status.AuthType = v1alpha1.AuthTypeServiceAccount
	}
	if c.hasLostConfig(secret) {
		status.AuthType = ""
	}
	status.CredentialsExpireAt = nil
	if until := conn.Credential.Validity().Until; !until.IsZero() {
		status.CredentialsExpireAt = new(metav1.NewTime(until))
	}
	recorded := clustersecret.Edit(secret)
	status.InventorySections, status.InventoryFiles = inventoryParts(fc, recorded)
	status.Outputs = OutputsStatus(fc, recorded)
	status.ArgoCDSecretRef = &v1alpha1.ArgoCDSecretReference{Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID}
	if rotatedAt := recorded.Record().RotatedAt; !rotatedAt.IsZero() {
		status.LastRotationTime = new(metav1.NewTime(rotatedAt))
	}
}

func (c *cluster) setReachable(status *v1alpha1.FleetClusterStatus, d Decision, probe *check.Probe) {
	status.Connection = nil
	worthRemembering := c.Checks.Probing || d.Connection.OtherCluster != ""
	if worthRemembering && (status.ArgoCDSecretRef != nil || c.Current != nil) {
		status.Connection = &d.Connection
	}

	if !c.Checks.Probing || !clustersecret.IsCluster(d.Secret) {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionReachable)
		status.KubernetesVersion = ""
		return
	}
	if probe == nil {
		c.setCondition(status, reachableCondition(v1alpha1.ReasonNotProbed, "Argo CD reaches its own cluster with its own identity"))
		return
	}
	result, done := c.Checks.Probe.For(probe)
	if !done {
		return
	}
	if c.Checks.Liveness == check.LivenessGone {
		result.Message += "; it has been silent for --gone-after, so it counts as destroyed"
	}
	reachable := reachableCondition(result.Reason, result.Message)
	if v1alpha1.IsLockout(&reachable) {
		reachable.Message = describeLockout(c.FleetCluster, reachable)
	}
	// A lockout does not date from the outage before it, nor an outage from the lockout.
	if v1alpha1.IsLockout(&reachable) != v1alpha1.IsLockout(meta.FindStatusCondition(status.Conditions, reachable.Type)) {
		meta.RemoveStatusCondition(&status.Conditions, reachable.Type)
	}
	c.setCondition(status, reachable)
	status.KubernetesVersion = cmp.Or(result.Version, status.KubernetesVersion)
}

func reachableCondition(reason, message string) metav1.Condition {
	reachable := metav1.Condition{Type: v1alpha1.ConditionReachable, Status: metav1.ConditionFalse, Reason: reason, Message: message}
	switch reason {
	case v1alpha1.ReasonAuthenticated, v1alpha1.ReasonConnectionOnly:
		reachable.Status = metav1.ConditionTrue
	case v1alpha1.ReasonNotProbed:
		reachable.Status = metav1.ConditionUnknown
	}
	return reachable
}

func (c *cluster) setGuard(status *v1alpha1.FleetClusterStatus, d Decision) {
	// A change that is allowed has been written by now. A deletion takes longer, and so does a change that waits with an update.
	status.Removal = nil
	if d.Removal.IsOutstanding() || c.phase == PhaseLeaving || d.rolled.keepsRemoval || !d.rolled.isKnown && len(d.Updates.WaitingKeys) > 0 {
		status.Removal = d.Removal
	}
	status.Waits = d.Waits
	status.UnprotectedSince = microTime(d.UnprotectedSince)
	status.ExpendableSince = microTime(d.ExpendableSince)
	if d.Drained != nil {
		c.setCondition(status, *d.Drained)
	} else {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionDrained)
	}
}

func (c *cluster) setWaves(status *v1alpha1.FleetClusterStatus, d Decision) {
	status.Waves = d.Waves.DeepCopy()
	if c.wasRegistered() && c.FleetCluster.Status.Waves == nil && !clustersecret.IsCluster(d.Secret) {
		status.Waves = nil // Its labels are from before it had waves.
	}
	if status.Waves != nil {
		status.Waves.Written = c.writtenAfter(d.Secret)
	}
	switch {
	case len(c.FleetCluster.Spec.Waves) == 0:
		status.Waves = nil
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionWorkloadsReady)
	case !clustersecret.IsCluster(d.Secret):
		c.setCondition(status, *workloadsNotReady(v1alpha1.ReasonSecretAbsent, "Argo CD has no Secret for this cluster"))
		if status.Waves != nil {
			status.Waves.ReadyFor = ""
		}
	case d.WorkloadsReady != nil:
		c.setCondition(status, *d.WorkloadsReady)
	}
}

func (c *cluster) setUpdates(status *v1alpha1.FleetClusterStatus, d Decision) {
	status.Updates = d.Updates.Status[:min(len(d.Updates.Status), maxUpdates)]
	status.WaitingKeys = d.Updates.WaitingKeys
	if d.Secret != nil && d.rolled.isKnown {
		status.AnnotationsHash = annotationsHash(d.Secret, status.WaitingKeys)
	}
}

// microTime is nil for the zero time, and otherwise as precise as the API server stores it.
func microTime(at time.Time) *metav1.MicroTime {
	if at.IsZero() {
		return nil
	}
	return new(metav1.NewMicroTime(at.Truncate(time.Microsecond)))
}
