package discovery

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// ObjectRef identifies what stands for a cluster: an object, or a file in a ConfigMap.
type ObjectRef struct {
	// Kind has its group, as in Cluster.cluster.x-k8s.io.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Key       string `json:"key,omitempty"`
}

func (r ObjectRef) String() string {
	return r.Kind + " " + path.Join(r.Namespace, r.Name, r.Key)
}

// Cluster is what a set reads of one object. It never changes once it is read.
type Cluster struct {
	Object  ObjectRef
	Created time.Time
	// FleetCluster is the one that it should have.
	FleetCluster types.NamespacedName

	// secretRef has no name until the producer says it. connection and context are given by few producers.
	secretRef  v1alpha1.SecretReference
	connection v1alpha1.Connection
	context    string
	// labels and annotations are those to copy. fields has the values that labelsFrom found.
	labels, annotations, fields map[string]string

	// ready is the producer's word. awaitsSecret is whether that is not enough.
	ready, awaitsSecret bool
	// moving is whether the object is on its way to another hub, and outlives whether the cluster stays if the object goes.
	moving, outlives bool
	// mayOutlive is whether only the cluster can show that it has gone with its object.
	mayOutlive             bool
	deleting, drain, isHub bool
}

// Read returns the clusters that an object stands for: one, or for an inventory's ConfigMap, one for each file.
// It may change the object.
func (s *Set) Read(object *unstructured.Unstructured) []Cluster {
	// No path may lead to a credential, and kubectl keeps a Secret's data in this annotation.
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	unstructured.RemoveNestedField(object.Object, "metadata", "managedFields")
	if s.Source.IsSecret() {
		object.Object = map[string]any{"metadata": object.Object["metadata"]}
		// A registration carries the labels that were copied from its source, and must not be found in turn.
		if _, ofArgoCD := object.GetLabels()[clustersecret.SecretTypeLabel]; ofArgoCD && slices.Contains(s.rules.ArgoCDNamespaces, object.GetNamespace()) {
			return nil
		}
	}
	annotations := object.GetAnnotations()
	moving := movedByClusterctl(object) || anySignal(s.Source.moving, object)
	c := Cluster{
		Object:       ObjectRef{Kind: s.Kind(), Namespace: object.GetNamespace(), Name: object.GetName()},
		Created:      object.GetCreationTimestamp().Time,
		FleetCluster: types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()},
		labels:       matching(s.rules.CopiedLabels(object.GetLabels()), s.Spec.CopyLabels),
		annotations:  matching(annotations, s.Spec.CopyAnnotations),
		fields:       map[string]string{},
		moving:       moving, outlives: moving || anySignal(s.Source.orphans, object),
		mayOutlive: anySignal(paused, object) || anySignal(s.Source.mayOrphan, object), isHub: anySignal(s.Source.hub, object),
		deleting: object.GetDeletionTimestamp() != nil, drain: annotations[v1alpha1.DrainAnnotation] == "true",
	}
	maps.DeleteFunc(c.annotations, func(key, _ string) bool { return toolkeys.IsUnsafeAnnotation(key) })
	for key, path := range s.Spec.LabelsFrom {
		if value := valueAt(templateOf(path), object); value != "" {
			// Of a value that no label can hold, keep only enough to tell so.
			value = strings.Clone(value[:min(len(value), validation.LabelValueMaxLength+1)])
			c.fields[key] = strings.ReplaceAll(value, "+", "_") // No label can hold the + of v1.34.1+k3s1.
		}
	}
	if s.Spec.Source.Preset == v1alpha1.PresetInventory {
		return inventoryFiles(c, object)
	}
	s.readSource(&c, object)
	return []Cluster{c}
}

// Kind returns the source's kind with its group.
func (s *Set) Kind() string { return strings.TrimSuffix(s.Source.Kind+"."+s.Source.Group, ".") }

func (s *Set) readSource(c *Cluster, object *unstructured.Unstructured) {
	source := s.Source
	c.ready, c.awaitsSecret = len(source.ready) == 0 || anySignal(source.ready, object), len(source.ready) == 0
	for i, path := range source.secretName {
		if c.secretRef.Name == "" {
			// A name that is only a convention proves nothing until that Secret exists.
			c.secretRef.Name, c.awaitsSecret = shorten(valueAt(path, object), source.maxSecretName), c.awaitsSecret || i > 0
		}
	}
	c.secretRef.Key, c.context, c.connection.Server = valueAt(source.secretKey, object), valueAt(source.context, object), valueAt(source.server, object)
	if ca, err := base64.StdEncoding.DecodeString(valueAt(source.caData, object)); err == nil && len(ca) > 0 {
		c.connection.CAData = ca
	}
	// A namespaced object's Secret is in its own namespace, whatever the object says.
	if c.FleetCluster.Namespace == "" {
		c.FleetCluster.Namespace = cmp.Or(valueAt(source.secretNamespace, object), s.Namespace)
	}
}

// genericFileNames say nothing of their cluster, which is then named as its ConfigMap is.
var genericFileNames = []string{"cluster", "config", "inventory", "values"}

func inventoryFiles(c Cluster, configMap *unstructured.Unstructured) []Cluster {
	var clusters []Cluster
	for _, field := range []string{"data", "binaryData"} {
		files, _ := configMap.Object[field].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(files)) {
			extension := path.Ext(key)
			if !slices.Contains([]string{"", ".yaml", ".yml", ".json"}, strings.ToLower(extension)) {
				continue
			}
			file := c
			file.Object.Key, file.ready = key, true
			if name := strings.ToLower(strings.TrimSuffix(key, extension)); !slices.Contains(genericFileNames, name) {
				file.FleetCluster.Name = strings.ReplaceAll(name, "_", "-")
			}
			clusters = append(clusters, file)
		}
	}
	return clusters
}

// shorten cuts a name that is longer than limit and adds a hash, as K3k does.
func shorten(name string, limit int) string {
	if limit == 0 || len(name) <= limit {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	kept := name[:limit-6]
	if strings.ContainsAny(kept[len(kept)-1:], "-.") {
		kept = kept[:len(kept)-1]
	}
	return (kept + "-" + hex.EncodeToString(digest[:]))[:limit]
}

func matching(values map[string]string, globs []string) map[string]string {
	matched := maps.Clone(values)
	maps.DeleteFunc(matched, func(key, _ string) bool { return !glob.Matches(key, globs...) })
	return matched
}

func anySignal(signals []signal, object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(signals, func(s signal) bool { return s(object) })
}
