package status

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// Set is one FleetClusterSet.
type Set struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	State     State  `json:"state"`
	// These are as in its status.
	Found   int32 `json:"found"`
	Ready   int32 `json:"ready"`
	Waiting int32 `json:"waiting"`
	// Message is that of its Ready condition, which also says what the Waiting wait for.
	Message  string    `json:"message,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
}

func (s Set) key() string { return s.Namespace + "/" + s.Name }

// setScope tells which problems of the sets bear on a scope.
type setScope struct {
	Scope
	// setOf has the set of each FleetCluster, and isShown those of the scope. Both go by namespace/name.
	setOf    map[string]types.NamespacedName
	isShown  sets.Set[string]
	hasShown sets.Set[types.NamespacedName]
}

// setsIn returns all the sets of a scope that has no selector. Any other set is there only with the problems that bear on
// the scope: on a cluster that is shown, or on one that would be if the set had made it.
func (h *Hub) setsIn(scope Scope, shown []Cluster) []Set {
	s := setScope{Scope: scope, setOf: map[string]types.NamespacedName{}, isShown: sets.New[string](), hasShown: sets.New[types.NamespacedName]()}
	for _, fc := range h.In("") {
		s.setOf[fc.Key().String()], _ = discovery.SetOf(fc)
	}
	for _, c := range shown {
		s.isShown.Insert(c.key())
		s.hasShown.Insert(s.setOf[c.key()])
	}

	found := []Set{}
	for _, set := range h.Sets {
		state, own := h.troubleOf(set)
		var problems []Problem
		switch {
		case own != nil && s.mayBear(set):
			problems = []Problem{*own}
		case own == nil && state != Healthy:
			problems = s.clusterProblems(set)
		}
		if s.hasWhole(set) || len(problems) > 0 {
			found = append(found, describeSet(set, state, problems))
		}
	}
	slices.SortFunc(found, func(a, b Set) int {
		return cmp.Or(cmp.Compare(a.State.rank(), b.State.rank()), cmp.Compare(a.key(), b.key()))
	})
	return found
}

func (s setScope) hasWhole(set *v1alpha1.FleetClusterSet) bool {
	return s.has(set.Namespace) && s.Selector.Empty()
}

// mayMatch reports whether the selector could match a cluster that a set has yet to make.
func (s setScope) mayMatch(set *v1alpha1.FleetClusterSet) bool {
	return !fleet.RulesOut(s.Selector, discovery.FixedLabels(set))
}

func (s setScope) mayBear(set *v1alpha1.FleetClusterSet) bool {
	return s.hasShown.Has(set.Key()) || s.has(set.Namespace) && s.mayMatch(set)
}

// clusterProblems returns those in the status of a failing set that bear on the scope.
func (s setScope) clusterProblems(set *v1alpha1.FleetClusterSet) []Problem {
	ready := readyOf(set)
	var problems []Problem
	for _, each := range set.Status.Problems {
		namespace, _, _ := strings.Cut(each.Cluster, "/")
		isMade := s.setOf[each.Cluster] == set.Key()
		p := Problem{Reason: each.Reason, Message: each.Cluster + ": " + each.Message, Since: ready.LastTransitionTime}
		if isMade && s.isShown.Has(each.Cluster) {
			p.toldBy = toldByCluster
		}
		if s.hasWhole(set) || !isMade && s.has(namespace) && s.mayMatch(set) {
			problems = append(problems, p)
		}
	}
	mayHideOne := s.hasWhole(set) || s.mayBear(set) && discovery.MayOmitProblems(set)
	if len(problems) == 0 && mayHideOne {
		return []Problem{problemOf(ready)}
	}
	return problems
}

func describeSet(set *v1alpha1.FleetClusterSet, state State, problems []Problem) Set {
	return Set{
		Namespace: set.Namespace,
		Name:      set.Name,
		State:     state,
		Found:     set.Status.Found,
		Ready:     set.Status.Ready,
		Waiting:   set.Status.Waiting,
		Message:   readyOf(set).Message,
		Problems:  problems,
	}
}
