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
		Short: "Show what held removals and stalled waits put at stake, and approve them",
		Long: "Show what the removals and the waits of some FleetClusters put at stake, and approve them.\n" +
			"An approval is good for the change that is shown, and only once. On a terminal, the command asks first.",
		Example: "  fleetcluster approve prod-eu -n fleet\n  fleetcluster approve -l ring=canary -A --yes",
		RunE:    c.run,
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
	fleet, err := selection.ToApprove(cmd.Context())
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if len(fleet) == 0 {
		fmt.Fprintln(out, "No removal is held.")
		return nil
	}
	for _, fc := range fleet {
		approval.Print(out, &fc)
	}
	if !c.yes && !confirm(cmd, "Approve what is shown?") {
		return errors.New("nothing was approved")
	}

	var failures []error
	for _, fc := range fleet {
		if err := approval.Approve(cmd.Context(), selection.Hub, &fc); err != nil {
			failures = append(failures, err)
			continue
		}
		fmt.Fprintf(out, "Approved %s.\n", fc.Key())
	}
	return errors.Join(failures...)
}
