package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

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
	columns          status.Columns
	wait             time.Duration
	argocdNamespaces []string
	output           outputFormat
}

func newStatusCommand() *cobra.Command {
	var c statusCommand
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show the fleet, worst first, or explain one cluster",
		Long: "Show the FleetClusters and their sets, worst first, with the fix for each problem; the rollouts that are under way;\n" +
			"the clusters in Argo CD that no FleetCluster manages; and what is held, with the commands that answer it.\n" +
			"Given a NAME, explain one: its source and login, its labels and annotations with their origins,\n" +
			"its waves and updates, what targets it, and what is held.\n" +
			"It writes nothing, and shows no credential.",
		Example: "  fleetcluster status -A\n  fleetcluster status prod-eu -n clusters\n  fleetcluster status -A -l env=prod --check\n" +
			"  fleetcluster status -A --applications --show workloads.cilium\n  fleetcluster status -A -l ring=canary --wait 15m",
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	c.output.bind(cmd)
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVarP(&c.selector, "selector", "l", "", "show the clusters whose labels, from any origin, match `SELECTOR`")
	flags.BoolVar(&c.check, "check", false, "exit with 2 if a problem is shown, or --selector matches no cluster")
	flags.BoolVar(&c.columns.Applications, "applications", false,
		"count each cluster's Applications by health, and take it for a problem unless they have settled well")
	flags.DurationVar(&c.wait, "wait", 0, "wait up to `DURATION` for --applications --check to pass, unless a removal is held or an update fails; implies both")
	flags.StringSliceVar(&c.columns.Keys, "show", nil, "add a column with Argo CD's value of each label or annotation `KEY,...`")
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
	if err := checkKeys(c.columns.Keys); err != nil {
		return err
	}
	if c.wait < 0 {
		return errors.New("--wait: give a duration that is not negative, such as 15m")
	}
	if cmd.Flags().Changed("wait") {
		c.columns.Applications = true
		c.check = true
	}
	hub, err := c.hub.connect()
	if err != nil {
		return err
	}
	query := status.Query{
		Reader:           hub,
		Config:           hub.config,
		FindOperators:    func(ctx context.Context) ([]status.Operator, error) { return operatorsForStatus(ctx, hub) },
		Scope:            status.Scope{Namespace: hub.namespace, Selector: selector, Program: cmd.Root().DisplayName(), HubArgs: c.hub.args()},
		ArgoCDNamespaces: c.argocdNamespaces,
		Columns:          c.columns,
	}
	if c.allNamespaces {
		query.Namespace = metav1.NamespaceAll
	}
	look := func(ctx context.Context) (status.Result, error) {
		query.Now = time.Now()
		if len(names) > 0 {
			return query.Cluster(ctx, names[0])
		}
		return query.Fleet(ctx)
	}
	result, err := c.await(cmd, look)
	if err != nil {
		return err
	}
	return c.print(cmd, result, query.Now)
}

// checkKeys takes the syntax of an annotation's key, which is that of a label's in any case.
func checkKeys(keys []string) error {
	for _, key := range keys {
		if len(validation.IsQualifiedName(strings.ToLower(key))) > 0 {
			return fmt.Errorf("--show: %q is not the key of a label or an annotation; "+
				"give whole keys, such as env,example.com/version", key)
		}
	}
	return nil
}

// await looks once, unless there is a time to wait.
func (c *statusCommand) await(cmd *cobra.Command, look func(context.Context) (status.Result, error)) (status.Result, error) {
	if c.wait == 0 {
		return look(cmd.Context())
	}
	progress := terminal.Progress{Out: cmd.ErrOrStderr()}
	defer progress.Clear()
	began := time.Now()
	return status.Wait(cmd.Context(), c.wait, look, func(lacking string) {
		progress.Show(fmt.Sprintf("[%s] %s", time.Since(began).Round(time.Second), lacking))
	})
}

// print gives --check its exit code. Warnings come before the text, which ends with what to do. The other formats hold them.
func (c *statusCommand) print(cmd *cobra.Command, result status.Result, now time.Time) error {
	text := func(out io.Writer) error { return result.WriteText(out, now) }
	if c.output.name == "" {
		for _, warning := range result.AllWarnings() {
			terminal.Line(cmd.ErrOrStderr(), "Warning: %s", warning)
		}
	}
	if err := c.output.print(cmd.OutOrStdout(), result, text); err != nil {
		return err
	}
	switch {
	case !c.check || !result.HasProblem():
		return nil
	case c.wait > 0 && result.NeedsPermission():
		terminal.Line(cmd.ErrOrStderr(), "Stopped waiting, as you may not read all that it takes to tell.")
	case c.wait > 0 && result.BlockedBy() != "":
		terminal.Line(cmd.ErrOrStderr(), "Stopped waiting: %s", result.BlockedBy())
	case c.wait > 0:
		terminal.Line(cmd.ErrOrStderr(), "Not settled after %s: %s", c.wait, result.Lacking())
	}
	return exitProblem
}
