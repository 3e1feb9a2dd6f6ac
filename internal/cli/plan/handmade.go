package plan

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
)

// planClusterSecrets plans the cluster Secrets that the manifests hold themselves.
func (r *run) planClusterSecrets(ctx context.Context) error {
	declaredIn := clusterNamespaces(r.input)
	// A Secret that has lost its secret-type label is found by its namespace.
	namespaces := slices.DeleteFunc(namespacesOf(maps.Keys(r.changes.Secrets)), func(namespace string) bool {
		return !slices.Contains(r.operatorsArgoCDs(), namespace)
	})
	if r.Base != nil {
		namespaces = append(namespaces, clusterNamespaces(r.Base)...)
	}
	for _, namespace := range distinct(append(namespaces, declaredIn...)) {
		argo, err := r.argoCD(ctx, namespace)
		if err != nil {
			return err
		}
		for name, live := range argo.before {
			key := types.NamespacedName{Namespace: namespace, Name: name}
			if r.input.Secrets[key] == nil && live.Annotations[v1alpha1.OwnerAnnotation] == "" && r.prunes(live, declaredIn) {
				argo.put(name, nil)
			}
		}
		for key, manifest := range r.changes.Secrets {
			if key.Namespace != namespace {
				continue
			}
			secret := appliedSecret(key, argo.before[key.Name], manifest)
			if r.dropsConfig(key) {
				delete(secret.Data, configKey)
			}
			if clustersecret.IsCluster(secret) {
				argo.put(key.Name, secret)
			} else {
				argo.put(key.Name, nil)
			}
		}
	}
	return nil
}

// reportClusterSecrets adds the changed Secrets that no FleetCluster has accounted for.
func (r *run) reportClusterSecrets(argo *argoCD) {
	for _, name := range distinct(slices.AppendSeq(slices.Collect(maps.Keys(argo.before)), maps.Keys(argo.after))) {
		if argo.reported[name] == nil && argo.before[name] != argo.after[name] {
			cluster := r.add(report.Cluster{})
			describeSecret(cluster, argo, name)
			cluster.Unknown = doubtAboutSecret(argo.before[name], argo.after[name])
		}
	}
}

const configKey = string(clustersecret.FieldConfig)

// dropsConfig reports whether the base tree declares a Secret's config, and the manifests do not.
func (r *run) dropsConfig(key types.NamespacedName) bool {
	if r.Base == nil || r.Base.Secrets[key] == nil || isFromSnapshot(r.Base.Secrets[key]) {
		return false
	}
	return r.Base.Secrets[key].Data[configKey] != nil && r.input.Secrets[key].Data[configKey] == nil
}

// doubtAboutSecret is for a hand-made one that Argo CD could not use as it stands. A tool may yet fill it in.
func doubtAboutSecret(before, after *corev1.Secret) string {
	isReadable := func(secret *corev1.Secret) bool {
		_, ok := clustersecret.ConfigOf(secret)
		return ok
	}
	switch {
	case after == nil:
		return ""
	case !isReadable(after) && (before == nil || isReadable(before)):
		return "Argo CD cannot parse its config, and every cluster generator then stops; " +
			"mend its JSON, or give plan the manifests as they are applied"
	case clustersecret.Server(after) == "" && (before == nil || clustersecret.Server(before) != ""):
		return "it has no server, so Argo CD cannot reach it; add one"
	default:
		return ""
	}
}
