package registration

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// reportOmissions names what the inputs have, and the Secret does not get.
func (d *decider) reportOmissions() {
	d.Omissions = slices.Concat(d.Inputs.SourceOmissions, d.Inputs.Inventory.Omissions)
	fc := d.FleetCluster
	uncopied := slices.DeleteFunc(slices.Collect(maps.Keys(fc.Labels)), func(key string) bool {
		_, declared := fc.Spec.Labels[key]
		return declared || key == clustersecret.SecretTypeLabel || !matchesPath(key, describingLabels) || matchesPath(key, trackingLabels) || matchesPath(key, d.IgnoreLabels)
	})
	if len(uncopied) > 0 {
		d.Omissions = append(d.Omissions, fmt.Sprintf("metadata.labels does not pass on %s; to have that on the Secret, put it in spec.labels", problem.Names(uncopied)))
	}
	d.reportUnknownConfig(d.Secret)
}

func (d *decider) reportUnknownConfig(secret *corev1.Secret) {
	// A config that has just been rendered has no such key.
	if secret == nil || d.Current == nil || slices.Contains(clustersecret.Changes(d.Current, secret), "config") {
		return
	}
	if unknown := clustersecret.UnknownConfigKeys(secret); len(unknown) > 0 {
		d.Omissions = append(d.Omissions, fmt.Sprintf("the Secret's config has %s, which the next change of the connection drops", problem.Names(unknown)))
	}
}
