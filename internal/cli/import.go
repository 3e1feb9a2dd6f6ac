package cli

import (
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"fleetcluster.dev/fleetcluster/internal/cli/importer"
	"fleetcluster.dev/fleetcluster/internal/options"
)

// exitSkipped tells a script that some Secrets were not imported, though the others were.
const exitSkipped exitCode = 2

type importCommand struct {
	hub             hubFlags
	argocdNamespace string
	apply           bool
	showCredentials bool
}

func newImportCommand() *cobra.Command {
	var c importCommand
	cmd := &cobra.Command{
		Use:   "import [CLUSTER...]",
		Short: "Turn Argo CD's existing clusters into FleetClusters",
		Long: "Print a FleetCluster for each cluster in Argo CD that none manages, and the steps to its adoption.\n" +
			"CLUSTER is a name in Argo CD, or that of a Secret. Nothing is written without --apply, and nothing is overwritten.\n" +
			"A cluster that adoption would change is skipped, with the reason, and the exit code is then 2.",
		Example: "  fleetcluster import -n clusters > fleet.yaml\n  fleetcluster import -n clusters prod-eu --apply",
		RunE:    c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.argocdNamespace, "argocd-namespace", options.DefaultArgoCDNamespace,
		"the `NAMESPACE` of the Argo CD to import from")
	flags.BoolVar(&c.apply, "apply", false, "create the sources and the FleetClusters, and offer the Secrets for adoption")
	flags.BoolVar(&c.showCredentials, "show-credentials", false, "also print the source Secrets, which hold the credentials")
	c.hub.bind(cmd)
	return cmd
}

func (c *importCommand) run(cmd *cobra.Command, names []string) error {
	if err := checkNamespaces("--argocd-namespace", []string{c.argocdNamespace}); err != nil {
		return err
	}
	hub, err := c.hub.connect()
	if err != nil {
		return err
	}
	operators, err := deployedOperators(cmd.Context(), hub)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	im := importer.Importer{
		Hub:             hub,
		ArgoCDNamespace: c.argocdNamespace,
		Namespace:       hub.namespace,
		NamespaceChosen: c.hub.overrides.Context.Namespace != "",
		Apply:           c.apply,
		ShowCredentials: c.showCredentials,
		Manifests:       cmd.OutOrStdout(),
		Messages:        cmd.ErrOrStderr(),
		Program:         cmd.Root().DisplayName(),
	}
	for _, operator := range operators {
		im.OperatorDefaults = append(im.OperatorDefaults, operator.Rules.ArgoCDNamespaces[0])
	}
	skipped, err := im.Run(cmd.Context(), names)
	if skipped > 0 {
		return exitSkipped
	}
	return err
}
