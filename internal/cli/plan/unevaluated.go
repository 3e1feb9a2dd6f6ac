package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

// objectChange is an object that may have changed. before is nil for a new one, and after for one that is pruned.
type objectChange struct {
	before, after *unstructured.Unstructured
	// unreadable is why before is not known.
	unreadable error
	// ownsCluster is whether a cluster Secret names it as its owner. That is looked up only for an unreadable one.
	ownsCluster bool
}

// planUnevaluated makes the answer unknown for each changed object that could matter, and that no other phase evaluates.
func (r *run) planUnevaluated(ctx context.Context) error {
	concerns := r.newConcerns()
	changes, err := r.objectChanges(ctx, concerns)
	if err != nil {
		return err
	}
	for _, change := range changes {
		concern := concerns.aboutChange(change)
		if concern == nil {
			continue
		}
		r.readsManifests = true
		if unknown := change.describe(concern); unknown != "" {
			r.report.Unknown = append(r.report.Unknown, unknown)
		}
	}
	return nil
}

func (r *run) objectChanges(ctx context.Context, concerns concerns) ([]objectChange, error) {
	if r.Base == nil {
		return r.changesFromHub(ctx, concerns)
	}
	return r.changesFromBase(), nil
}

// describe is empty if nothing changes that a concern is about.
func (c objectChange) describe(concern *concern) string {
	const byHand = "plan does not evaluate that, so make the change on its own, and check it by hand"
	check := "%s %s, and %s; " + cmp.Or(concern.advice, byHand)
	name := nameOf(cmp.Or(c.after, c.before))
	switch {
	case c.after == nil:
		return fmt.Sprintf(check, name, "is pruned", concern.why)
	case concern.part == nil:
		return ""
	case c.unreadable != nil:
		return fmt.Sprintf("%s may have changed, and %s; %v", name, concern.why, c.unreadable)
	case c.before == nil && concern.evenIfNew && concern.differs(&unstructured.Unstructured{}, c.after):
		return fmt.Sprintf(check, name, "is new", concern.why)
	case c.before != nil && concern.differs(c.before, c.after):
		return fmt.Sprintf(check, name, "changes", concern.why)
	default:
		return ""
	}
}

func (c *concern) differs(before, after *unstructured.Unstructured) bool {
	return c.part != nil && !reflect.DeepEqual(c.part(before), c.part(after))
}

func nameOf(object *unstructured.Unstructured) string {
	name := cmp.Or(object.GetName(), object.GetGenerateName())
	if namespace := object.GetNamespace(); namespace != "" {
		name = namespace + "/" + name
	}
	return object.GetKind() + " " + name
}

var errNotInSnapshot = errors.New("a snapshot does not have it, so give the manifests before the change with --base")

// changesFromBase decodes only the objects that the two trees do not share.
func (r *run) changesFromBase() []objectChange {
	var changes []objectChange
	for _, kind := range unevaluatedKinds(r.Base, r.input) {
		before := decodeObjects(r.Base, notAmong(r.Base.ByKind[kind], r.input.ByKind[kind]))
		after := decodeObjects(r.input, notAmong(r.input.ByKind[kind], r.Base.ByKind[kind]))
		for _, key := range keysOf(before, after) {
			change := objectChange{before: before[key], after: after[key]}
			if change.before == nil && r.tree.onlySnapshot {
				change.unreadable = errNotInSnapshot
			}
			if change.after != nil || r.prunes(change.before, nil) {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// unevaluatedKinds leaves out those of which other phases evaluate every object.
func unevaluatedKinds(trees ...*tree.Manifests) []schema.GroupKind {
	kinds := sets.New[schema.GroupKind]()
	for _, manifests := range trees {
		kinds.Insert(slices.Collect(maps.Keys(manifests.ByKind))...)
	}
	return kinds.Delete(tree.FleetClusterKind, tree.FleetClusterSetKind, tree.ApplicationSetKind).UnsortedList()
}

func notAmong(documents, others [][]byte) [][]byte {
	known := sets.New[string]()
	for _, other := range others {
		known.Insert(string(other))
	}
	return slices.DeleteFunc(slices.Clone(documents), func(document []byte) bool { return known.Has(string(document)) })
}

// decodeObjects leaves each object's namespace as it is written, since a tree does not tell which kinds have one.
func decodeObjects(m *tree.Manifests, documents [][]byte) objects {
	found := objects{}
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		_ = object.UnmarshalJSON(document) // Add has seen that it is an object with a kind.
		found[keyOf(m, object)] = object
	}
	return found
}

func keyOf(m *tree.Manifests, object *unstructured.Unstructured) types.NamespacedName {
	return types.NamespacedName{
		Namespace: cmp.Or(object.GetNamespace(), m.Namespace),
		Name:      cmp.Or(object.GetName(), object.GetGenerateName()),
	}
}

// trees returns the input, and the base tree if there is one.
func (r *run) trees() []*tree.Manifests {
	if r.Base == nil {
		return []*tree.Manifests{r.input}
	}
	return []*tree.Manifests{r.Base, r.input}
}

// unevaluatedClusterMakers names the objects of either tree, changed or not, whose clusters a plan cannot see.
func (r *run) unevaluatedClusterMakers() []string {
	var names []string
	for _, object := range r.objectsThatMake(makesClusters) {
		names = append(names, nameOf(object))
	}
	return distinct(names)
}

func (r *run) objectsThatMake(wanted ...*concern) []*unstructured.Unstructured {
	var found []*unstructured.Unstructured
	for _, manifests := range r.trees() {
		for _, kind := range unevaluatedKinds(manifests) {
			for _, object := range decodeObjects(manifests, mayHoldObjects(kind, manifests.ByKind[kind])) {
				if slices.Contains(wanted, concernAboutContents(object)) {
					found = append(found, object)
				}
			}
		}
	}
	return found
}
