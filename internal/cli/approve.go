package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

type approveCommand struct {
	removalSelection
	yes bool
}

func newApproveCommand() *cobra.Command {
	var c approveCommand
	cmd := &cobra.Command{
		Use:   "approve [NAME...]",
		Short: "Show what held removals and stalled waits put at stake, and approve them",
		Long: "Show what the removals and the waits of some FleetClusters put at stake, and approve them.\n" +
			"An approval is good for the change that is shown, and only once. On a terminal, the command asks first.",
		Example: "  fleetcluster approve prod-eu -n fleet\n  fleetcluster approve -l ring=canary -A --yes",
		RunE:    c.run,
	}
	c.bind(cmd.Flags())
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask first")
	return cmd
}

func (c *approveCommand) run(cmd *cobra.Command, names []string) error {
	out := cmd.OutOrStdout()
	hub, fleet, err := c.find(cmd.Context(), names, checkWaiting)
	if err != nil {
		return err
	}
	if len(fleet) == 0 {
		fmt.Fprintln(out, "No removal is held.")
		return nil
	}
	for i := range fleet {
		printWaiting(out, &fleet[i])
	}
	if !c.yes && !confirm(cmd, "Approve what is shown?") {
		return errors.New("nothing was approved")
	}

	// The annotation has the IDs that were shown, so a change that has come since is not approved.
	for i := range fleet {
		approved := fleet[i].DeepCopy()
		metav1.SetMetaDataAnnotation(&approved.ObjectMeta, v1alpha1.ApproveRemovalAnnotation, approvalOf(approved))
		if failed := hub.Patch(cmd.Context(), approved, client.MergeFrom(&fleet[i])); failed != nil {
			err = errors.Join(err, fmt.Errorf("approving %s: %w", fleet[i].Key(), failed))
		} else {
			fmt.Fprintf(out, "Approved %s.\n", approved.Key())
		}
	}
	return err
}
