package controllers

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// fleetCluster returns a FleetCluster that includes all our writes to it.
func (r *reconciler) fleetCluster(ctx context.Context, key types.NamespacedName) (*v1alpha1.FleetCluster, error) {
	fc := &v1alpha1.FleetCluster{}
	if err := r.hub.Get(ctx, key, fc); err != nil {
		return nil, err
	}
	if r.written.seenBy(key, fc) {
		return fc, nil
	}
	fc = &v1alpha1.FleetCluster{}
	err := r.live.Get(ctx, key, fc)
	r.written.note(key, fc, err)
	return fc, err
}

// confirm makes sure that a cached FleetCluster is the live one. Inputs are read live, and beside them
// an older spec must not make us create, move or delete a Secret, or drop a key that has just moved into the spec.
func (r *reconciler) confirm(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	var live v1alpha1.FleetCluster
	if err := r.live.Get(ctx, fc.Key(), &live); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the FleetCluster: %w", err)
	}
	if live.ResourceVersion != fc.ResourceVersion {
		r.written.doubt(fc.Key())
		return errOutdated
	}
	return nil
}

// addFinalizer is a no-op if the finalizer is there.
func (r *reconciler) addFinalizer(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	return writeError("adding the finalizer", r.patchFinalizers(ctx, fc, controllerutil.AddFinalizer))
}

func (r *reconciler) removeFinalizer(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	return writeError("removing the finalizer", client.IgnoreNotFound(r.patchFinalizers(ctx, fc, controllerutil.RemoveFinalizer)))
}

// patchFinalizers patches, since an update would re-serialise the spec and show up in a GitOps diff.
// It asks for only the metadata back.
func (r *reconciler) patchFinalizers(ctx context.Context, fc *v1alpha1.FleetCluster, edit func(client.Object, string) bool) error {
	before := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: fc.Namespace, Name: fc.Name, ResourceVersion: fc.ResourceVersion, Finalizers: fc.Finalizers,
	}}
	before.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	edited := before.DeepCopy()
	if !edit(edited, v1alpha1.Finalizer) {
		return nil
	}
	err := r.hub.Patch(ctx, edited, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if r.written.note(fc.Key(), edited, err); err == nil {
		fc.Finalizers, fc.ResourceVersion = edited.Finalizers, edited.ResourceVersion
	}
	return err
}
