package controllers

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/options"
)

// CacheOptions configures the manager's cache: FleetClusters, their sets, and the labels of Namespaces.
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

// CacheFilled reports whether the manager's cache has listed the FleetClusters. It starts the informer that the controller
// is about to, since a cache with none counts as filled. So only a leader may call it.
func CacheFilled(ctx context.Context, objects cache.Cache) bool {
	_, err := objects.GetInformer(ctx, &v1alpha1.FleetCluster{})
	return err == nil && objects.WaitForCacheSync(ctx)
}

// InputWatches are those of the kinds that are not cached.
type InputWatches []*informers.Changes

// HaveBegun reports whether all of them do before ctx ends.
func (w InputWatches) HaveBegun(ctx context.Context) bool {
	return !slices.ContainsFunc(w, func(changes *informers.Changes) bool { return changes.WaitForSync(ctx) != nil })
}

// trimInput drops what is never read.
func trimInput(object runtime.Object) {
	switch object := object.(type) {
	case *metav1.PartialObjectMetadata:
		// A set's namespaceSelector reads a Namespace's labels. Most have only their name, which labelsOfNamespace puts back.
		labels := object.Labels
		object.ObjectMeta = metav1.ObjectMeta{Name: object.Name, ResourceVersion: object.ResourceVersion}
		if len(labels) > 1 || labels[corev1.LabelMetadataName] == "" {
			object.Labels = labels
		}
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
