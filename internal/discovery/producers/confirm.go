package producers

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"fleetcluster.dev/fleetcluster/internal/discovery"
)

var crds = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// Fate finds out by live reads whether an object has gone, and whether its CRD is why.
func (w *Watches) Fate(ctx context.Context, set *discovery.Set, resource Resource, missing discovery.Missing) (discovery.Fate, error) {
	exists, err := w.hub.exists(ctx, set, resource, missing.Object)
	switch {
	case apierrors.IsNotFound(err):
		return 0, kindNotFound(set)
	case err != nil:
		return 0, fmt.Errorf("confirming that %s has gone: %w", missing.Object, err)
	case exists:
		// A watch shows an object that stops matching as deleted. What becomes of it from now on is not seen.
		w.forgetDeletion(set.Key(), missing.FleetCluster.Key())
		return discovery.FateExists, nil
	case resource.Group == "":
		return discovery.FateDeleted, nil
	default:
		// The CRD is read after the object, as its removal begins before that of its objects.
		return w.hub.fateByCRD(ctx, resource, missing)
	}
}

// exists lists by name, since a get answers alike for an object that has gone and for a kind that has.
func (h Hub) exists(ctx context.Context, set *discovery.Set, resource Resource, ref discovery.ObjectRef) (bool, error) {
	byName := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, ref.Name).String()}
	if ref.Key == "" {
		list, err := h.metadata.Resource(resource.GroupVersionResource).Namespace(ref.Namespace).List(ctx, byName)
		return err == nil && len(list.Items) > 0, err
	}
	list, err := h.dynamic.Resource(resource.GroupVersionResource).Namespace(ref.Namespace).List(ctx, byName)
	return err == nil && slices.ContainsFunc(list.Items, func(configMap unstructured.Unstructured) bool {
		return slices.ContainsFunc(set.Read(&configMap), func(c discovery.Cluster) bool { return c.Object == ref })
	}), err
}

func (h Hub) fateByCRD(ctx context.Context, resource Resource, missing discovery.Missing) (discovery.Fate, error) {
	crd, err := h.metadata.Resource(crds).Get(ctx, resource.GroupResource().String(), metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err) || apierrors.IsNotFound(err): // An aggregated API has none.
		return discovery.FateCRDUnknown, nil
	case err != nil:
		return 0, fmt.Errorf("reading the CRD of %s: %w", missing.Object, err)
	case crd.DeletionTimestamp != nil:
		return discovery.FateCRDDeleting, nil
	case crd.CreationTimestamp.After(missing.ExistedAt()):
		return discovery.FateCRDReplaced, nil
	default:
		return discovery.FateDeleted, nil
	}
}
