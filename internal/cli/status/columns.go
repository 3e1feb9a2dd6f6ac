package status

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
)

// Columns are what is shown of each cluster only on request.
type Columns struct {
	// Applications counts them, and makes it a problem if they have not settled.
	Applications bool
	// Keys are those of labels and annotations.
	Keys []string
}

// addColumns fills them in for the clusters of a report.
func (q Query) addColumns(ctx context.Context, hub *Hub, report *Report) error {
	report.columns = q.Columns
	shown := hub.fleetClustersOf(report.Clusters)
	secrets := hub.SecretsByManager()
	if len(q.Columns.Keys) > 0 {
		known := hub.credentials()
		for i, fc := range shown {
			if hub.ShowsSecretOf(fc) {
				report.Clusters[i].Values = valuesOf(q.Columns.Keys, secrets[fc.Key()], fc, known)
			}
		}
	}
	if !q.Columns.Applications {
		return nil
	}

	argoCDs, err := q.readArgoCDs(ctx, fleet.RegisteredIn(shown...)...)
	if err != nil {
		return err
	}
	settling, err := q.readSettling(ctx, hub, argoCDs)
	if err != nil {
		return err
	}
	for i, fc := range shown {
		settling.judge(&report.Clusters[i], fc, secrets[fc.Key()])
	}
	report.sort()
	report.expectsClusters = true
	report.Warnings = append(report.Warnings, settling.warnings()...)
	return nil
}

// addDetailColumns fills them in for one cluster. The Secret is nil if it could not be read.
func (q Query) addDetailColumns(
	ctx context.Context, hub *Hub, argoCDs map[string]*argoCD, detail *Detail, fc *v1alpha1.FleetCluster, secret *corev1.Secret,
) (map[string]Progress, error) {
	detail.columns = q.Columns
	if len(q.Columns.Keys) > 0 && hub.ShowsSecretOf(fc) {
		detail.Values = valuesOf(q.Columns.Keys, secret, fc, hub.credentials())
	}
	if !q.Columns.Applications {
		return nil, nil
	}
	settling, err := q.readSettling(ctx, hub, argoCDs)
	if err != nil {
		return nil, err
	}
	progress := settling.judge(&detail.Cluster, fc, secret)
	detail.Warnings = append(detail.Warnings, settling.warnings()...)
	return progress, nil
}

// fleetClustersOf keeps the order.
func (h *Hub) fleetClustersOf(clusters []Cluster) []*v1alpha1.FleetCluster {
	byKey := map[types.NamespacedName]*v1alpha1.FleetCluster{}
	for i := range h.FleetClusters {
		byKey[h.FleetClusters[i].Key()] = &h.FleetClusters[i]
	}
	var shown []*v1alpha1.FleetCluster
	for _, c := range clusters {
		shown = append(shown, byKey[types.NamespacedName{Namespace: c.Namespace, Name: c.Name}])
	}
	return shown
}
