// Package changenote says how a write has changed the labels and annotations of an Argo CD Secret, for events and the log.
package changenote

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/origin"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// Clauses returns one for each key that differs between the observed Secret and the one that was written.
// Removals come first, as they can delete workloads.
func Clauses(rules registration.Rules, o registration.Observation, after *corev1.Secret) []string {
	changes := clustersecret.Changes(o.Current, after).Of(clustersecret.FieldLabels, clustersecret.FieldAnnotations)
	changes = changes.Where(func(change clustersecret.Change) bool { return change.Key != v1alpha1.RecordAnnotation })
	if len(changes) == 0 {
		return nil
	}
	w := write{
		before:  originsOf(o, o.Current),
		after:   originsOf(o, after),
		repairs: sets.New(rules.Repairs(o, after)...),
		drained: clustersecret.DrainedLabels(after),
		privacy: newPrivacy(o.FleetCluster, o.Current, after),
	}
	var removals, others []string
	for _, change := range changes {
		clause := fmt.Sprintf("%s (%s)", describe(w.privacy.shown(change)), printable(w.cause(change)))
		if change.Dropped {
			removals = append(removals, clause)
		} else {
			others = append(others, clause)
		}
	}
	return append(removals, others...)
}

// write is what is known of one write, besides its changes.
type write struct {
	before, after map[clustersecret.Field]origin.Keys
	repairs       sets.Set[clustersecret.Change]
	drained       []string
	privacy       privacy
}

func originsOf(o registration.Observation, secret *corev1.Secret) map[clustersecret.Field]origin.Keys {
	return map[clustersecret.Field]origin.Keys{
		clustersecret.FieldLabels:      origin.Labels(secret, o.FleetCluster, o.Inputs.Inventory),
		clustersecret.FieldAnnotations: origin.Annotations(secret, o.FleetCluster, o.Inputs.Inventory),
	}
}

// cause says where the new value came from, or why there is none.
func (w write) cause(change clustersecret.Change) string {
	was := w.before[change.Field].Of(change.Key)[0]
	from := w.after[change.Field].Of(change.Key)[0]
	switch {
	case change.IsOurs():
		return "by the operator"
	case change.Dropped && change.Field == clustersecret.FieldLabels && slices.Contains(w.drained, change.Key):
		return "by the drain"
	case change.Dropped && was.Origin == origin.FromInventory:
		return "no longer in any file of inventoryRef" // The record does not say which one gave it.
	case change.Dropped:
		return fmt.Sprintf("no longer in %s", was)
	case w.repairs.Has(change):
		return fmt.Sprintf("undoing an edit of the Secret; from %s", from)
	default:
		return fmt.Sprintf("from %s", from)
	}
}

func describe(change shownChange) string {
	noun := "label"
	if change.Field == clustersecret.FieldAnnotations {
		noun = "annotation"
	}
	before, after := change.values()
	switch {
	case change.Dropped:
		return fmt.Sprintf("removed %s %s=%s", noun, change.Key, before)
	case change.Added:
		return fmt.Sprintf("added %s %s=%s", noun, change.Key, after)
	default:
		return fmt.Sprintf("changed %s %s from %s to %s", noun, change.Key, before, after)
	}
}
