package status

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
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

// listSets reads the sets of the whole hub. Failing that, it reads those of some namespaces, and those of some FleetClusters.
func (h *Hub) listSets(ctx context.Context, reader client.Reader, some []*v1alpha1.FleetCluster, namespaces ...string) {
	h.Sets = map[types.NamespacedName]*v1alpha1.FleetClusterSet{}
	h.unlistedSets = map[string]error{}
	list := func(namespace string) error {
		var list v1alpha1.FleetClusterSetList
		err := reader.List(ctx, &list, client.InNamespace(namespace))
		for i, set := range list.Items {
			h.Sets[set.Key()] = &list.Items[i]
		}
		if meta.IsNoMatchError(err) {
			return nil // Without their CRD, there are none.
		}
		return err
	}
	if list(metav1.NamespaceAll) == nil {
		return
	}
	wanted := sets.New(namespaces...)
	for _, fc := range some {
		if key, inSet := discovery.SetOf(fc); inSet {
			wanted.Insert(key.Namespace)
		}
	}
	for namespace := range wanted {
		if err := list(namespace); err != nil {
			h.unlistedSets[namespace] = err
		}
	}
}

// unlisted tells of the sets in a namespace, or in all for "", that could not be read.
func unlisted(namespace string, err error) Problem {
	where := "in namespace " + namespace
	if namespace == metav1.NamespaceAll {
		where = "across the hub"
	}
	if !apierrors.IsForbidden(err) {
		return Problem{Reason: v1alpha1.ReasonRequestFailed, Message: "listing the FleetClusterSets " + where + ": " + err.Error()}
	}
	return Problem{
		Reason:  reasonForbidden,
		Message: "you may not list FleetClusterSets " + where + ", so it is not known whether one is failing; ask for that permission",
	}
}

// noteSet adds what a cluster's set reports of it, and what is wrong with the set itself.
func (h *Hub) noteSet(c *Cluster, fc *v1alpha1.FleetCluster) {
	key, inSet := discovery.SetOf(fc)
	set := h.Sets[key]
	if err := h.unlistedSets[key.Namespace]; inSet && set == nil && err != nil {
		unknown := unlisted(key.Namespace, err)
		unknown.toldBy = toldBySet
		c.note(Unsettled, unknown)
	}
	if set == nil {
		return
	}
	prefix := "FleetClusterSet " + key.String() + ": "
	if state, own := h.troubleOf(set); own != nil {
		if state == Failing {
			state = NotReady
		}
		c.note(state, Problem{Reason: own.Reason, Message: prefix + own.Message, Since: own.Since, toldBy: toldBySet})
		return
	}
	for _, each := range discovery.ReportedOf(set, fc) {
		c.note(NotReady, Problem{Reason: each.Reason, Message: prefix + each.Message, Since: readyOf(set).LastTransitionTime})
	}
}

// readyOf is Unknown for a set that the operator has not seen.
func readyOf(set *v1alpha1.FleetClusterSet) *metav1.Condition {
	return cmp.Or(meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReady), &metav1.Condition{Status: metav1.ConditionUnknown})
}

// troubleOf returns a set's state, and what keeps it from looking after any of its clusters, if something does.
func (h *Hub) troubleOf(set *v1alpha1.FleetClusterSet) (State, *Problem) {
	ready := readyOf(set)
	switch {
	case len(h.Operators) > 0 && h.operatorOf(set.Namespace) == nil:
		return Pending, new(unwatched(set.Namespace))
	case ready.Status == metav1.ConditionUnknown || set.Status.ObservedGeneration < set.Generation:
		return Pending, new(notObserved(set))
	case ready.Status == metav1.ConditionTrue:
		return Healthy, nil
	case ready.Reason == v1alpha1.ReasonClustersFailing:
		return Failing, nil
	default:
		return Failing, new(problemOf(ready))
	}
}

// setsIn returns all the sets of a scope that has no selector. Any other set is there only with the problems that bear on
// the scope: on a cluster that is shown, or on one that would be if the set had made it.
func (h *Hub) setsIn(scope Scope, shown []Cluster) []Set {
	members := map[string]types.NamespacedName{}
	for i := range h.FleetClusters {
		members[h.FleetClusters[i].Key().String()], _ = discovery.SetOf(&h.FleetClusters[i])
	}
	isShown := sets.New[string]()
	hasShown := sets.New[types.NamespacedName]()
	for _, c := range shown {
		isShown.Insert(c.key())
		hasShown.Insert(members[c.key()])
	}

	found := []Set{}
	for key, set := range h.Sets {
		isWhole := scope.has(set.Namespace) && scope.Selector.Empty()
		mayMatch := !fleet.RulesOut(scope.Selector, discovery.FixedLabels(set))
		mayBear := hasShown.Has(key) || scope.has(set.Namespace) && mayMatch
		ready := readyOf(set)
		state, own := h.troubleOf(set)
		var problems []Problem
		switch {
		case own != nil && mayBear:
			problems = []Problem{*own}
		case own == nil && state == Failing:
			for _, each := range set.Status.Problems {
				namespace, _, _ := strings.Cut(each.Cluster, "/")
				isMember := members[each.Cluster] == key
				p := Problem{Reason: each.Reason, Message: each.Cluster + ": " + each.Message, Since: ready.LastTransitionTime}
				if isMember && isShown.Has(each.Cluster) {
					p.toldBy = toldByCluster
				}
				if isWhole || !isMember && mayMatch && scope.has(namespace) {
					problems = append(problems, p)
				}
			}
			// A list that is cut can hide a problem that bears on the scope.
			if len(problems) == 0 && (isWhole || mayBear && discovery.MayOmitProblems(set)) {
				problems = []Problem{problemOf(ready)}
			}
		}
		if isWhole || len(problems) > 0 {
			found = append(found, describeSet(set, state, problems))
		}
	}
	slices.SortFunc(found, func(a, b Set) int {
		return cmp.Or(cmp.Compare(a.State.rank(), b.State.rank()), cmp.Compare(a.key(), b.key()))
	})
	return found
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

// unlistedProblems has one for each namespace whose sets could not be read.
func (h *Hub) unlistedProblems() []Problem {
	var problems []Problem
	for _, namespace := range slices.Sorted(maps.Keys(h.unlistedSets)) {
		problems = append(problems, unlisted(namespace, h.unlistedSets[namespace]))
	}
	return problems
}

// missingSetWarnings tell of clusters whose set has been deleted. That leaves them registered, and may be meant.
func (h *Hub) missingSetWarnings(some []*v1alpha1.FleetCluster) []string {
	missing := sets.New[string]()
	for _, fc := range some {
		key, inSet := discovery.SetOf(fc)
		if inSet && h.Sets[key] == nil && h.unlistedSets[key.Namespace] == nil {
			missing.Insert(key.String())
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return []string{"FleetClusterSet " + problem.Names(sets.List(missing)) + " is gone, so its clusters no longer follow their objects"}
}
