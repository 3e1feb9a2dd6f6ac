package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/fleetstatus"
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
			"Given a NAME, explain one: its source and login, its labels, what targets it, and what is held.\n" +
			"It writes nothing, and shows no credential.",
		Example: "  fleetcluster status -A\n  fleetcluster status prod-eu -n clusters\n  fleetcluster status -A -l env=prod --check",
		Args:    cobra.MaximumNArgs(1),
		RunE:    c.run,
	}
	flags := cmd.Flags()
	c.hub.bind(flags)
	c.output.bind(cmd)
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVarP(&c.selector, "selector", "l", "", "show the clusters whose labels, from any origin, match `SELECTOR`")
	flags.BoolVar(&c.check, "check", false, "exit with 2 if a cluster that is shown has a problem")
	flags.StringSliceVar(&c.argocdNamespaces, "argocd-namespace", nil,
		"look for unmanaged clusters in `NAMESPACE` (repeatable; default: where the FleetClusters are registered, else argocd)")
	return cmd
}

func (c *statusCommand) run(cmd *cobra.Command, names []string) error {
	selector, err := labels.Parse(c.selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	} else if len(names) > 0 && c.selector != "" {
		return errors.New("either name a FleetCluster, or give --selector")
	} else if err := checkNamespaces("--argocd-namespace", c.argocdNamespaces); err != nil {
		return err
	}
	hub, err := c.hub.connect()
	if err != nil {
		return err
	}
	observed, err := listFleetClusters(cmd.Context(), hub)
	if err != nil {
		return err
	}
	if c.allNamespaces {
		if hub.namespace = ""; observed.OnlyNamespace != "" {
			return errors.New("you may not list FleetClusters in all namespaces; use --namespace in place of --all-namespaces")
		}
	}
	if len(names) > 0 {
		return c.showOne(cmd, hub, observed, names[0])
	}
	return c.showFleet(cmd, hub, observed, selector)
}

func (c *statusCommand) showOne(cmd *cobra.Command, hub *hub, observed fleetstatus.Hub, name string) error {
	fc, err := findByName(observed.FleetClusters, hub.namespace, name)
	if err != nil {
		return err
	}
	now := time.Now()
	detail, err := explain(cmd.Context(), hub, observed, fc, now)
	if err != nil {
		return err
	}
	err = printAs(cmd.OutOrStdout(), c.output, detail, func(out io.Writer, detail fleetstatus.Detail) error { return detail.WriteText(out, now) })
	return c.finish(cmd, err, detail.Warnings, detail.State != fleetstatus.Healthy)
}

func (c *statusCommand) showFleet(cmd *cobra.Command, hub *hub, observed fleetstatus.Hub, selector labels.Selector) error {
	var warnings []string
	for _, argoCD := range c.argoCDs(observed.FleetClusters) {
		if permitted, err := addClusterSecrets(cmd.Context(), hub, &observed, argoCD); err != nil {
			return err
		} else if !permitted && selector.Empty() {
			warnings = append(warnings, "you may not list Secrets in namespace "+argoCD+", so its unmanaged clusters are not shown")
		} else if !permitted {
			warnings = append(warnings, "you may not list Secrets in namespace "+argoCD+", so --selector sees no label from an inventory")
		}
	}
	now := time.Now()
	report := observed.Report(hub.namespace, selector, cmd.Root().DisplayName(), now)
	if others := len(observed.FleetClusters); len(report.Clusters) == 0 && !selector.Empty() {
		warnings = append(warnings, "no FleetCluster matches --selector")
	} else if len(report.Clusters) == 0 && others > 0 {
		warnings = append(warnings, fmt.Sprintf("namespace %s has no FleetCluster, but others have %d; add --all-namespaces", hub.namespace, others))
	}
	report.Warnings = warnings
	err := printAs(cmd.OutOrStdout(), c.output, report, func(out io.Writer, report fleetstatus.Report) error { return report.WriteText(out, now) })
	return c.finish(cmd, err, warnings, report.HasProblem())
}

// finish adds the warnings to text, as the other formats hold them, and gives --check its exit code.
func (c *statusCommand) finish(cmd *cobra.Command, printErr error, warnings []string, hasProblem bool) error {
	for i := 0; c.output.name == "" && i < len(warnings); i++ {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning:", warnings[i])
	}
	if printErr == nil && c.check && hasProblem {
		return exitProblem
	}
	return printErr
}

func (c *statusCommand) argoCDs(fleet []v1alpha1.FleetCluster) []string {
	if len(c.argocdNamespaces) > 0 {
		return c.argocdNamespaces
	}
	var namespaces []string
	for i := range fleet {
		if ref := fleet[i].Status.ArgoCDSecretRef; ref != nil && !slices.Contains(namespaces, ref.Namespace) {
			namespaces = append(namespaces, ref.Namespace)
		}
	}
	if len(namespaces) == 0 {
		return []string{defaultArgoCDNamespace}
	}
	slices.Sort(namespaces)
	return namespaces
}
