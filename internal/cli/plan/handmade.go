package plan

import (
	"context"
	"maps"
	"slices"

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
			if secret := appliedSecret(key, argo.before[key.Name], manifest); clustersecret.IsCluster(secret) {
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
			describeSecret(r.add(report.Cluster{}), argo, name)
		}
	}
}
