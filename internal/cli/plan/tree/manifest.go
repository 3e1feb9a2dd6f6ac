package tree

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	strictjson "sigs.k8s.io/json"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
)

// manifest is one object of the input.
type manifest struct {
	kind schema.GroupKind
	key  types.NamespacedName
	json []byte
	// decoded is nil for a kind that Manifests has no map for.
	decoded any
}

func (m manifest) fault(err error) error { return fmt.Errorf("%s %s: %w", m.kind.Kind, m.key, err) }

var errNotAnObject = errors.New("this is not a Kubernetes object; " +
	"for inventory files and kustomizations, use 'kubectl kustomize DIR | fleetcluster plan -f -'")

var errNoJSONNumber = errors.New("it has a number that JSON cannot hold, such as .inf; quote it")

// manifestsIn returns the objects in a value, decoded.
func manifestsIn(value any, namespace string) ([]manifest, error) {
	objects, err := objectsIn(value, metav1.TypeMeta{})
	if err != nil {
		return nil, err
	}
	manifests := make([]manifest, len(objects))
	for i, object := range objects {
		manifests[i], err = manifestOf(object, namespace)
		if err != nil {
			return nil, err
		}
	}
	return manifests, nil
}

// objectsIn returns the objects in a value, however its lists nest. itemType is for those that name none,
// as the items of a SecretList from the API server do.
func objectsIn(value any, itemType metav1.TypeMeta) ([]*unstructured.Unstructured, error) {
	switch value := value.(type) {
	case nil:
		return nil, nil
	case []any:
		var all []*unstructured.Unstructured
		for _, item := range value {
			some, err := objectsIn(item, itemType)
			if err != nil {
				return nil, err
			}
			all = append(all, some...)
		}
		return all, nil
	case map[string]any:
		object := &unstructured.Unstructured{Object: value}
		if object.GetKind() == "" && object.GetAPIVersion() == "" {
			object.SetKind(itemType.Kind)
			object.SetAPIVersion(itemType.APIVersion)
		}
		return itemsOf(object)
	default:
		return nil, errNotAnObject
	}
}

// itemsOf returns the object itself, unless it is a list.
func itemsOf(object *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	kind := object.GetKind()
	apiVersion := object.GetAPIVersion()
	if kind == "" || strings.HasPrefix(apiVersion, "kustomize.config") || kind == "Kustomization" && apiVersion == "" {
		return nil, errNotAnObject
	}
	// kubectl takes whatever has items for a list.
	items, hasItems := object.Object["items"]
	itemKind, isList := strings.CutSuffix(kind, "List")
	switch {
	case hasItems && isList:
		return objectsIn(items, metav1.TypeMeta{APIVersion: apiVersion, Kind: itemKind})
	case hasItems:
		return nil, errors.New("it has items, and is no list; write kind: List, or remove them")
	case isList && (itemKind == "" || isReadKind(itemKind)):
		return nil, fmt.Errorf("the %s has no items; put its objects under that key", kind)
	default:
		return []*unstructured.Unstructured{object}, nil
	}
}

func manifestOf(object *unstructured.Unstructured, namespace string) (manifest, error) {
	if IsSnapshot(object) || slices.Contains(object.GetFinalizers(), SnapshotFinalizer) {
		return manifest{}, errors.New("this is a snapshot; give it to --snapshot, and keep it out of -f and --base")
	}
	m := manifest{
		kind: object.GroupVersionKind().GroupKind(),
		key:  types.NamespacedName{Namespace: cmp.Or(object.GetNamespace(), namespace), Name: object.GetName()},
	}
	if err := checkType(object.GetAPIVersion(), object.GetKind()); err != nil {
		return m, fmt.Errorf("%s %s: %w", object.GetKind(), m.key, err)
	}
	var err error
	m.json, err = json.Marshal(object.Object)
	if err != nil {
		return m, m.fault(errNoJSONNumber)
	}
	m.decoded, err = decode(m.kind, m.json)
	if err != nil {
		return m, m.fault(err)
	}
	return m, nil
}

func decode(kind schema.GroupKind, document []byte) (any, error) {
	switch kind {
	case FleetClusterKind:
		return DecodeStrictly[v1alpha1.FleetCluster](document)
	case FleetClusterSetKind:
		return DecodeStrictly[v1alpha1.FleetClusterSet](document)
	case ConfigMapKind:
		return DecodeStrictly[corev1.ConfigMap](document)
	case SecretKind:
		return DecodeSecret(document)
	case ApplicationSetKind:
		return decodeSet(document), nil
	default:
		return nil, nil //nolint:nilnil // Its JSON is all that is needed.
	}
}

// DecodeStrictly refuses what the API server would. A mistyped field would otherwise be planned as a removed one.
func DecodeStrictly[T any](document []byte) (*T, error) {
	object := new(T)
	unknown, err := strictjson.UnmarshalStrict(document, object, strictjson.DisallowUnknownFields)
	return object, errors.Join(append(unknown, explainType(err))...)
}

// explainType words the error of a value that YAML takes for a number or a switch.
func explainType(err error) error {
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.TrimPrefix(mistyped.Field, "ObjectMeta.")
		return fmt.Errorf("%s has a value of the wrong type; quote it, if it is meant as text", field)
	}
	return err
}

// DecodeSecret moves stringData into data. Its errors quote nothing.
func DecodeSecret(document []byte) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	err := json.Unmarshal(document, secret)
	if errors.As(err, new(*json.UnmarshalTypeError)) {
		return nil, explainType(err)
	}
	if err != nil {
		return nil, errors.New("its data is not base64, or is still encrypted; decrypt it, or leave it out")
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	return secret, nil
}

func decodeSet(document []byte) *ApplicationSet {
	var object metav1.PartialObjectMetadata
	_ = json.Unmarshal(document, &object) // A field of the wrong type is left zero, and the others are still decoded.
	return &ApplicationSet{Set: generate.Parse(document), Metadata: object.ObjectMeta, NamespaceAssumed: object.Namespace == ""}
}
