package producers

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// No watch shows an object that is not selected, or a CRD, so those are read again after a time.
const (
	lookupLifetime = time.Minute
	// unsettledLifetime is for a read that failed, and for a CRD that is on its way out.
	unsettledLifetime = 5 * time.Second
)

var crds = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// lookupKey changes with the FleetCluster, and with each sight of its object's deletion.
type lookupKey struct {
	fleetCluster    types.UID
	resourceVersion string
	deletedAt       time.Time
}

func lookupKeyOf(missing discovery.Missing) lookupKey {
	key := lookupKey{fleetCluster: missing.FleetCluster.UID, resourceVersion: missing.FleetCluster.ResourceVersion}
	if missing.Deletion != nil {
		key.deletedAt = missing.Deletion.At
	}
	return key
}

// LookUp is LookUpAgain, unless there is a recent result. A set is reconciled whenever any of its clusters changes.
func (w *Watch) LookUp(ctx context.Context, missing discovery.Missing) discovery.Lookup {
	if recent, found := w.lookups.Get(lookupKeyOf(missing)); found {
		return recent.(discovery.Lookup)
	}
	return w.LookUpAgain(ctx, missing)
}

// LookUpAgain finds out by live reads whether an object has gone, and whether its CRD is why.
func (w *Watch) LookUpAgain(ctx context.Context, missing discovery.Missing) discovery.Lookup {
	fate, err := w.readFate(ctx, missing)
	lifetime := lookupLifetime
	if err != nil || fate == discovery.FateCRDDeleting {
		lifetime = unsettledLifetime
	}
	lookup := discovery.Lookup{Fate: fate, Err: err, Expires: time.Now().Add(lifetime)}
	w.lookups.Set(lookupKeyOf(missing), lookup, lifetime)
	return lookup
}

func (w *Watch) readFate(ctx context.Context, missing discovery.Missing) (discovery.Fate, error) {
	exists, err := w.exists(ctx, missing.Object)
	switch {
	case apierrors.IsNotFound(err):
		return 0, kindNotFound(w.set)
	case err != nil:
		return 0, fmt.Errorf("confirming that %s has gone: %w", missing.Object, err)
	case exists:
		// A watch shows an object that stops matching as deleted. What becomes of it from now on is not seen.
		w.deletions.forget(missing.Object)
		return discovery.FateExists, nil
	case w.resource.Group == "":
		return discovery.FateDeleted, nil
	default:
		// The CRD is read after the object, as its removal begins before that of its objects.
		return w.fateByCRD(ctx, missing)
	}
}

// exists lists by name, since a get answers alike for an object that has gone and for a kind that has.
func (w *Watch) exists(ctx context.Context, ref discovery.ObjectRef) (bool, error) {
	resource := w.resource.GroupVersionResource
	byName := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, ref.Name).String()}
	if ref.Key == "" {
		list, err := w.hub.metadata.Resource(resource).Namespace(ref.Namespace).List(ctx, byName)
		return err == nil && len(list.Items) > 0, err
	}
	configMaps, err := w.hub.dynamic.Resource(resource).Namespace(ref.Namespace).List(ctx, byName)
	if err != nil || len(configMaps.Items) == 0 {
		return false, err
	}
	files := w.set.Read(&configMaps.Items[0])
	return slices.ContainsFunc(files, func(file discovery.Cluster) bool { return file.Object == ref }), nil
}

func (w *Watch) fateByCRD(ctx context.Context, missing discovery.Missing) (discovery.Fate, error) {
	crd, err := w.hub.metadata.Resource(crds).Get(ctx, w.resource.GroupResource().String(), metav1.GetOptions{})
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
