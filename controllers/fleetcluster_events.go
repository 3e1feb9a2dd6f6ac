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

const (
	eventAction = "Reconcile"
	// maxNoteBytes is the API server's limit for an event's text.
	maxNoteBytes = 1024
)

// announceWrite tells what was written to the Argo CD Secret, and the decision's other events.
func (r *reconciler) announceWrite(ctx context.Context, o registration.Observation, d registration.Decision, stored *corev1.Secret) {
	if d.Action != registration.ActionNone {
		reason, note := describeWrite(o, d)
		if reason == eventRotated {
			r.metrics.countRotation(o.FleetCluster.Key())
		}
		// Without the Secret's version, the recorder would fold the next write into this event, and drop its text.
		r.emitAbout(ctx, o.FleetCluster, cmp.Or(stored, o.Current), corev1.EventTypeNormal, reason, note)
	}
	for _, event := range d.Events {
		r.emit(ctx, o.FleetCluster, event.Type, event.Reason, event.Message)
	}
}

func describeWrite(o registration.Observation, d registration.Decision) (reason, note string) {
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
	labels := describeLabels(diff.Of(clustersecret.FieldLabels))
	switch {
	case o.Own() == nil || clustersecret.IsOrphaned(before):
		return eventAdopted, fmt.Sprintf("Took over Secret %s%s", secret, labels)
	case clustersecret.Rotates(before, after):
		return eventRotated, fmt.Sprintf("Wrote a new credential to Secret %s%s", secret, labels)
	default:
		return eventUpdated, fmt.Sprintf("Updated %s in Secret %s%s", strings.Join(diff.Fields(), ", "), secret, labels)
	}
}

// describeLabels returns a clause, with its semicolon, for each way in which labels change.
func describeLabels(diff clustersecret.Diff) string {
	var removed, changed, added []string
	for _, change := range diff {
		switch {
		case change.Dropped:
			removed = append(removed, change.Key)
		case change.Added:
			added = append(added, change.Key+"="+change.After)
		default:
			changed = append(changed, fmt.Sprintf("%s from %q to %q", change.Key, change.Before, change.After))
		}
	}
	clause := func(verb string, labels []string) string {
		if len(labels) == 0 {
			return ""
		}
		return fmt.Sprintf("; labels %s: %s", verb, strings.Join(labels, ", "))
	}
	// Removals come first, as an event's text is cut.
	return clause("removed", removed) + clause("changed", changed) + clause("added", added)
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
	return strings.ToValidUTF8(text[:min(len(text), maxNoteBytes)], "")
}
