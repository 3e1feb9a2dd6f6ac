package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// ConfigMaps are those of one namespace, by name. As a client.Reader, it has nothing else.
type ConfigMaps map[string]*corev1.ConfigMap

var errNotRead = errors.New("only ConfigMaps are read")

// Get implements client.Reader.
func (c ConfigMaps) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	into, isConfigMap := object.(*corev1.ConfigMap)
	switch {
	case !isConfigMap:
		return errNotRead
	case c[key.Name] == nil:
		return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
	}
	*into = *c[key.Name]
	return nil
}

// List implements client.Reader.
func (ConfigMaps) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return errNotRead
}

// ListConfigMaps adds those that some FleetClusters may refer to. It takes one request for a namespace, not one for each cluster.
func (f *Fleet) ListConfigMaps(ctx context.Context, reader client.Reader, some []*v1alpha1.FleetCluster) error {
	namespaces := sets.New[string]()
	for _, fc := range some {
		if !f.ShowsConfigMapsOf(fc) {
			namespaces.Insert(fc.Namespace)
		}
	}
	if f.ConfigMaps == nil {
		f.ConfigMaps = map[string]ConfigMaps{}
	}
	for namespace := range namespaces {
		var list corev1.ConfigMapList
		err := reader.List(ctx, &list, client.InNamespace(namespace))
		if apierrors.IsForbidden(err) {
			continue
		}
		if err != nil {
			return fmt.Errorf("listing ConfigMaps in namespace %s: %w", namespace, err)
		}
		f.ConfigMaps[namespace] = ConfigMaps{}
		for i := range list.Items {
			f.ConfigMaps[namespace][list.Items[i].Name] = &list.Items[i]
		}
	}
	return nil
}

// ShowsConfigMapsOf reports whether those that a FleetCluster refers to have been read, if it refers to any.
func (f Fleet) ShowsConfigMapsOf(fc *v1alpha1.FleetCluster) bool {
	isConfigMap := func(entry v1alpha1.AnnotationsSource) bool { return entry.ConfigMapRef != nil }
	refersToAny := fc.Spec.InventoryRef != nil || slices.ContainsFunc(fc.Spec.AnnotationsFrom, isConfigMap)
	return !refersToAny || f.ConfigMaps[fc.Namespace] != nil
}
