package status

import (
	"fmt"
	"io"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/group"
	"fleetcluster.dev/fleetcluster/internal/cli/terminal"
)

// pendingRemovals go ahead unless they are stopped, all in the same way.
type pendingRemovals struct {
	// clusters are namespace/name.
	clusters []string
	// dueAt is that of the first.
	dueAt metav1.Time
	// reject is the command that stops deletions. It is empty for changes.
	reject string
}

// pendingRemovalsOf has the changes together, and the deletions of each namespace, as a command names those of only one.
func pendingRemovalsOf(some []*v1alpha1.FleetCluster, scope Scope) []pendingRemovals {
	var byDeletedIn group.Ordered[string, *v1alpha1.FleetCluster]
	for _, fc := range some {
		switch {
		case !fc.Status.Removal.IsPending():
		case fc.DeletionTimestamp.IsZero():
			byDeletedIn.Add("", fc)
		case slices.Contains(fc.Finalizers, v1alpha1.Finalizer):
			byDeletedIn.Add(fc.Namespace, fc)
		}
	}
	var all []pendingRemovals
	for deletedIn, members := range byDeletedIn.All() {
		var pending pendingRemovals
		args := []string{"reject"}
		for _, fc := range members {
			pending.clusters = append(pending.clusters, fc.Key().String())
			pending.dueAt = earlier(pending.dueAt, fc.Status.Removal.DueAt)
			args = append(args, fc.Name)
		}
		if deletedIn != "" {
			pending.reject = scope.onHub(scope.Program, append(args, "-n", deletedIn)...)
		}
		all = append(all, pending)
	}
	return all
}

func (p pendingRemovals) writeText(out io.Writer, now time.Time) {
	when := "at any moment"
	if left := p.dueAt.Sub(now); left >= time.Second {
		when = "in " + duration.HumanDuration(left)
	}
	fmt.Fprintln(out)
	if p.reject == "" {
		terminal.Line(out, "The removal from %s goes ahead %s. To stop it, revert the change.", group.SomeOf(p.clusters), when)
		return
	}
	terminal.Line(out, "The deletion of %s goes ahead %s. To keep the clusters in Argo CD:", group.SomeOf(p.clusters), when)
	terminal.Line(out, "  %s", p.reject)
}
