// Package producers reads the objects that FleetClusterSets select, and finds out whether one has gone.
package producers

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	kubediscovery "k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Hub reads objects of any kind.
type Hub struct {
	discovery kubediscovery.DiscoveryInterface
	dynamic   dynamic.Interface
	metadata  metadata.Interface
}

// NewHub makes no request.
func NewHub(config *rest.Config) (Hub, error) {
	discoveryClient, discoveryErr := kubediscovery.NewDiscoveryClientForConfig(config)
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	metadataClient, metadataErr := metadata.NewForConfig(config)
	hub := Hub{discovery: discoveryClient, dynamic: dynamicClient, metadata: metadataClient}
	return hub, cmp.Or(discoveryErr, dynamicErr, metadataErr)
}

// Resource is where the hub serves a set's objects.
type Resource struct {
	schema.GroupVersionResource
	Namespaced bool
}

// Resolve finds a set's kind in the version that it names, or else in the first that the hub prefers.
func (h Hub) Resolve(set *discovery.Set) (Resource, error) {
	versions, err := h.versionsOf(set.Source)
	if err != nil {
		return Resource{}, err
	}
	for _, version := range versions {
		groupVersion := schema.GroupVersion{Group: set.Source.Group, Version: version}
		served, err := h.discovery.ServerResourcesForGroupVersion(groupVersion.String())
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return Resource{}, fmt.Errorf("looking for the kind %s: %w", set.Kind(), err)
		}
		for _, each := range served.APIResources {
			if each.Kind == set.Source.Kind && !strings.Contains(each.Name, "/") {
				return Resource{groupVersion.WithResource(each.Name), each.Namespaced}, set.CheckScope(each.Namespaced)
			}
		}
	}
	return Resource{}, kindNotFound(set)
}

func (h Hub) versionsOf(source discovery.Source) ([]string, error) {
	if source.Version != "" {
		return []string{source.Version}, nil
	}
	groups, err := h.discovery.ServerGroups()
	if err != nil {
		return nil, fmt.Errorf("listing the hub's API groups: %w", err)
	}
	var versions []string
	for _, group := range groups.Groups {
		if group.Name != source.Group {
			continue
		}
		for _, version := range group.Versions {
			versions = append(versions, version.Version)
		}
	}
	return versions, nil
}

func kindNotFound(set *discovery.Set) error {
	return problem.New(v1alpha1.ReasonKindNotFound,
		"the hub does not serve the kind %s; install its CRD, or fix spec.source", set.Kind())
}

// Namespaces returns where to list a set's objects, given those that the operator is limited to. "" is everywhere.
func (r Resource) Namespaces(set *discovery.Set, watched options.WatchNamespaces) []string {
	switch {
	case r.Namespaced && set.Namespaces == nil:
		return []string{set.Namespace}
	case r.Namespaced:
		return watched.ToList()
	default:
		return []string{metav1.NamespaceAll}
	}
}

// listWatch also returns an example of what it lists. Of Secrets, that is only the metadata.
func (h Hub) listWatch(set *discovery.Set, resource Resource, namespace string) (*toolscache.ListWatch, runtime.Object) {
	if set.Source.IsSecret() {
		api := h.metadata.Resource(resource.GroupVersionResource).Namespace(namespace)
		return selecting(set.Selector, api), &metav1.PartialObjectMetadata{}
	}
	api := h.dynamic.Resource(resource.GroupVersionResource).Namespace(namespace)
	return selecting(set.Selector, api), &unstructured.Unstructured{}
}

// resourceClient is what the dynamic client and the metadata client have in common.
type resourceClient[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func selecting[List runtime.Object](selector labels.Selector, api resourceClient[List]) *toolscache.ListWatch {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = selector.String()
			return api.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector.String()
			return api.Watch(ctx, options)
		},
	}
}

func unstructuredOf(object any) (*unstructured.Unstructured, error) {
	if already, is := object.(*unstructured.Unstructured); is {
		return already, nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	return &unstructured.Unstructured{Object: fields}, err
}

// List returns the objects that a set's selector matches in a namespace, for a command that looks only once.
func (h Hub) List(
	ctx context.Context, set *discovery.Set, resource Resource, namespace string,
) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	lw, _ := h.listWatch(set, resource, namespace)
	err := pager.New(lw.ListWithContext).EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object, err := unstructuredOf(item)
		objects = append(objects, object)
		return err
	})
	return objects, err
}
