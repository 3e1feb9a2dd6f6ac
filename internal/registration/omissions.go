package registration

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// omissions names what the inputs have, and the Secret does not get.
func (c *cluster) omissions(secret *corev1.Secret) []string {
	omissions := slices.Concat(c.Inputs.SourceOmissions, c.Inputs.Inventory.Omissions)
	if keys := c.uncopiedLabels(); len(keys) > 0 {
		omissions = append(omissions, fmt.Sprintf(
			"metadata.labels does not pass on %s; to have that on the Secret, put it in spec.labels", problem.Names(keys)))
	}
	if keys := c.unknownConfigKeys(secret); len(keys) > 0 {
		omissions = append(omissions, fmt.Sprintf(
			"the Secret's config has %s, which the next change of the connection drops", problem.Names(keys)))
	}
	return omissions
}

// uncopiedLabels are those of metadata.labels that stay behind, though a person may have meant them for the Secret.
func (c *cluster) uncopiedLabels() []string {
	var keys []string
	for key := range c.FleetCluster.Labels {
		_, declared := c.FleetCluster.Spec.Labels[key]
		expected := declared || key == clustersecret.SecretTypeLabel || toolkeys.IsTrackingLabel(key) || c.rules.ignoresLabel(key)
		if toolkeys.IsDescribingLabel(key) && !expected {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *cluster) unknownConfigKeys(secret *corev1.Secret) []string {
	// A config that has just been rendered has no such key.
	if secret == nil || c.Current == nil || clustersecret.Changes(c.Current, secret).Has(clustersecret.FieldConfig) {
		return nil
	}
	return clustersecret.UnknownConfigKeys(secret)
}
