package registration

import (
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// guardInput is what the fifth step needs.
type guardInput struct {
	desired      *corev1.Secret
	otherCluster *otherCluster
	// outstanding is the removal that has been asked for already, if any.
	outstanding *v1alpha1.Removal
	// labelsUncertain and connectionIsKept say where desired may only seem to have reverted that removal.
	labelsUncertain, connectionIsKept bool
}

// guardResult is the result of the fifth step.
type guardResult struct {
	// draft is the desired Secret or, while a removal waits, as much of that as is harmless. It is nil if nothing may be written.
	draft *corev1.Secret
	// keepsConnection is whether the desired connection is among what waits.
	keepsConnection bool
	removal         *v1alpha1.Removal
	spendsBudget    bool
	// grantsRemoval is whether the draft carries the removal out. harmless is then the rest of it, if there is any.
	grantsRemoval bool
	harmless      *corev1.Secret
}

// guard keeps back what a removal would change, until that is permitted.
func (c *cluster) guard(f *Findings, in guardInput) guardResult {
	if c.unguarded {
		return guardResult{draft: in.desired}
	}
	wholeChange := guardResult{draft: in.desired, removal: in.outstanding}
	if c.deletion == deletionAllowed || c.asksForNoRemoval() && in.outstanding == nil {
		return wholeChange
	}
	if c.recreationWouldRemove(in) {
		return c.guardRecreation(f, in)
	}

	before := c.lastDeclared(in)
	judgement, judged := c.judgeIfGuarded(f, before, in.desired)
	// A drain that has yet to be judged changes nothing, and so would seem to have been reverted.
	if judged && !c.cannotJudgeAgainYet(f, c.Judgements.Err) && judgement.Cost.IsHarmless() && in.otherCluster == nil {
		if c.deletion != deletionOutstanding && !mayHideRemoval(in) {
			wholeChange.removal = nil // It has been reverted, or has become harmless.
		}
		return wholeChange
	}
	if c.asksForNoRemoval() {
		return wholeChange
	}
	return c.guardRemoval(f, in, before, judgement)
}

// asksForNoRemoval is true of a suspended FleetCluster, which writes nothing. It can still revert a removal.
func (c *cluster) asksForNoRemoval() bool {
	return c.suspended() && c.deletion != deletionOutstanding
}

// guardRemoval is for a change that is a removal, or has yet to be judged.
func (c *cluster) guardRemoval(f *Findings, in guardInput, before *corev1.Secret, judgement removal.ChangeJudgement) guardResult {
	harmless := c.harmlessPart(f, before, in, judgement)
	part := PartMetadata
	if harmless == nil {
		part = PartExistence
	}
	var p permission
	switch {
	case c.deletion == deletionOutstanding:
		p = permission{removal: in.outstanding} // The change waits with the deletion.
	case !f.IsJudged(), c.cannotJudgeAgainYet(f, c.Judgements.Err):
		// What is lacking can be the judgement of the drain, of the change or of its harmless part.
		p = c.awaitJudgement(f, part)
	default:
		p = c.permit(f, part, proposeChange(harmless, in.desired, in.otherCluster != nil, judgement.Cost))
	}
	return c.draftFor(f, p, in.desired, harmless)
}

// recreationWouldRemove reports whether creating a deleted Secret again would carry out the outstanding removal.
// Status keeps the old labels, but not the old annotations, server or project.
func (c *cluster) recreationWouldRemove(in guardInput) bool {
	return c.Current == nil && in.outstanding != nil && in.outstanding.Unrestorable == unlabelledDigest(in.desired)
}

// guardRecreation leaves the cluster unregistered until that removal is permitted.
func (c *cluster) guardRecreation(f *Findings, in guardInput) guardResult {
	if c.asksForNoRemoval() {
		return guardResult{draft: in.desired, removal: in.outstanding}
	}
	return c.draftFor(f, c.permitAgain(f, *in.outstanding), in.desired, nil)
}

// draftFor returns the desired Secret if that is permitted, and otherwise the harmless part, which can be nil.
func (c *cluster) draftFor(f *Findings, p permission, desired, harmless *corev1.Secret) guardResult {
	result := guardResult{removal: p.removal, spendsBudget: p.spendsBudget}
	switch {
	case p.granted:
		result.draft = desired
		result.grantsRemoval = true
		result.harmless = harmless
	case harmless == nil, c.Current != nil && c.own == nil: // An adoption is whole or not at all.
		result.keepsConnection = true
	default:
		result.keepsConnection = !clustersecret.SameConnection(connectionOf(harmless), connectionOf(desired))
		server := clustersecret.Server(harmless)
		if server == clustersecret.Server(desired) || c.admit(f, harmless, server) == admitted {
			result.draft = harmless
		}
	}
	return result
}

// guarded reports whether removals from this cluster may have to wait.
func (c *cluster) guarded() bool {
	last := c.FleetCluster.Status.Removal
	wasHeld := last.IsHeld() && last.State != v1alpha1.RemovalStateClusterChanged
	return !c.unguarded && (c.rules.Budget.Limit.IsSet() || c.protected() || wasHeld)
}

// judgeIfGuarded needs no judgement to find a change harmless that no ApplicationSet can see, such as a rotation.
func (c *cluster) judgeIfGuarded(f *Findings, before, after *corev1.Secret) (removal.ChangeJudgement, bool) {
	// A cluster that arrives takes nothing away, unless it replaces Argo CD's own.
	isVisible := clustersecret.Server(after) == connection.InClusterServer
	if before != nil {
		isVisible = len(clustersecret.Changes(before, after).SeenByGenerators()) > 0
	}
	if !isVisible || !c.guarded() {
		return removal.ChangeJudgement{}, true
	}
	return c.judgeChange(f, before, after)
}

// lastDeclared returns the Secret as it was last declared: the current one, repaired. So no repair counts as a change.
// It is nil for a cluster that arrives.
func (c *cluster) lastDeclared(in guardInput) *corev1.Secret {
	if c.Current == nil {
		return restored(in.desired, in.outstanding)
	}
	before := c.repaired(in.desired)
	clustersecret.SetName(before.Secret, clustersecret.Name(in.desired))
	clustersecret.SetShard(before.Secret, clustersecret.Shard(in.desired))
	if clustersecret.Server(before.Secret) == clustersecret.Server(in.desired) && in.otherCluster == nil {
		clustersecret.CopyConnection(before.Secret, in.desired)
	}
	c.markAsOurs(before)
	return before.Secret
}

// restored stands in for a Secret that was deleted while a removal waited, if status has kept its labels.
func restored(desired *corev1.Secret, outstanding *v1alpha1.Removal) *corev1.Secret {
	if outstanding == nil || len(outstanding.KeptLabels) == 0 {
		return nil
	}
	before := desired.DeepCopy()
	kept := clustersecret.Origins{Spec: clustersecret.Metadata{Labels: clustersecret.Values(outstanding.KeptLabels)}}
	clustersecret.Edit(before).SetOrigins(kept.Over(clustersecret.OriginsOf(desired)))
	return before
}

// mayHideRemoval reports whether the removal that waits may only seem reverted, as the input that brought it is faulty now.
func mayHideRemoval(in guardInput) bool {
	moves := hasKind(in.outstanding, v1alpha1.RemovalKindCluster, v1alpha1.RemovalKindServer, v1alpha1.RemovalKindProject)
	return in.labelsUncertain || moves && in.connectionIsKept
}

// harmlessPart returns what can be written while a removal waits, or nil for a cluster that arrives.
// The judgement is that of the whole change.
func (c *cluster) harmlessPart(f *Findings, before *corev1.Secret, in guardInput, judgement removal.ChangeJudgement) *corev1.Secret {
	if before == nil || in.otherCluster != nil && c.Current == nil {
		return nil
	}
	desired := in.desired
	if in.otherCluster != nil {
		desired = c.withPresentConnection(desired)
		var judged bool
		judgement, judged = c.judgeIfGuarded(f, before, desired)
		if judged && judgement.Cost.IsHarmless() {
			return desired
		}
	}
	harmless := removal.Apply(judgement.HarmlessPart, before, desired)
	c.markAsOurs(clustersecret.Edit(harmless))
	return harmless
}

// withPresentConnection returns a copy of a Secret that keeps the connection and the scope which Argo CD holds.
func (c *cluster) withPresentConnection(desired *corev1.Secret) *corev1.Secret {
	secret := desired.DeepCopy()
	secret.Data = c.Current.DeepCopy().Data
	clustersecret.SetName(secret, clustersecret.Name(desired))
	clustersecret.SetShard(secret, clustersecret.Shard(desired))
	draft := clustersecret.Edit(secret)
	record := draft.Record()
	record.RotatedAt = c.original.Record().RotatedAt
	draft.SetRecord(record)
	c.markAsOurs(draft)
	return secret
}
