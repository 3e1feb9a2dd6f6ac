package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/internal/cli/release"
	"fleetcluster.dev/fleetcluster/internal/options"
)

type releaseCommand struct {
	hub             hubFlags
	all             bool
	allNamespaces   bool
	yes             bool
	argoCDNamespace string
}

func newReleaseCommand() *cobra.Command {
	var c releaseCommand
	cmd := &cobra.Command{
		Use:   "release NAME... | --all",
		Short: "Delete FleetClusters and sets, and keep their clusters registered",
		Long: "Delete FleetClusters and FleetClusterSets, and keep every Argo CD Secret, whatever their policy or state.\n" +
			"A set is released with all its FleetClusters. The operator need not run. On a terminal, the command asks first.\n" +
			"If a set and a FleetCluster have one name, write fleetclusterset/NAME or fleetcluster/NAME.\n\n" +
			"A FleetCluster of the same namespace and name takes a released Secret back. Until then, nothing rotates its credential.\n" +
			"Labels that a drain has taken off stay off, and a managed service account stays on its cluster.\n\n" +
			"You must be able to list, get, patch and delete FleetClusters, to list, get and delete sets,\n" +
			"and to list, get and patch the Secrets in Argo CD's namespace.",
		Example: "  fleetcluster release prod-eu -n fleet\n  fleetcluster release --all -A",
		RunE:    c.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.all, "all", false, "take every FleetCluster and set in the namespace")
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "with --all, look in every namespace")
	flags.BoolVarP(&c.yes, "yes", "y", false, "do not ask first")
	flags.StringVar(&c.argoCDNamespace, "argocd-namespace", options.DefaultArgoCDNamespace,
		"where to look for the Secret of a FleetCluster whose spec and status name no Argo CD")
	c.hub.bind(cmd)
	return cmd
}

func (c *releaseCommand) run(cmd *cobra.Command, names []string) error {
	if c.all == (len(names) > 0) {
		return errors.New("either name the FleetClusters and sets, or give --all")
	}
	if c.allNamespaces && !c.all {
		return errNamesInAllNamespaces
	}
	hub, err := c.hub.connect()
	if err != nil {
		return err
	}
	namespace := hub.namespace
	where := "Namespace " + hub.namespace
	if c.allNamespaces {
		namespace = metav1.NamespaceAll
		where = "The hub"
	}
	selection, err := release.Select(cmd.Context(), hub, namespace, names)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if len(selection.Sets)+len(selection.FleetClusters) == 0 {
		fmt.Fprintf(out, "%s has no FleetCluster or FleetClusterSet.\n", where)
		return nil
	}
	if !c.yes && !confirm(cmd, selection.Question()) {
		return errors.New("nothing was released")
	}

	releaser := release.Releaser{Hub: hub, ArgoCDNamespace: c.argoCDNamespace}
	result, err := releaser.Release(cmd.Context(), selection)
	result.Print(out)
	return err
}
