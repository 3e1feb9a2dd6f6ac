// Package toolkeys knows the label and annotation keys that belong to tools, this operator among them.
package toolkeys

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/glob"
)

// IsTrackingLabel reports whether a deployment tool tracks what it made by a label.
// On an Argo CD Secret, such a label would get it pruned by whatever deploys the FleetCluster.
func IsTrackingLabel(key string) bool {
	return glob.Matches(key,
		v1alpha1.Prefix+"*",
		"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "applyset.kubernetes.io/*",
		"argocd.argoproj.io/instance", "applications.argoproj.io/*",
		"helm.sh/*", "*.toolkit.fluxcd.io/*", "tanka.dev/*", "kapp.k14s.io/*",
		"crossplane.io/*", "clusterctl.cluster.x-k8s.io/*",
	)
}

// IsDescribingLabel reports whether tools act on a label that a person may still have meant for the Secret.
func IsDescribingLabel(key string) bool {
	return glob.Matches(key, "app.kubernetes.io/part-of", "argocd.argoproj.io/*", "cluster.x-k8s.io/*")
}

// IsToolLabel reports whether a label on a cluster Secret belongs to a tool that deploys or writes such Secrets.
func IsToolLabel(key string) bool {
	return IsTrackingLabel(key) || IsDescribingLabel(key) || glob.Matches(key, "capi-to-argocd/*", "*.external-secrets.io/*")
}

// IsToolAnnotation reports whether an annotation on a cluster Secret belongs to a tool that deploys or writes such Secrets.
func IsToolAnnotation(key string) bool {
	return IsStateAnnotation(key) || glob.Matches(key,
		v1alpha1.Prefix+"*",
		"managed-by", "argocd.argoproj.io/*", "kubectl.kubernetes.io/*", "helm.sh/*", "*.external-secrets.io/*",
	)
}

// IsUnsafeAnnotation reports whether an annotation, copied to an Argo CD Secret, could get it pruned or its
// credential replicated, or could hold another Secret's data.
func IsUnsafeAnnotation(key string) bool {
	return IsStateAnnotation(key) || glob.Matches(key,
		v1alpha1.Prefix+"*",
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id", "argocd.argoproj.io/sync-*",
		"replicator.v1.mittwald.de/*", "reflector.v1.k8s.emberstack.com/*", "kubed.appscode.com/*",
	)
}

// IsStateAnnotation reports whether a tool keeps its state under a key. That can be a copy of the whole object.
func IsStateAnnotation(key string) bool {
	return strings.Contains(key, "/") && glob.Matches(key,
		v1alpha1.RecordAnnotation, v1alpha1.SetRecordAnnotation,
		"*/last-applied*", "meta.helm.sh/*", "*.toolkit.fluxcd.io/*", "kapp.k14s.io/*", "objectset.rio.cattle.io/*",
	)
}

// IsAddedOnApply reports whether a label or annotation is in no manifest, and an apply sets it again or leaves it alone.
func IsAddedOnApply(key string) bool {
	return glob.Matches(key,
		v1alpha1.OwnerAnnotation, v1alpha1.RecordAnnotation, corev1.LastAppliedConfigAnnotation,
		"app.kubernetes.io/instance", "app.kubernetes.io/managed-by",
		"argocd.argoproj.io/instance", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
		"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
		"meta.helm.sh/release-name", "meta.helm.sh/release-namespace",
	)
}
