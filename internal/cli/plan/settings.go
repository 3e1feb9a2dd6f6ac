package plan

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// settings are what one Argo CD's ConfigMap decides.
type settings struct {
	// Settings are as after the change, but have the namespaces that are served before it too.
	applications.Settings
	// changes is whether Argo CD behaved otherwise before.
	changes bool
	// hidden is whether these are the defaults because the ConfigMap may not be read.
	hidden bool
}

func (r *run) settingsOf(ctx context.Context, namespace string) (settings, error) {
	key := types.NamespacedName{Namespace: namespace, Name: applications.SettingsConfigMap}
	var before, after corev1.ConfigMap
	errBefore := r.before.Get(ctx, key, &before)
	errAfter := r.after().Get(ctx, key, &after)
	for _, err := range []error{errBefore, errAfter} {
		if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
			return settings{}, fmt.Errorf("reading ConfigMap %s: %w", key, err)
		}
	}
	if apierrors.IsForbidden(errBefore) {
		before = after
	}
	was := applications.SettingsFrom(namespace, &before)
	is := applications.SettingsFrom(namespace, &after)
	s := settings{Settings: is, hidden: apierrors.IsForbidden(errAfter)}
	s.AlsoServe(was.OtherNamespaces...)
	was.ArgoCD.PolicyUnseen = is.ArgoCD.PolicyUnseen
	s.changes = is.ArgoCD != was.ArgoCD
	// What a permission would show is a doubt, which names that permission.
	s.ArgoCD.PolicyUnseen = is.ArgoCD.PolicyUnseen && !s.hidden
	s.ArgoCD.Version = r.ArgoCDVersion
	sourceNamespaces, err := r.before.sourceNamespaces(ctx, namespace)
	s.AlsoServe(sourceNamespaces...)
	return s, err
}

func (s settings) grant() string {
	return fmt.Sprintf("grant the permission to get ConfigMap %s/%s, or add it to the manifests",
		s.Namespace, applications.SettingsConfigMap)
}
