package status

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// Values are what Argo CD has now under some keys. A key that it lacks is left out.
type Values map[string]string

// valuesOf takes a key for a label's, and else for an annotation's. The Secret is nil if there is none.
func valuesOf(keys []string, secret *corev1.Secret, fc *v1alpha1.FleetCluster, known redact.Known) Values {
	values := Values{}
	if secret == nil {
		return values
	}
	annotations := pick(secret.Annotations, keys)
	redact.HideValues(annotations, known.HiddenAnnotations(secret).Union(clustersecret.KeysFromSecrets(secret, fc)))
	labels := pick(secret.Labels, keys)
	redact.HideValues(labels, known.HiddenLabels(secret))

	maps.Copy(values, annotations)
	maps.Copy(values, labels)
	return values
}

func pick(all map[string]string, keys []string) map[string]string {
	picked := map[string]string{}
	for _, key := range keys {
		if value, found := all[key]; found {
			picked[key] = value
		}
	}
	return picked
}

// cell is empty for a key that Argo CD lacks.
func (v Values) cell(key string) string {
	value, found := v[key]
	switch {
	case v == nil:
		return notKnown
	case found && value == "":
		return `""`
	default:
		return shortLine(value)
	}
}

// credentials returns those of all the Secrets in sight, as any cluster's metadata can repeat one.
func (h *Hub) credentials() redact.Known {
	known := redact.Known{}
	for i := range h.Secrets {
		known.AddSecret(&h.Secrets[i])
	}
	return known
}
