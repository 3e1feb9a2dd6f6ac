package plan

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// namespace is for objects that name none.
	namespace string
	// parsed has the objects of each document, by its text. Trees share them, so do not change one.
	parsed  map[string][]manifest
	aliases yamlfile.AliasBudget
	// documents counts those that were not empty.
	documents int

	fleetClusters map[types.NamespacedName]*v1alpha1.FleetCluster
	configMaps    map[types.NamespacedName]*corev1.ConfigMap
	secrets       map[types.NamespacedName]*corev1.Secret
	sets          map[types.NamespacedName]*setManifest

	fleetClusterSets map[types.NamespacedName]*v1alpha1.FleetClusterSet
	// applications and appProjects are only compared.
	applications, appProjects map[types.NamespacedName]*manifest
	// byKind has the JSON of every object, as a FleetClusterSet can select any kind. namespaces are those that they are in.
	byKind     map[schema.GroupKind][][]byte
	namespaces map[string]bool
}

const setAPIVersion = "argoproj.io/v1alpha1"

// setManifest is an ApplicationSet, and what says whether it may be pruned.
type setManifest struct {
	*generate.Set
	metadata metav1.ObjectMeta
	// namespaceAssumed is whether the manifest names none.
	namespaceAssumed bool
}

// NewManifests returns empty ones. Objects that name no namespace get the given one.
func NewManifests(namespace string) *Manifests {
	return &Manifests{
		namespace:        namespace,
		parsed:           map[string][]manifest{},
		aliases:          yamlfile.AliasBudget{Limit: maxAliasBytes},
		fleetClusters:    map[types.NamespacedName]*v1alpha1.FleetCluster{},
		fleetClusterSets: map[types.NamespacedName]*v1alpha1.FleetClusterSet{},
		configMaps:       map[types.NamespacedName]*corev1.ConfigMap{},
		secrets:          map[types.NamespacedName]*corev1.Secret{},
		sets:             map[types.NamespacedName]*setManifest{},
		applications:     map[types.NamespacedName]*manifest{},
		appProjects:      map[types.NamespacedName]*manifest{},
		byKind:           map[schema.GroupKind][][]byte{},
		namespaces:       map[string]bool{},
	}
}

// Successor returns empty Manifests for a later state of the same tree. What the two have in common is parsed once.
func (m *Manifests) Successor() *Manifests {
	successor := NewManifests(m.namespace)
	successor.parsed = m.parsed
	return successor
}

// IsEmpty reports whether nothing of interest has been added.
func (m *Manifests) IsEmpty() bool {
	return len(m.fleetClusters)+len(m.configMaps)+len(m.secrets)+len(m.sets)+len(m.fleetClusterSets) == 0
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
	manifests, err := manifestsIn(values, m.namespace)
	if err != nil {
		return nil, d.locate(err)
	}
	if m.aliases.Spent == spent { // Aliases count each time that they are read.
		m.parsed[d.text] = manifests
	}
	return manifests, nil
}

func (m *Manifests) add(manifest manifest) error {
	m.byKind[manifest.kind] = append(m.byKind[manifest.kind], manifest.json)
	m.namespaces[manifest.key.Namespace] = true
	switch object := manifest.decoded.(type) {
	case *v1alpha1.FleetCluster:
		return store(m.fleetClusters, manifest, object)
	case *v1alpha1.FleetClusterSet:
		return store(m.fleetClusterSets, manifest, object)
	case *corev1.ConfigMap:
		return store(m.configMaps, manifest, object)
	case *corev1.Secret:
		return store(m.secrets, manifest, object)
	case *setManifest:
		return store(m.sets, manifest, object)
	}
	switch manifest.kind {
	case applicationKind:
		return store(m.applications, manifest, &manifest)
	case appProjectKind:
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
