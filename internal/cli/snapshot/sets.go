package snapshot

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// selected is an object that may stand for a cluster, with the sets that can see it.
type selected struct {
	object *unstructured.Unstructured
	sets   []*discovery.Set
}

func (t *taking) addFleetClusterSets(ctx context.Context) error {
	stored, err := t.listFleetClusterSets(ctx)
	if err != nil {
		return err
	}
	var inUse []*discovery.Set
	found := map[objectID]selected{}
	for i := range stored {
		set, objects, err := t.objectsOf(ctx, &stored[i])
		if discovery.IsRefusal(err) {
			continue // The operator does nothing for it, so to a plan it is new once it is mended.
		}
		if err != nil {
			return fmt.Errorf("FleetClusterSet %s: %w", stored[i].Key(), err)
		}
		inUse = append(inUse, set)
		for _, object := range objects {
			found[idOf(object)] = selected{object, append(found[idOf(object)].sets, set)}
		}
	}

	for _, set := range inUse {
		t.addSpec(manifestOf(set.FleetClusterSet, v1alpha1.GroupVersion.WithKind(v1alpha1.SetKind)))
	}
	reached := sets.New[string]()
	for _, each := range found {
		reached.Insert(t.addSelected(each)...)
	}
	return t.addNamespaces(ctx, inUse, reached)
}

func (t *taking) listFleetClusterSets(ctx context.Context) ([]v1alpha1.FleetClusterSet, error) {
	var all []v1alpha1.FleetClusterSet
	for _, namespace := range t.watchedNamespaces() {
		var list v1alpha1.FleetClusterSetList
		err := t.hub.List(ctx, &list, client.InNamespace(namespace))
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("listing FleetClusterSets: %w", err)
		}
		all = append(all, list.Items...)
	}
	return all, nil
}

// objectsOf returns all that a set selects, and what it would with another selector.
func (t *taking) objectsOf(
	ctx context.Context, stored *v1alpha1.FleetClusterSet,
) (*discovery.Set, []*unstructured.Unstructured, error) {
	operator := t.operatorOf(stored.Namespace)
	set, err := operator.CheckSet(stored)
	if err != nil {
		return nil, nil, err
	}
	resource, err := t.hub.Producers.Resolve(set)
	if problem.Reason(err) == v1alpha1.ReasonKindNotFound {
		return set, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	var objects []*unstructured.Unstructured
	for _, namespace := range resource.Namespaces(set, operator.WatchNamespaces) {
		var listed []*unstructured.Unstructured
		if set.Source.IsSecret() {
			listed, err = t.listSecrets(ctx, set, namespace)
		} else {
			listed, err = t.hub.Producers.List(ctx, set.Unnarrowed(), resource, namespace)
		}
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, listed...)
	}
	return set, objects, nil
}

// listSecrets returns only metadata. It reads the data to find where the metadata repeats it.
func (t *taking) listSecrets(ctx context.Context, set *discovery.Set, namespace string) ([]*unstructured.Unstructured, error) {
	var list corev1.SecretList
	err := t.hub.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: set.Selector})
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for i := range list.Items {
		secret := &list.Items[i]
		if clustersecret.IsCluster(secret) && t.isArgoCD(secret.Namespace) {
			continue
		}
		t.privacy.learnFromSource(secret)
		objects = append(objects, manifestOf(&corev1.Secret{ObjectMeta: secret.ObjectMeta}, secretKind))
	}
	return objects, nil
}

// addSelected returns the namespaces that the object's FleetClusters are in, or would be.
func (t *taking) addSelected(s selected) (namespaces []string) {
	hasFleetCluster := func(cluster discovery.Cluster) bool { return t.fleetClusters[cluster.FleetCluster] != nil }
	var clusters []discovery.Cluster
	for _, set := range s.sets {
		clusters = append(clusters, set.Read(s.object.DeepCopy())...)
	}
	if s.object.GetDeletionTimestamp() != nil && !slices.ContainsFunc(clusters, hasFleetCluster) {
		return nil
	}

	if s.sets[0].Source.IsSecret() {
		// Producers write anything on a source, such as the time or a digest of each rotation.
		s.object.SetAnnotations(hiding(s.object.GetAnnotations(), func(key, _ string) bool { return !s.reads(key) }))
	}
	t.add(s.object)
	discovery.Trim(s.object, s.sets, hasFleetCluster)
	for _, cluster := range clusters {
		t.privacy.hideFields(s.object, cluster.AnnotationsFrom())
		namespaces = append(namespaces, cluster.FleetCluster.Namespace)
	}
	return namespaces
}

// reads reports whether an annotation's value bears on what the sets or a plan make of the object.
func (s selected) reads(key string) bool {
	takes := func(set *discovery.Set) bool {
		return glob.Matches(key, set.Spec.CopyAnnotations...) || set.MayReadAnnotation(key)
	}
	return slices.ContainsFunc(s.sets, takes) || glob.Matches(key, v1alpha1.Prefix+"*", "argocd.argoproj.io/sync-options")
}

// addNamespaces adds those that a namespaceSelector matches, and those where another could find a cluster.
func (t *taking) addNamespaces(ctx context.Context, inUse []*discovery.Set, reached sets.Set[string]) error {
	selecting := slices.DeleteFunc(slices.Clone(inUse), func(set *discovery.Set) bool {
		return set.Namespaces == nil || !t.operatorOf(set.Namespace).WatchNamespaces.ClusterWide()
	})
	if len(selecting) == 0 {
		return nil
	}
	var list corev1.NamespaceList
	if err := t.hub.List(ctx, &list); err != nil {
		return fmt.Errorf("listing Namespaces: %w", err)
	}
	for _, namespace := range list.Items {
		// An empty selector needs no labels, and would bring in each namespace that comes and goes.
		matches := func(set *discovery.Set) bool {
			return !set.Namespaces.Empty() && set.Namespaces.Matches(labels.Set(namespace.Labels))
		}
		if reached.Has(namespace.Name) || slices.ContainsFunc(selecting, matches) {
			manifest := &unstructured.Unstructured{}
			manifest.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
			manifest.SetName(namespace.Name)
			manifest.SetLabels(namespace.Labels)
			t.add(manifest)
		}
	}
	return nil
}
