package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// The CRD's limits for status.problems.
const (
	maxProblems      = 50
	maxClusterLength = 317
	maxProblemLength = 1024
)

// report is the one place where a set's status is written. After a failure, the counts stay as they were.
func (r *setReconciler) report(ctx context.Context, stored *v1alpha1.FleetClusterSet, decision discovery.Decision, failure error) error {
	set := stored.DeepCopy()
	status, ready := &set.Status, setReadyCondition(decision, failure)
	status.ObservedGeneration, ready.ObservedGeneration = set.Generation, set.Generation
	meta.SetStatusCondition(&status.Conditions, ready)
	if failure == nil {
		status.Found, status.Ready, status.Waiting, status.Problems = decision.Found, decision.Ready, decision.Waiting, nil
		slices.SortStableFunc(decision.Problems, func(a, b v1alpha1.ClusterProblem) int { return cmp.Compare(a.Cluster, b.Cluster) })
		for _, each := range decision.Problems[:min(len(decision.Problems), maxProblems)] {
			each.Cluster, each.Message = problem.Truncate(each.Cluster, maxClusterLength), problem.Truncate(each.Message, maxProblemLength)
			status.Problems = append(status.Problems, each)
		}
	}
	if equality.Semantic.DeepEqual(stored.Status, set.Status) {
		return nil
	}
	if err := r.hub.Status().Update(ctx, set); err != nil {
		return problem.FailedWrite("writing status", client.IgnoreNotFound(err))
	}
	ctrl.LoggerFrom(ctx).Info("Updated status", "reason", ready.Reason, "found", status.Found, "ready", status.Ready, "waiting", status.Waiting)
	if was := meta.FindStatusCondition(stored.Status.Conditions, v1alpha1.ConditionReady); ready.Status == metav1.ConditionFalse && (was == nil || was.Reason != ready.Reason) {
		r.events.Eventf(set, nil, corev1.EventTypeWarning, ready.Reason, eventAction, "%s", eventNote(ready.Message))
	}
	return nil
}

func setReadyCondition(decision discovery.Decision, failure error) metav1.Condition {
	ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse}
	switch {
	case failure != nil:
		ready.Reason, ready.Message = cmp.Or(problem.Reason(failure), v1alpha1.ReasonRequestFailed), failure.Error()+"; the FleetClusters stay as they are"
	case len(decision.Problems) > 0:
		var names []string
		for _, each := range decision.Problems {
			names = append(names, fmt.Sprintf("%s (%s)", each.Cluster, each.Reason))
		}
		ready.Reason, ready.Message = v1alpha1.ReasonClustersFailing, "see status.problems for "+problem.Names(names)
	default:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionTrue, v1alpha1.ReasonReconciled, "each cluster that its producer has finished has a FleetCluster"
	}
	ready.Message = problem.Truncate(ready.Message, problem.MaxMessageLength)
	return ready
}
