package registration

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// guardChange returns the Secret to write: desired, or, while a removal waits, as much of that as is harmless.
func (d *decider) guardChange(desired *corev1.Secret) *corev1.Secret {
	// A suspended FleetCluster writes nothing, so it asks for no removal. It can still revert one.
	suspended := d.FleetCluster.Spec.Suspend && d.deletion != deletionHeld
	if d.deletion == deletionAllowed || suspended && d.Removal == nil {
		return desired
	}
	if d.repeatsUnrestorable(desired) {
		if suspended || d.permit(PartExistence, proposalOf(d.Removal)) {
			return desired
		}
		d.Connection = d.recallVerdicts()
		return nil
	}
	before, cost := d.assess(desired)
	if cost.harmless() && d.otherCluster == nil {
		if d.deletion != deletionHeld && !d.mayHideRemoval() {
			d.Removal = nil
		}
		return desired
	}
	if suspended {
		return desired
	}
	return d.guardRemoval(before, desired, cost)
}

// guardRemoval returns desired if it is permitted, and otherwise the part that can be written meanwhile, or nil.
func (d *decider) guardRemoval(before, desired *corev1.Secret, cost cost) *corev1.Secret {
	kept := d.harmlessPart(before, desired)
	part := PartMetadata
	if kept == nil {
		part = PartExistence
	}
	// A change waits with a deletion that is held.
	if d.deletion != deletionHeld && d.permit(part, d.describeRemoval(kept, desired, cost)) {
		return desired
	}
	if d.otherCluster != nil {
		d.Connection = d.recallVerdicts()
		d.Connection.OtherCluster = d.otherCluster.remembered
	}
	if kept == nil || !d.mayWriteMeanwhile(kept, desired) {
		return nil
	}
	return kept
}

// describeRemoval returns what waits of a change. kept is nil for a cluster that arrives.
func (d *decider) describeRemoval(kept, desired *corev1.Secret, cost cost) proposal {
	p := proposal{cost: cost, changes: []string{"the cluster is registered"}, changesCluster: d.otherCluster != nil}
	if kept != nil {
		p.changes, p.keptLabels = describeChanges(kept, desired), labelsLost(kept, desired)
	}
	if kept != nil && unlabelledDigest(kept) != unlabelledDigest(desired) {
		p.unrestorable = unlabelledDigest(desired)
	}
	fingerprint := fmt.Sprint(p.changes, newValues(desired.Annotations, kept))
	if kept != nil && StartsDrain(kept, desired) {
		p.changes = slices.Insert(p.changes, 0, changeDrain)
	}
	if p.changesCluster {
		p.changes = slices.Insert(p.changes, 0, changeCluster)
		fingerprint += endpointDigest(TargetOf(desired).Connection)
	}
	p.change = changeID(fingerprint)
	return p
}

// repeatsUnrestorable reports whether recreating a deleted Secret would carry out the removal that waits. Status keeps only the old labels.
func (d *decider) repeatsUnrestorable(desired *corev1.Secret) bool {
	return d.Current == nil && d.Removal != nil && d.Removal.Unrestorable == unlabelledDigest(desired)
}

// mayWriteMeanwhile reports whether the harmless part of a change can be written: the Secret must be ours, and its server admitted.
func (d *decider) mayWriteMeanwhile(kept, desired *corev1.Secret) bool {
	if d.Current != nil && d.Own() == nil {
		return false
	}
	if clustersecret.Server(kept) == clustersecret.Server(desired) {
		return true
	}
	if d.otherCluster == nil {
		d.Connection = d.recallVerdicts()
	}
	return d.admit(kept, clustersecret.Server(kept)) == admitted
}

// assess returns the Secret that a guarded change starts from, and what the change costs.
func (d *decider) assess(desired *corev1.Secret) (*corev1.Secret, cost) {
	if !d.guarded() && d.otherCluster == nil {
		return nil, cost{}
	}
	before := d.lastDeclared(desired)
	// A cluster that arrives takes nothing away, unless it replaces Argo CD's own.
	if before != nil && len(describeChanges(before, desired)) > 0 || before == nil && clustersecret.Server(desired) == connection.InClusterServer {
		return before, d.costOf(before, desired)
	}
	return before, cost{}
}

// mayHideRemoval reports whether the removal in status may only seem reverted, as the input that brought it is faulty now.
func (d *decider) mayHideRemoval() bool {
	if d.Removal == nil {
		return false
	}
	moves := slices.ContainsFunc(d.Removal.Changes, func(change string) bool {
		return change == changeCluster || strings.HasPrefix(change, fieldServer) || strings.HasPrefix(change, fieldProject)
	})
	drainUnknown := d.draining() && d.fleet != nil && d.fleet.Err != nil
	return d.metadataHeld || drainUnknown || moves && (d.holds(PartConnection) || d.holds(PartScope))
}

// guardDuplicate has a second Secret of this FleetCluster wait with a removal, and follow a drain.
func (d *decider) guardDuplicate(desired *corev1.Secret) {
	conflict, found := d.duplicateOf(desired)
	if !found || conflict.FleetCluster != d.FleetCluster.Key() || conflict.Claim.Kind != ClaimServer || d.FleetCluster.Spec.Suspend {
		return
	}
	synced := cmp.Or(d.Duplicate, conflict.Secret).DeepCopy()
	if d.HoldsRemoval() || d.Removal != nil && d.Removal.State != v1alpha1.RemovalStateAllowed {
		synced.ObjectMeta = *conflict.Secret.ObjectMeta.DeepCopy()
	} else if drained := clustersecret.RecordOf(desired).Drained; len(drained) > 0 {
		clustersecret.SetDrained(synced, drained)
	}
	if d.Duplicate = nil; len(clustersecret.Changes(conflict.Secret, synced)) > 0 {
		d.Duplicate = synced
	}
}

// lastDeclared returns the Secret as it was last declared: the current one, repaired. So no repair counts as a change.
func (d *decider) lastDeclared(desired *corev1.Secret) *corev1.Secret {
	if d.Current == nil {
		if d.Removal == nil || len(d.Removal.KeptLabels) == 0 {
			return nil
		}
		before, origins := desired.DeepCopy(), clustersecret.OriginsOf(desired)
		clustersecret.SetOrigins(before, clustersecret.Origins{Spec: clustersecret.Metadata{Labels: plain(d.Removal.KeptLabels)}}.Over(origins))
		return before
	}
	before, _ := d.base(d.Observation) // It fails only for a new Secret.
	drained := clustersecret.RecordOf(before).Drained
	clustersecret.SetOrigins(before, clustersecret.OriginsOf(before))
	clustersecret.SetDrained(before, drained)
	clustersecret.SetName(before, clustersecret.Name(desired))
	clustersecret.SetShard(before, clustersecret.Shard(desired))
	if clustersecret.Server(before) == clustersecret.Server(desired) && d.otherCluster == nil {
		takeConnection(before, desired)
	}
	markAsOurs(before, d.FleetCluster, d.Current, d.Now)
	return before
}

// takeConnection gives a Secret another's connection and scope, but for the project.
func takeConnection(secret, from *corev1.Secret) {
	if !sameConnection(TargetOf(secret).Connection, TargetOf(from).Connection) {
		clustersecret.SetConnection(secret, TargetOf(from).Connection)
	}
	scope := clustersecret.ScopeOf(from)
	scope.Project = clustersecret.ScopeOf(secret).Project
	clustersecret.SetScope(secret, scope)
}
