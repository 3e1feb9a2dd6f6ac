package status

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// ErrNoCRD means that the operator has not been installed.
var ErrNoCRD = errors.New("the hub has no FleetCluster CRD; install the operator, or check --context")

// ListFleetClusters reads those of all namespaces, as any may manage a Secret. If that is forbidden, it reads one namespace.
func (h *Hub) ListFleetClusters(ctx context.Context, reader client.Reader, namespace string) error {
	var list v1alpha1.FleetClusterList
	err := reader.List(ctx, &list)
	if apierrors.IsForbidden(err) {
		h.OnlyNamespace = namespace
		err = reader.List(ctx, &list, client.InNamespace(namespace))
	}
	switch {
	case meta.IsNoMatchError(err):
		return ErrNoCRD
	case apierrors.IsForbidden(err):
		return fmt.Errorf("you may not list FleetClusters in namespace %s; "+
			"pick another with --namespace, or ask for that permission", namespace)
	case err != nil:
		return fmt.Errorf("listing FleetClusters: %w", err)
	}
	h.FleetClusters = list.Items
	return nil
}

// listSets reads the sets of some FleetClusters. The warnings say what it cannot know.
func (h *Hub) listSets(ctx context.Context, reader client.Reader, fleet ...v1alpha1.FleetCluster) (warnings []string) {
	wanted := sets.New[types.NamespacedName]()
	namespaces := sets.New[string]()
	for i := range fleet {
		if key, inSet := discovery.SetOf(&fleet[i]); inSet {
			wanted.Insert(key)
			namespaces.Insert(key.Namespace)
		}
	}
	h.Sets = map[types.NamespacedName]*v1alpha1.FleetClusterSet{}
	for _, namespace := range sets.List(namespaces) {
		var list v1alpha1.FleetClusterSetList
		if err := reader.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			h.unlistedSets = append(h.unlistedSets, namespace)
			warnings = append(warnings, "what the FleetClusterSets in namespace "+namespace+" report is not shown: "+err.Error())
		}
		for _, set := range list.Items {
			h.Sets[set.Key()] = &set
			if wanted.Has(set.Key()) && discovery.MayOmitProblems(&set) {
				warnings = append(warnings, "FleetClusterSet "+set.Key().String()+" may have more problems than its status can list")
			}
		}
	}
	return warnings
}

// ListSecrets adds the cluster Secrets of one Argo CD.
func (h *Hub) ListSecrets(ctx context.Context, reader client.Reader, namespace string) error {
	var list corev1.SecretList
	isCluster := client.MatchingLabels{clustersecret.SecretTypeLabel: clustersecret.SecretTypeCluster}
	if err := reader.List(ctx, &list, client.InNamespace(namespace), isCluster); err != nil {
		return fmt.Errorf("listing Argo CD's Secrets in namespace %s: %w", namespace, err)
	}
	h.Secrets = append(h.Secrets, list.Items...)
	h.ArgoCDNamespaces = append(h.ArgoCDNamespaces, namespace)
	return nil
}
