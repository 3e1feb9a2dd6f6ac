package plan

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
	"fleetcluster.dev/fleetcluster/internal/inputs/outputs"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

// standInForOutputs does without the values of annotationsFrom that are out of sight, or still to come.
// The cluster keeps those that it has, and gets a stand-in for each of the others.
func (r *run) standInForOutputs(ctx context.Context, o *observation) error {
	if len(o.Inputs.Outputs) == 0 {
		return nil
	}
	fc := o.FleetCluster
	var last clustersecret.Origins
	if o.Own() != nil {
		last = clustersecret.OriginsOf(o.Current)
	}
	// A cluster of the base tree that has stand-ins is on no hub with those values either.
	isNew := o.Own() == nil || slices.ContainsFunc(slices.Collect(maps.Values(last.Outputs.Annotations)), isUnseen)

	var unseen unseenOutputs
	given := sets.KeySet(o.Inputs.Inventory.Annotations)
	for i, object := range o.Inputs.Outputs {
		if object.Err != nil && !apierrors.IsForbidden(object.Err) {
			return object.Err
		}
		isAwaited := isNew && lacksValues(object) && !r.declares(fc.Namespace, object.Entry)
		if isAwaited || !r.sees(fc.Namespace, object) {
			unseen = append(unseen, &o.Inputs.Outputs[i])
		}
		if isAwaited && o.Own() == nil {
			addClause(&o.note, "this happens once "+clustersecret.OutputsRefOf(object.Entry).String()+" has its values")
		}
		for key := range object.Data {
			if outputs.AsksFor(object.Entry, object.Entry.Prefix+key) {
				given.Insert(object.Entry.Prefix + key)
			}
		}
	}

	for _, object := range unseen {
		unseen.keepValues(object, last)
		if !isNew && r.hubHasEntriesOf(fc) {
			object.Entry.Optional = true // What the cluster lacks, the object lacks too.
			continue
		}
		keys, err := r.keysExpectedOf(ctx, o, object.Entry, given)
		if err != nil {
			return err
		}
		for _, key := range keys {
			unseen.fillIn(object, key, "")
		}
	}
	return nil
}

// lacksValues reports whether a new cluster would wait for an object.
func lacksValues(object outputs.Object) bool {
	isEmpty := func(key string) bool { return strings.TrimSpace(string(object.Data[key])) == "" }
	return !object.Entry.Optional && (len(object.Data) == 0 || slices.ContainsFunc(object.Entry.Keys, isEmpty))
}

// declares reports whether the manifests have an entry's object, before the change or after it.
func (r *run) declares(namespace string, entry v1alpha1.AnnotationsSource) bool {
	ref := clustersecret.OutputsRefOf(entry)
	return slices.ContainsFunc(r.trees(), func(m *tree.Manifests) bool {
		configMap := m.ConfigMaps[types.NamespacedName{Namespace: namespace, Name: ref.ConfigMap}]
		secret := m.Secrets[types.NamespacedName{Namespace: namespace, Name: ref.Secret}]
		return secret != nil || configMap != nil && !isFromSnapshot(configMap)
	})
}

// sees reports whether what was read of an object is all that the operator would find.
func (r *run) sees(namespace string, object outputs.Object) bool {
	switch entry := object.Entry; {
	case r.tree == nil:
		return object.Err == nil
	case r.declares(namespace, entry):
		return entry.SecretRef == nil || !r.tree.onlySnapshot // That has nothing to compare a Secret with.
	case entry.ConfigMapRef == nil:
		return false // A snapshot has no Secret's data.
	default:
		key := types.NamespacedName{Namespace: namespace, Name: entry.ConfigMapRef.Name}
		return r.tree.stored[key].Covers(entry.Keys)
	}
}

// hubHasEntriesOf reports whether the operator has given a cluster its values by the same annotationsFrom.
func (r *run) hubHasEntriesOf(fc *v1alpha1.FleetCluster) bool {
	live := r.live[fc.Key()]
	if r.tree != nil {
		live = r.tree.onHub[fc.Key()]
	}
	return live != nil && equality.Semantic.DeepEqual(live.Spec.AnnotationsFrom, fc.Spec.AnnotationsFrom)
}

