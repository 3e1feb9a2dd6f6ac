// Package applications tells which of Argo CD's Applications target a cluster, and which exist only because of its Secret.
package applications

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These types hold the few fields of Argo CD's resources that we read, so that a list of thousands stays small.

// Application is part of Argo CD's Application.
type Application struct {
	Metadata struct {
		Name              string                  `json:"name"`
		OwnerReferences   []metav1.OwnerReference `json:"ownerReferences"`
		DeletionTimestamp *metav1.Time            `json:"deletionTimestamp"`
		Finalizers        []string                `json:"finalizers"`
	} `json:"metadata"`
	Spec struct {
		Destination Destination `json:"destination"`
	} `json:"spec"`
}

// cascading reports whether Argo CD will delete an Application's workloads as soon as it can reach them.
func (a Application) cascading() bool {
	return a.Metadata.DeletionTimestamp != nil && slices.ContainsFunc(a.Metadata.Finalizers, func(finalizer string) bool {
		return strings.HasPrefix(finalizer, "resources-finalizer.argocd.argoproj.io")
	})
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

// needsCluster reports whether a set has Applications that exist only while a cluster Secret does,
// given which cluster generators see that Secret.
func (s *ApplicationSet) needsCluster(sees func(*ClusterGenerator) bool) bool {
	return s != nil && anyNeedsCluster(s.Spec.Generators, sees)
}

func anyNeedsCluster(generators []Generator, sees func(*ClusterGenerator) bool) bool {
	return slices.ContainsFunc(generators, func(g Generator) bool {
		switch {
		case g.Matrix != nil:
			return anyNeedsCluster(g.Matrix.Generators, sees)
		case g.Merge != nil:
			// Only the first generator of a merge decides what exists.
			return anyNeedsCluster(g.Merge.Generators[:min(1, len(g.Merge.Generators))], sees)
		case g.Clusters != nil:
			return sees(g.Clusters)
		default:
			return g.ClusterDecision != nil
		}
	})
}
