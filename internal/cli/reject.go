package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

type rejectCommand struct{ removalSelection }

func newRejectCommand() *cobra.Command {
	var c rejectCommand
	cmd := &cobra.Command{
		Use:   "reject [NAME...]",
		Short: "End held deletions, and keep the clusters in Argo CD",
		Long: "End the held deletion of some FleetClusters as deletionPolicy: Orphan does. They go, and their clusters stay in Argo CD.\n" +
			"Apply them again to take their Secrets back. Any other held removal is ended by reverting its change.",
		Example: "  fleetcluster reject prod-eu -n fleet\n  fleetcluster reject --all -n fleet",
		RunE:    c.run,
	}
	c.bind(cmd.Flags())
	return cmd
}

func (c *rejectCommand) run(cmd *cobra.Command, names []string) error {
	out := cmd.OutOrStdout()
	hub, fleet, err := c.find(cmd.Context(), names, func(fc *v1alpha1.FleetCluster) error {
		if fc.DeletionTimestamp.IsZero() {
			return errors.New("is not being deleted; to end a held change, revert it")
		}
		if waitingRemoval(fc) == nil && meta.IsStatusConditionFalse(fc.Status.Conditions, v1alpha1.ConditionRegistered) {
			return errors.New("has left Argo CD already; to end its wait, use 'fleetcluster approve'")
		}
		return checkWaiting(fc)
	})
	if err != nil {
		return err
	}
	if len(fleet) == 0 {
		fmt.Fprintln(out, "No deletion is held.")
	}
	for i := range fleet {
		orphaned := fleet[i].DeepCopy()
		orphaned.Spec.DeletionPolicy = v1alpha1.DeletionPolicyOrphan
		if failed := hub.Patch(cmd.Context(), orphaned, client.MergeFrom(&fleet[i])); failed != nil {
			err = errors.Join(err, fmt.Errorf("rejecting %s: %w", fleet[i].Key(), failed))
		} else {
			fmt.Fprintf(out, "Rejected the deletion of %s. Its cluster stays in Argo CD; apply the FleetCluster again to manage it.\n", orphaned.Key())
		}
	}
	return err
}
