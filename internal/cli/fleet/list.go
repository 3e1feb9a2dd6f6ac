package fleet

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
)

// ErrNoCRD means that the operator has not been installed.
var ErrNoCRD = errors.New("the hub has no FleetCluster CRD; install the operator, or check --context")

// ListFleetClusters reads those of all namespaces, as any may manage a Secret.
// If that is forbidden, it reads one namespace, unless that is "" for all.
func (f *Fleet) ListFleetClusters(ctx context.Context, reader client.Reader, namespace string) error {
	var list v1alpha1.FleetClusterList
	err := reader.List(ctx, &list)
	if apierrors.IsForbidden(err) && namespace != "" {
		f.OnlyNamespace = namespace
		err = reader.List(ctx, &list, client.InNamespace(namespace))
	}
	switch {
	case meta.IsNoMatchError(err):
		return ErrNoCRD
	case apierrors.IsForbidden(err) && namespace == "":
		return errors.New("you may not list FleetClusters in all namespaces; use --namespace in place of --all-namespaces")
	case apierrors.IsForbidden(err):
		return fmt.Errorf("you may not list FleetClusters in namespace %s; "+
			"pick another with --namespace, or ask for that permission", namespace)
	case err != nil:
		return fmt.Errorf("listing FleetClusters: %w", err)
	}
	f.FleetClusters = list.Items
	return nil
}

// ListSecrets adds the cluster Secrets of one Argo CD.
func (f *Fleet) ListSecrets(ctx context.Context, reader client.Reader, namespace string) error {
	var list corev1.SecretList
	isCluster := client.MatchingLabels{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster}
	if err := reader.List(ctx, &list, client.InNamespace(namespace), isCluster); err != nil {
		return fmt.Errorf("listing Argo CD's Secrets in namespace %s: %w", namespace, err)
	}
	f.Secrets = append(f.Secrets, list.Items...)
	f.ArgoCDNamespaces = append(f.ArgoCDNamespaces, namespace)
	return nil
}

// ListPermittedSecrets is ListSecrets for several Argo CDs. It returns those whose Secrets may not be listed.
func (f *Fleet) ListPermittedSecrets(ctx context.Context, reader client.Reader, namespaces []string) (forbidden []string, err error) {
	for _, namespace := range namespaces {
		err := f.ListSecrets(ctx, reader, namespace)
		if apierrors.IsForbidden(err) {
			forbidden = append(forbidden, namespace)
		} else if err != nil {
			return nil, err
		}
	}
	return forbidden, nil
}
