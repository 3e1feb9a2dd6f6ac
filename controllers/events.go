package controllers

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd"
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

// eventAccountLeft is the reason of the warning that an account of ours stays on a fleet cluster.
const eventAccountLeft = "ServiceAccountLeft"

const (
	eventAction = "Reconcile"
	// maxNoteLength is the API server's limit for an event's text.
	maxNoteLength = 1024
)

// announceWrite tells what a write to the Argo CD Secret did.
func (r *reconciler) announceWrite(ctx context.Context, fc *v1alpha1.FleetCluster, before, after *corev1.Secret) {
	secret := after.Namespace + "/" + after.Name
	switch {
	case !argocd.IsCluster(before):
		r.announce(ctx, fc, eventRegistered, "Registered %s as %q, in Secret %s", argocd.Printable(argocd.Server(after)), argocd.Name(after), secret)
	case !argocd.OwnedBy(before, fc) || argocd.IsOrphaned(before):
		r.announce(ctx, fc, eventAdopted, "Took over Secret %s", secret)
	case argocd.Rotates(before, after):
		r.metrics.countRotation(fc.Key())
		r.announce(ctx, fc, eventRotated, "Wrote a new credential to Secret %s", secret)
	default:
		r.announce(ctx, fc, eventUpdated, "Updated %s in Secret %s", strings.Join(argocd.Changes(before, after), ", "), secret)
	}
}

// announceStatus tells when a fault appears, changes its reason, or ends.
func (r *reconciler) announceStatus(ctx context.Context, before, after *v1alpha1.FleetCluster) {
	was := meta.FindStatusCondition(before.Status.Conditions, v1alpha1.ConditionReady)
	is := meta.FindStatusCondition(after.Status.Conditions, v1alpha1.ConditionReady)
	switch {
	case was != nil && was.Reason == is.Reason, is.Reason == v1alpha1.ReasonConnecting:
	case is.Status == metav1.ConditionFalse:
		r.emit(ctx, after, corev1.EventTypeWarning, is.Reason, is.Message)
	case was != nil:
		r.emit(ctx, after, corev1.EventTypeNormal, is.Reason, is.Message)
	}
}

func (r *reconciler) announce(ctx context.Context, fc *v1alpha1.FleetCluster, reason, format string, args ...any) {
	r.emit(ctx, fc, corev1.EventTypeNormal, reason, fmt.Sprintf(format, args...))
}

func (r *reconciler) emit(ctx context.Context, fc *v1alpha1.FleetCluster, eventType, reason, note string) {
	ctrl.LoggerFrom(ctx).Info(note, "reason", reason)
	r.events.Eventf(fc, nil, eventType, reason, eventAction, "%s", truncate(note, maxNoteLength))
}
