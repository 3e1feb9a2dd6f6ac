package controllers

import (
	"context"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/options"
)

// CacheOptions configures the manager's cache: FleetClusters, and only the names of all that they refer to.
func CacheOptions(controller options.Controller) cache.Options {
	watchNamespaces := controller.WatchNamespaces
	options := cache.Options{
		SyncPeriod:                  new(time.Duration(0)), // Every input is watched.
		ReaderFailOnMissingInformer: true,
		DefaultTransform:            informers.Transform(trimInput),
		NewInformer: func(
			lw toolscache.ListerWatcher, example runtime.Object, _ time.Duration, _ toolscache.Indexers,
		) toolscache.SharedIndexInformer {
			if len(watchNamespaces) > 1 {
				lw = informers.EmptyWhileForbidden(lw)
			}
			// Nothing lists by namespace, and that index would cost a map for each.
			return informers.Paged(lw, example, toolscache.Indexers{}, trimInput)
		},
	}
	if !watchNamespaces.ClusterWide() {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range watchNamespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options
}

// CacheFilled reports whether the manager's cache has its first lists. It starts the informers that the controller is
// about to, since a cache with none counts as filled. So only a leader may call it.
func CacheFilled(ctx context.Context, objects cache.Cache) bool {
	for _, kind := range []client.Object{&v1alpha1.FleetCluster{}, metadataOf("Secret"), metadataOf("ConfigMap")} {
		if _, err := objects.GetInformer(ctx, kind); err != nil {
			return false
		}
	}
	return objects.WaitForCacheSync(ctx)
}

// trimInput drops what is never read. `kubectl apply` keeps a Secret's whole data in an annotation,
// so even metadata is too much.
func trimInput(object runtime.Object) {
	switch object := object.(type) {
	case *metav1.PartialObjectMetadata:
		trimmed := metav1.ObjectMeta{
			Namespace:       object.Namespace,
			Name:            object.Name,
			ResourceVersion: object.ResourceVersion,
		}
		if object.Namespace == "" {
			trimmed.Labels = object.Labels // A set's namespaceSelector reads a Namespace's.
		}
		object.ObjectMeta = trimmed
	case *v1alpha1.FleetCluster:
		if !discovery.NeedsManagedFields(object) {
			object.ManagedFields = nil
		}
		// A set's FleetCluster keeps its annotations, which the set's template can give.
		_, inSet := object.Annotations[v1alpha1.SetAnnotation]
		maps.DeleteFunc(object.Annotations, func(key, _ string) bool {
			return key == corev1.LastAppliedConfigAnnotation || !inSet && !strings.HasPrefix(key, v1alpha1.Prefix)
		})
	case *v1alpha1.FleetClusterSet:
		object.ManagedFields = nil
		object.Annotations = nil
	}
}
