package approval

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
	"fleetcluster.dev/fleetcluster/internal/cli/group"
)

// Hold is all that needs approval for one cause, such as the removals of one commit.
type Hold struct {
	// ID changes with anything that its approval would let through.
	ID string
	Cause
	// Approvals together grant it, and nothing else.
	Approvals []Approval
}

// Cause is why some clusters are held. It has one of State, Step and FailureID.
type Cause struct {
	// ArgoCD is the namespace of the one whose clusters they are, for removals.
	ArgoCD    string
	State     v1alpha1.RemovalState
	Step      v1alpha1.WaitStep
	FailureID string
	// CanReject is true of deletions that can end with their clusters kept.
	CanReject bool
}

// HoldsOf returns the held removals, the stalled waits and the failed updates of some FleetClusters.
func HoldsOf(some []*v1alpha1.FleetCluster) []Hold {
	byKey := func(a, b *v1alpha1.FleetCluster) int { return cmp.Compare(a.Key().String(), b.Key().String()) }
	var byCause group.Ordered[Cause, Approval]
	for _, fc := range slices.SortedFunc(slices.Values(some), byKey) {
		canReject := checkDeletionWaiting(fc) == nil
		if removal := fc.Status.Removal; removal.IsHeld() {
			cause := Cause{ArgoCD: fleet.ArgoCDOf(fc), State: removal.State, CanReject: canReject}
			byCause.Add(cause, Approval{FleetCluster: fc, Removal: removal})
		}
		var stalled group.Ordered[v1alpha1.WaitStep, v1alpha1.Wait]
		for _, wait := range fc.Status.Waits {
			if wait.Stalled {
				stalled.Add(wait.Step, wait)
			}
		}
		for step, waits := range stalled.All() {
			byCause.Add(Cause{Step: step, CanReject: canReject}, Approval{FleetCluster: fc, Waits: waits})
		}
		for _, failure := range fc.Status.Failures() {
			byCause.Add(Cause{FailureID: failure.ID}, Approval{FleetCluster: fc, Failures: []v1alpha1.UpdateFailure{failure}})
		}
	}
	var holds []Hold
	for cause, approvals := range byCause.All() {
		// A failed update is approved for its whole rollout, whichever clusters it holds.
		holds = append(holds, Hold{ID: cmp.Or(cause.FailureID, digestOf(approvals)), Cause: cause, Approvals: approvals})
	}
	return holds
}

func digestOf(approvals []Approval) string {
	hash := sha256.New()
	for _, approval := range approvals {
		fmt.Fprintln(hash, approval.FleetCluster.Key(), approval.newIDs())
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

// Describe says why approval is needed.
func (c Cause) Describe() string {
	switch {
	case c.FailureID != "":
		return "an update has turned out badly"
	case c.Step != "":
		return "it is not known to be safe that " + describeStep(c.Step)
	case c.State == v1alpha1.RemovalStateOverBudget:
		return "more clusters have a removal at once than the budget allows"
	case c.State == v1alpha1.RemovalStateProtected:
		return "a protected cluster has a removal"
	case c.State == v1alpha1.RemovalStateOtherProtected:
		return "a removal takes from another cluster, which is protected"
	case c.State == v1alpha1.RemovalStateClusterChanged:
		return "a new connection leads to another cluster"
	default:
		return "a removal is " + string(c.State)
	}
}
