package discovery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

// Status returns a set's status once a decision has been carried out.
func Status(set *v1alpha1.FleetClusterSet, d Decision) v1alpha1.FleetClusterSetStatus {
	ready := readyCondition(d.Problems)
	ready.Message = strings.Join(slices.Concat([]string{ready.Message}, describeWaits(d.Waits)), "; ")
	status := statusWith(set, ready, d.Stalled)
	status.Found = d.Found
	status.Ready = d.Ready
	status.Waiting = int32(len(d.Waits))
	status.Problems = withinLimits(d.Problems)
	return status
}

// FailedStatus returns the status of a set that cannot be evaluated. Its counts stay as they were.
func FailedStatus(set *v1alpha1.FleetClusterSet, failure error) v1alpha1.FleetClusterSetStatus {
	ready := metav1.Condition{
		Status:  metav1.ConditionFalse,
		Reason:  reasonOf(failure),
		Message: failure.Error() + "; the FleetClusters stay as they are",
	}
	// A failure that passes does not show that what stalled this spec has been fixed.
	stalled := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionStalled)
	wasStalled := stalled != nil && stalled.ObservedGeneration == set.Generation
	return statusWith(set, ready, wasStalled || needsPerson(failure))
}

func statusWith(set *v1alpha1.FleetClusterSet, ready metav1.Condition, isStalled bool) v1alpha1.FleetClusterSetStatus {
	ready.Type = v1alpha1.ConditionReady
	ready.ObservedGeneration = set.Generation
	ready.Message = problem.Truncate(ready.Message, problem.MaxMessageLength)

	status := *set.Status.DeepCopy()
	status.ObservedGeneration = set.Generation
	meta.SetStatusCondition(&status.Conditions, ready)
	if !isStalled {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionStalled)
		return status
	}
	stalled := ready
	stalled.Type = v1alpha1.ConditionStalled
	stalled.Status = metav1.ConditionTrue
	meta.SetStatusCondition(&status.Conditions, stalled)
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
	sentences := []string{"see status.problems for " + problem.Names(names)}
	// A cluster that lacks a value may have no FleetCluster to tell of it.
	for _, reason := range []string{v1alpha1.ReasonValueInvalid, v1alpha1.ReasonValueMissing} {
		first := slices.IndexFunc(problems, func(each v1alpha1.ClusterProblem) bool { return each.Reason == reason })
		if first >= 0 {
			sentences = append(sentences, problem.Truncate(problems[first].Message, maxProblemLength))
		}
	}
	return metav1.Condition{Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonClustersFailing, Message: strings.Join(sentences, "; ")}
}

// ReportedOf returns what a set's status says of one of its FleetClusters, less what that says itself.
func ReportedOf(set *v1alpha1.FleetClusterSet, fc *v1alpha1.FleetCluster) []v1alpha1.ClusterProblem {
	cluster := fc.Key().String()
	own := problemOf(fc)
	return slices.DeleteFunc(slices.Clone(set.Status.Problems), func(each v1alpha1.ClusterProblem) bool {
		return each.Cluster != cluster || own != nil && each.Message == problem.Truncate(own.Error(), maxProblemLength)
	})
}

// MayOmitProblems reports whether a set's status.problems is full.
func MayOmitProblems(set *v1alpha1.FleetClusterSet) bool {
	return len(set.Status.Problems) >= maxProblems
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
