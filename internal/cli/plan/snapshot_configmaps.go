package plan

import (
	"bytes"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// DataKeys are some keys of a ConfigMap. An empty one stands for all.
type DataKeys []string

// Has reports whether a key is among them.
func (k DataKeys) Has(key string) bool { return slices.Contains(k, key) || slices.Contains(k, "") }

// Covers is Has for several keys. None stands for all.
func (k DataKeys) Covers(keys []string) bool {
	lacks := func(key string) bool { return !k.Has(key) }
	return k.Has("") || len(keys) > 0 && !slices.ContainsFunc(keys, lacks)
}

// KeysRead has, for each ConfigMap, what some FleetClusters may read of it. A snapshot stores no more than that.
type KeysRead map[types.NamespacedName]DataKeys

// AddFiles adds a FleetCluster's inventory and its defaults. A keyFrom may pick any file.
func (k KeysRead) AddFiles(fc *v1alpha1.FleetCluster) {
	if key, has := fc.InventoryKey(); has {
		k.add(fc, key.Name, fc.Spec.InventoryRef.Key)
	}
	for _, layer := range fc.Spec.InventoryRef.Layers() {
		k.add(fc, layer.Name, layer.Key)
	}
}

// Add adds all that a FleetCluster reads.
func (k KeysRead) Add(fc *v1alpha1.FleetCluster) {
	k.AddFiles(fc)
	for _, entry := range fc.Spec.AnnotationsFrom {
		switch {
		case entry.ConfigMapRef == nil:
		case len(entry.Keys) == 0:
			k.add(fc, entry.ConfigMapRef.Name, "")
		default:
			k.add(fc, entry.ConfigMapRef.Name, entry.Keys...)
		}
	}
}

func (k KeysRead) add(fc *v1alpha1.FleetCluster, name string, keys ...string) {
	configMap := types.NamespacedName{Namespace: fc.Namespace, Name: name}
	for _, key := range keys {
		if !k[configMap].Has(key) {
			k[configMap] = append(k[configMap], key)
		}
	}
}

// sameData reports whether two ConfigMaps, which may be nil, are alike in some keys.
func sameData(a, b *corev1.ConfigMap, keys DataKeys) bool {
	if a == nil || b == nil {
		return a == b
	}
	if keys.Has("") {
		return maps.Equal(a.Data, b.Data) && maps.EqualFunc(a.BinaryData, b.BinaryData, bytes.Equal)
	}
	return !slices.ContainsFunc(keys, func(key string) bool { return fileIn(a, key) != fileIn(b, key) })
}
