// Package tree reads the manifests that a plan is given. It reads every object, or refuses the input.
package tree

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// maxAliasBytes bounds what YAML aliases add to all the files of one tree.
const maxAliasBytes = 8 << 20

// Manifests are the objects of a proposed change.
type Manifests struct {
	// Namespace is for objects that name none.
	Namespace string
	// parsed has the objects of each document, by its text. Trees share them, so do not change one.
	parsed  map[string][]manifest
	aliases yamlfile.AliasBudget
	// documents counts those that were not empty.
	documents int

	FleetClusters map[types.NamespacedName]*v1alpha1.FleetCluster
	ConfigMaps    map[types.NamespacedName]*corev1.ConfigMap
	Secrets       map[types.NamespacedName]*corev1.Secret
	Sets          map[types.NamespacedName]*ApplicationSet

	FleetClusterSets map[types.NamespacedName]*v1alpha1.FleetClusterSet
	// Applications and appProjects are only compared.
	Applications, appProjects map[types.NamespacedName]*manifest
	// ByKind has the JSON of every object, as a FleetClusterSet can select any kind. Namespaces are those that they are in.
	ByKind     map[schema.GroupKind][][]byte
	Namespaces map[string]bool
}

// ArgoAPIVersion is that of Argo CD's kinds.
const ArgoAPIVersion = "argoproj.io/v1alpha1"

// ApplicationSet is an ApplicationSet, and what says whether it may be pruned.
type ApplicationSet struct {
	*generate.Set
	Metadata metav1.ObjectMeta
	// NamespaceAssumed is whether the manifest names none.
	NamespaceAssumed bool
}

// New returns empty ones. Objects that name no namespace get the given one.
func New(namespace string) *Manifests {
	return &Manifests{
		Namespace:        namespace,
		parsed:           map[string][]manifest{},
		aliases:          yamlfile.AliasBudget{Limit: maxAliasBytes},
		FleetClusters:    map[types.NamespacedName]*v1alpha1.FleetCluster{},
		FleetClusterSets: map[types.NamespacedName]*v1alpha1.FleetClusterSet{},
		ConfigMaps:       map[types.NamespacedName]*corev1.ConfigMap{},
		Secrets:          map[types.NamespacedName]*corev1.Secret{},
		Sets:             map[types.NamespacedName]*ApplicationSet{},
		Applications:     map[types.NamespacedName]*manifest{},
		appProjects:      map[types.NamespacedName]*manifest{},
		ByKind:           map[schema.GroupKind][][]byte{},
		Namespaces:       map[string]bool{},
	}
}

// Successor returns empty Manifests for a later state of the same tree. What the two have in common is parsed once.
func (m *Manifests) Successor() *Manifests {
	successor := New(m.Namespace)
	successor.parsed = m.parsed
	return successor
}

// IsEmpty reports whether nothing of interest has been added.
func (m *Manifests) IsEmpty() bool {
	return len(m.FleetClusters)+len(m.ConfigMaps)+len(m.Secrets)+len(m.Sets)+len(m.FleetClusterSets) == 0
}

// Add reads the YAML or JSON documents of one file. Its errors give a line, and quote no Secret.
func (m *Manifests) Add(file []byte) error {
	text, err := yamlfile.Text(file)
	if err != nil {
		return err
	}
	if err := yamlfile.CheckNoFence(text); err != nil {
		return err
	}
	documents, err := splitDocuments(text)
	if err != nil {
		return err
	}
	for _, document := range documents {
		if err := m.addDocument(document); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manifests) addDocument(d document) error {
	manifests, err := m.parse(d)
	if err != nil {
		return err
	}
	for _, manifest := range manifests {
		if err := m.add(manifest); err != nil {
			return d.locate(err)
		}
	}
	return nil
}

func (m *Manifests) parse(d document) ([]manifest, error) {
	if known := m.parsed[d.text]; known != nil {
		m.documents++
		return known, nil
	}
	spent := m.aliases.Spent
	values, err := d.values(&m.aliases)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(values, func(value any) bool { return value != nil }) {
		m.documents++
	}
	manifests, err := manifestsIn(values, m.Namespace)
	if err != nil {
		return nil, d.locate(err)
	}
	if m.aliases.Spent == spent { // Aliases count each time that they are read.
		m.parsed[d.text] = manifests
	}
	return manifests, nil
}

func (m *Manifests) add(manifest manifest) error {
	m.ByKind[manifest.kind] = append(m.ByKind[manifest.kind], manifest.json)
	m.Namespaces[manifest.key.Namespace] = true
	switch object := manifest.decoded.(type) {
	case *v1alpha1.FleetCluster:
		return store(m.FleetClusters, manifest, object)
	case *v1alpha1.FleetClusterSet:
		return store(m.FleetClusterSets, manifest, object)
	case *corev1.ConfigMap:
		return store(m.ConfigMaps, manifest, object)
	case *corev1.Secret:
		return store(m.Secrets, manifest, object)
	case *ApplicationSet:
		return store(m.Sets, manifest, object)
	}
	switch manifest.kind {
	case ApplicationKind:
		return store(m.Applications, manifest, &manifest)
	case AppProjectKind:
		return store(m.appProjects, manifest, &manifest)
	default:
		return nil
	}
}

func store[T any](objects map[types.NamespacedName]*T, manifest manifest, object *T) error {
	if manifest.key.Name == "" {
		return manifest.fault(errors.New("it has no metadata.name; add one"))
	}
	if objects[manifest.key] != nil {
		return manifest.fault(errors.New("it is given twice; remove one"))
	}
	objects[manifest.key] = object
	return nil
}

// AddObject adds one that is no list.
func (m *Manifests) AddObject(object *unstructured.Unstructured) error {
	manifest, err := manifestOf(object, m.Namespace)
	if err != nil {
		return err
	}
	return m.add(manifest)
}

// ReplaceObject takes the position of the old one among those of its kind.
func (m *Manifests) ReplaceObject(position int, object *unstructured.Unstructured) error {
	manifest, err := manifestOf(object, m.Namespace)
	if err != nil {
		return err
	}
	m.ByKind[manifest.kind][position] = manifest.json
	switch object := manifest.decoded.(type) {
	case *v1alpha1.FleetCluster:
		m.FleetClusters[manifest.key] = object
	case *v1alpha1.FleetClusterSet:
		m.FleetClusterSets[manifest.key] = object
	case *corev1.Secret:
		m.Secrets[manifest.key] = object
	case *ApplicationSet:
		m.Sets[manifest.key] = object
	}
	return nil
}
