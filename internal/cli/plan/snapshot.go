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
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Snapshot is what a plan needs of a hub. Users store it: only add fields.
type Snapshot struct {
	// Manifests are the documents before the last.
	Manifests []*unstructured.Unstructured `json:"-"`

	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	ArgoCDs []SnapshotArgoCD `json:"argoCDs"`
	// Operators is empty if their flags were not found.
	Operators []SnapshotOperator `json:"operators,omitempty"`
	// Whole is the last key in the file, so one that is cut short lacks it.
	// It is false for manifests that someone has collected in another way, which may not show all of a hub.
	Whole bool `json:"whole"`

	// Age says how old the file is, or that this is not known.
	Age string `json:"-"`
}

// SnapshotArgoCD is what an Argo CD's AppProjects, Applications and FleetClusters show.
type SnapshotArgoCD struct {
	Namespace string `json:"namespace"`
	// SourceNamespaces are those that its AppProjects name.
	SourceNamespaces []string `json:"sourceNamespaces,omitempty"`
	// ApplicationSets are those that it serves, as namespace/name.
	ApplicationSets []string `json:"applicationSets,omitempty"`
	// AutoSync and Rollouts are by those names, and have only the sets of which there is something to say.
	AutoSync map[string]*AutoSync      `json:"autoSync,omitempty"`
	Rollouts map[string]OngoingRollout `json:"rollouts,omitempty"`
}

// SnapshotOperator has those of an operator's flags that bear on a plan.
type SnapshotOperator struct {
	Flags []string `json:"flags"`
}

// ParseSnapshot takes the whole output of "fleetcluster snapshot", or manifests that are no part of one.
func ParseSnapshot(file []byte) (*Snapshot, error) {
	snapshot, err := parseSnapshot(file)
	if err != nil {
		return nil, fmt.Errorf("%w; write it again with 'fleetcluster snapshot'", err)
	}
	return snapshot, nil
}

var errCutShort = errors.New("it is cut short or damaged, or from a later version")

func parseSnapshot(file []byte) (*Snapshot, error) {
	values, err := tree.ValuesIn(file)
	if err != nil {
		return nil, err
	}
	if len(values) == 0 {
		return nil, errors.New("it is empty")
	}
	snapshot := &Snapshot{}
	last, _ := values[len(values)-1].(map[string]any)
	if tree.IsSnapshot(&unstructured.Unstructured{Object: last}) {
		values = values[:len(values)-1]
		document, _ := json.Marshal(last) // What cannot be encoded is then not decoded.
		snapshot, err = tree.DecodeStrictly[Snapshot](document)
		if err != nil || !snapshot.Whole {
			return nil, errCutShort
		}
	}
	objects, err := tree.ObjectsIn(values)
	if err != nil {
		return nil, errors.New("it is not a snapshot, or only a part of one")
	}
	for _, object := range objects {
		finalizers := object.GetFinalizers()
		if object.GetName() == "" || slices.Contains(finalizers, tree.SnapshotFinalizer) != snapshot.Whole {
			return nil, errCutShort
		}
		if snapshot.Whole {
			object.SetFinalizers(nil)
		}
	}
	snapshot.Manifests = objects
	return snapshot, nil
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
