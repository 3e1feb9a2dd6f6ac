package status

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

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
	case ready.Reason == v1alpha1.ReasonClustersFailing && isOnlyHeld(set):
		return Held, nil
	case ready.Reason == v1alpha1.ReasonClustersFailing:
		return Failing, nil
	default:
		return Failing, new(problemOf(ready))
	}
}

func isOnlyHeld(set *v1alpha1.FleetClusterSet) bool {
	return !slices.ContainsFunc(set.Status.Problems, func(each v1alpha1.ClusterProblem) bool { return !isHoldReason(each.Reason) })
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
