package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// targets finds and writes Argo CD's cluster Secrets. The Secrets that it returns are shared: copy before changing.
type targets struct {
	rules  registration.Rules
	writer client.Writer
	live   client.Reader
	// caches is by Argo CD namespace.
	caches  map[string]*targetCache
	written writeLog
	echoes  echoes
}

// find returns the Secret that a FleetCluster owns, else the one that it is offered, else nil.
func (t *targets) find(ctx context.Context, fc *v1alpha1.FleetCluster) (*corev1.Secret, error) {
	namespace, cached, err := t.cached(fc)
	if err != nil {
		return nil, err
	}
	// An empty cache would hide both our own Secret and its rivals.
	if err := t.caches[namespace].err(); err != nil {
		return nil, err
	}
	secret := registration.Choose(fc, namespace, cached)
	switch {
	case secret == nil && fc.Status.ArgoCDSecretRef == nil && !t.written.pending(fc.Key()):
		return nil, nil // If this is wrong, the create fails.
	case argocd.IsCluster(secret) && argocd.OwnedBy(secret, fc) && t.written.seenBy(fc.Key(), secret):
		return secret, nil
	}

	live, err := t.reread(ctx, fc, namespace, cached)
	if err != nil {
		return nil, err
	}
	if secret = registration.Choose(fc, namespace, live); secret != nil {
		t.written.note(fc.Key(), secret, nil)
	} else {
		t.written.doubt(fc.Key()) // The cache may still show one.
	}
	return secret, nil
}

// findOwnLive returns the Secret that a FleetCluster owns, as the API server has it. A miss in a cache proves nothing.
func (t *targets) findOwnLive(ctx context.Context, fc *v1alpha1.FleetCluster) (*corev1.Secret, error) {
	namespace, cached, err := t.cached(fc)
	if err != nil {
		return nil, err
	}
	live, err := t.reread(ctx, fc, namespace, cached)
	if secret := registration.Choose(fc, namespace, live); secret != nil && argocd.OwnedBy(secret, fc) {
		return secret, nil
	}
	return nil, err
}

// namespacesToSearch returns where a FleetCluster's Secret can be. Without status, a reordered flag could hide it.
func (t *targets) namespacesToSearch(fc *v1alpha1.FleetCluster, namespace string) []string {
	if fc.Status.ArgoCDSecretRef != nil || fc.Spec.ArgoCDNamespace != "" {
		return []string{namespace}
	}
	return slices.DeleteFunc(slices.Clone(t.rules.ArgoCDNamespaces), func(other string) bool {
		return other != namespace && t.caches[other].err() != nil
	})
}

// cached returns a FleetCluster's Argo CD namespace, and the cached Secrets that it may own or be offered.
func (t *targets) cached(fc *v1alpha1.FleetCluster) (string, []*corev1.Secret, error) {
	namespace, err := t.rules.Namespace(fc)
	if err != nil {
		return "", nil, err
	}
	var secrets []*corev1.Secret
	for _, each := range t.namespacesToSearch(fc, namespace) {
		secrets = append(secrets, t.caches[each].naming(fc.Key())...)
	}
	if ref := fc.Status.ArgoCDSecretRef; ref != nil {
		secrets = append(secrets, t.caches[namespace].with(claim{namespace, claimSecret, ref.Name})...)
	}
	return namespace, secrets, nil
}

// reread returns the live state of the cached Secrets, and of those that a cache could be missing.
func (t *targets) reread(ctx context.Context, fc *v1alpha1.FleetCluster, namespace string, cached []*corev1.Secret) ([]*corev1.Secret, error) {
	var keys []types.NamespacedName
	for _, each := range t.namespacesToSearch(fc, namespace) {
		keys = append(keys, types.NamespacedName{Namespace: each, Name: argocd.SecretName(fc.Key())})
	}
	if ref := fc.Status.ArgoCDSecretRef; ref != nil {
		keys = append(keys, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
	}
	for _, secret := range cached {
		keys = append(keys, keyOf(secret))
	}

	var secrets []*corev1.Secret
	for i, key := range keys {
		if slices.Contains(keys[:i], key) {
			continue
		}
		secret := &corev1.Secret{}
		if err := t.live.Get(ctx, key, secret); err == nil {
			secrets = append(secrets, secret)
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("looking for the Argo CD Secret: %w", err)
		}
	}
	return secrets, nil
}

// rival returns the first Secret other than own that has a claim, if any. Its owner is read from the Secret,
// not from the claims, which after a restart depend on who came first.
func (t *targets) rival(c claim, own *corev1.Secret) rival {
	first := rival{claim: c}
	for _, secret := range t.caches[c.namespace].with(c) {
		if (own == nil || secret.Name != own.Name) && (first.secret == "" || secret.Name < first.secret) {
			first = rival{claim: c, secret: secret.Name}
			if owner, ok := argocd.Owner(secret); ok && !argocd.IsOrphaned(secret) {
				first.fleetCluster = owner
			}
		}
	}
	return first
}

// cacheShows reports whether the cache has caught up with a Secret's server.
func (t *targets) cacheShows(secret *corev1.Secret) bool {
	return !argocd.IsCluster(secret) || slices.ContainsFunc(t.caches[secret.Namespace].with(serverClaim(secret)),
		func(cached *corev1.Secret) bool { return cached.Name == secret.Name })
}

func (t *targets) create(ctx context.Context, fc *v1alpha1.FleetCluster, secret *corev1.Secret) error {
	return secretWriteError("creating", secret, t.write(fc, secret, func() error { return t.writer.Create(ctx, secret) }))
}

func (t *targets) update(ctx context.Context, fc *v1alpha1.FleetCluster, secret *corev1.Secret) error {
	err := t.write(fc, secret, func() error { return t.writer.Update(ctx, secret) })
	if apierrors.IsNotFound(err) {
		return errOutdated
	}
	return secretWriteError("updating", secret, err)
}

func (t *targets) write(fc *v1alpha1.FleetCluster, secret *corev1.Secret, request func() error) error {
	t.echoes.expect(fc.Key(), secret)
	err := request()
	if t.written.note(fc.Key(), secret, err); err != nil {
		t.echoes.take(secret) // None may come.
	}
	return err
}

func (t *targets) delete(ctx context.Context, fc *v1alpha1.FleetCluster, secret *corev1.Secret) error {
	t.written.doubt(fc.Key())
	err := t.writer.Delete(ctx, secret, client.Preconditions{UID: &secret.UID, ResourceVersion: &secret.ResourceVersion})
	return secretWriteError("deleting", secret, client.IgnoreNotFound(err))
}

// secretWriteError is writeError, with the Secret's credentials kept out of the API server's answer.
func secretWriteError(verb string, secret *corev1.Secret, err error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status.ErrStatus.Message = argocd.Redact(status.ErrStatus.Message, secret)
	}
	return writeError(fmt.Sprintf("%s Secret %s/%s", verb, secret.Namespace, secret.Name), err)
}
