package approval

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// Print shows what some approvals put at stake. It shows a failed update once, however many clusters it holds.
func Print(out io.Writer, approvals []Approval) {
	for _, approval := range approvals {
		if approval.Removal != nil || len(approval.Waits) > 0 {
			printRemovalAndWaits(out, approval)
		}
	}
	shown := sets.New[string]()
	for _, approval := range approvals {
		for _, failure := range approval.Failures {
			if !shown.Has(failure.ID) {
				shown.Insert(failure.ID)
				printFailure(out, failure, setsOf(failure, approvals))
			}
		}
	}
}

func printRemovalAndWaits(out io.Writer, approval Approval) {
	fc := approval.FleetCluster
	if removal := approval.Removal; removal != nil {
		terminal.Line(out, "%s (removal %s)", fc.Key(), removal.ID)
		for _, change := range removal.Changes {
			terminal.Line(out, "  - %s", change)
		}
		for _, application := range removal.Applications {
			terminal.Line(out, "  ! %s", application)
		}
	}
	for _, wait := range approval.Waits {
		terminal.Line(out, "%s (wait %s)", fc.Key(), wait.ID)
		terminal.Line(out, "  - %s", describeStep(wait.Step))
		terminal.Line(out, "  ! %s", wait.Message)
	}
	fmt.Fprintln(out)
}

func printFailure(out io.Writer, failure v1alpha1.UpdateFailure, applicationSets []string) {
	terminal.Line(out, "%s (failed update %s)", failure.Cluster, failure.ID)
	terminal.Line(out, "  ! %s", failure.Message)
	terminal.Line(out, "  - the updates of ApplicationSet %s go on, on every cluster", strings.Join(applicationSets, ", "))
	for _, result := range DescribeResults(failure) {
		terminal.Line(out, "  - for the rest of this rollout, they go on even if %s", result)
	}
	fmt.Fprintln(out)
}

// setsOf returns the ApplicationSets whose rollouts a failure is in.
func setsOf(failure v1alpha1.UpdateFailure, approvals []Approval) []string {
	isSame := func(other *v1alpha1.UpdateFailure) bool { return other != nil && other.ID == failure.ID }
	found := sets.New[string]()
	for _, approval := range approvals {
		for _, update := range approval.FleetCluster.Status.Updates {
			if isSame(update.Failure()) || isSame(update.HeldBy()) {
				found.Insert(update.ApplicationSet)
			}
		}
	}
	return sets.List(found)
}

// DescribeResults words what the approval of a failure accepts, so that each follows "even if".
func DescribeResults(failure v1alpha1.UpdateFailure) []string {
	var results []string
	for _, result := range failure.Results {
		results = append(results, describeResult(result))
	}
	return results
}

func describeResult(result v1alpha1.UpdateResult) string {
	switch result.Cause {
	case v1alpha1.UpdateCauseSyncFailed:
		return "a sync fails"
	case v1alpha1.UpdateCauseDegraded:
		return "an Application becomes Degraded"
	case v1alpha1.UpdateCausePruned:
		return "resources of the kind " + result.Kind + " are pruned"
	case v1alpha1.UpdateCauseTimedOut:
		return "an Application does not settle in time"
	default:
		return "the result is " + string(result.Cause)
	}
}

func describeStep(step v1alpha1.WaitStep) string { return cmp.Or(waitSteps[step], string(step)) }

// waitSteps say what the approval of a wait does.
var waitSteps = map[v1alpha1.WaitStep]string{
	v1alpha1.WaitStepRegister:            "the cluster returns to Argo CD",
	v1alpha1.WaitStepRotate:              "the new connection is written, unverified",
	v1alpha1.WaitStepFinishDrain:         "the drain is taken for complete",
	v1alpha1.WaitStepUnregister:          "the cluster is unregistered",
	v1alpha1.WaitStepRemoveFinalizer:     "the FleetCluster goes",
	v1alpha1.WaitStepLeaveServiceAccount: "the service account is left on the cluster",
}
