package plan

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// SnapshotType is no kind that an API server has. So a snapshot that is applied by mistake changes nothing.
var SnapshotType = metav1.TypeMeta{APIVersion: "snapshot.fleetcluster.dev/v1alpha1", Kind: "Snapshot"}

// Snapshot is what a plan needs of a hub. Users store it: only add fields.
type Snapshot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	ArgoCDs []SnapshotArgoCD `json:"argoCDs"`
	// Operators is empty if their flags were not found.
	Operators []SnapshotOperator `json:"operators,omitempty"`
	// Manifests are not named items, which kubectl would take for a list to apply.
	Manifests []*unstructured.Unstructured `json:"manifests,omitempty"`
	// Whole is the last key in the file, so one that is cut short lacks it.
	Whole bool `json:"whole"`

	// Age says how old the file is, or that this is not known.
	Age string `json:"-"`
}

// SnapshotArgoCD is what an Argo CD's AppProjects and Applications show.
type SnapshotArgoCD struct {
	Namespace string `json:"namespace"`
	// SourceNamespaces are those that its AppProjects name.
	SourceNamespaces []string `json:"sourceNamespaces,omitempty"`
	// ApplicationSets are those that it serves, as namespace/name.
	ApplicationSets []string `json:"applicationSets,omitempty"`
}

// SnapshotOperator has those of an operator's flags that bear on a plan.
type SnapshotOperator struct {
	Flags []string `json:"flags"`
}

// ParseSnapshot refuses anything but the whole output of "fleetcluster snapshot".
func ParseSnapshot(file []byte) (*Snapshot, error) {
	const fix = "; write it again with 'fleetcluster snapshot'"
	values, err := valuesIn(file)
	if err != nil {
		return nil, fmt.Errorf("%w"+fix, err)
	}
	if len(values) == 0 {
		return nil, errors.New("it is empty" + fix)
	}
	fields, _ := values[0].(map[string]any)
	if len(values) > 1 || !isSnapshot(&unstructured.Unstructured{Object: fields}) {
		return nil, errors.New("it is not a snapshot, or only a part of one" + fix)
	}
	document, _ := json.Marshal(fields) // What cannot be encoded is then not decoded.
	snapshot, err := decodeStrictly[Snapshot](document)
	if err != nil || !snapshot.Whole || slices.Contains(snapshot.Manifests, nil) {
		return nil, errors.New("it is cut short or damaged, or from a later version" + fix)
	}
	return snapshot, nil
}

func isSnapshot(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind() == SnapshotType.GroupVersionKind()
}

// valuesIn returns those of a file's documents that are not empty.
func valuesIn(file []byte) ([]any, error) {
	text, err := yamlfile.Text(file)
	if err != nil {
		return nil, err
	}
	documents, err := splitDocuments(text)
	if err != nil {
		return nil, err
	}
	var all []any
	aliases := yamlfile.AliasBudget{Limit: maxAliasBytes}
	for _, document := range documents {
		values, err := document.values(&aliases)
		if err != nil {
			return nil, err
		}
		all = append(all, values...)
	}
	return slices.DeleteFunc(all, func(value any) bool { return value == nil }), nil
}

// StandInServer returns what a snapshot has in place of a cluster's address. Equal addresses give equal stand-ins.
func StandInServer(server string) string {
	server = strings.TrimRight(server, "/")
	if server == "" || server == connection.InClusterServer {
		return server
	}
	// Not even a digest is made of a password.
	return standInServerFor(clustersecret.Printable(server))
}

func standInServerFor(identity string) string {
	return fmt.Sprintf("https://%.6x%s", sha256.Sum256([]byte(identity)), unknownServerSuffix)
}
