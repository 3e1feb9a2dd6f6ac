package importer

import (
	"maps"
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// carriedLabels returns the labels that the FleetCluster declares. Those of tools stay on the Secret, undeclared.
func carriedLabels(secret *corev1.Secret) map[string]string {
	carried := maps.Clone(secret.Labels)
	maps.DeleteFunc(carried, func(key, _ string) bool { return toolkeys.IsToolLabel(key) })
	return carried
}

// embeddedSecret matches a copy of a Secret, whose credential may be an older one that Redact does not know.
var embeddedSecret = regexp.MustCompile(`"(data|stringData)"\s*:|bearerToken|PRIVATE KEY`)

// carriedAnnotations returns the annotations that the FleetCluster declares, for templates to keep finding them.
func carriedAnnotations(secret *corev1.Secret) map[string]v1alpha1.AnnotationValue {
	carried := map[string]v1alpha1.AnnotationValue{}
	for key, value := range secret.Annotations {
		hasCredential := embeddedSecret.MatchString(value) || clustersecret.Redact(value, secret) != value
		if !toolkeys.IsToolAnnotation(key) && !hasCredential {
			carried[key] = v1alpha1.AnnotationValue(value)
		}
	}
	return carried
}
