package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"

	"fleetcluster.dev/fleetcluster/internal/cli/argfile"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/review"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/cli/snapshot"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
	"fleetcluster.dev/fleetcluster/internal/discovery/producers"
)

var exitCodes = map[report.Verdict]exitCode{
	report.VerdictNoChange:         0,
	report.VerdictRefused:          1,
	report.VerdictChanges:          2,
	report.VerdictDeletesWorkloads: 3,
	report.VerdictUnknown:          4,
	report.VerdictRemoves:          5,
}

type planCommand struct {
	hub              hubFlags
	operator         *operatorFlags
	paths, basePaths []string
	repos, baseRepos []string
	snapshotPath     string
	argoCDVersion    string
	emitTo           string
	prune            bool
	output           outputFormat
}

func newPlanCommand() *cobra.Command {
	c := planCommand{operator: newOperatorFlags()}
	cmd := &cobra.Command{
		Use:   "plan -f PATH",
		Short: "Show what changed manifests would do to registrations and workloads",
		Long: "Compare FleetClusters, inventory ConfigMaps, cluster Secrets and ApplicationSets with the live hub, " +
			"or with the manifests in --base, a --snapshot of the hub, or both. Nothing is written to the hub.\n\n" +
			"Exit codes:\n" +
			"  0  no change\n" +
			"  1  an error, or a change that the operator would refuse\n" +
			"  2  changes\n" +
			"  3  workloads would be deleted\n" +
			"  4  cannot tell\n" +
			"  5  Applications or clusters are removed, though no workload is deleted\n\n" +
			"On a hub, you must be able to list FleetClusters and the Secrets in Argo CD's namespace, and to get inventories. " +
			"Any other permission that is missing, and that matters, gives exit code 4.\n\n" +
			"The operator's flags are read from its Deployment or from the snapshot, unless you give any of them here.",
		Example: "  kubectl kustomize . | fleetcluster plan -f - --prune\n" +
			"  fleetcluster plan --snapshot snapshot.yaml --base before.yaml -f after.yaml -o markdown",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	flags := cmd.Flags()
	c.output.bind(cmd, "markdown")
	flags.AddFlagSet(c.operator.flags)
	flags.StringArrayVarP(&c.paths, "filename", "f", nil, "a file or a folder of manifests, or - for standard input (repeatable)")
	flags.StringArrayVar(&c.basePaths, "base", nil, "compare with the manifests in `PATH`, and use no hub (repeatable)")
	flags.StringVar(&c.snapshotPath, "snapshot", "", "take the hub from the `FILE` that 'fleetcluster snapshot' wrote")
	flags.BoolVar(&c.prune, "prune", false,
		"plan the deletion of what the manifests lack, in the namespaces where they have others of the kind "+
			"(default: on with --base, and for all)")
	flags.StringArrayVar(&c.repos, "repo", nil,
		"`URL=DIR` of a checkout, after the change, of a repository that Git generators read (repeatable)")
	flags.StringArrayVar(&c.baseRepos, "base-repo", nil,
		"`URL=DIR` of a checkout of that repository before the change (repeatable)")
	flags.StringVar(&c.argoCDVersion, "argocd-version", "", "the `VERSION` of Argo CD, such as 3.4 (default: evaluate for each)")
	flags.StringVar(&c.emitTo, "emit", "",
		"write the affected Applications, before and after, and the cluster Secrets without credentials to `DIR`")
	c.hub.bind(cmd)
	return cmd
}

func (c *planCommand) run(cmd *cobra.Command) error {
	// A plan is short, and most of what it allocates is garbage at once. It is cheaper to collect seldom.
	defer debug.SetGCPercent(debug.SetGCPercent(300))
	result, err := c.plan(cmd)
	if err != nil {
		return errors.New(terminal.Printable(err.Error())) // It can name what is in the manifests.
	}
	write := review.WriteText
	if c.output.name == "markdown" {
		write = review.WriteMarkdown
	}
	text := func(out io.Writer) error { return write(out, result) }
	if err := c.output.print(cmd.OutOrStdout(), result, text); err != nil {
		return err
	}
	return exitCodes[result.Verdict]
}

func (c *planCommand) plan(cmd *cobra.Command) (report.Report, error) {
	if len(c.paths) == 0 {
		return report.Report{}, errors.New("name the manifests with -f PATH, or -f - for standard input")
	}
	planner := plan.Planner{Prune: c.prune, EmitTo: c.emitTo}
	if c.argoCDVersion != "" {
		version, err := utilversion.ParseGeneric(c.argoCDVersion)
		if err != nil {
			return report.Report{}, fmt.Errorf("--argocd-version=%q is not a version; give one such as 3.4 or v3.4.2",
				c.argoCDVersion)
		}
		planner.ArgoCDVersion = version
	}
	var checkouts plan.Checkouts
	defer checkouts.Close()
	if err := checkouts.Open(&planner, c.repos, c.baseRepos); err != nil {
		return report.Report{}, err
	}

	load := c.loadWithHub
	if len(c.basePaths) > 0 || cmd.Flags().Changed("snapshot") {
		load = c.loadWithoutHub
	}
	manifests, err := load(cmd, &planner)
	if err != nil {
		return report.Report{}, err
	}
	return planner.Plan(cmd.Context(), manifests)
}

func (c *planCommand) loadWithHub(cmd *cobra.Command, planner *plan.Planner) (*tree.Manifests, error) {
	hub, err := c.hub.connect()
	if err != nil {
		return nil, err
	}
	manifests := tree.New(hub.namespace)
	if err := manifests.Read(cmd.InOrStdin(), c.paths); err != nil {
		return nil, err
	}
	planner.Hub, err = hub.forPlan()
	if err != nil {
		return nil, err
	}
	planner.Operators, err = c.operator.withHub(cmd.Context(), hub)
	return manifests, err
}

func (h *hub) forPlan() (*plan.Hub, error) {
	raw, err := discovery.NewDiscoveryClientForConfig(h.config)
	if err != nil {
		return nil, err
	}
	producerHub, err := producers.NewHub(h.config)
	if err != nil {
		return nil, err
	}
	return &plan.Hub{Reader: h, Raw: raw.RESTClient(), Producers: producerHub}, nil
}

// loadWithoutHub reads no kubeconfig, not even for its namespace.
func (c *planCommand) loadWithoutHub(cmd *cobra.Command, planner *plan.Planner) (*tree.Manifests, error) {
	if slices.Contains(c.paths, argfile.Stdin) && slices.Contains(c.basePaths, argfile.Stdin) {
		return nil, errors.New("only one of -f and --base can be standard input; put the other in a file")
	}
	var err error
	if cmd.Flags().Changed("snapshot") {
		planner.Snapshot, err = c.readSnapshot(cmd)
		if err != nil {
			return nil, fmt.Errorf("--snapshot: %w", err)
		}
	}
	planner.Operators, err = c.operator.withSnapshot(planner.Snapshot)
	if err != nil {
		return nil, err
	}
	manifests := tree.New(cmp.Or(c.hub.overrides.Context.Namespace, metav1.NamespaceDefault))
	if len(c.basePaths) > 0 {
		planner.Prune = c.prune || !cmd.Flags().Changed("prune")
		planner.Base = manifests
		if err := planner.Base.ReadTree(cmd.InOrStdin(), c.basePaths); err != nil {
			return nil, err
		}
		manifests = planner.Base.Successor()
	}
	return manifests, manifests.ReadTree(cmd.InOrStdin(), c.paths)
}

func (c *planCommand) readSnapshot(cmd *cobra.Command) (*plan.Snapshot, error) {
	if c.snapshotPath == argfile.Stdin && slices.Contains(slices.Concat(c.paths, c.basePaths), argfile.Stdin) {
		return nil, errors.New("the manifests are standard input already; put one of the two in a file")
	}
	return snapshot.Read(cmd.Context(), cmd.InOrStdin(), c.snapshotPath)
}
