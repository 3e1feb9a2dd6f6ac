package discovery

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// The CRD's limits for status.
const (
	maxProblems      = 50
	maxClusterLength = 317
	maxProblemLength = 1024
)

// Status returns a set's status once a decision has been carried out, but for the writes that failed.
func Status(
	set *v1alpha1.FleetClusterSet, d Decision, failedWrites []v1alpha1.ClusterProblem,
) v1alpha1.FleetClusterSetStatus {
	problems := slices.Concat(d.Problems, failedWrites)
	status := statusWith(set, readyCondition(problems))
	status.Found = d.Found
	status.Ready = d.Ready
	status.Waiting = d.Waiting
	status.Problems = withinLimits(problems)
	return status
}

// FailedStatus returns the status of a set that cannot be evaluated. Its counts stay as they were.
func FailedStatus(set *v1alpha1.FleetClusterSet, failure error) v1alpha1.FleetClusterSetStatus {
	return statusWith(set, metav1.Condition{
		Status:  metav1.ConditionFalse,
		Reason:  reasonOf(failure),
		Message: failure.Error() + "; the FleetClusters stay as they are",
	})
}

func statusWith(set *v1alpha1.FleetClusterSet, ready metav1.Condition) v1alpha1.FleetClusterSetStatus {
	ready.Type = v1alpha1.ConditionReady
	ready.ObservedGeneration = set.Generation
	ready.Message = problem.Truncate(ready.Message, problem.MaxMessageLength)

	status := *set.Status.DeepCopy()
	status.ObservedGeneration = set.Generation
	meta.SetStatusCondition(&status.Conditions, ready)
	return status
}

func readyCondition(problems []v1alpha1.ClusterProblem) metav1.Condition {
	if len(problems) == 0 {
		return metav1.Condition{
			Status:  metav1.ConditionTrue,
			Reason:  v1alpha1.ReasonReconciled,
			Message: "each cluster that its producer has finished has a FleetCluster",
		}
	}
	var names []string
	for _, each := range problems {
		names = append(names, fmt.Sprintf("%s (%s)", each.Cluster, each.Reason))
	}
	return metav1.Condition{
		Status:  metav1.ConditionFalse,
		Reason:  v1alpha1.ReasonClustersFailing,
		Message: "see status.problems for " + problem.Names(names),
	}
}

// withinLimits returns the problems of the first clusters by name.
func withinLimits(problems []v1alpha1.ClusterProblem) []v1alpha1.ClusterProblem {
	byCluster := func(a, b v1alpha1.ClusterProblem) int { return cmp.Compare(a.Cluster, b.Cluster) }
	shown := slices.SortedStableFunc(slices.Values(problems), byCluster)
	shown = shown[:min(len(shown), maxProblems)]
	for i, each := range shown {
		shown[i].Cluster = problem.Truncate(each.Cluster, maxClusterLength)
		shown[i].Message = problem.Truncate(each.Message, maxProblemLength)
	}
	return shown
}
