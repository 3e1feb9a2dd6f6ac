package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	strictjson "sigs.k8s.io/json"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// Manifests are the objects of a proposed change that bear on registrations. Other kinds are passed over.
type Manifests struct {
	// namespace is for objects that name none.
	namespace string
	// parsed has the objects of each document, by its text.
	parsed map[string][]json.RawMessage

	fleetClusters map[types.NamespacedName]*v1alpha1.FleetCluster
	configMaps    map[types.NamespacedName]*corev1.ConfigMap
	secrets       map[types.NamespacedName]*corev1.Secret
	sets          map[types.NamespacedName]*setManifest

	fleetClusterSets map[types.NamespacedName]*v1alpha1.FleetClusterSet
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

func decodeSet(document []byte, manifest *setManifest) error {
	var object metav1.PartialObjectMetadata
	_ = json.Unmarshal(document, &object) // A field of the wrong type is left zero, and the others are still decoded.
	manifest.Set = generate.Parse(document)
	manifest.metadata = object.ObjectMeta
	manifest.namespaceAssumed = object.Namespace == ""
	return nil
}

// NewManifests returns empty ones. Objects that name no namespace get the given one.
func NewManifests(namespace string) *Manifests {
	return &Manifests{
		namespace:        namespace,
		parsed:           map[string][]json.RawMessage{},
		fleetClusters:    map[types.NamespacedName]*v1alpha1.FleetCluster{},
		fleetClusterSets: map[types.NamespacedName]*v1alpha1.FleetClusterSet{},
		configMaps:       map[types.NamespacedName]*corev1.ConfigMap{},
		secrets:          map[types.NamespacedName]*corev1.Secret{},
		sets:             map[types.NamespacedName]*setManifest{},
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
	if m.parsed[d.text] == nil {
		objects, err := d.objects()
		if err != nil {
			return err
		}
		m.parsed[d.text] = objects
	}
	for _, object := range m.parsed[d.text] {
		if err := m.addObject(object); err != nil {
			return fmt.Errorf("line %d: document %d: %w", d.line, d.number, err)
		}
	}
	return nil
}

func (m *Manifests) addObject(object []byte) error {
	if len(object) == 0 || string(object) == "null" {
		return nil
	}
	var head struct {
		metav1.TypeMeta
		Metadata struct{ Namespace, Name string }
		Items    []json.RawMessage
	}
	err := json.Unmarshal(object, &head)
	isKustomization := head.Kind == "Kustomization" && strings.HasPrefix(head.APIVersion, "kustomize.config")
	if err != nil || head.Kind == "" || isKustomization {
		return errors.New("this is not a Kubernetes object; " +
			"for inventory files and kustomizations, use 'kubectl kustomize DIR | fleetcluster plan -f -'")
	}
	key := types.NamespacedName{Namespace: cmp.Or(head.Metadata.Namespace, m.namespace), Name: head.Metadata.Name}
	kind := head.GroupVersionKind().GroupKind()
	m.byKind[kind] = append(m.byKind[kind], object)
	m.namespaces[key.Namespace] = true

	switch head.APIVersion + " " + head.Kind {
	case v1alpha1.GroupVersion.String() + " " + v1alpha1.Kind:
		err = store(m.fleetClusters, key, object, decodeStrictly)
	case v1alpha1.GroupVersion.String() + " " + v1alpha1.SetKind:
		err = store(m.fleetClusterSets, key, object, decodeStrictly)
	case "v1 ConfigMap":
		err = store(m.configMaps, key, object, decodeStrictly)
	case "v1 Secret":
		err = store(m.secrets, key, object, decodeSecret)
	case setAPIVersion + " ApplicationSet":
		err = store(m.sets, key, object, decodeSet)
	case "v1 List":
		for _, item := range head.Items {
			err = cmp.Or(err, m.addObject(item))
		}
		return err
	default:
		if strings.EqualFold(head.Kind, v1alpha1.Kind) {
			err = fmt.Errorf("write apiVersion: %s and kind: %s", v1alpha1.GroupVersion, v1alpha1.Kind)
		}
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", head.Kind, key, err)
	}
	return nil
}

func store[T any](
	objects map[types.NamespacedName]*T, key types.NamespacedName, object []byte, decode func([]byte, *T) error,
) error {
	if key.Name == "" {
		return errors.New("it has no metadata.name; add one")
	}
	if objects[key] != nil {
		return errors.New("it is given twice; remove one")
	}
	objects[key] = new(T)
	return decode(object, objects[key])
}

// decodeStrictly refuses what the API server would. A mistyped field would otherwise be planned as a removed one.
func decodeStrictly[T any](document []byte, object *T) error {
	unknown, err := strictjson.UnmarshalStrict(document, object)
	return errors.Join(append(unknown, err)...)
}

func decodeSecret(document []byte, secret *corev1.Secret) error {
	if err := json.Unmarshal(document, secret); err != nil {
		return errors.New("its data is not base64, or is still encrypted; decrypt it, or leave it out")
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	return nil
}
