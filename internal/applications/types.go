// Package applications tells which of Argo CD's Applications target a cluster, and which exist only because of its Secret.
package applications

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These types hold the few fields of Argo CD's resources that we read, so that a list of thousands stays small.

// Application is part of Argo CD's Application.
type Application struct {
	Metadata struct {
		Name            string                  `json:"name"`
		OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
	} `json:"metadata"`
	Spec struct {
		Destination Destination `json:"destination"`
	} `json:"spec"`
}

// Destination identifies a cluster by either of its fields.
type Destination struct {
	Name   string `json:"name"`
	Server string `json:"server"`
}

// ApplicationSet is part of Argo CD's ApplicationSet.
type ApplicationSet struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Generators []Generator `json:"generators"`
	} `json:"spec"`
}

// Generator is one generator of an ApplicationSet. Kinds that do not read cluster Secrets leave every field nil.
type Generator struct {
	Clusters        *ClusterGenerator `json:"clusters"`
	ClusterDecision *struct{}         `json:"clusterDecisionResource"`
	Matrix          *Combination      `json:"matrix"`
	Merge           *Combination      `json:"merge"`
}

// ClusterGenerator yields the cluster Secrets that its selector matches.
type ClusterGenerator struct {
	Selector metav1.LabelSelector `json:"selector"`
}

// Combination is a matrix or a merge of generators.
type Combination struct {
	Generators []Generator `json:"generators"`
}

// readsClusters reports whether g yields something only while a cluster Secret exists.
func (g Generator) readsClusters() bool {
	switch {
	case g.Matrix != nil:
		return slices.ContainsFunc(g.Matrix.Generators, Generator.readsClusters)
	case g.Merge != nil:
		// Only the first generator of a merge decides what exists.
		return len(g.Merge.Generators) > 0 && g.Merge.Generators[0].readsClusters()
	default:
		return g.Clusters != nil || g.ClusterDecision != nil
	}
}
