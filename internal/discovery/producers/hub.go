// Package producers reads the objects that FleetClusterSets select, and finds out whether one has gone.
package producers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
func NewHub(config *rest.Config) (hub Hub, err error) {
	if hub.discovery, err = kubediscovery.NewDiscoveryClientForConfig(config); err != nil {
		return hub, err
	}
	if hub.dynamic, err = dynamic.NewForConfig(config); err != nil {
		return hub, err
	}
	hub.metadata, err = metadata.NewForConfig(config)
	return hub, err
}

// Resource is where the hub serves a set's objects.
type Resource struct {
	schema.GroupVersionResource
	Namespaced bool
}

// Resolve finds a set's kind in the version that it names, or else in the first that the hub prefers.
func (h Hub) Resolve(set *discovery.Set) (Resource, error) {
	source, versions := set.Source, []string{set.Source.Version}
	if source.Version == "" {
		groups, err := h.discovery.ServerGroups()
		if err != nil {
			return Resource{}, fmt.Errorf("listing the hub's API groups: %w", err)
		}
		versions = nil
		if i := slices.IndexFunc(groups.Groups, func(group metav1.APIGroup) bool { return group.Name == source.Group }); i >= 0 {
			for _, version := range groups.Groups[i].Versions {
				versions = append(versions, version.Version)
			}
		}
	}
	for _, version := range versions {
		groupVersion := schema.GroupVersion{Group: source.Group, Version: version}
		served, err := h.discovery.ServerResourcesForGroupVersion(groupVersion.String())
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return Resource{}, fmt.Errorf("looking for the kind %s: %w", set.Kind(), err)
		}
		for _, resource := range served.APIResources {
			if resource.Kind == source.Kind && !strings.Contains(resource.Name, "/") {
				return Resource{groupVersion.WithResource(resource.Name), resource.Namespaced}, set.CheckScope(resource.Namespaced)
			}
		}
	}
	return Resource{}, kindNotFound(set)
}

func kindNotFound(set *discovery.Set) error {
	return problem.New(v1alpha1.ReasonKindNotFound, "the hub does not serve the kind %s; install its CRD, or fix spec.source", set.Kind())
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

// listWatch asks for only the metadata of Secrets.
func (h Hub) listWatch(set *discovery.Set, resource Resource, namespace string) (*toolscache.ListWatch, runtime.Object) {
	full, partial := h.dynamic.Resource(resource.GroupVersionResource).Namespace(namespace), h.metadata.Resource(resource.GroupVersionResource).Namespace(namespace)
	lw := &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.LabelSelector = set.Selector.String(); set.Source.IsSecret() {
				return partial.List(ctx, options)
			}
			return full.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if options.LabelSelector = set.Selector.String(); set.Source.IsSecret() {
				return partial.Watch(ctx, options)
			}
			return full.Watch(ctx, options)
		},
	}
	if set.Source.IsSecret() {
		return lw, &metav1.PartialObjectMetadata{}
	}
	return lw, &unstructured.Unstructured{}
}

func unstructuredOf(object any) (*unstructured.Unstructured, error) {
	if already, is := object.(*unstructured.Unstructured); is {
		return already, nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	return &unstructured.Unstructured{Object: fields}, err
}

// List returns the objects that a set's selector matches in a namespace, for a command that looks only once.
func (h Hub) List(ctx context.Context, set *discovery.Set, resource Resource, namespace string) (objects []*unstructured.Unstructured, err error) {
	lw, _ := h.listWatch(set, resource, namespace)
	err = pager.New(lw.ListWithContext).EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object, err := unstructuredOf(item)
		objects = append(objects, object)
		return err
	})
	return objects, err
}
