package secretstore

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Find returns the Secret that a FleetCluster owns, else the one that it is offered, else nil.
// It trusts the cache only for a healthy Secret that status knows of, and never for a deletion.
func (s *Store) Find(ctx context.Context, fc *v1alpha1.FleetCluster, namespace string) (*corev1.Secret, error) {
	// An empty cache would hide both our own Secret and those that conflict with it.
	if err := s.caches[namespace].err(); err != nil {
		return nil, err
	}
	cached := s.candidates(fc, namespace)
	switch secret := clustersecret.Choose(fc, namespace, cached); {
	case !fc.DeletionTimestamp.IsZero():
	case secret == nil && fc.Status.ArgoCDSecretRef == nil && !s.written.Pending(fc.Key()):
		return nil, nil // If this is wrong, the create fails.
	case fc.Status.ArgoCDSecretRef == nil: // It may be the deleted Secret of an earlier FleetCluster of this name.
	case clustersecret.IsCluster(secret) && clustersecret.OwnedBy(secret, fc) && s.written.SeenBy(fc.Key(), secret):
		return secret, nil
	}

	live, err := s.readLive(ctx, s.candidateKeys(fc, namespace, cached))
	if err != nil {
		return nil, err
	}
	secret := clustersecret.Choose(fc, namespace, live)
	if secret != nil {
		s.written.Note(fc.Key(), secret, nil)
	} else {
		s.written.Invalidate(fc.Key()) // The cache may still show one.
	}
	return secret, nil
}

// FindAbandoned returns the Secrets that name a FleetCluster as their owner and were not orphaned, read live.
func (s *Store) FindAbandoned(ctx context.Context, fc types.NamespacedName) ([]*corev1.Secret, error) {
	released := func(secret *corev1.Secret) bool {
		owner, _ := clustersecret.Owner(secret)
		return owner != fc || clustersecret.IsOrphaned(secret)
	}
	var cached []*corev1.Secret
	for _, cache := range s.caches {
		cached = append(cached, cache.naming(fc)...)
	}
	live, err := s.readLive(ctx, keysOf(slices.DeleteFunc(cached, released)))
	return slices.DeleteFunc(live, released), err
}

// IsCached reports whether the cache has caught up with a Secret's server. It has, if there is none.
func (s *Store) IsCached(secret *corev1.Secret) bool {
	if !clustersecret.IsCluster(secret) {
		return true
	}
	cached := s.caches[secret.Namespace].Get(secret.Name)
	return cached != nil && clustersecret.Server(cached) == clustersecret.Server(secret)
}

// namespacesToSearch returns where a FleetCluster's Secret can be. Without status, a reordered flag could hide it.
func (s *Store) namespacesToSearch(fc *v1alpha1.FleetCluster, namespace string) []string {
	if fc.Status.ArgoCDSecretRef != nil || fc.Spec.ArgoCDNamespace != "" {
		return []string{namespace}
	}
	return slices.DeleteFunc(slices.Clone(s.namespaces), func(other string) bool { return s.caches[other].err() != nil })
}

// candidates returns the cached Secrets that a FleetCluster may own or be offered.
func (s *Store) candidates(fc *v1alpha1.FleetCluster, namespace string) []*corev1.Secret {
	var secrets []*corev1.Secret
	for _, each := range s.namespacesToSearch(fc, namespace) {
		secrets = append(secrets, s.caches[each].naming(fc.Key())...)
	}
	if ref := fc.Status.ArgoCDSecretRef; ref != nil {
		secrets = append(secrets, s.caches[namespace].named(ref.Name)...)
	}
	return secrets
}

// candidateKeys adds, to the cached candidates, those that a cache could be missing.
func (s *Store) candidateKeys(fc *v1alpha1.FleetCluster, namespace string, cached []*corev1.Secret) []types.NamespacedName {
	keys := keysOf(cached)
	for _, each := range s.namespacesToSearch(fc, namespace) {
		keys = append(keys, types.NamespacedName{Namespace: each, Name: clustersecret.SecretName(fc.Key())})
	}
	if ref := fc.Status.ArgoCDSecretRef; ref != nil {
		keys = append(keys, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
	}
	return keys
}

func (s *Store) readLive(ctx context.Context, keys []types.NamespacedName) ([]*corev1.Secret, error) {
	var secrets []*corev1.Secret
	for i, key := range keys {
		if slices.Contains(keys[:i], key) {
			continue
		}
		secret, err := s.hub.Secrets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err == nil {
			secrets = append(secrets, secret)
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("looking for the Argo CD Secret: %w", err)
		}
	}
	return secrets, nil
}

func keysOf(secrets []*corev1.Secret) []types.NamespacedName {
	keys := make([]types.NamespacedName, len(secrets))
	for i, secret := range secrets {
		keys[i] = types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}
	}
	return keys
}

// IsUnchanged reports whether a live read shows a Secret as it was.
func (s *Store) IsUnchanged(ctx context.Context, secret *corev1.Secret) bool {
	live, _ := s.readLive(ctx, keysOf([]*corev1.Secret{secret}))
	return len(live) == 1 && live[0].ResourceVersion == secret.ResourceVersion
}
