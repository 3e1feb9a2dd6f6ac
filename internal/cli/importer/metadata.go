package importer

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// carriedLabels returns the labels that the FleetCluster declares. Those of tools stay on the Secret, undeclared.
func carriedLabels(secret *corev1.Secret) map[string]string {
	return registration.Rules{IgnoreLabels: []string{"capi-to-argocd/*", "*.external-secrets.io/*"}}.CopiedLabels(secret.Labels)
}

// toolAnnotations are the keys under which tools keep their own state, which can include a copy of the whole Secret.
var toolAnnotations = []string{
	"managed-by", "argocd.argoproj.io/*", "kubectl.kubernetes.io/*", "helm.sh/*", "meta.helm.sh/*", "*.toolkit.fluxcd.io/*",
	"kapp.k14s.io/*", "objectset.rio.cattle.io/*", "*.external-secrets.io/*", "*/last-applied*", v1alpha1.Prefix + "*",
}

// embeddedSecret matches a copy of a Secret, whose credential may be an older one that Redact does not know.
var embeddedSecret = regexp.MustCompile(`"(data|stringData)"\s*:|bearerToken|PRIVATE KEY`)

// carriedAnnotations returns the annotations that the FleetCluster declares, for templates to keep finding them.
func carriedAnnotations(secret *corev1.Secret) map[string]v1alpha1.AnnotationValue {
	carried := map[string]v1alpha1.AnnotationValue{}
	for key, value := range secret.Annotations {
		if !glob.Matches(key, toolAnnotations...) && !embeddedSecret.MatchString(value) && clustersecret.Redact(value, secret) == value {
			carried[key] = v1alpha1.AnnotationValue(value)
		}
	}
	return carried
}
