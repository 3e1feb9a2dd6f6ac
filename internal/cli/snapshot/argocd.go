package snapshot

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/cli/plan"
	"fleetcluster.dev/fleetcluster/internal/redact"
)

func (t *taking) readArgoCDs(ctx context.Context) error {
	var namespaces []string
	for _, operator := range t.operators {
		namespaces = append(namespaces, operator.Rules.ArgoCDNamespaces...)
	}
	for _, fc := range t.fleetClusters {
		ref := fc.Status.ArgoCDSecretRef
		if ref == nil {
			continue
		}
		guessedWrong := t.operators[0].Assumed && fc.Spec.ArgoCDNamespace == "" && ref.Namespace != namespaces[0]
		if guessedWrong {
			return fmt.Errorf("the operator's flags were not found, and are not the defaults; "+
				"give them, with --argocd-namespace=%s", ref.Namespace)
		}
		namespaces = append(namespaces, ref.Namespace)
	}
	var err error
	t.argoCDs, err = t.hub.ArgoCDs(ctx, namespaces)
	for i, argo := range t.argoCDs {
		t.argoCDs[i].Rollouts = plan.OngoingRollouts(argo.Namespace, slices.Collect(maps.Values(t.fleetClusters)))
	}
	return err
}

func (t *taking) isArgoCD(namespace string) bool {
	return slices.ContainsFunc(t.argoCDs, func(argo plan.SnapshotArgoCD) bool { return argo.Namespace == namespace })
}

func (t *taking) addSettings(ctx context.Context) error {
	for _, argo := range t.argoCDs {
		var live corev1.ConfigMap
		key := types.NamespacedName{Namespace: argo.Namespace, Name: applications.SettingsConfigMap}
		err := t.hub.Get(ctx, key, &live)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return fmt.Errorf("reading ConfigMap %s: %w", key, err)
		}
		settings := &corev1.ConfigMap{Data: dataInUse(&live)}
		settings.ObjectMeta = metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, OwnerReferences: live.OwnerReferences}
		t.add(manifestOf(settings, configMapKind))
	}
	return nil
}

// dataInUse leaves out each key without which the settings are the same.
func dataInUse(live *corev1.ConfigMap) map[string]string {
	want := applications.SettingsFrom(live.Namespace, live)
	trimmed := live.DeepCopy()
	for _, key := range slices.Sorted(maps.Keys(live.Data)) {
		delete(trimmed.Data, key)
		if !reflect.DeepEqual(applications.SettingsFrom(live.Namespace, trimmed), want) {
			trimmed.Data[key] = live.Data[key]
		}
	}
	return trimmed.Data
}

func (t *taking) addApplicationSets(ctx context.Context) error {
	served := sets.New[string]()
	namespaces := sets.New[string]()
	for _, argo := range t.argoCDs {
		for _, set := range argo.ApplicationSets {
			namespace, _, _ := strings.Cut(set, "/")
			namespaces.Insert(namespace)
			served.Insert(set)
		}
	}
	for _, namespace := range sets.List(namespaces) {
		var list unstructured.UnstructuredList
		list.SetAPIVersion("argoproj.io/v1alpha1")
		list.SetKind("ApplicationSetList")
		if err := t.hub.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return fmt.Errorf("listing ApplicationSets: %w", err)
		}
		for i := range list.Items {
			if served.Has(client.ObjectKeyFromObject(&list.Items[i]).String()) {
				t.addSpec(&list.Items[i])
			}
		}
	}
	return nil
}

// addSpec adds an ApplicationSet or a FleetClusterSet.
func (t *taking) addSpec(set *unstructured.Unstructured) {
	delete(set.Object, "status")
	spec, _ := set.Object["spec"].(map[string]any)
	shown := maps.Clone(spec)
	delete(shown, "labelsFrom") // These are paths, under any key.
	delete(shown, "annotationsFrom")
	redact.Known(nil).Spec(shown) // With no more than a plan knows, which restores it.
	maps.Copy(spec, shown)
	t.add(set)
}
