package status

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// Hub is as much of a hub as its user may read.
type Hub struct {
	fleet.Fleet
	Sets map[types.NamespacedName]*v1alpha1.FleetClusterSet
	// unlistedSets says why the sets of a namespace, or of all for "", could not be read.
	unlistedSets       map[string]error
	Operators          []Operator
	operatorsAreHidden bool
	// spent has when the clusters of each Argo CD last had a removal. It is read only where one is over budget.
	spent map[string]spending
	// copied is filled on first use.
	copied sets.Set[string]
}

// Scope is the clusters that a user has asked about, and how.
type Scope struct {
	// Namespace is empty for all.
	Namespace string
	Selector  labels.Selector
	// Name is that of one FleetCluster, in place of a Selector.
	Name string
	// Program is what commands call the command line, and HubArgs are the flags by which they find the hub.
	Program string
	HubArgs []string
}

func (s Scope) has(namespace string) bool { return s.Namespace == "" || s.Namespace == namespace }

// onHub returns a command for the same hub, which can be pasted into a shell.
func (s Scope) onHub(program string, args ...string) string {
	words := []string{program}
	for _, arg := range slices.Concat(args, s.HubArgs) {
		words = append(words, terminal.Word(arg))
	}
	return strings.Join(words, " ")
}

// Report is the fleet at a glance. It holds no credential.
type Report struct {
	// Problems are those of no one cluster or set, such as an operator that is not running.
	Problems []Problem `json:"problems,omitempty"`
	// Clusters and Sets are sorted worst first.
	Clusters  []Cluster   `json:"clusters"`
	Sets      []Set       `json:"sets"`
	Unmanaged []Unmanaged `json:"unmanaged"`
	// Rollouts and Holds are those in which the Clusters take part.
	Rollouts []Rollout `json:"rollouts,omitempty"`
	Holds    []Hold    `json:"holds,omitempty"`
	// Warnings say what could not be read.
	Warnings []string `json:"warnings,omitempty"`

	columns Columns
	// expectsClusters is whether it is a problem to have none.
	expectsClusters bool
	// isPartial is whether the user may not read something that the operator's reports are checked against.
	isPartial         bool
	hasSeveralArgoCDs bool
	names             *clusterNames
	pending           []pendingRemovals
}

// Report evaluates the FleetClusters and the sets of a scope.
func (h *Hub) Report(scope Scope, now time.Time) Report {
	report := Report{
		Problems:          h.unlistedProblems(),
		Clusters:          []Cluster{},
		Unmanaged:         []Unmanaged{},
		expectsClusters:   !scope.Selector.Empty(),
		hasSeveralArgoCDs: h.hasSeveralArgoCDs(),
		names:             h.clusterNames(),
	}
	managers := h.Managers()
	for i := range h.Secrets {
		secret := &h.Secrets[i]
		if _, managed := managers[secret.UID]; !managed && scope.Selector.Matches(labels.Set(secret.Labels)) {
			report.Unmanaged = append(report.Unmanaged, describeUnmanaged(secret, scope))
		}
	}
	selected := h.Select(scope.Namespace, scope.Selector)
	if len(selected.Unknown) > 0 {
		report.Problems = append(report.Problems, h.unknownMatches(selected.Unknown))
	}
	secrets := h.SecretsByManager()
	for _, fc := range selected.Matching {
		report.Clusters = append(report.Clusters, h.evaluate(fc, secrets[fc.Key()], now))
	}
	report.sort()
	report.Sets = h.setsIn(scope, report.Clusters)
	report.Rollouts = h.rolloutsOf(report.Clusters...)
	report.Holds = h.holdsOf(selected.Matching, scope, report.names, now)
	report.pending = pendingRemovalsOf(selected.Matching, scope)
	report.Warnings = h.missingSetWarnings(selected.Matching)
	return report
}

func (h *Hub) unknownMatches(unknown []*v1alpha1.FleetCluster) Problem {
	reason := v1alpha1.ReasonInventoryInvalid
	if slices.ContainsFunc(unknown, func(fc *v1alpha1.FleetCluster) bool { return !h.ShowsConfigMapsOf(fc) }) {
		reason = reasonForbidden
	}
	return Problem{Reason: reason, Message: fleet.DescribeUnknown(unknown) + "; leave out --selector to see them"}
}

func (r Report) sort() {
	slices.SortFunc(r.Clusters, func(a, b Cluster) int {
		return cmp.Or(cmp.Compare(a.State.rank(), b.State.rank()), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// hasSeveralArgoCDs looks at the whole hub, so that the columns stay the same whatever is selected.
func (h *Hub) hasSeveralArgoCDs() bool {
	namespaces := sets.New[string]()
	for i := range h.FleetClusters {
		namespaces.Insert(fleet.ArgoCDOf(&h.FleetClusters[i]))
	}
	return len(namespaces.Delete("")) > 1
}

// clusterNames names groups of clusters as a plan does.
type clusterNames struct {
	namer  *group.Namer
	labels map[string]labels.Set
}

func (h *Hub) clusterNames() *clusterNames {
	names := &clusterNames{labels: map[string]labels.Set{}}
	secrets := h.SecretsByManager()
	var all []labels.Set
	for _, fc := range h.In("") {
		known, _ := h.Labels(fc, secrets[fc.Key()])
		delete(known, v1alpha1.SetLabel)
		names.labels[fc.Key().String()] = known
		all = append(all, known)
	}
	names.namer = group.NewNamer(all)
	return names
}

// member takes a FleetCluster's namespace/name, and the name that is taken out of what is said of it.
func (n *clusterNames) member(key, ownName string) group.Cluster {
	return group.Cluster{FleetCluster: key, Name: ownName, Labels: n.labels[key]}
}
