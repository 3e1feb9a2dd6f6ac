package controllers

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/review"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// maxFaultEvents bounds the events for one write. A key that many sets read must not flood the hub.
const maxFaultEvents = 5

// askForReview hands a write that generators can see to the Reviewer. stored is nil if no Secret was written.
func (r *reconciler) askForReview(o registration.Observation, stored *corev1.Secret) {
	if stored == nil {
		return
	}
	if o.Current != nil && len(clustersecret.Changes(o.Current, stored).SeenByGenerators()) == 0 {
		return
	}
	fc := o.FleetCluster
	// That is all that an event needs, and the worker goes on to write the rest.
	identity := metav1.ObjectMeta{Namespace: fc.Namespace, Name: fc.Name, UID: fc.UID, ResourceVersion: fc.ResourceVersion}
	writer := &v1alpha1.FleetCluster{ObjectMeta: identity}
	r.reviewer.Note(review.Write{FleetCluster: writer, Before: o.Current, After: stored})
}

// fleetToReview returns an Argo CD as the caches have it.
func (r *reconciler) fleetToReview(argoCD string) review.Fleet {
	var fleet review.Fleet
	fleet.ArgoCD, fleet.Sets = r.applications.ClusterSets(argoCD)
	if len(fleet.Sets) > 0 {
		fleet.Clusters = r.secrets.Clusters(argoCD).All()
	}
	return fleet
}

// announceFaults warns of each ApplicationSet that a write has broken.
func (r *reconciler) announceFaults(ctx context.Context, write review.Write, faults []review.Fault) {
	ctx = ctrl.LoggerInto(ctx, ctrl.LoggerFrom(ctx).WithValues(v1alpha1.Kind, write.FleetCluster.Key()))
	redactor := registration.Redactor(write.FleetCluster, write.Before, write.After)
	for _, fault := range faults[:min(len(faults), maxFaultEvents)] {
		// Without the set, the recorder would fold these into one event, and drop the text of all but the first.
		set := &metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: "argoproj.io/v1alpha1", Kind: "ApplicationSet"},
			ObjectMeta: metav1.ObjectMeta{Namespace: fault.Set.Namespace, Name: fault.Set.Name},
		}
		note := describeFault(fault, redactor)
		r.emitAbout(ctx, write.FleetCluster, set, corev1.EventTypeWarning, v1alpha1.ReasonApplicationSetFailed, note)
	}
}

func describeFault(fault review.Fault, redactor *strings.Replacer) string {
	set := "ApplicationSet " + fault.Set.Namespace + "/" + fault.Set.Name
	name := redactor.Replace(fault.Refusal.Application)
	failure := redactor.Replace(fault.Failure)
	switch {
	case failure != "":
		return fmt.Sprintf("%s no longer generates because of this cluster, so Argo CD leaves its Applications as they "+
			"are on every cluster: %.500s; correct this cluster's labels and annotations, or the set", set, failure)
	case fault.Refusal.Reason == impact.DuplicateName:
		return fmt.Sprintf("%s now generates the Application name %.253q twice, which Argo CD refuses; "+
			"put the cluster's name in the template's, or keep this cluster out of the set", set, name)
	default:
		return fmt.Sprintf("%s now generates the invalid Application name %.253q, which Argo CD refuses; "+
			"correct what the name is made of, such as by nameNormalized in place of name", set, name)
	}
}
