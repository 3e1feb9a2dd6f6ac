package controllers

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/changenote"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// The reasons of the events that follow a write to an Argo CD Secret.
const (
	eventRegistered   = "Registered"
	eventAdopted      = "Adopted"
	eventRotated      = "Rotated"
	eventUpdated      = "Updated"
	eventUnregistered = "Unregistered"
	eventOrphaned     = "Orphaned"
)

// The reasons of the events that follow a change of the Reachable condition.
const (
	eventUnreachable = "Unreachable"
	eventLockedOut   = "LockedOut"
	eventReachable   = "Reachable"
)

// eventAbandoned is the reason of the warning, on an Argo CD Secret, that its FleetCluster went without us.
const eventAbandoned = "Abandoned"

const eventAction = "Reconcile"

// announceWrite tells what was written to the Argo CD Secret, and the decision's other events.
func (r *reconciler) announceWrite(ctx context.Context, o registration.Observation, d registration.Decision, stored *corev1.Secret) {
	if d.Action != registration.ActionNone {
		reason, headline := describeWrite(o, d)
		if reason == eventRotated {
			r.metrics.countRotation(o.FleetCluster.Key())
		}
		var clauses []string
		if o.Current != nil && d.Action == registration.ActionUpdate {
			clauses = changenote.Clauses(r.rules, o, d.Secret)
		}
		ctrl.LoggerFrom(ctx).Info(changenote.Join(headline, clauses), "reason", reason)
		for part, note := range changenote.Notes(headline, clauses) {
			related := referenceToWrite(cmp.Or(stored, o.Current), part)
			r.events.Eventf(o.FleetCluster, related, corev1.EventTypeNormal, reason, eventAction, "%s", eventNote(note))
		}
	}
	for _, event := range d.Events {
		r.emit(ctx, o.FleetCluster, event.Type, event.Reason, event.Message)
	}
}

// referenceToWrite differs for each version of a Secret, and for each part of what is told of it.
// The recorder folds an event into an earlier one with the same references, and drops its text.
func referenceToWrite(secret *corev1.Secret, part int) *corev1.ObjectReference {
	reference := &corev1.ObjectReference{
		APIVersion: "v1", Kind: "Secret",
		Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID, ResourceVersion: secret.ResourceVersion,
	}
	if part > 0 {
		reference.FieldPath = fmt.Sprintf("metadata{%d}", part)
	}
	return reference
}

func describeWrite(o registration.Observation, d registration.Decision) (reason, headline string) {
	before := o.Current
	after := d.Secret
	secret := client.ObjectKeyFromObject(cmp.Or(after, before))
	switch {
	case d.Action == registration.ActionDelete:
		return eventUnregistered, fmt.Sprintf("Deleted Secret %s", secret)
	case d.Action == registration.ActionOrphan:
		return eventOrphaned, fmt.Sprintf("Left Secret %s in place", secret)
	case !clustersecret.IsCluster(before):
		server := clustersecret.Printable(clustersecret.Server(after))
		return eventRegistered, fmt.Sprintf("Registered %s as %q, in Secret %s", server, clustersecret.Name(after), secret)
	}

	diff := clustersecret.Changes(before, after)
	switch {
	case o.Own() == nil || clustersecret.IsOrphaned(before):
		return eventAdopted, fmt.Sprintf("Took over Secret %s", secret)
	case clustersecret.Rotates(before, after):
		return eventRotated, fmt.Sprintf("Wrote a new credential to Secret %s", secret)
	case len(diff) == 1 && diff[0].Key == v1alpha1.RecordAnnotation:
		return eventUpdated, fmt.Sprintf("Updated the operator's record in Secret %s; no other value has changed", secret)
	default:
		return eventUpdated, fmt.Sprintf("Updated %s in Secret %s", strings.Join(diff.Fields(), ", "), secret)
	}
}

// announceReady tells when a problem appears, changes its reason, or ends.
func (r *reconciler) announceReady(ctx context.Context, before, after *v1alpha1.FleetCluster, isRoutine bool) {
	was := meta.FindStatusCondition(before.Status.Conditions, v1alpha1.ConditionReady)
	is := meta.FindStatusCondition(after.Status.Conditions, v1alpha1.ConditionReady)
	switch {
	case was != nil && was.Reason == is.Reason, is.Reason == v1alpha1.ReasonConnecting:
	case !isRoutine:
		r.emit(ctx, after, corev1.EventTypeWarning, is.Reason, is.Message)
	case was != nil || is.Status == metav1.ConditionFalse:
		r.emit(ctx, after, corev1.EventTypeNormal, is.Reason, is.Message)
	}
}

// announceReachable tells when probes begin to fail, when an outage and a lockout follow each other, and when probes work again.
func (r *reconciler) announceReachable(ctx context.Context, before, after *v1alpha1.FleetCluster) {
	was := meta.FindStatusCondition(before.Status.Conditions, v1alpha1.ConditionReachable)
	is := meta.FindStatusCondition(after.Status.Conditions, v1alpha1.ConditionReachable)
	failure := probeFailure(is)
	switch {
	case is == nil, failure == probeFailure(was):
	case failure != "":
		r.emit(ctx, after, corev1.EventTypeWarning, failure, is.Reason+": "+is.Message)
	case is.Status == metav1.ConditionTrue:
		r.emit(ctx, after, corev1.EventTypeNormal, eventReachable, is.Message)
	}
}

// probeFailure returns the reason of the warning that a Reachable condition calls for, or "".
func probeFailure(reachable *metav1.Condition) string {
	switch {
	case v1alpha1.IsLockout(reachable):
		return eventLockedOut
	case reachable != nil && reachable.Status == metav1.ConditionFalse:
		return eventUnreachable
	default:
		return ""
	}
}

// emit records an event, and logs it.
func (r *reconciler) emit(ctx context.Context, object client.Object, eventType, reason, note string) {
	r.emitAbout(ctx, object, nil, eventType, reason, note)
}

func (r *reconciler) emitAbout(ctx context.Context, object, related client.Object, eventType, reason, note string) {
	ctrl.LoggerFrom(ctx).Info(note, "reason", reason)
	r.events.Eventf(object, related, eventType, reason, eventAction, "%s", eventNote(note))
}

func eventNote(text string) string {
	return changenote.Fit(text, changenote.MaxBytes)
}
