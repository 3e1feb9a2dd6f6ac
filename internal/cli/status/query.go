// Package status shows a whole fleet: which clusters need a person, and which of Argo CD's clusters nothing manages.
// A Query reads a Hub, and all else is worked out from that.
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/inputs"
	"fleetcluster.dev/fleetcluster/internal/options"
)

// Query reads as much of a hub as its user may. If what the operator reports cannot be read, that is a problem.
// If that only cannot be checked against something else, it is a warning.
type Query struct {
	Reader        client.Reader
	Config        *rest.Config
	FindOperators func(context.Context) ([]Operator, error)

	Scope
	// ArgoCDNamespaces are where to look for unmanaged clusters. The default is every Argo CD that is known.
	ArgoCDNamespaces []string
	Columns          Columns
	Now              time.Time
}

// Fleet reports on the clusters and the sets of the scope.
func (q Query) Fleet(ctx context.Context) (Report, error) {
	hub, err := q.readHub(ctx)
	if err != nil {
		return Report{}, err
	}
	forbidden, err := hub.ListPermittedSecrets(ctx, q.Reader, q.argoCDs(hub))
	if err != nil {
		return Report{}, err
	}
	if err := hub.ListConfigMaps(ctx, q.Reader, hub.In(q.Namespace)); err != nil {
		return Report{}, err
	}
	shown := hub.Select(q.Namespace, q.Selector).Matching
	hub.listSets(ctx, q.Reader, shown, q.Namespace)
	configMapWarnings := hub.configMapWarnings(shown)
	warnings := slices.Concat(q.secretWarnings(forbidden), configMapWarnings, hub.readSpending(ctx, q.Reader, shown))

	report := hub.Report(q.Scope, q.Now)
	report.isPartial = hub.operatorsAreHidden || len(forbidden) > 0 || len(configMapWarnings) > 0
	report.Unmanaged = slices.DeleteFunc(report.Unmanaged, func(u Unmanaged) bool {
		return len(q.ArgoCDNamespaces) > 0 && !slices.Contains(q.ArgoCDNamespaces, u.ArgoCDNamespace)
	})
	stopped, unknown, err := q.checkOperators(ctx, hub, q.Namespace)
	if err != nil {
		return Report{}, err
	}
	report.Problems = append(stopped, report.Problems...)
	switch {
	case len(shown) > 0, len(report.Sets) > 0 && q.Selector.Empty():
		warnings = append(warnings, unknown...)
	case !q.Selector.Empty():
		warnings = append(warnings, "no FleetCluster matches --selector")
	case len(hub.FleetClusters) > 0:
		warnings = append(warnings, fmt.Sprintf("namespace %s has no FleetCluster, but others have %d; add --all-namespaces",
			q.Namespace, len(hub.FleetClusters)))
	}
	report.Warnings = append(warnings, report.Warnings...)
	err = q.addColumns(ctx, hub, &report)
	return report, err
}

