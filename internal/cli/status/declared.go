package status

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs/inventory"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
)

// configMaps are those of one namespace, by name.
type configMaps map[string]*corev1.ConfigMap

// listConfigMaps takes one request, where a fleet's inventories would take one for each cluster.
func listConfigMaps(ctx context.Context, reader client.Reader, namespace string) (configMaps, error) {
	var list corev1.ConfigMapList
	if err := reader.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing ConfigMaps in namespace %s: %w", namespace, err)
	}
	byName := configMaps{}
	for i := range list.Items {
		byName[list.Items[i].Name] = &list.Items[i]
	}
	return byName, nil
}

func readsConfigMaps(fc *v1alpha1.FleetCluster) bool {
	return fc.Spec.InventoryRef != nil ||
		slices.ContainsFunc(fc.Spec.AnnotationsFrom, func(entry v1alpha1.AnnotationsSource) bool { return entry.ConfigMapRef != nil })
}

// copiedLabels returns the keys that the operator is seen to copy from metadata.labels. Its flags may exclude any other.
func (h Hub) copiedLabels() sets.Set[string] {
	keys := sets.New[string]()
	for i := range h.Secrets {
		maps.Copy(keys, sets.KeySet(clustersecret.RecordOf(&h.Secrets[i]).Metadata.Labels))
	}
	return keys
}

// unwrittenKeys returns the labels and annotations that a Secret does not have as they are declared now.
// A change to a ConfigMap or to metadata.labels has no generation, so status does not tell whether the operator has seen it.
func unwrittenKeys(fc *v1alpha1.FleetCluster, secret *corev1.Secret, live configMaps, copied sets.Set[string]) ([]string, error) {
	files, err := inventory.Read(fc, live)
	if err != nil {
		return nil, err
	}
	last := clustersecret.OriginsOf(secret)
	declared := clustersecret.Origins{
		Inventory: clustersecret.Metadata{Labels: files.Labels, Annotations: files.Annotations},
		Outputs:   declaredOutputs(fc, last, live),
		Metadata:  clustersecret.Metadata{Labels: pick(fc.Labels, copied.UnsortedList())},
		Spec:      clustersecret.Metadata{Labels: clustersecret.Values(fc.Spec.Labels), Annotations: clustersecret.Values(fc.Spec.Annotations)},
	}
	wanted := clustersecret.Edit(secret.DeepCopy())
	wanted.SetOrigins(declared)

	keys := differingKeys(secret.Labels, wanted.Labels).Union(differingKeys(secret.Annotations, wanted.Annotations))
	return sets.List(keys.Delete(v1alpha1.RecordAnnotation)), nil
}

// errNotRead makes an entry of annotationsFrom keep what it last gave.
var errNotRead = errors.New("the Secrets of annotationsFrom are not read")

func declaredOutputs(fc *v1alpha1.FleetCluster, last clustersecret.Origins, live configMaps) clustersecret.Metadata {
	var objects []outputs.Object
	for _, entry := range fc.Spec.AnnotationsFrom {
		object := outputs.Object{Entry: entry}
		if entry.ConfigMapRef == nil {
			object.Err = errNotRead
		} else if configMap := live[entry.ConfigMapRef.Name]; configMap != nil {
			object.Exists = true
			object.Data = dataOf(configMap)
		}
		objects = append(objects, object)
	}
	return outputs.Resolve(objects, outputs.Cluster{Last: last.Outputs, SpecAnnotations: clustersecret.Values(fc.Spec.Annotations)}).Metadata
}

func dataOf(configMap *corev1.ConfigMap) map[string][]byte {
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for key, value := range configMap.Data {
		data[key] = []byte(value)
	}
	return data
}

func differingKeys(a, b map[string]string) sets.Set[string] {
	keys := sets.KeySet(a).SymmetricDifference(sets.KeySet(b))
	for key, value := range a {
		if b[key] != value {
			keys.Insert(key)
		}
	}
	return keys
}
