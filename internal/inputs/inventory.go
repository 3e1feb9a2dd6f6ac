package inputs

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
)

// Inventory returns a FleetCluster's inventory, which is zero if it refers to none.
// With an error, it has only the Files that were found.
func (r Reader) Inventory(ctx context.Context, fc *v1alpha1.FleetCluster) (inventory.Inventory, error) {
	configMaps := map[string]*corev1.ConfigMap{}
	for _, name := range inventory.ConfigMapNames(fc.Spec.InventoryRef) {
		key := types.NamespacedName{Namespace: fc.Namespace, Name: name}
		var configMap corev1.ConfigMap
		err := r.Hub.Get(ctx, key, &configMap)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return inventory.Inventory{}, fmt.Errorf("reading inventory ConfigMap %s: %w", key, err)
		}
		configMaps[name] = &configMap
	}
	return inventory.Read(fc, configMaps)
}