// Cluster explains one cluster, named as its FleetCluster or as in Argo CD.
func (q Query) Cluster(ctx context.Context, name string) (Detail, error) {
	hub, err := q.readHub(ctx)
	if err != nil {
		return Detail{}, err
	}
	fc, err := q.findByName(hub.FleetClusters, name)
	if err != nil {
		return Detail{}, q.pointAtSet(ctx, hub, name, err)
	}
	shown := []*v1alpha1.FleetCluster{fc}
	registered := fleet.RegisteredIn(fc)
	forbidden, err := hub.ListPermittedSecrets(ctx, q.Reader, registered)
	if err != nil {
		return Detail{}, err
	}
	if err := hub.ListConfigMaps(ctx, q.Reader, shown); err != nil {
		return Detail{}, err
	}
	hub.listSets(ctx, q.Reader, shown)
	stopped, unknown, err := q.checkOperators(ctx, hub, fc.Namespace)
	if err != nil {
		return Detail{}, err
	}
	warnings := slices.Concat(unknown, hub.configMapWarnings(shown), hub.readSpending(ctx, q.Reader, shown), hub.missingSetWarnings(shown))
	live, inventoryErr := inputs.Reader{Hub: q.Reader}.Inventory(ctx, fc)
	switch {
	case len(forbidden) > 0:
		warnings = append(warnings, secretsForbidden(forbidden[0], "the cluster's labels are not shown, nor its annotations"))
	case len(registered) > 0 && inventoryErr != nil:
		warnings = append(warnings, "which file of the inventory gave each key is not shown: "+inventoryErr.Error())
	}

	secret := hub.SecretsByManager()[fc.Key()]
	detail := hub.explain(fc, secret, live, q.Now)
	detail.Warnings = warnings
	for _, each := range stopped {
		detail.note(Pending, each)
	}
	q.Name = fc.Name
	detail.Holds = hub.holdsOf(shown, q.Scope, hub.clusterNames(), q.Now)
	detail.pending = pendingRemovalsOf(shown, q.Scope)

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

func (q Query) readHub(ctx context.Context) (*Hub, error) {
	hub := &Hub{}
	if err := hub.ListFleetClusters(ctx, q.Reader, q.Namespace); err != nil {
		return nil, err
	}
	return hub, hub.readOperators(ctx, q.FindOperators)
}

// argoCDs returns the namespaces whose Secrets are read: the clusters' own, and those where unmanaged ones are looked for.
func (q Query) argoCDs(hub *Hub) []string {
	namespaces := sets.New(fleet.RegisteredIn(hub.In("")...)...).Insert(q.ArgoCDNamespaces...)
	for _, operator := range hub.Operators {
		if operator.Rules != nil {
			namespaces.Insert(operator.Rules.ArgoCDNamespaces...)
		}
	}
	if len(namespaces) == 0 {
		return []string{options.DefaultArgoCDNamespace}
	}
	return sets.List(namespaces)
}

func (q Query) secretWarnings(forbidden []string) []string {
	var warnings []string
	for _, namespace := range forbidden {
		if q.Selector.Empty() {
			warnings = append(warnings, secretsForbidden(namespace, "its unmanaged clusters are not shown"))
		} else {
			warnings = append(warnings, secretsForbidden(namespace, "--selector sees only the labels that are declared"))
		}
		if len(q.Columns.Keys) > 0 {
			warnings = append(warnings, secretsForbidden(namespace, "the values of --show are not known"))
		}
	}
	return warnings
}

func secretsForbidden(namespace, consequence string) string {
	return "you may not list Secrets in namespace " + namespace + ", so " + consequence
}

func (h *Hub) configMapWarnings(some []*v1alpha1.FleetCluster) []string {
	warnings := sets.New[string]()
	for _, fc := range some {
		if !h.ShowsConfigMapsOf(fc) {
			warnings.Insert(configMapsForbidden(fc.Namespace))
		}
	}
	return sets.List(warnings)
}

func configMapsForbidden(namespace string) string {
	return "you may not list ConfigMaps in namespace " + namespace + ", so it is not known whether Argo CD has what they declare"
}

// pointAtSet replaces the error for a name that is no cluster's, if it is a set's.
func (q Query) pointAtSet(ctx context.Context, hub *Hub, name string, err error) error {
	if !errors.Is(err, errNoSuchCluster) {
		return err
	}
	hub.listSets(ctx, q.Reader, nil, q.Namespace)
	for key := range hub.Sets {
		if key.Name == name && q.has(key.Namespace) {
			return fmt.Errorf("%w %q; to see the FleetClusterSet of that name, run: %s",
				errNoSuchCluster, name, q.onHub(q.Program, "status", "-A", "-l", v1alpha1.SetLabel+"="+name))
		}
	}
	return err
}

var errNoSuchCluster = errors.New("no FleetCluster is named")

// findByName takes a FleetCluster's own name, or else its cluster's name in Argo CD.
func (s Scope) findByName(all []v1alpha1.FleetCluster, name string) (*v1alpha1.FleetCluster, error) {
	var own, inArgoCD, elsewhere []*v1alpha1.FleetCluster
	for i := range all {
		switch fc := &all[i]; {
		case fc.Name != name && fc.Status.Name != name:
		case !s.has(fc.Namespace):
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
	var commands []string
	for _, fc := range slices.Concat(own, elsewhere) {
		commands = append(commands, s.onHub(s.Program, "status", fc.Name, "-n", fc.Namespace))
	}
	switch {
	case len(own) == 1:
		return own[0], nil
	case len(commands) == 1:
		return nil, fmt.Errorf("%q is in another namespace; run: %s", name, commands[0])
	case len(commands) > 1:
		shown := commands[:min(len(commands), group.MaxNames)]
		return nil, fmt.Errorf("%q names %d clusters; choose one, such as:\n%s", name, len(commands), strings.Join(shown, "\n"))
	default:
		return nil, fmt.Errorf("%w %q; leave out the name to see them all", errNoSuchCluster, name)
	}
}
