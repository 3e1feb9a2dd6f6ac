package discovery

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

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
	// FleetCluster is the one that it should have. One that it has under another name stays.
	FleetCluster types.NamespacedName
	// AwaitedSecret must exist before that is made. It is empty where the producer's word is enough.
	AwaitedSecret types.NamespacedName

	// name is {{.name}}. templates are the set's own, and those of the overrides that select the object.
	name      string
	templates []*template
	// secretRef has no name until the producer says it. connection and context are given by few producers.
	secretRef  v1alpha1.SecretReference
	connection v1alpha1.Connection
	context    string
	// lacksProvider is for a ClusterProfile that has only otherProviders.
	lacksProvider  bool
	otherProviders []string
	// labels and annotations are those to copy, and values those of labelsFrom and annotationsFrom.
	labels, annotations map[string]string
	values              []value

	// ready is the producer's word. assumed is for a plan, which cannot wait for values.
	ready, assumed bool
	// isLayer is for a file that a template takes for defaults.
	isLayer bool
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
		if s.isRegistration(object) {
			return nil
		}
		dropStateAnnotations(object)
	}
	annotations := object.GetAnnotations()
	moving := movedByClusterctl(object) || anySignal(s.Source.moving, object)
	c := Cluster{
		Object:       ObjectRef{Kind: s.Kind(), Namespace: object.GetNamespace(), Name: object.GetName()},
		Created:      object.GetCreationTimestamp().Time,
		FleetCluster: types.NamespacedName{Namespace: object.GetNamespace()},
		templates:    s.templatesFor(object),
		labels:       matching(s.rules.CopiedLabels(object.GetLabels()), s.Spec.CopyLabels),
		annotations:  matching(annotations, s.Spec.CopyAnnotations),
		values:       s.readValues(object),
		moving:       moving,
		outlives:     moving || anySignal(s.Source.orphans, object),
		mayOutlive:   anySignal(paused, object) || anySignal(s.Source.mayOrphan, object),
		deleting:     object.GetDeletionTimestamp() != nil,
		drain:        annotations[v1alpha1.DrainAnnotation] == "true",
		isHub:        anySignal(s.Source.hub, object),
	}
	maps.DeleteFunc(c.annotations, func(key, _ string) bool { return toolkeys.IsUnsafeAnnotation(key) })
	if s.readsInventory() {
		return s.inventoryFiles(c, object)
	}
	return []Cluster{s.withSource(c, object)}
}

// Kind returns the source's kind with its group.
func (s *Set) Kind() string { return strings.TrimSuffix(s.Source.Kind+"."+s.Source.Group, ".") }

// isRegistration finds one of Argo CD's Secrets, which has the labels of its source and must not be selected in turn.
func (s *Set) isRegistration(secret *unstructured.Unstructured) bool {
	_, hasType := secret.GetLabels()[clustersecret.SecretTypeLabel]
	return hasType && slices.Contains(s.rules.ArgoCDNamespaces, secret.GetNamespace())
}

// dropStateAnnotations is for a Secret, whose data they may copy.
func dropStateAnnotations(secret *unstructured.Unstructured) {
	for key := range secret.GetAnnotations() {
		if toolkeys.IsStateAnnotation(key) {
			unstructured.RemoveNestedField(secret.Object, "metadata", "annotations", key)
		}
	}
}

// withSource adds where a cluster's Secret is, and whether its producer has finished it.
func (s *Set) withSource(c Cluster, object *unstructured.Unstructured) Cluster {
	source := s.Source
	name, byConvention := source.readSecretName(object)
	c.secretRef = v1alpha1.SecretReference{Name: name, Key: source.secretKey}
	if source.accessProvider != "" {
		c = c.withAccessProvider(source.accessProvider, object)
	}
	// A namespaced object's FleetCluster is in its own namespace, whatever the object says.
	if c.FleetCluster.Namespace == "" {
		c.FleetCluster.Namespace = cmp.Or(valueAt(source.secretNamespace, object), s.Namespace)
	}
	c = c.named()

	saysWhenReady := len(source.ready) > 0
	c.ready = !saysWhenReady || anySignal(source.ready, object)
	if !saysWhenReady || byConvention {
		c.AwaitedSecret = s.secretOf(c)
	}
	return c
}

// readSecretName also says whether the name is only a convention, which proves nothing until that Secret exists.
func (s Source) readSecretName(object *unstructured.Unstructured) (name string, byConvention bool) {
	for i, path := range s.secretName {
		if name := valueAt(path, object); name != "" {
			return shorten(name, s.maxSecretName), i > 0
		}
	}
	return "", len(s.secretName) > 1
}

// secretOf returns the Secret that a cluster's FleetCluster would read, which the template can choose.
func (s *Set) secretOf(c Cluster) types.NamespacedName {
	given, err := s.given(c)
	if err != nil {
		return types.NamespacedName{} // Decide reports it, and makes no FleetCluster.
	}
	key, _ := given.SourceKey()
	return key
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
