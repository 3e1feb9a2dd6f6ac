package approval

import (
	"cmp"
	"fmt"
	"io"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// Print shows what an approval of a FleetCluster puts at stake.
func Print(out io.Writer, fc *v1alpha1.FleetCluster) {
	if removal := fc.Status.Removal; removal.IsOutstanding() {
		terminal.Line(out, "%s (removal %s)", fc.Key(), removal.ID)
		for _, change := range removal.Changes {
			terminal.Line(out, "  - %s", change)
		}
		for _, application := range removal.Applications {
			terminal.Line(out, "  ! %s", application)
		}
	}
	for _, wait := range fc.Status.Waits {
		terminal.Line(out, "%s (wait %s)", fc.Key(), wait.ID)
		terminal.Line(out, "  - %s", cmp.Or(waitSteps[wait.Step], string(wait.Step)))
		terminal.Line(out, "  ! %s", wait.Message)
	}
	fmt.Fprintln(out)
}

// waitSteps say what the approval of a wait does.
var waitSteps = map[v1alpha1.WaitStep]string{
	v1alpha1.WaitStepRegister:            "the cluster returns to Argo CD",
	v1alpha1.WaitStepRotate:              "the new connection is written, unverified",
	v1alpha1.WaitStepFinishDrain:         "the drain is taken for complete",
	v1alpha1.WaitStepUnregister:          "the cluster is unregistered",
	v1alpha1.WaitStepRemoveFinalizer:     "the FleetCluster goes",
	v1alpha1.WaitStepLeaveServiceAccount: "the service account is left on the cluster",
}
