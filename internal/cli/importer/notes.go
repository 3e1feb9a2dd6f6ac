package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// upstreamOf returns the Cluster API kubeconfig Secret that capi2argo made a cluster Secret from.
func upstreamOf(secret *corev1.Secret) (types.NamespacedName, bool) {
	key := types.NamespacedName{
		Namespace: secret.Labels["capi-to-argocd/cluster-namespace"],
		Name:      secret.Labels["capi-to-argocd/cluster-secret-name"],
	}
	return key, key.Namespace != "" && key.Name != ""
}

func notes(request Request, proposal Proposal, current connection.Connection) []string {
	secret := request.Secret
	fc := proposal.FleetCluster
	all := otherManagers(secret)
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }

	if source, ok := fc.SourceKey(); ok && source.Namespace != fc.Namespace {
		add("Its source is in another namespace: add %s to the annotation %s of Secret %s.",
			fc.Namespace, v1alpha1.AllowedNamespacesAnnotation, source)
	}
	if upstream, ok := upstreamOf(secret); ok && request.Upstream == nil {
		add("Cluster API's Secret %s does not exist, so it cannot be the source.", upstream)
	}
	if until := current.Credential.Validity().Until; proposal.Source != nil && !until.IsZero() {
		add("Its credential expires at %s, and nothing renews the copy: put a new one in the source before then.",
			until.UTC().Format(time.RFC3339))
	}
	if fc.Spec.InCluster && !current.Credential.IsZero() {
		add("Argo CD ignores the credential that it has for its own cluster, and adoption drops it.")
	}
	undeclared := slices.DeleteFunc(slices.Sorted(maps.Keys(secret.Labels)), func(key string) bool {
		_, declared := fc.Labels[key]
		return declared || key == clustersecret.SecretTypeLabel || key == clustersecret.KubernetesVersionLabel
	})
	if len(undeclared) > 0 {
		add("These labels stay on the Secret, but are not declared: %s. If an ApplicationSet selects on one, add it to spec.labels.", strings.Join(undeclared, ", "))
	}
	return all
}

// otherManagers names each tool that may still write or delete a Secret, and how to release the Secret from it.
func otherManagers(secret *corev1.Secret) []string {
	var found []string
	for _, tool := range []struct{ name, key, release string }{
		{"capi2argo", "capi-to-argocd/owned", "stop it, or it will overwrite the Secret"},
		{"An Argo CD Application", "argocd.argoproj.io/tracking-id", releaseFromArgoCD},
		{"An Argo CD Application", "argocd.argoproj.io/instance", releaseFromArgoCD},
		{"An Argo CD Application", "app.kubernetes.io/instance", releaseFromArgoCD},
		{"Helm", "meta.helm.sh/release-name", "annotate it helm.sh/resource-policy=keep, then take it out of the release"},
		{"Flux", "kustomize.toolkit.fluxcd.io/name", "annotate it kustomize.toolkit.fluxcd.io/prune=disabled, then take it out of Git"},
	} {
		note := fmt.Sprintf("%s may still manage it: %s.", tool.name, tool.release)
		if secret.Labels[tool.key]+secret.Annotations[tool.key] != "" && !slices.Contains(found, note) {
			found = append(found, note)
		}
	}
	for _, owner := range secret.OwnerReferences {
		// Any other owner may stand for more than the Secret, such as the cluster itself.
		release := "have its controller let go of the Secret, then remove the Secret's ownerReferences"
		if owner.Kind == "ExternalSecret" || owner.Kind == "SealedSecret" {
			release = "delete that with --cascade=orphan"
		}
		found = append(found, fmt.Sprintf("%s %s owns it, and would take it along: %s.", owner.Kind, owner.Name, release))
	}
	for _, entry := range secret.ManagedFields {
		if strings.Contains(strings.ToLower(entry.Manager), "terraform") {
			return append(found, "Terraform may still manage it: use 'terraform state rm', then take it out of the configuration.")
		}
	}
	return found
}

const releaseFromArgoCD = "annotate it argocd.argoproj.io/sync-options=Prune=false,Delete=false, " +
	"take it out of Git, then remove its tracking label or annotation"
