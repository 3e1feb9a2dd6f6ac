package registration

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Repairs returns the changes to the observed Secret's labels and annotations that only undo someone's edit of it.
func (r Rules) Repairs(o Observation, written *corev1.Secret) clustersecret.Diff {
	declared := clustersecret.Changes(newCluster(r, o).lastWritten(written), written)
	return clustersecret.Changes(o.Current, written).OfKeys().Where(func(change clustersecret.Change) bool {
		return !slices.ContainsFunc(declared.Of(change.Field), func(other clustersecret.Change) bool { return other.Key == change.Key })
	})
}

// lastWritten returns a draft with the labels and annotations that the operator last wrote, whatever others have
// done to them since. So what differs from the draft is a change that has been declared, and never a repair.
func (c *cluster) lastWritten(draft *corev1.Secret) *corev1.Secret {
	status := c.FleetCluster.Status
	isAdoption := c.Current != nil && c.own == nil
	if !c.hasRecord() && !isAdoption {
		return clustersecret.Undo(draft, c.keptValues())
	}
	repaired := c.repaired(draft)
	c.markAsOurs(repaired)
	before := repaired.Secret
	before.Data = draft.Data

	// The record has no annotation's value, so status has to tell a new value from one that someone has edited.
	noneIsNew := status.AnnotationsHash == annotationsHash(draft, status.WaitingKeys)
	recorded := c.original.Record().AnnotationKeys()
	edited := clustersecret.Changes(draft, before).OfKeys().Of(clustersecret.FieldAnnotations).Where(func(change clustersecret.Change) bool {
		isDeleted := change.Dropped && slices.Contains(recorded, change.Key)
		return !isWaiting(status.WaitingKeys, change.Key) && (isDeleted || noneIsNew && !change.Added)
	})
	if len(edited) > 0 {
		before = clustersecret.Keep(draft, before, edited)
	}
	edited = c.keptValues().Of(clustersecret.FieldAnnotations).Where(func(kept clustersecret.Change) bool {
		return !kept.Added && before.Annotations[kept.Key] != kept.Before && before.Annotations[kept.Key] != draft.Annotations[kept.Key]
	})
	return clustersecret.Undo(before, edited)
}

// repaired returns the current Secret with the labels that its record has, but for those that a drain may take off a draft.
func (c *cluster) repaired(draft *corev1.Secret) *clustersecret.Draft {
	repaired := c.newDraft()
	record := repaired.Record()
	drained := record.Drained
	if len(record.Draining) > 0 {
		wanted := clustersecret.DrainedLabels(draft)
		permitted := slices.DeleteFunc(slices.Clone(record.Draining), func(key string) bool { return !slices.Contains(wanted, key) })
		drained = slices.Concat(drained, permitted)
	}
	repaired.SetOrigins(repaired.Origins())
	repaired.SetDrained(drained)
	return repaired
}

// keptValues returns the changes that wait, as far as status has what it takes to undo them.
func (c *cluster) keptValues() clustersecret.Diff {
	var kept clustersecret.Diff
	written := map[string]bool{}
	for _, key := range c.FleetCluster.Status.WaitingKeys {
		if _, known := written[key.Change]; !known {
			written[key.Change] = c.hasWritten(key.Change)
		}
		change := clustersecret.Change{Field: fieldOf(key), Key: key.Key, Added: key.Added}
		if key.Kept != nil {
			change.Before = *key.Kept
		}
		if !written[key.Change] && (key.Added || key.Kept != nil) {
			kept = append(kept, change)
		}
	}
	return kept
}

func fieldOf(key v1alpha1.WaitingKey) clustersecret.Field {
	if key.Annotation {
		return clustersecret.FieldAnnotations
	}
	return clustersecret.FieldLabels
}

func isWaiting(waiting []v1alpha1.WaitingKey, annotation string) bool {
	return slices.ContainsFunc(waiting, func(key v1alpha1.WaitingKey) bool { return key.Annotation && key.Key == annotation })
}

// annotationsHash tells apart our annotations on a Secret, but for those that wait. It is empty if there are none.
func annotationsHash(secret *corev1.Secret, waiting []v1alpha1.WaitingKey) string {
	annotations := clustersecret.OriginsOf(secret).Annotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return isWaiting(waiting, key) })
	if len(annotations) == 0 {
		return ""
	}
	return digestOf(fmt.Appendf(nil, "%q", annotations))
}
