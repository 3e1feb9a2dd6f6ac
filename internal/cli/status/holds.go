package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/approval"
	"fleetcluster.dev/fleetcluster/internal/cli/group"
)

// Hold is all that needs approval for one cause, such as the removals of one commit.
type Hold struct {
	// ID is what approve and reject take with --id.
	ID string `json:"id"`
	// Message says why it is held.
	Message string      `json:"message"`
	Since   metav1.Time `json:"since,omitzero"`
	// Budget is there if that is the cause.
	Budget *Budget `json:"budget,omitempty"`
	Groups []Group `json:"groups"`
	// Approve is the command that approves just this. Reject is the one that keeps the clusters of a deletion.
	Approve string `json:"approve"`
	Reject  string `json:"reject,omitempty"`

	cause approval.Cause
	// accepts are the results that the approval of a failed update lets pass.
	accepts []string
}

// Group is the clusters of a Hold that have the same change. In its texts, <cluster> stands for the name of each.
type Group struct {
	Name string `json:"name"`
	// Clusters are namespace/name.
	Clusters []string    `json:"clusters"`
	Since    metav1.Time `json:"since,omitzero"`
	Changes  []string    `json:"changes"`
	// AtStake are the Applications, or what else the person who approves should know.
	AtStake []string `json:"atStake,omitempty"`

	// nameListsClusters is whether Name has them all.
	nameListsClusters bool
}

// heldCluster is what a Hold says of one cluster.
type heldCluster struct {
	group.Cluster
	since            metav1.Time
	changes, atStake []string
}

// holdsOf has the one that has waited longest first.
func (h *Hub) holdsOf(some []*v1alpha1.FleetCluster, scope Scope, names *clusterNames, now time.Time) []Hold {
	var holds []Hold
	for _, held := range approval.HoldsOf(some) {
		hold := Hold{ID: held.ID, Message: held.Describe(), Approve: scope.command("approve", held), cause: held.Cause}
		if held.CanReject {
			hold.Reject = scope.command("reject", held)
		}
		if held.State == v1alpha1.RemovalStateOverBudget {
			hold.Budget = h.budgetOf(held, now)
		}
		if failures := held.Approvals[0].Failures; len(failures) > 0 {
			hold.Message = "an update " + wentWrong(&failures[0])
			hold.accepts = approval.DescribeResults(failures[0])
		}
		var clusters []heldCluster
		for _, each := range held.Approvals {
			clusters = append(clusters, heldClusterOf(each, names))
		}
		for _, alike := range group.Alike(clusters, heldCluster.key, heldCluster.withoutOwnName) {
			g := groupOf(alike, names)
			hold.Groups = append(hold.Groups, g)
			hold.Since = earlier(hold.Since, g.Since)
		}
		holds = append(holds, hold)
	}
	slices.SortStableFunc(holds, func(a, b Hold) int { return a.Since.Compare(b.Since.Time) })
	return holds
}

// command selects as the scope does, since a hold's ID is that of the clusters which are shown.
func (s Scope) command(verb string, hold approval.Hold) string {
	args := []string{verb}
	if s.Name != "" {
		args = append(args, s.Name)
	}
	namespace := hold.Approvals[0].FleetCluster.Namespace
	if slices.ContainsFunc(hold.Approvals, func(other approval.Approval) bool { return other.FleetCluster.Namespace != namespace }) {
		args = append(args, "-A")
	} else {
		args = append(args, "-n", namespace)
	}
	if !s.Selector.Empty() {
		args = append(args, "-l", s.Selector.String())
	}
	return s.onHub(s.Program, append(args, "--id", hold.ID)...)
}

func heldClusterOf(held approval.Approval, names *clusterNames) heldCluster {
	fc := held.FleetCluster
	c := heldCluster{Cluster: names.member(fc.Key().String(), cmp.Or(fc.Status.Name, fc.Name)), since: notReadySince(fc)}
	if removal := held.Removal; removal != nil {
		c.since = removal.Since
		c.changes = removal.Changes
		c.atStake = removal.Applications
	}
	for _, wait := range held.Waits {
		c.changes = append(c.changes, wait.Message)
	}
	for _, update := range fc.Status.Updates {
		isHeldFailure := func(failure *v1alpha1.UpdateFailure) bool {
			return failure != nil && len(held.Failures) > 0 && failure.ID == held.Failures[0].ID
		}
		switch {
		case isHeldFailure(update.Failure()):
			c.since = metav1.NewTime(update.Started.Since.Time)
			c.changes = append(c.changes, "the update of "+update.ApplicationSet+" has failed here")
		case isHeldFailure(update.HeldBy()):
			c.changes = append(c.changes, "the update of "+update.ApplicationSet+" waits"+prefixed(": ", waitingKeysOf(fc, update)))
		}
	}
	return c
}

// notReadySince is zero for a FleetCluster that is Ready.
func notReadySince(fc *v1alpha1.FleetCluster) metav1.Time {
	ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue {
		return metav1.Time{}
	}
	return ready.LastTransitionTime
}

func waitingKeysOf(fc *v1alpha1.FleetCluster, update v1alpha1.Update) string {
	var keys []string
	for _, key := range fc.Status.WaitingKeys {
		if key.Change == update.Waiting.Change {
			keys = append(keys, key.Key)
		}
	}
	return group.SomeOf(keys)
}

// key leaves out the Applications, as a plan does.
func (c heldCluster) key() string { return strings.Join(c.changes, "\x00") }

func (c heldCluster) withoutOwnName() heldCluster {
	c.changes = slices.Clone(c.changes)
	for i, change := range c.changes {
		c.changes[i] = group.WithoutOwnName(change, c.Name)
	}
	return c
}

func groupOf(alike []heldCluster, names *clusterNames) Group {
	var g Group
	var members []group.Cluster
	var stakes []remark
	for _, c := range alike {
		members = append(members, c.Cluster)
		g.Since = earlier(g.Since, c.since)
		for _, text := range c.atStake {
			stakes = append(stakes, remark{Cluster: c.Cluster, text: text})
		}
	}
	g.Name, g.nameListsClusters = names.namer.Name(members)
	g.Clusters = group.NamesOf(members)
	for _, change := range alike[0].changes {
		g.Changes = append(g.Changes, group.WithOwnName(change, members))
	}
	for _, same := range group.Alike(stakes, remark.key, remark.withoutOwnName) {
		text := group.WithOwnName(same[0].text, clustersOf(same))
		if len(same) < len(members) {
			text += fmt.Sprintf(", on %d of them", len(same))
		}
		g.AtStake = append(g.AtStake, text)
	}
	return g
}

// remark is a text about one cluster.
type remark struct {
	group.Cluster
	text string
}

func (r remark) key() string { return r.text }

func (r remark) withoutOwnName() remark {
	r.text = group.WithoutOwnName(r.text, r.Name)
	return r
}

func clustersOf(remarks []remark) []group.Cluster {
	var clusters []group.Cluster
	for _, each := range remarks {
		clusters = append(clusters, each.Cluster)
	}
	return clusters
}
