package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/fleetstatus"
	"fleetcluster.dev/fleetcluster/internal/cli/release"
	"fleetcluster.dev/fleetcluster/internal/problem"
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
			"A set is released with all its FleetClusters. The operator need not run. On a terminal, the command asks first.",
		Example: "  fleetcluster release prod-eu -n fleet\n  fleetcluster release --all -A",
		RunE:    c.run,
	}
	flags := cmd.Flags()
	c.hub.bind(flags)
	flags.BoolVar(&c.all, "all", false, "take every FleetCluster and set in the namespace")
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "with --all, look in every namespace")
	flags.BoolVarP(&c.yes, "yes", "y", false, "do not ask first")
	flags.StringVar(&c.argoCDNamespace, "argocd-namespace", defaultArgoCDNamespace,
		"where to look for the Secret of a FleetCluster whose spec and status name no Argo CD")
	return cmd
}

func (c *releaseCommand) run(cmd *cobra.Command, names []string) error {
	if c.all == (len(names) > 0) {
		return errors.New("either name the FleetClusters and sets, or give --all")
	}
	if c.allNamespaces && !c.all {
		return errors.New("names are within one namespace; use --namespace in place of --all-namespaces")
	}
	hub, err := c.hub.connect()
	if err != nil {
		return err
	}
	namespace, where := hub.namespace, "Namespace "+hub.namespace
	if c.allNamespaces {
		namespace, where = "", "The hub"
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
	if !c.yes && !confirmRelease(cmd, selection) {
		return errors.New("nothing was released")
	}

	result, err := release.Releaser{Hub: hub, ArgoCDNamespace: c.argoCDNamespace}.Release(cmd.Context(), selection)
	for _, set := range result.Sets {
		fmt.Fprintf(out, "Deleted FleetClusterSet %s.\n", set)
	}
	for _, cluster := range result.Clusters {
		printReleased(out, cluster)
	}
	return err
}

func confirmRelease(cmd *cobra.Command, selection *release.Selection) bool {
	var question strings.Builder
	for _, set := range selection.Sets {
		fmt.Fprintf(&question, "FleetClusterSet %s\n", set.Key())
	}
	for _, fc := range selection.FleetClusters {
		fmt.Fprintf(&question, "FleetCluster %s\n", fc.Key())
	}
	question.WriteString("Delete these? Their clusters stay registered, but no credential is rotated any more.")
	return confirm(cmd, question.String())
}

func printReleased(out io.Writer, cluster release.Cluster) {
	fc := cluster.FleetCluster
	if len(cluster.Secrets) == 0 {
		fmt.Fprintf(out, "Released %s, which has no Argo CD Secret.\n", fc.Key())
	}
	var warnings []string
	for _, secret := range cluster.Secrets {
		fmt.Fprintf(out, "Released %s, and kept Secret %s/%s.\n", fc.Key(), secret.Namespace, secret.Name)
		warnings = append(warnings, releaseWarnings(&secret)...)
	}
	others := slices.DeleteFunc(slices.Clone(fc.Finalizers), func(finalizer string) bool { return finalizer == v1alpha1.Finalizer })
	if len(others) > 0 {
		warnings = append(warnings, fmt.Sprintf("The FleetCluster stays until the owners of the finalizers %s remove them.", problem.Names(others)))
	}
	for _, warning := range warnings {
		fmt.Fprintf(out, "  ! %s\n", fleetstatus.Printable(warning))
	}
}

// releaseWarnings says what will go wrong with a Secret that nothing manages.
func releaseWarnings(secret *corev1.Secret) (warnings []string) {
	connection, _ := clustersecret.ConnectionOf(secret) // One that cannot be read states no expiry.
	if validity := connection.Credential.Validity(); !validity.Until.IsZero() {
		expires := "expires"
		if validity.Expired(time.Now()) {
			expires = "expired"
		}
		warnings = append(warnings, fmt.Sprintf("Its credential %s at %s, and nothing renews it now. Replace it, or create the FleetCluster again.",
			expires, validity.Until.UTC().Format(time.RFC3339)))
	}
	if drained := clustersecret.RecordOf(secret).Drained; len(drained) > 0 {
		warnings = append(warnings, fmt.Sprintf("A drain had taken off the labels %s, and they stay off.", problem.Names(drained)))
	}
	if !secret.DeletionTimestamp.IsZero() {
		warnings = append(warnings, "The Secret had been deleted already, and only its finalizers hold it. Copy it before they are removed.")
	}
	return warnings
}
