package plan

import (
	"context"
	"encoding/json"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// overlay is the hub as it would be with the manifests applied.
type overlay struct {
	client.Reader
	manifests *Manifests
}

func (o overlay) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	switch object := object.(type) {
	case *corev1.ConfigMap:
		if proposed := o.manifests.configMaps[key]; proposed != nil {
			proposed.DeepCopyInto(object)
			return nil
		}
	case *corev1.Secret:
		if proposed := o.manifests.secrets[key]; proposed != nil {
			proposed.DeepCopyInto(object)
			return nil
		}
	}
	return o.Reader.Get(ctx, key, object, options...)
}

// applied returns a live FleetCluster, which may be nil, with a manifest applied to it.
func applied(key client.ObjectKey, live, manifest *v1alpha1.FleetCluster) *v1alpha1.FleetCluster {
	fc := &v1alpha1.FleetCluster{Spec: manifest.Spec}
	fc.Namespace, fc.Name, fc.Labels = key.Namespace, key.Name, map[string]string{}
	if live != nil {
		fc.Status, fc.Labels = live.Status, labelsOfOthers(live)
	}
	maps.Copy(fc.Labels, manifest.Labels)
	return fc
}

// labelsOfOthers returns the labels that an apply leaves alone: those of managers, such as `kubectl label`,
// that have no part in the spec, unless the last client-side apply had them too.
func labelsOfOthers(live *v1alpha1.FleetCluster) map[string]string {
	labels := map[string]string{}
	for _, entry := range live.ManagedFields {
		var fields struct {
			Spec     json.RawMessage `json:"f:spec"`
			Metadata struct {
				Labels map[string]struct{} `json:"f:labels"`
			} `json:"f:metadata"`
		}
		encoded, _ := json.Marshal(entry.FieldsV1) // It was decoded from JSON.
		if json.Unmarshal(encoded, &fields) != nil || fields.Spec != nil {
			continue
		}
		for field := range fields.Metadata.Labels {
			if key, isLabel := strings.CutPrefix(field, "f:"); isLabel {
				labels[key] = live.Labels[key]
			}
		}
	}
	var lastApplied metav1.PartialObjectMetadata
	if json.Unmarshal([]byte(live.Annotations[corev1.LastAppliedConfigAnnotation]), &lastApplied) == nil {
		for key := range lastApplied.Labels {
			delete(labels, key)
		}
	}
	return labels
}

// touches reports whether the manifests hold a FleetCluster, or one of its inputs.
func (m *Manifests) touches(fc *v1alpha1.FleetCluster) bool {
	source, _ := fc.SourceKey()
	inventory, _ := fc.InventoryKey()
	return m.fleetClusters[fc.Key()] != nil || m.secrets[source] != nil || m.configMaps[inventory] != nil
}

// keepsConnection reports whether the change leaves alone all that a FleetCluster's connection comes from.
func (m *Manifests) keepsConnection(live, fc *v1alpha1.FleetCluster) bool {
	connection := func(spec v1alpha1.FleetClusterSpec) v1alpha1.FleetClusterSpec {
		return v1alpha1.FleetClusterSpec{
			SecretRef: spec.SecretRef, Context: spec.Context, Connection: spec.Connection, Auth: spec.Auth, InCluster: spec.InCluster,
		}
	}
	source, _ := fc.SourceKey()
	return live != nil && m.secrets[source] == nil && equality.Semantic.DeepEqual(connection(live.Spec), connection(fc.Spec))
}
