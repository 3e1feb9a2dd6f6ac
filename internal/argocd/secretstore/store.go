// Package secretstore reads and writes Argo CD's cluster Secrets, and reserves the servers and names in them.
package secretstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Store holds the Secrets of every Argo CD that the operator serves. Those that it returns are shared: copy before changing.
type Store struct {
	hub corev1client.SecretsGetter
	// namespaces are those of the Argo CDs.
	namespaces []string
	// caches is by Argo CD namespace.
	caches  map[string]*cache
	written informers.WriteLog
	claims  *claims
	created creations
}

// New returns a Store, which is empty until Start. A server that leaves Argo CD is remembered for as long as memory says.
// It calls wake for a FleetCluster when a claim that it wants is released.
func New(hub corev1client.SecretsGetter, namespaces []string, memory time.Duration, wake func(types.NamespacedName)) *Store {
	s := &Store{hub: hub, namespaces: namespaces, caches: map[string]*cache{}, claims: newClaims(memory, wake)}
	s.created.pending = map[types.NamespacedName]creation{}
	for _, namespace := range namespaces {
		s.caches[namespace] = newCache(hub.Secrets(namespace), namespace)
	}
	return s
}

// Create creates a FleetCluster's Secret, and returns it as stored.
func (s *Store) Create(ctx context.Context, fc types.NamespacedName, secret *corev1.Secret) (*corev1.Secret, error) {
	stored, err := s.hub.Secrets(secret.Namespace).Create(ctx, secret, metav1.CreateOptions{})
	s.written.Note(fc, stored, err)
	if err != nil {
		s.created.take(fc)
		return nil, failedWrite("creating", secret, err)
	}
	return stored, nil
}

// Update replaces a FleetCluster's Secret unless it has changed since it was read, and returns it as stored.
func (s *Store) Update(ctx context.Context, fc types.NamespacedName, secret *corev1.Secret) (*corev1.Secret, error) {
	stored, err := s.hub.Secrets(secret.Namespace).Update(ctx, secret, metav1.UpdateOptions{})
	s.written.Note(fc, stored, err)
	if apierrors.IsNotFound(err) {
		return nil, problem.ErrOutdated
	}
	if err != nil {
		return nil, failedWrite("updating", secret, err)
	}
	return stored, nil
}

// Delete deletes a FleetCluster's Secret unless it has changed since it was read.
func (s *Store) Delete(ctx context.Context, fc types.NamespacedName, secret *corev1.Secret) error {
	s.written.Invalidate(fc)
	err := s.hub.Secrets(secret.Namespace).Delete(ctx, secret.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &secret.UID, ResourceVersion: &secret.ResourceVersion},
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return failedWrite("deleting", secret, err)
}

// Forget drops all that is held for a FleetCluster, its claims too.
func (s *Store) Forget(fc types.NamespacedName) {
	s.claims.forget(fc)
	s.written.Forget(fc)
	s.created.take(fc)
}

// failedWrite keeps the Secret's credentials out of the API server's answer.
func failedWrite(verb string, secret *corev1.Secret, err error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status.ErrStatus.Message = clustersecret.Redact(status.ErrStatus.Message, secret)
	}
	return problem.FailedWrite(fmt.Sprintf("%s Secret %s/%s", verb, secret.Namespace, secret.Name), err)
}
