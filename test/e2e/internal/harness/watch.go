package harness

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// Applications is Argo CD's resource.
var Applications = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}

// Watch gives every change from now on to a resource in Argo CD's namespace, as unstructured objects.
// If the API server ends the request, it goes on from the last change.
func (w *World) Watch(ctx context.Context, resource schema.GroupVersionResource) (watch.Interface, error) {
	client, err := dynamic.NewForConfig(w.Hub.Config)
	if err != nil {
		return nil, err
	}
	objects := client.Resource(resource).Namespace(testenv.ArgoCDNamespace)
	list, err := objects.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	open := func(options metav1.ListOptions) (watch.Interface, error) { return objects.Watch(ctx, options) }
	return watchtools.NewRetryWatcher(list.GetResourceVersion(), &cache.ListWatch{WatchFunc: open})
}
