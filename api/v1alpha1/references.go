package v1alpha1

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"
)

// Key returns the FleetCluster's namespace and name.
func (fc *FleetCluster) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: fc.Namespace, Name: fc.Name}
}

// SourceKey returns the namespace and name of the source Secret, if there is one.
func (fc *FleetCluster) SourceKey() (types.NamespacedName, bool) {
	ref := fc.Spec.SecretRef
	if ref == nil {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: cmp.Or(ref.Namespace, fc.Namespace), Name: ref.Name}, true
}

// InventoryKey returns the namespace and name of the ConfigMap with the cluster's own inventory file, if there is one.
func (fc *FleetCluster) InventoryKey() (types.NamespacedName, bool) {
	ref := fc.Spec.InventoryRef
	if ref == nil || ref.Name == "" {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: fc.Namespace, Name: ref.Name}, true
}

// ConfigMapKeys returns each ConfigMap that the FleetCluster reads: its inventory, its defaults and its annotationsFrom.
func (fc *FleetCluster) ConfigMapKeys() []types.NamespacedName {
	var keys []types.NamespacedName
	if key, has := fc.InventoryKey(); has {
		keys = append(keys, key)
	}
	for _, layer := range fc.Spec.InventoryRef.Layers() {
		keys = append(keys, types.NamespacedName{Namespace: fc.Namespace, Name: layer.Name})
	}
	for _, from := range fc.Spec.AnnotationsFrom {
		if from.ConfigMapRef != nil {
			keys = append(keys, types.NamespacedName{Namespace: fc.Namespace, Name: from.ConfigMapRef.Name})
		}
	}
	return keys
}

// SecretKeys returns each Secret that the FleetCluster reads: its source and its annotationsFrom.
func (fc *FleetCluster) SecretKeys() []types.NamespacedName {
	var keys []types.NamespacedName
	if key, has := fc.SourceKey(); has {
		keys = append(keys, key)
	}
	for _, from := range fc.Spec.AnnotationsFrom {
		if from.SecretRef != nil {
			keys = append(keys, types.NamespacedName{Namespace: fc.Namespace, Name: from.SecretRef.Name})
		}
	}
	return keys
}

// ServiceAccount returns spec.auth.serviceAccount, or nil.
func (fc *FleetCluster) ServiceAccount() *ServiceAccountAuth {
	if fc.Spec.Auth == nil {
		return nil
	}
	return fc.Spec.Auth.ServiceAccount
}
