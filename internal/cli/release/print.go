package release

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Question lists what is selected, and asks whether to release it.
func (s *Selection) Question() string {
	var question strings.Builder
	for _, set := range s.Sets {
		fmt.Fprintf(&question, "FleetClusterSet %s\n", set.Key())
	}
	for _, fc := range s.FleetClusters {
		fmt.Fprintf(&question, "FleetCluster %s\n", fc.Key())
	}
	question.WriteString("Delete these? Their clusters stay registered, but no credential is rotated any more.")
	return question.String()
}

// Print says what was released, and what a person now has to look after.
func (r Result) Print(out io.Writer) {
	for _, set := range r.Sets {
		fmt.Fprintf(out, "Deleted FleetClusterSet %s.\n", set)
	}
	for _, cluster := range r.Clusters {
		printCluster(out, cluster)
	}
}

func printCluster(out io.Writer, cluster Cluster) {
	fc := cluster.FleetCluster
	if len(cluster.Secrets) == 0 {
		fmt.Fprintf(out, "Released %s, which has no Argo CD Secret.\n", fc.Key())
	}
	var warnings []string
	for _, secret := range cluster.Secrets {
		fmt.Fprintf(out, "Released %s, and kept Secret %s/%s.\n", fc.Key(), secret.Namespace, secret.Name)
		warnings = append(warnings, warningsFor(&secret)...)
	}
	others := slices.DeleteFunc(slices.Clone(fc.Finalizers), func(finalizer string) bool { return finalizer == v1alpha1.Finalizer })
	if len(others) > 0 {
		warnings = append(warnings,
			fmt.Sprintf("The FleetCluster stays until the owners of the finalizers %s remove them.", problem.Names(others)))
	}
	for _, warning := range warnings {
		terminal.Line(out, "  ! %s", warning)
	}
}

// warningsFor says what will go wrong with a Secret that nothing manages.
func warningsFor(secret *corev1.Secret) (warnings []string) {
	connection, _ := clustersecret.ConnectionOf(secret) // One that cannot be read states no expiry.
	if validity := connection.Credential.Validity(); !validity.Until.IsZero() {
		expires := "expires"
		if validity.Expired(time.Now()) {
			expires = "expired"
		}
		warnings = append(warnings, fmt.Sprintf(
			"Its credential %s at %s, and nothing renews it now. Replace it, or create the FleetCluster again.",
			expires, validity.Until.UTC().Format(time.RFC3339)))
	}
	if drained := clustersecret.RecordOf(secret).Drained; len(drained) > 0 {
		warnings = append(warnings, fmt.Sprintf("A drain had taken off the labels %s, and they stay off.",
			problem.Names(drained)))
	}
	if !secret.DeletionTimestamp.IsZero() {
		warnings = append(warnings,
			"The Secret had been deleted already, and only its finalizers hold it. Copy it before they are removed.")
	}
	return warnings
}
