package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"fleetcluster.dev/fleetcluster/internal/cli/approval"
)

type rejectCommand struct{ selectionFlags }

func newRejectCommand() *cobra.Command {
	var c rejectCommand
	cmd := &cobra.Command{
		Use:   "reject [NAME...]",
		Short: "End held or pending deletions, and keep the clusters in Argo CD",
		Long: "End the held or pending deletion of some FleetClusters as deletionPolicy: Orphan does.\n" +
			"They go, and their clusters stay in Argo CD. Apply them again to take their Secrets back.\n" +
			"Any other held removal, or a held update, is ended by reverting its change.",
		Example: "  fleetcluster reject prod-eu -n fleet\n  fleetcluster reject --all -n fleet",
		RunE:    c.run,
	}
	c.bind(cmd)
	return cmd
}

func (c *rejectCommand) run(cmd *cobra.Command, names []string) error {
	selection, err := c.selection(names)
	if err != nil {
		return err
	}
	fleet, err := selection.ToReject(cmd.Context())
	out := cmd.OutOrStdout()
	if len(fleet) == 0 && err == nil {
		fmt.Fprintln(out, "No deletion is held or pending.")
		return nil
	}

	failures := []error{err}
	for _, fc := range fleet {
		if err := approval.Reject(cmd.Context(), selection.Hub, fc); err != nil {
			failures = append(failures, err)
			continue
		}
		fmt.Fprintf(out, "Rejected the deletion of %s. "+
			"Its cluster stays in Argo CD; apply the FleetCluster again to manage it.\n", fc.Key())
	}
	return errors.Join(failures...)
}
