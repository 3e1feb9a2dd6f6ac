package plan

import (
	"context"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

// overlay is the baseline as it would be with the manifests applied.
type overlay struct {
	client.Reader
	run *run
}

func (r *run) after() client.Reader { return overlay{r.before, r} }

func (o overlay) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	switch input := o.run.input; object := object.(type) {
	case *corev1.ConfigMap:
		if input.ConfigMaps[key] != nil || o.run.prunesConfigMap(key) {
			return copyOf(input.ConfigMaps, key, object)
		}
	case *corev1.Secret:
		if input.Secrets[key] != nil || o.run.prunesSecret(key) {
			return copyOf(input.Secrets, key, object)
		}
	}
	return o.Reader.Get(ctx, key, object, options...)
}

// copyOf answers a Get from a map.
func copyOf[T any, P interface {
	*T
	DeepCopyInto(*T)
}](objects map[types.NamespacedName]P, key types.NamespacedName, into *T) error {
	if objects[key] == nil {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	objects[key].DeepCopyInto(into)
	return nil
}

// changedFrom returns the manifests that base lacks, or has in another form.
func changedFrom(m *tree.Manifests, base *tree.Manifests) *tree.Manifests {
	return &tree.Manifests{
		FleetClusters: differing(m.FleetClusters, base.FleetClusters),
		ConfigMaps:    differing(m.ConfigMaps, base.ConfigMaps),
		Secrets:       differing(m.Secrets, base.Secrets),
		Sets:          differing(m.Sets, base.Sets),
	}
}

func differing[T any](objects, base map[types.NamespacedName]*T) map[types.NamespacedName]*T {
	objects = maps.Clone(objects)
	maps.DeleteFunc(objects, func(key types.NamespacedName, object *T) bool { return reflect.DeepEqual(object, base[key]) })
	return objects
}

// configuredArgoCDs returns the namespaces for which the manifests have Argo CD's settings.
func configuredArgoCDs(m *tree.Manifests) (namespaces []string) {
	for key := range m.ConfigMaps {
		if key.Name == applications.SettingsConfigMap {
			namespaces = append(namespaces, key.Namespace)
		}
	}
	return distinct(namespaces)
}

// clusterNamespaces returns those in which the manifests have a cluster Secret.
func clusterNamespaces(m *tree.Manifests) (namespaces []string) {
	for key, secret := range m.Secrets {
		if clustersecret.IsCluster(secret) {
			namespaces = append(namespaces, key.Namespace)
		}
	}
	return distinct(namespaces)
}

// touches reports whether the change bears on a FleetCluster: on itself, one of its inputs, or its Secret.
func (r *run) touches(fc *v1alpha1.FleetCluster) bool {
	for _, argo := range r.argoCDs {
		for _, secret := range argo.candidatesFor(fc) {
			if argo.before[secret.Name] != secret {
				return true
			}
		}
	}
	changes := func(key types.NamespacedName) bool { return r.changes.ConfigMaps[key] != nil || r.prunesConfigMap(key) }
	return r.changes.FleetClusters[fc.Key()] != nil || hasSecretOf(r.changes, fc) ||
		slices.ContainsFunc(fc.ConfigMapKeys(), changes) || slices.ContainsFunc(outputSecretsOf(fc), r.prunesSecret)
}

// hasSecretOf reports whether manifests have a Secret that a FleetCluster reads.
func hasSecretOf(m *tree.Manifests, fc *v1alpha1.FleetCluster) bool {
	return slices.ContainsFunc(fc.SecretKeys(), func(key types.NamespacedName) bool { return m.Secrets[key] != nil })
}

// isApplied reports whether the hub has a FleetCluster and its inputs just as the manifests do, and the operator has
// acted on that. Most of a large fleet is so, and deciding it all again would take seconds.
func (r *run) isApplied(ctx context.Context, live, fc *v1alpha1.FleetCluster) bool {
	if live == nil || hasSecretOf(r.changes, fc) || fc.Spec.Suspend || !equality.Semantic.DeepEqual(live.Spec, fc.Spec) {
		return false
	}
	ready := meta.FindStatusCondition(live.Status.Conditions, v1alpha1.ConditionReady)
	operator, watched := r.operatorOf(fc)
	if !watched || ready == nil || ready.Status != metav1.ConditionTrue || ready.ObservedGeneration != live.Generation {
		return false
	}
	// What fails here fails again when the FleetCluster is planned, and is reported there.
	namespace, err := operator.Rules.Namespace(fc)
	if err != nil {
		return false
	}
	argo, err := r.argoCD(ctx, namespace)
	if err != nil {
		return false
	}
	secrets := argo.candidatesFor(fc)
	if len(secrets) == 0 {
		return false
	}
	isAnother := func(secret *corev1.Secret) bool { return secret != argo.before[secrets[0].Name] }
	if slices.ContainsFunc(secrets, isAnother) {
		return false
	}
	if !maps.Equal(operator.Rules.CopiedLabels(fc.Labels), clustersecret.RecordOf(secrets[0]).Metadata.Labels) {
		return false
	}
	isPending := func(key types.NamespacedName) bool { return !r.isConfigMapApplied(ctx, key) }
	return !slices.ContainsFunc(fc.ConfigMapKeys(), isPending)
}

func (r *run) isConfigMapApplied(ctx context.Context, key types.NamespacedName) bool {
	manifest := r.changes.ConfigMaps[key]
	if manifest == nil {
		return true
	}
	var live corev1.ConfigMap
	if err := r.before.Get(ctx, key, &live); err != nil {
		return false
	}
	return sameData(&live, manifest, DataKeys{""})
}

// keepsConnection reports whether the change leaves alone all that a FleetCluster's connection comes from.
func keepsConnection(m *tree.Manifests, live, fc *v1alpha1.FleetCluster) bool {
	connection := func(spec v1alpha1.FleetClusterSpec) v1alpha1.FleetClusterSpec {
		return v1alpha1.FleetClusterSpec{
			SecretRef: spec.SecretRef, Context: spec.Context, Connection: spec.Connection, Auth: spec.Auth, InCluster: spec.InCluster,
		}
	}
	source, _ := fc.SourceKey()
	return live != nil && m.Secrets[source] == nil && equality.Semantic.DeepEqual(connection(live.Spec), connection(fc.Spec))
}
