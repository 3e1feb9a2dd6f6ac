package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/cli/snapshot"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

type snapshotCommand struct {
	hub      hubFlags
	operator *operatorFlags
}

func newSnapshotCommand() *cobra.Command {
	c := snapshotCommand{operator: newOperatorFlags()}
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Print what plan needs of the hub, without credentials",
		Long: "Print the whole hub's FleetClusters, FleetClusterSets and their objects, clusters, ApplicationSets and " +
			"settings, for 'plan --snapshot'. Nothing is written to the hub. The output has no credential, and the same " +
			"hub gives the same bytes, so it can be committed. A server is replaced by a short digest, " +
			"by which someone who guesses its address can confirm the guess.\n\n" +
			"You must be able to list:\n" +
			"  FleetClusters, FleetClusterSets and ConfigMaps, where the operator watches\n" +
			"  each set's kind, and Namespaces for a namespaceSelector\n" +
			"  ApplicationSets and Applications, across the hub or wherever Argo CD serves them\n" +
			"  Secrets and AppProjects in Argo CD's namespace, where you must also get argocd-cmd-params-cm\n" +
			"  Secrets in any other namespace with ApplicationSets\n" +
			"  Deployments, unless you give the operator's flags\n\n" +
			"The operator's flags are read from its Deployment, unless you give any of them here.",
		Example: "  fleetcluster snapshot > snapshot.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	cmd.Flags().AddFlagSet(c.operator.flags)
	c.hub.bind(cmd)
	cmd.Flags().Lookup("namespace").Usage = "has no effect, as a snapshot is of all that the operator watches"
	return cmd
}

func (c *snapshotCommand) run(cmd *cobra.Command) error {
	taken, err := c.take(cmd.Context())
	if err != nil {
		return errors.New(terminal.Printable(err.Error())) // It can name what is on the hub.
	}
	if len(taken.Operators) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning: the operator's Deployment was not found, so the snapshot lacks its flags; "+
			"if it has any, give them to this command")
	}
	return snapshot.Write(cmd.OutOrStdout(), taken)
}

func (c *snapshotCommand) take(ctx context.Context) (*plan.Snapshot, error) {
	hub, err := c.hub.connect()
	if err != nil {
		return nil, err
	}
	reader, err := hub.forPlan()
	if err != nil {
		return nil, err
	}
	operators, err := c.operator.withWholeHub(ctx, hub)
	if err != nil {
		return nil, err
	}
	return snapshot.Take(ctx, reader, operators)
}
