package cli

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/fleetstatus"
)

var errNoFleetClusterCRD = errors.New("the hub has no FleetCluster CRD; install the operator, or check --context")

// listFleetClusters lists the FleetClusters of all namespaces, as any may manage a Secret. If that is forbidden, it lists one namespace.
func listFleetClusters(ctx context.Context, hub *hub) (fleetstatus.Hub, error) {
	var observed fleetstatus.Hub
	var list v1alpha1.FleetClusterList
	err := hub.List(ctx, &list)
	if apierrors.IsForbidden(err) {
		observed.OnlyNamespace = hub.namespace
		err = hub.List(ctx, &list, client.InNamespace(hub.namespace))
	}
	switch {
	case meta.IsNoMatchError(err):
		return observed, errNoFleetClusterCRD
	case apierrors.IsForbidden(err):
		return observed, fmt.Errorf("you may not list FleetClusters in namespace %s; pick another with --namespace, or ask for that permission", hub.namespace)
	case err != nil:
		return observed, fmt.Errorf("listing FleetClusters: %w", err)
	}
	observed.FleetClusters = list.Items
	return observed, nil
}

// listClusterSecrets lists the cluster Secrets of one Argo CD.
func listClusterSecrets(ctx context.Context, hub *hub, namespace string) ([]corev1.Secret, error) {
	var list corev1.SecretList
	err := hub.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster})
	if err != nil {
		return nil, fmt.Errorf("listing Argo CD's Secrets in namespace %s: %w", namespace, err)
	}
	return list.Items, nil
}

// addClusterSecrets adds those of one Argo CD to what is observed, if its user may list them.
func addClusterSecrets(ctx context.Context, hub *hub, observed *fleetstatus.Hub, namespace string) (permitted bool, err error) {
	secrets, err := listClusterSecrets(ctx, hub, namespace)
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	observed.Secrets, observed.ArgoCDNamespaces = append(observed.Secrets, secrets...), append(observed.ArgoCDNamespaces, namespace)
	return true, err
}
