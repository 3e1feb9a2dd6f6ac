package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/cli/plan/tree"
)

// changesFromHub pairs manifests with their live objects.
func (r *run) changesFromHub(ctx context.Context, concerns concerns) ([]objectChange, error) {
	changes := r.objectsToRead(ctx, concerns)
	var reads errgroup.Group
	reads.SetLimit(16)
	for i := range changes {
		reads.Go(func() error {
			r.readBefore(ctx, &changes[i])
			return ctx.Err()
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	r.addDefaults(ctx, changes, concerns)
	return changes, r.findOwners(ctx, changes)
}

// objectsToRead returns those whose manifest could matter, those that are pruned, and each custom resource,
// which may until now have made a cluster.
func (r *run) objectsToRead(ctx context.Context, concerns concerns) []objectChange {
	var changes []objectChange
	for _, kind := range unevaluatedKinds(r.input) {
		manifests := decodeObjects(r.input, r.input.ByKind[kind])
		matters := false
		for _, manifest := range manifests {
			concern := concerns.about(manifest)
			editMatters := concern != nil && concern.part != nil
			matters = matters || editMatters
			if editMatters || isCustom(kind) {
				changes = append(changes, objectChange{after: manifest})
			}
		}
		if r.Prune && (isCustom(kind) || kind == tree.NamespaceKind || kind == crdKind) {
			pruned, err := r.prunedOnHub(ctx, manifests)
			if err != nil && matters {
				r.reportUnknown("cannot tell whether any %s is pruned; %v", kind.Kind, err)
			}
			changes = append(changes, pruned...)
		}
	}
	return changes
}

// readBefore fills in the live object. Of a pruned one that may not be read, the name stays.
func (r *run) readBefore(ctx context.Context, change *objectChange) {
	object := cmp.Or(change.after, change.before)
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	err := r.Hub.Get(ctx, keyOf(r.input, object), live)
	switch {
	case err == nil:
		change.before = live
	case !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err):
		change.unreadable = explainRefusal(err, "get")
	}
}

// findOwners tells from the cluster Secrets which of the unreadable objects make one.
func (r *run) findOwners(ctx context.Context, changes []objectChange) error {
	if !slices.ContainsFunc(changes, func(change objectChange) bool { return change.unreadable != nil }) {
		return nil
	}
	owners := sets.New[metav1.OwnerReference]()
	for _, namespace := range r.operatorsArgoCDs() {
		secrets, err := r.before.clusterSecrets(ctx, namespace)
		if err != nil {
			return err
		}
		for _, secret := range secrets {
			for _, owner := range secret.OwnerReferences {
				owners.Insert(metav1.OwnerReference{Kind: owner.Kind, Name: owner.Name})
			}
		}
	}
	for i, change := range changes {
		object := cmp.Or(change.after, change.before)
		isOwner := owners.Has(metav1.OwnerReference{Kind: object.GetKind(), Name: object.GetName()})
		changes[i].ownsCluster = isOwner && change.unreadable != nil
	}
	return nil
}

func explainRefusal(err error, verb string) error {
	if apierrors.IsForbidden(err) {
		return errors.New("grant the permission to " + verb + " that kind, or compare two trees with --base")
	}
	return fmt.Errorf("the hub does not %s it: %w", verb, err)
}

// prunedOnHub takes the manifests of one kind. It returns the metadata of the objects that they lack, and that
// were applied by whatever applied one of them.
func (r *run) prunedOnHub(ctx context.Context, manifests objects) ([]objectChange, error) {
	kind := slices.Collect(maps.Values(manifests))[0].GroupVersionKind()
	declared := sets.KeySet(manifests)
	for key := range manifests {
		declared.Insert(types.NamespacedName{Name: key.Name}) // The kind may have no namespace.
	}
	var pruned []objectChange
	for _, namespace := range namespacesOf(maps.Keys(manifests)) {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := r.Hub.List(ctx, &list, client.InNamespace(namespace))
		if meta.IsNoMatchError(err) {
			return nil, nil
		}
		if err != nil {
			return pruned, explainRefusal(err, "list")
		}
		for _, live := range undeclared(list.Items, declared) {
			if r.prunes(&live, []string{live.Namespace}) {
				pruned = append(pruned, objectChange{before: asUnstructured(kind, live)})
			}
		}
	}
	return pruned, nil
}

func undeclared(all []metav1.PartialObjectMetadata, declared sets.Set[types.NamespacedName]) []metav1.PartialObjectMetadata {
	appliers := sets.New[string]()
	var others []metav1.PartialObjectMetadata
	for _, live := range all {
		if declared.Has(client.ObjectKeyFromObject(&live)) {
			appliers.Insert(applierOf(&live))
		} else {
			others = append(others, live)
		}
	}
	return slices.DeleteFunc(others, func(live metav1.PartialObjectMetadata) bool {
		applier := applierOf(&live)
		// Nothing ties these to the manifests. Argo CD makes the AppProject default itself.
		isUnrelated := applier == "" && (live.Namespace == "" || live.Name == "default")
		return isUnrelated || len(appliers) > 0 && !appliers.Has(applier)
	})
}

// applierOf names the Application, the Flux Kustomization or the release that an object came from, as far as it says.
func applierOf(object metav1.Object) string {
	annotations := object.GetAnnotations()
	application, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	kubectl := ""
	if annotations[corev1.LastAppliedConfigAnnotation] != "" {
		kubectl = "kubectl"
	}
	labels := object.GetLabels()
	return cmp.Or(application, labels["argocd.argoproj.io/instance"], labels["kustomize.toolkit.fluxcd.io/name"],
		labels["app.kubernetes.io/instance"], kubectl)
}

func asUnstructured(kind schema.GroupVersionKind, metadata metav1.PartialObjectMetadata) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(metadata.Namespace)
	object.SetName(metadata.Name)
	return object
}
