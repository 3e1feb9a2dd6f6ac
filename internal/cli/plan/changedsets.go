package plan

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

// applicationSet is one ApplicationSet in the plan. before or after is nil where it does not exist.
type applicationSet struct {
	key types.NamespacedName
	// name is how the report spells it.
	name          string
	before, after *generate.Set
}

// actionOn returns what the manifests do to a set, or "".
func actionOn(existed, exists, same bool) impact.Action {
	switch {
	case !existed && exists:
		return impact.Added
	case existed && !exists:
		return impact.Deleted
	case existed && !same:
		return impact.Updated
	default:
		return ""
	}
}

// nameApplicationSets names those that change, whether or not any Application does.
func (r *run) nameApplicationSets(sets []applicationSet) {
	for _, set := range sets {
		action := actionOn(set.before != nil, set.after != nil, set.before.HasSameSpec(set.after))
		changed := report.ChangedSet{Kind: tree.ApplicationSetKind.Kind, Name: set.name, Action: action}
		if action == impact.Deleted {
			changed.RenamedTo = successorOf(set, sets)
		}
		if action != "" && !slices.Contains(r.report.ChangedSets, changed) { // Two Argo CDs can serve one.
			r.report.ChangedSets = append(r.report.ChangedSets, changed)
		}
		if set.after != nil && r.Base != nil && r.Base.Sets[set.key] != nil && r.input.Sets[set.key] == nil {
			r.noteUnpruned(tree.ApplicationSetKind.Kind, set.name)
		}
	}
}

// successorOf returns the name of a new set that equals a deleted one, or "".
func successorOf(deleted applicationSet, sets []applicationSet) string {
	for _, set := range sets {
		if set.before == nil && deleted.before.Equal(set.after) {
			return set.name
		}
	}
	return ""
}

func (r *run) noteUnpruned(kind, name string) {
	r.reportNote("%s %s leaves the manifests, but is not pruned; it stays on the hub until it is deleted there", kind, name)
}

// nameFleetClusterSets names those that change, whether or not any cluster does.
func (r *run) nameFleetClusterSets(context.Context) error {
	before := r.liveSets
	if r.Base != nil {
		before = r.Base.FleetClusterSets
	}
	declaredIn := namespacesOf(maps.Keys(r.input.FleetClusterSets))
	for _, key := range keysOf(before, r.input.FleetClusterSets) {
		was := before[key]
		is := r.input.FleetClusterSets[key]
		if is == nil && !r.prunes(was, declaredIn) {
			if r.Base != nil {
				r.noteUnpruned(v1alpha1.SetKind, key.String())
			}
			continue
		}
		action := actionOn(was != nil, is != nil, was != nil && is != nil && isSameSetSpec(was.Spec, is.Spec))
		if action == "" {
			continue
		}
		changed := report.ChangedSet{Kind: v1alpha1.SetKind, Name: key.String(), Action: action}
		r.report.ChangedSets = append(r.report.ChangedSets, changed)
		if action == impact.Deleted {
			r.reportNote("the FleetClusters of FleetClusterSet %s stay when it is deleted, and no new cluster is registered", key)
		}
		r.checkSightOfObjects(key, is)
	}
	return nil
}

// isSameSetSpec compares the templates, which are raw JSON, by their meaning.
func isSameSetSpec(a, b v1alpha1.FleetClusterSetSpec) bool {
	fieldsOf := func(spec v1alpha1.FleetClusterSetSpec) (fields map[string]any) {
		encoded, _ := json.Marshal(spec) // It was decoded from JSON.
		_ = json.Unmarshal(encoded, &fields)
		dropNulls(fields)
		return fields
	}
	return reflect.DeepEqual(fieldsOf(a), fieldsOf(b))
}
