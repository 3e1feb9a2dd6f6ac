package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"fleetcluster.dev/fleetcluster/internal/cli/approval"
)

type approveCommand struct {
	selectionFlags
	yes bool
}

func newApproveCommand() *cobra.Command {
	var c approveCommand
	cmd := &cobra.Command{
		Use:   "approve [NAME...]",
		Short: "Show what held removals, stalled waits and failed updates put at stake, and approve them",
		Long: "Show what the removals, the waits and the failed updates of some FleetClusters put at stake, and approve them.\n" +
			"The approval of a removal or a wait is good for the change that is shown, and only once.\n" +
			"That of a failed update accepts its result on every cluster, for the rest of the rollout.\n" +
			"On a terminal, the command asks first.",
		Example: "  fleetcluster approve prod-eu -n fleet\n  fleetcluster approve -l ring=canary -A --yes\n" +
			"  fleetcluster approve -A --id 3fa9c2d17b04",
		RunE: c.run,
	}
	c.bind(cmd)
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask first")
	return cmd
}

func (c *approveCommand) run(cmd *cobra.Command, names []string) error {
	selection, err := c.selection(names)
	if err != nil {
		return err
	}
	approvals, err := selection.ToApprove(cmd.Context())
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if len(approvals) == 0 {
		fmt.Fprintln(out, "No removal is held, and no update has failed.")
		return nil
	}
	approval.Print(out, approvals)
	if !c.yes && !confirm(cmd, "Approve what is shown?") {
		return errors.New("nothing was approved")
	}

	var failures []error
	for _, each := range approvals {
		if err := each.Grant(cmd.Context(), selection.Hub); err != nil {
			failures = append(failures, err)
			continue
		}
		fmt.Fprintf(out, "Approved %s.\n", each.FleetCluster.Key())
	}
	return errors.Join(failures...)
}
