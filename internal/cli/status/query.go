// Package status shows a whole fleet: which clusters need a person, and which of Argo CD's clusters nothing manages.
// A Query reads a Hub, and all else is worked out from that.
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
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
	Columns          Columns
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
		if err != nil && len(q.Columns.Keys) > 0 {
			warnings = append(warnings, secretsForbidden(namespace, "the values of --show are not known"))
		}
	}

	report := hub.Report(q.scope(), selector, q.Program, q.Now)
	report.Unmanaged = slices.DeleteFunc(report.Unmanaged, func(u Unmanaged) bool {
		return len(q.ArgoCDNamespaces) > 0 && !slices.Contains(q.ArgoCDNamespaces, u.ArgoCDNamespace)
	})
	switch {
	case len(report.Clusters) > 0:
	case !selector.Empty():
		warnings = append(warnings, "no FleetCluster matches --selector")
	case len(hub.FleetClusters) > 0:
		warnings = append(warnings, fmt.Sprintf("namespace %s has no FleetCluster, but others have %d; add --all-namespaces",
			q.Namespace, len(hub.FleetClusters)))
	}
	report.Warnings = warnings
	err = q.addColumns(ctx, hub, &report)
	return report, err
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
	registered := registeredIn([]*v1alpha1.FleetCluster{fc})
	for _, namespace := range registered {
		switch err := hub.ListSecrets(ctx, q.Reader, namespace); {
		case apierrors.IsForbidden(err):
			warnings = append(warnings, secretsForbidden(namespace, "the cluster's labels are not shown, nor its annotations"))
		case err != nil:
			return Detail{}, err
		case inventoryErr != nil:
			warnings = append(warnings, "which file of the inventory gave each key is not shown: "+inventoryErr.Error())
		}
	}
	secret := hub.secretsByManager(hub.Managers())[fc.Key()]
	detail := hub.explain(fc, secret, live, q.Now)
	detail.Warnings = warnings

	argoCDs, err := q.readArgoCDs(ctx, registered...)
	if err != nil {
		return Detail{}, err
	}
	progress, err := q.addDetailColumns(ctx, hub, argoCDs, &detail, fc, secret)
	if err != nil {
		return Detail{}, err
	}
	for _, a := range argoCDs {
		detail.addApplications(a, fc, secret, progress)
	}
	return detail, nil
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

// argoCDs returns the namespaces whose Secrets are read. Columns need the clusters' own, wherever unmanaged ones are looked for.
func (q Query) argoCDs(fleet []v1alpha1.FleetCluster) []string {
	if len(q.ArgoCDNamespaces) > 0 && q.Columns.isZero() {
		return q.ArgoCDNamespaces
	}
	namespaces := sets.New(q.ArgoCDNamespaces...)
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

var errNoSuchCluster = errors.New("no FleetCluster is named")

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
		return nil, fmt.Errorf("%w %q; leave out the name to see them all", errNoSuchCluster, name)
	}
}
