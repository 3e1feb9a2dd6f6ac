package applications

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Snapshot is the Applications of one Argo CD at one time, by destination.
type Snapshot struct {
	byDestination map[Destination][]targeting
}

type targeting struct {
	application string
	cascading   bool
	// set is the ApplicationSet that owns the Application, if any.
	set *ApplicationSet
}

// NewSnapshot indexes Applications by their destination.
func NewSnapshot(applications []Application, sets []ApplicationSet) *Snapshot {
	setsByName := make(map[string]*ApplicationSet, len(sets))
	for i := range sets {
		setsByName[sets[i].Metadata.Name] = &sets[i]
	}
	snapshot := &Snapshot{byDestination: map[Destination][]targeting{}}
	for _, application := range applications {
		entry := targeting{application: application.Metadata.Name, cascading: application.cascading()}
		for _, owner := range application.Metadata.OwnerReferences {
			if owner.Kind == "ApplicationSet" {
				entry.set = setsByName[owner.Name]
			}
		}
		for _, half := range application.Spec.Destination.halves() {
			snapshot.byDestination[half] = append(snapshot.byDestination[half], entry)
		}
	}
	return snapshot
}

// Generated returns the sorted names of the Applications that a cluster generator made for a cluster.
func (s *Snapshot) Generated(cluster Destination) []string {
	return s.names(cluster, targeting.generated)
}

// Cascading returns those of Generated that are being deleted, and whose workloads will go if the cluster is known.
func (s *Snapshot) Cascading(cluster Destination) []string {
	return s.names(cluster, func(t targeting) bool { return t.generated() && t.cascading })
}

func (t targeting) generated() bool {
	return t.set.needsCluster(everyCluster)
}

// Independent returns the sorted names of the Applications that target a cluster, and that would outlast its Secret.
func (s *Snapshot) Independent(cluster Destination, secretLabels labels.Set) []string {
	return s.names(cluster, func(t targeting) bool {
		return !t.set.needsCluster(func(g *ClusterGenerator) bool {
			// A selector that does not parse is a template, filled in by a matrix. It may well match.
			selector, err := metav1.LabelSelectorAsSelector(&g.Selector)
			return err != nil || selector.Matches(secretLabels)
		})
	})
}

func (s *Snapshot) names(cluster Destination, keep func(targeting) bool) []string {
	var names []string
	for _, half := range cluster.halves() {
		for _, entry := range s.byDestination[half] {
			if keep(entry) {
				names = append(names, entry.application)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// halves returns d by name alone and by server alone, as far as it has those.
func (d Destination) halves() []Destination {
	halves := []Destination{{Name: d.Name}, {Server: strings.TrimRight(d.Server, "/")}}
	return slices.DeleteFunc(halves, func(half Destination) bool { return half == Destination{} })
}
