// Package fleetclusterstore reads FleetClusters, and writes their finalizer and status.
package fleetclusterstore

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Store reads from the manager's cache, but live while that lags behind its own writes.
type Store struct {
	// Hub writes, and reads from the cache; Live reads from the API server.
	Hub  client.Client
	Live client.Reader

	written informers.WriteLog
}

// Get returns a FleetCluster that includes all our writes to it.
func (s *Store) Get(ctx context.Context, key types.NamespacedName) (*v1alpha1.FleetCluster, error) {
	fc := &v1alpha1.FleetCluster{}
	err := s.Hub.Get(ctx, key, fc)
	if apierrors.IsNotFound(err) {
		s.written.Forget(key) // No sooner: until now, the cache could show a deleted FleetCluster as alive.
	} else if err == nil && !s.written.SeenBy(key, fc) {
		fc = &v1alpha1.FleetCluster{}
		err = s.Live.Get(ctx, key, fc)
		s.written.Note(key, fc, err)
	}
	return fc, err
}

// CachesSpecOf is false of a FleetCluster that was read live, and has been edited since the cache's version.
func (s *Store) CachesSpecOf(ctx context.Context, fc *v1alpha1.FleetCluster) bool {
	var cached v1alpha1.FleetCluster
	err := s.Hub.Get(ctx, fc.Key(), &cached, client.UnsafeDisableDeepCopy)
	return err == nil && cached.UID == fc.UID && cached.Generation == fc.Generation
}

// Exists asks the API server.
func (s *Store) Exists(ctx context.Context, key types.NamespacedName) (bool, error) {
	err := s.Live.Get(ctx, key, &v1alpha1.FleetCluster{})
	return err == nil, client.IgnoreNotFound(err)
}

// Confirm fails with problem.ErrOutdated unless a cached FleetCluster is the live one.
func (s *Store) Confirm(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	var live v1alpha1.FleetCluster
	if err := s.Live.Get(ctx, fc.Key(), &live); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the FleetCluster: %w", err)
	}
	if live.ResourceVersion != fc.ResourceVersion {
		s.written.Invalidate(fc.Key())
		return problem.ErrOutdated
	}
	return nil
}

// AddFinalizer adds ours, unless the FleetCluster has changed since it was read.
func (s *Store) AddFinalizer(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	err := s.patchFinalizers(ctx, fc, controllerutil.AddFinalizer, "Added the finalizer, as there will be something to clean up")
	return problem.FailedWrite("adding the finalizer", err)
}

// RemoveFinalizer removes ours, unless the FleetCluster has changed since it was read.
func (s *Store) RemoveFinalizer(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	err := s.patchFinalizers(ctx, fc, controllerutil.RemoveFinalizer, "Removed the finalizer, as the deletion policy is carried out")
	s.written.Invalidate(fc.Key()) // A patch that ends in a deletion returns no new resource version.
	return problem.FailedWrite("removing the finalizer", client.IgnoreNotFound(err))
}

// patchFinalizers patches, since an update would re-serialise the spec and show up in a GitOps diff.
// It asks for only the metadata back.
func (s *Store) patchFinalizers(ctx context.Context, fc *v1alpha1.FleetCluster, edit func(client.Object, string) bool, logMessage string) error {
	before := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: fc.Namespace, Name: fc.Name, ResourceVersion: fc.ResourceVersion, Finalizers: fc.Finalizers,
	}}
	before.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	edited := before.DeepCopy()
	edit(edited, v1alpha1.Finalizer)
	err := s.Hub.Patch(ctx, edited, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	s.written.Note(fc.Key(), edited, err)
	if err == nil {
		fc.Finalizers = edited.Finalizers
		fc.ResourceVersion = edited.ResourceVersion
		ctrl.LoggerFrom(ctx).Info(logMessage)
	}
	return err
}

// UpdateStatus writes status, unless the FleetCluster has changed since it was read.
func (s *Store) UpdateStatus(ctx context.Context, fc *v1alpha1.FleetCluster) error {
	err := s.Hub.Status().Update(ctx, fc)
	s.written.Note(fc.Key(), fc, err)
	if err != nil {
		return problem.FailedWrite("writing status", client.IgnoreNotFound(err))
	}
	var conditions []string
	for _, condition := range fc.Status.Conditions {
		conditions = append(conditions, fmt.Sprintf("%s=%s (%s)", condition.Type, condition.Status, condition.Reason))
	}
	ctrl.LoggerFrom(ctx).Info("Updated status", "conditions", conditions)
	return nil
}
