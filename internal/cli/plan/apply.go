package plan

import (
	"encoding/json"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// applied returns a live FleetCluster, which may be nil, with a manifest applied to it.
func applied(key types.NamespacedName, live, manifest *v1alpha1.FleetCluster) *v1alpha1.FleetCluster {
	fc := &v1alpha1.FleetCluster{Spec: manifest.Spec}
	var liveMetadata metav1.ObjectMeta
	if live != nil {
		fc.Status = live.Status
		liveMetadata = live.ObjectMeta
	}
	applies := func(fields managedFields) bool { return fields.Spec != nil }
	fc.ObjectMeta = appliedMetadata(key, liveMetadata, manifest.ObjectMeta, applies)
	return fc
}

// appliedSecret returns a live cluster Secret, which may be nil, with a manifest applied to it.
func appliedSecret(key types.NamespacedName, live, manifest *corev1.Secret) *corev1.Secret {
	if live == nil {
		live = &corev1.Secret{}
	}
	secret := &corev1.Secret{Data: maps.Clone(manifest.Data)}
	secret.ObjectMeta = appliedMetadata(key, live.ObjectMeta, manifest.ObjectMeta, appliesClusterSecret)
	keepAddedOnApply(secret.Labels, live.Labels)
	keepAddedOnApply(secret.Annotations, live.Annotations)
	keep(secret.Data, live.Data, "config") // A credential is often set apart from the manifest.
	return secret
}

// appliesClusterSecret goes by the label, as Argo CD writes the data too.
func appliesClusterSecret(fields managedFields) bool {
	_, has := fields.Metadata.Labels["f:"+clustersecret.SecretTypeLabel]
	return has
}

func keepAddedOnApply(into, from map[string]string) {
	for key := range from {
		if toolkeys.IsAddedOnApply(key) {
			keep(into, from, key)
		}
	}
}

// keep copies a key that from has and into lacks.
func keep[V any](into, from map[string]V, key string) {
	_, taken := into[key]
	if value, has := from[key]; has && !taken {
		into[key] = value
	}
}

// managedFields is what one manager has set.
type managedFields struct {
	Spec     json.RawMessage `json:"f:spec"`
	Data     json.RawMessage `json:"f:data"`
	Metadata struct {
		Labels      map[string]struct{} `json:"f:labels"`
		Annotations map[string]struct{} `json:"f:annotations"`
	} `json:"f:metadata"`
}

// appliedMetadata returns a manifest's labels and annotations, and those that an apply leaves alone: the ones of
// other managers, such as `kubectl label`, unless the last client-side apply had them too.
func appliedMetadata(
	key types.NamespacedName, live, manifest metav1.ObjectMeta, applies func(managedFields) bool,
) metav1.ObjectMeta {
	result := metav1.ObjectMeta{
		Namespace: key.Namespace, Name: key.Name, UID: live.UID, CreationTimestamp: live.CreationTimestamp,
		OwnerReferences: manifest.OwnerReferences, Labels: map[string]string{}, Annotations: map[string]string{},
	}
	for _, entry := range live.ManagedFields {
		var fields managedFields
		encoded, _ := json.Marshal(entry.FieldsV1) // It was decoded from JSON.
		if err := json.Unmarshal(encoded, &fields); err != nil || applies(fields) {
			continue
		}
		for field := range fields.Metadata.Labels {
			keep(result.Labels, live.Labels, strings.TrimPrefix(field, "f:"))
		}
		for field := range fields.Metadata.Annotations {
			keep(result.Annotations, live.Annotations, strings.TrimPrefix(field, "f:"))
		}
	}
	var lastApplied metav1.PartialObjectMetadata
	if err := json.Unmarshal([]byte(live.Annotations[corev1.LastAppliedConfigAnnotation]), &lastApplied); err == nil {
		for key := range lastApplied.Labels {
			delete(result.Labels, key)
		}
		for key := range lastApplied.Annotations {
			delete(result.Annotations, key)
		}
	}
	maps.Copy(result.Labels, manifest.Labels)
	maps.Copy(result.Annotations, manifest.Annotations)
	return result
}
