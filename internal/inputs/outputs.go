package inputs

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
)

// Outputs returns the object of each entry of a FleetCluster's annotationsFrom.
func (r Reader) Outputs(ctx context.Context, fc *v1alpha1.FleetCluster) []outputs.Object {
	var objects []outputs.Object
	for _, entry := range fc.Spec.AnnotationsFrom {
		ref := clustersecret.OutputsRefOf(entry)
		data, err := r.dataOf(ctx, fc.Namespace, ref)
		object := outputs.Object{Entry: entry, Exists: err == nil, Data: data}
		if client.IgnoreNotFound(err) != nil {
			object.Err = fmt.Errorf("reading %s for annotationsFrom: %w", ref, err)
		}
		objects = append(objects, object)
	}
	return objects
}

func (r Reader) dataOf(ctx context.Context, namespace string, ref clustersecret.OutputsRef) (map[string][]byte, error) {
	if ref.Secret != "" {
		var secret corev1.Secret
		err := r.Hub.Get(ctx, types.NamespacedName{Namespace: namespace, Name: ref.Secret}, &secret)
		return secret.Data, err
	}
	var configMap corev1.ConfigMap
	err := r.Hub.Get(ctx, types.NamespacedName{Namespace: namespace, Name: ref.ConfigMap}, &configMap)
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for key, value := range configMap.Data {
		data[key] = []byte(value)
	}
	return data, err
}
