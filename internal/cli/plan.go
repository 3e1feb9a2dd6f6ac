package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"

	"fleetcluster.dev/fleetcluster/internal/plan"
)

const maxManifestBytes = 64 << 20

var exitCodes = map[plan.Verdict]exitCode{
	plan.VerdictNoChange: 0, plan.VerdictRefused: 1, plan.VerdictChanges: 2, plan.VerdictDeletesWorkloads: 3, plan.VerdictUnknown: 4,
}

type planCommand struct {
	hub      hubFlags
	operator operatorFlags
	paths    []string
	prune    bool
	output   outputFormat
}

func newPlanCommand() *cobra.Command {
	var c planCommand
	cmd := &cobra.Command{
		Use:   "plan -f PATH",
		Short: "Show what changed manifests would do to registrations and workloads",
		Long: "Compare FleetClusters, inventory ConfigMaps and ApplicationSets with the live hub. Nothing is written.\n\n" +
			"Exit codes: 0 no change, 2 changes, 3 workloads would be deleted, 4 cannot tell, 1 an error or a refused change.\n\n" +
			"The operator's flags are read from its Deployment, unless you give any of them here.",
		Example: "  kubectl kustomize . | fleetcluster plan -f - --prune",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	flags := cmd.Flags()
	c.hub.bind(flags)
	c.output.bind(cmd)
	flags.AddFlagSet(c.operator.bind())
	flags.StringArrayVarP(&c.paths, "filename", "f", nil, "a file or a folder of manifests, or - for standard input (repeatable)")
	flags.BoolVar(&c.prune, "prune", false,
		"plan the deletion of the FleetClusters and ApplicationSets that the manifests lack, in the namespaces where they have others of the kind")
	return cmd
}

func (c *planCommand) run(cmd *cobra.Command) error {
	if len(c.paths) == 0 {
		return errors.New("name the manifests with -f PATH, or -f - for standard input")
	}
	hub, err := c.hub.connect()
	if err != nil {
		return err
	}
	manifests := &plan.Manifests{Namespace: hub.namespace}
	for _, path := range c.paths {
		if err := addManifests(manifests, cmd.InOrStdin(), path); err != nil {
			return err
		}
	}
	if manifests.IsEmpty() {
		// In a pipeline, that is a failed kustomize. It must not pass for "no change".
		return errors.New("the input has no FleetCluster, ConfigMap, Secret or ApplicationSet; check the path, or the command that feeds it")
	}

	raw, err := discovery.NewDiscoveryClientForConfig(hub.config)
	if err != nil {
		return err
	}
	operators, err := c.operator.resolve(cmd.Context(), hub)
	if err != nil {
		return err
	}
	report, err := plan.Planner{Hub: hub, Raw: raw.RESTClient(), Operators: operators, Prune: c.prune}.Plan(cmd.Context(), manifests)
	if err != nil {
		return err
	}
	if err := printAs(cmd.OutOrStdout(), c.output, report, printPlan); err != nil {
		return err
	}
	return exitCodes[report.Verdict]
}

func addManifests(manifests *plan.Manifests, stdin io.Reader, root string) error {
	add := func(path string) error {
		file, err := readFile(stdin, path, maxManifestBytes)
		if err != nil {
			return err
		}
		if err := manifests.Add(file); err != nil {
			return fmt.Errorf("%s: %w", displayName(path), err)
		}
		return nil
	}
	if root == "-" {
		return add(root)
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !entry.IsDir() && (path == root || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))):
			return add(path)
		default:
			return nil
		}
	})
}
