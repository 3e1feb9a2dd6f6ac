// Package status shows a whole fleet: which clusters need a person, and which of Argo CD's clusters nothing manages.
// A Query reads a Hub, and all else is worked out from that.
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/appcache"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/inputs"
	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Query reads as much of a hub as its user may. What is forbidden becomes a warning.
type Query struct {
	Reader client.Reader
	Config *rest.Config

	Namespace     string
	AllNamespaces bool
	// ArgoCDNamespaces are where to look for unmanaged clusters. The default is where the FleetClusters are registered.
	ArgoCDNamespaces []string
	// Program is what fixes call the command line.
	Program string
	Now     time.Time
}

// Fleet reports on the clusters that match a selector.
func (q Query) Fleet(ctx context.Context, selector labels.Selector) (Report, error) {
	hub, err := q.readFleetClusters(ctx)
	if err != nil {
		return Report{}, err
	}
	outOfScope := func(fc v1alpha1.FleetCluster) bool { return !q.AllNamespaces && fc.Namespace != q.Namespace }
	warnings := hub.listSets(ctx, q.Reader, slices.DeleteFunc(slices.Clone(hub.FleetClusters), outOfScope)...)
	for _, namespace := range q.argoCDs(hub.FleetClusters) {
		err := hub.ListSecrets(ctx, q.Reader, namespace)
		switch {
		case apierrors.IsForbidden(err) && selector.Empty():
			warnings = append(warnings, secretsForbidden(namespace, "its unmanaged clusters are not shown"))
		case apierrors.IsForbidden(err):
			warnings = append(warnings, secretsForbidden(namespace, "--selector sees no label from an inventory"))
		case err != nil:
			return Report{}, err
		}
	}

	report := hub.Report(q.scope(), selector, q.Program, q.Now)
	switch {
	case len(report.Clusters) > 0:
	case !selector.Empty():
		warnings = append(warnings, "no FleetCluster matches --selector")
	case len(hub.FleetClusters) > 0:
		warnings = append(warnings, fmt.Sprintf("namespace %s has no FleetCluster, but others have %d; add --all-namespaces",
			q.Namespace, len(hub.FleetClusters)))
	}
	report.Warnings = warnings
	return report, nil
}

// Cluster explains one cluster, named as its FleetCluster or as in Argo CD.
func (q Query) Cluster(ctx context.Context, name string) (Detail, error) {
	hub, err := q.readFleetClusters(ctx)
	if err != nil {
		return Detail{}, err
	}
	fc, err := findByName(hub.FleetClusters, q.scope(), name)
	if err != nil {
		return Detail{}, err
	}
	live, inventoryErr := inputs.Reader{Hub: q.Reader}.Inventory(ctx, fc)
	warnings := hub.listSets(ctx, q.Reader, *fc)
	ref := fc.Status.ArgoCDSecretRef
	if ref == nil {
		detail := hub.explain(fc, nil, live, q.Now)
		detail.Warnings = warnings
		return detail, nil
	}

	switch err := hub.ListSecrets(ctx, q.Reader, ref.Namespace); {
	case apierrors.IsForbidden(err):
		warnings = append(warnings, secretsForbidden(ref.Namespace, "the cluster's labels are not shown, nor its annotations"))
	case err != nil:
		return Detail{}, err
	case inventoryErr != nil:
		warnings = append(warnings, "which file of the inventory gave each key is not shown: "+inventoryErr.Error())
	}
	secret := hub.secretsByManager(hub.Managers())[fc.Key()]
	detail := hub.explain(fc, secret, live, q.Now)
	detail.Warnings = warnings
	err = q.addApplications(ctx, &detail, fc, secret)
	return detail, err
}

func secretsForbidden(namespace, consequence string) string {
	return "you may not list Secrets in namespace " + namespace + ", so " + consequence
}

// scope is the namespace of the FleetClusters that are shown.
func (q Query) scope() string {
	if q.AllNamespaces {
		return metav1.NamespaceAll
	}
	return q.Namespace
}

func (q Query) readFleetClusters(ctx context.Context) (*Hub, error) {
	hub := &Hub{}
	if err := hub.ListFleetClusters(ctx, q.Reader, q.Namespace); err != nil {
		return nil, err
	}
	if q.AllNamespaces && hub.OnlyNamespace != "" {
		return nil, errors.New("you may not list FleetClusters in all namespaces; use --namespace in place of --all-namespaces")
	}
	return hub, nil
}

func (q Query) argoCDs(fleet []v1alpha1.FleetCluster) []string {
	if len(q.ArgoCDNamespaces) > 0 {
		return q.ArgoCDNamespaces
	}
	namespaces := sets.New[string]()
	for _, fc := range fleet {
		if ref := fc.Status.ArgoCDSecretRef; ref != nil {
			namespaces.Insert(ref.Namespace)
		}
	}
	if len(namespaces) == 0 {
		return []string{options.DefaultArgoCDNamespace}
	}
	return sets.List(namespaces)
}

func (q Query) addApplications(ctx context.Context, detail *Detail, fc *v1alpha1.FleetCluster, secret *corev1.Secret) error {
	argoCD := fc.Status.ArgoCDSecretRef.Namespace
	var settings corev1.ConfigMap
	err := q.Reader.Get(ctx, client.ObjectKey{Namespace: argoCD, Name: applications.SettingsConfigMap}, &settings)
	if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("reading Argo CD's settings: %w", err)
	}

	index, err := q.listApplications(ctx, metav1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		detail.Warnings = append(detail.Warnings,
			"you may not list Applications and ApplicationSets across the hub, so some may be missing")
		index, err = q.listApplications(ctx, argoCD)
	}
	if apierrors.IsForbidden(err) {
		return nil
	}
	if err != nil {
		return err
	}
	detail.addApplications(index, applications.SettingsFrom(argoCD, &settings), fc, secret)
	return nil
}

func (q Query) listApplications(ctx context.Context, namespace string) (*applications.Index, error) {
	core, err := corev1client.NewForConfig(q.Config)
	if err != nil {
		return nil, err
	}
	index := applications.NewIndex()
	for _, kind := range []applications.Kind{applications.KindApplication, applications.KindApplicationSet} {
		if err := appcache.List(ctx, core.RESTClient(), kind, namespace, index); err != nil {
			return nil, err
		}
	}
	return index, nil
}

// findByName takes a FleetCluster's own name, or else its cluster's name in Argo CD. The namespace "" is all.
func findByName(fleet []v1alpha1.FleetCluster, namespace, name string) (*v1alpha1.FleetCluster, error) {
	var own, inArgoCD, elsewhere []*v1alpha1.FleetCluster
	for i := range fleet {
		switch fc := &fleet[i]; {
		case fc.Name != name && fc.Status.Name != name:
		case namespace != "" && fc.Namespace != namespace:
			elsewhere = append(elsewhere, fc)
		case fc.Name == name:
			own = append(own, fc)
		default:
			inArgoCD = append(inArgoCD, fc)
		}
	}
	if len(own) == 0 {
		own = inArgoCD
	}
	var keys []string
	for _, fc := range slices.Concat(own, elsewhere) {
		keys = append(keys, fc.Key().String())
	}
	switch {
	case len(own) == 1:
		return own[0], nil
	case len(keys) > 0:
		return nil, fmt.Errorf("%q may mean %s; give that name, with its --namespace", name, problem.Names(keys))
	default:
		return nil, fmt.Errorf("no FleetCluster is named %q; leave out the name to see them all", name)
	}
}
