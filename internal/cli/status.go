package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/internal/cli/status"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// exitProblem tells a script that --check has found a problem, as against failing to look.
const exitProblem exitCode = 2

type statusCommand struct {
	hub              hubFlags
	allNamespaces    bool
	selector         string
	check            bool
	argocdNamespaces []string
	output           outputFormat
}

func newStatusCommand() *cobra.Command {
	var c statusCommand
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show the fleet, worst first, or explain one cluster",
		Long: "Show the FleetClusters, worst first, with the fix for each problem, and the clusters in Argo CD that none of them manages.\n" +
			"Given a NAME, explain one: its source and login, its labels and annotations with their origins,\n" +
			"what targets it, and what is held.\n" +
			"It writes nothing, and shows no credential.",
		Example: "  fleetcluster status -A\n  fleetcluster status prod-eu -n clusters\n  fleetcluster status -A -l env=prod --check",
		Args:    cobra.MaximumNArgs(1),
		RunE:    c.run,
	}
	flags := cmd.Flags()
	c.output.bind(cmd)
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVarP(&c.selector, "selector", "l", "", "show the clusters whose labels, from any origin, match `SELECTOR`")
	flags.BoolVar(&c.check, "check", false, "exit with 2 if a cluster that is shown has a problem")
	flags.StringSliceVar(&c.argocdNamespaces, "argocd-namespace", nil,
		"look for unmanaged clusters in `NAMESPACE` (repeatable; default: where the FleetClusters are registered, else argocd)")
	c.hub.bind(cmd)
	return cmd
}

func (c *statusCommand) run(cmd *cobra.Command, names []string) error {
	selector, err := labels.Parse(c.selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	if len(names) > 0 && c.selector != "" {
		return errors.New("either name a FleetCluster, or give --selector")
	}
	if err := checkNamespaces("--argocd-namespace", c.argocdNamespaces); err != nil {
		return err
	}
	hub, err := c.hub.connect()
	if err != nil {
		return err
	}
	query := status.Query{
		Reader:           hub,
		Config:           hub.config,
		Namespace:        hub.namespace,
		AllNamespaces:    c.allNamespaces,
		ArgoCDNamespaces: c.argocdNamespaces,
		Program:          cmd.Root().DisplayName(),
		Now:              time.Now(),
	}
	if len(names) > 0 {
		return c.showCluster(cmd, query, names[0])
	}
	return c.showFleet(cmd, query, selector)
}

func (c *statusCommand) showCluster(cmd *cobra.Command, query status.Query, name string) error {
	detail, err := query.Cluster(cmd.Context(), name)
	if err != nil {
		return err
	}
	text := func(out io.Writer) error { return detail.WriteText(out, query.Now) }
	if err := c.output.print(cmd.OutOrStdout(), detail, text); err != nil {
		return err
	}
	return c.finish(cmd, detail.Warnings, detail.State != status.Healthy)
}

func (c *statusCommand) showFleet(cmd *cobra.Command, query status.Query, selector labels.Selector) error {
	report, err := query.Fleet(cmd.Context(), selector)
	if err != nil {
		return err
	}
	text := func(out io.Writer) error { return report.WriteText(out, query.Now) }
	if err := c.output.print(cmd.OutOrStdout(), report, text); err != nil {
		return err
	}
	return c.finish(cmd, report.Warnings, report.HasProblem())
}

// finish adds the warnings to text, as the other formats hold them, and gives --check its exit code.
func (c *statusCommand) finish(cmd *cobra.Command, warnings []string, hasProblem bool) error {
	if c.output.name == "" {
		for _, warning := range warnings {
			terminal.Line(cmd.ErrOrStderr(), "Warning: %s", warning)
		}
	}
	if c.check && hasProblem {
		return exitProblem
	}
	return nil
}