// keysExpectedOf returns those that an entry names. If it takes all, these are the keys that templates look for.
// An entry that the cluster has already is taken not to override what is given in sight.
func (r *run) keysExpectedOf(
	ctx context.Context, o *observation, entry v1alpha1.AnnotationsSource, given sets.Set[string],
) ([]string, error) {
	if len(entry.Keys) > 0 {
		return entry.Keys, nil
	}
	isSame := func(other v1alpha1.AnnotationsSource) bool { return equality.Semantic.DeepEqual(entry, other) }
	live := r.live[o.FleetCluster.Key()]
	mayOverride := live != nil && !slices.ContainsFunc(live.Spec.AnnotationsFrom, isSame)

	named, err := r.annotationsNamed(ctx, o.argo)
	keys := []string{otherKeys}
	for annotation := range named {
		key, hasPrefix := strings.CutPrefix(annotation, entry.Prefix)
		isPossible := len(validation.IsConfigMapKey(key))+len(validation.IsQualifiedName(strings.ToLower(annotation))) == 0
		if hasPrefix && isPossible && (mayOverride || !given.Has(annotation)) {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// annotationsNamed returns those that any ApplicationSet reads by name, before the change or after it.
func (r *run) annotationsNamed(ctx context.Context, argo *argoCD) (sets.Set[string], error) {
	if r.tree != nil {
		return r.tree.annotationsNamed, nil
	}
	guarded, err := r.guardedSetsOf(ctx, argo)
	if err != nil {
		return nil, err
	}
	named := sets.New[string]()
	for _, set := range slices.Concat(guarded.before.Sets, guarded.after.Sets) {
		named.Insert(set.NamedAnnotations()...)
	}
	return named, nil
}

func annotationsNamedIn(trees []*tree.Manifests) sets.Set[string] {
	named := sets.New[string]()
	for _, manifests := range trees {
		for _, set := range manifests.Sets {
			named.Insert(set.NamedAnnotations()...)
		}
	}
	return named
}

// unseenOutputs are those of one FleetCluster's objects that get stand-ins.
type unseenOutputs []*outputs.Object

// keepValues gives an object those that it gave the cluster last.
func (u unseenOutputs) keepValues(object *outputs.Object, last clustersecret.Origins) {
	data := map[string][]byte{}
	maps.Copy(data, object.Data)
	*object = outputs.Object{Entry: object.Entry, Exists: true, Data: data}

	for annotation, value := range last.Outputs.Annotations {
		if last.Outputs.From[annotation] != clustersecret.OutputsRefOf(object.Entry) || isUnseen(value) {
			continue
		}
		if _, overridden := last.Spec.Annotations[annotation]; overridden {
			value = "" // The record does not repeat it.
		}
		key := strings.TrimPrefix(annotation, object.Entry.Prefix)
		if value == redact.Hidden {
			delete(data, key) // It would seem to change.
		}
		u.fillIn(object, key, value)
	}
}

// fillIn gives a value to a key that has none, or a stand-in for "".
func (u unseenOutputs) fillIn(object *outputs.Object, key, value string) {
	if strings.TrimSpace(string(object.Data[key])) != "" {
		return
	}
	if value == "" {
		value = u.standIn(object.Entry.Prefix + key)
	}
	object.Data[key] = []byte(value)
}

// standIn names each place that an annotation may come from.
func (u unseenOutputs) standIn(annotation string) string {
	start := guessStart
	var places []string
	for _, object := range u {
		if !outputs.AsksFor(object.Entry, annotation) {
			continue
		}
		if len(object.Entry.Keys) > 0 {
			start = unseenStart
		}
		if len(object.Entry.Keys) > 0 && !object.Entry.Optional {
			places = nil // It is sure to win over those before it.
		}
		key := asPattern(strings.TrimPrefix(annotation, object.Entry.Prefix))
		places = append(places, key+" of "+clustersecret.OutputsRefOf(object.Entry).String())
	}
	return unseenAnnotation(start, strings.Join(places, ", or "))
}
