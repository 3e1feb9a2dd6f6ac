package status

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// blockers tells which held removals and failed updates need a person.
// Status still shows one for a while after its revert, its fix or its approval.
type blockers struct {
	*settling
	// failed has the FleetClusters whose own updates have failed, by the failure's ID.
	failed   map[string]*v1alpha1.FleetCluster
	approved sets.Set[string]
	secrets  map[types.NamespacedName]*corev1.Secret
}

func newBlockers(s *settling) blockers {
	b := blockers{
		settling: s,
		failed:   map[string]*v1alpha1.FleetCluster{},
		approved: sets.New[string](),
		secrets:  s.hub.SecretsByManager(),
	}
	for i := range s.hub.FleetClusters {
		b.approved.Insert(s.hub.FleetClusters[i].Approved()...)
	}
	for _, fc := range s.hub.withFailedUpdates() {
		for _, update := range fc.Status.Updates {
			if failure := update.Failure(); failure != nil {
				b.failed[failure.ID] = fc
			}
		}
	}
	return b
}

// withFailedUpdates returns the FleetClusters that can hold others, whether or not they are shown.
func (h *Hub) withFailedUpdates() []*v1alpha1.FleetCluster {
	var found []*v1alpha1.FleetCluster
	for i, fc := range h.FleetClusters {
		if slices.ContainsFunc(fc.Status.Updates, func(update v1alpha1.Update) bool { return update.Failure() != nil }) {
			found = append(found, &h.FleetClusters[i])
		}
	}
	return found
}

// blocking says which one keeps a cluster from settling until a person acts, or is empty.
func (b blockers) blocking(fc *v1alpha1.FleetCluster) string {
	if removal := fc.Status.Removal; removal.IsHeld() && !fc.IsApproved(removal.ID) && b.isStillAsked(fc, removal) {
		return "the removal of " + fc.Key().String() + " is held: " + strings.Join(removal.Changes, ", ")
	}
	for _, update := range fc.Status.Updates {
		// The operator forgets a pruning only after a revert, once no other cluster waits.
		own := update.Failure()
		if own != nil && b.stands(own, !update.Started.RevertsFailure()) {
			return "the update of " + update.ApplicationSet + " " + wentWrong(own)
		}
		heldBy := update.HeldBy()
		if heldBy != nil && b.stillWaits(fc, update) && b.stands(heldBy, true) {
			return "the rollout of " + update.ApplicationSet + " is held, as it " + wentWrong(heldBy)
		}
	}
	return ""
}

// isStillAsked is false of a removal that may have been reverted, if only in part, since status was written.
func (b blockers) isStillAsked(fc *v1alpha1.FleetCluster, removal *v1alpha1.Removal) bool {
	isOfKeys := func(kind v1alpha1.RemovalKind) bool {
		return kind == v1alpha1.RemovalKindLabel || kind == v1alpha1.RemovalKindAnnotation
	}
	// A drain takes off labels that are still declared.
	if !slices.ContainsFunc(removal.Kinds, isOfKeys) || slices.Contains(removal.Kinds, v1alpha1.RemovalKindDrain) {
		return b.isObserved(fc)
	}
	unwritten, isKnown := b.unwritten(fc)
	return isKnown && len(unwritten) > 0 && unwritten.IsSuperset(sets.KeySet(removal.KeptLabels))
}

// stands is false while something that may end a failure is on its way.
func (b blockers) stands(failure *v1alpha1.UpdateFailure, pruningCounts bool) bool {
	fc := b.failed[failure.ID]
	switch {
	case b.approved.Has(failure.ID):
		return false
	case fc == nil:
		return failure.HasPruned() || b.hub.OnlyNamespace == "" // Its cluster has gone, unless it is out of sight.
	}
	i := slices.IndexFunc(fc.Status.Updates, func(update v1alpha1.Update) bool {
		return update.Failure() != nil && update.Failure().ID == failure.ID
	})
	update := fc.Status.Updates[i]
	if update.Waiting != nil || b.hasUnreportedChange(fc) {
		return false
	}
	return failure.HasPruned() && pruningCounts || b.isStillUnwell(fc, update.Started)
}

// isStillUnwell reports whether one of an update's Applications has failed as it is declared now.
func (b blockers) isStillUnwell(fc *v1alpha1.FleetCluster, started *v1alpha1.StartedUpdate) bool {
	view := b.views[b.secrets[fc.Key()].Namespace]
	if view == nil {
		return false
	}
	timedOut := v1alpha1.UpdateResult{Cause: v1alpha1.UpdateCauseTimedOut}
	hasTimedOut := slices.Contains(started.Failure.Results, timedOut) && !started.FollowsFailure

	var statuses []*applications.Status
	for _, was := range started.Applications {
		status := view.statuses.Get(was.ID)
		if status == nil {
			continue
		}
		isOutdated := slices.Contains(was.OutdatedSpecs, status.Spec) && !was.MayStay
		if isOutdated || view.stepFor(status.Ref, status) != "" {
			return isOutdated && hasTimedOut
		}
		statuses = append(statuses, status)
	}
	for _, child := range view.statuses.Descendants(statuses...) {
		statuses = append(statuses, view.statuses.Get(child.ID()))
	}
	return slices.ContainsFunc(statuses, func(status *applications.Status) bool {
		switch status.State() {
		case applications.StateSyncFailed, applications.StateSyncUnknown, applications.State(applications.HealthDegraded):
			return true
		case applications.StateWell, applications.StateNotCompared:
			return false
		default:
			return hasTimedOut
		}
	})
}

// stillWaits is false of an update that has been reverted since status was written.
func (b blockers) stillWaits(fc *v1alpha1.FleetCluster, update v1alpha1.Update) bool {
	unwritten, isKnown := b.unwritten(fc)
	return isKnown && slices.ContainsFunc(fc.Status.WaitingKeys, func(key v1alpha1.WaitingKey) bool {
		return key.Change == update.Waiting.Change && unwritten.Has(key.Key)
	})
}

// hasUnreportedChange is true, too, if that cannot be told.
func (b blockers) hasUnreportedChange(fc *v1alpha1.FleetCluster) bool {
	unwritten, isKnown := b.unwritten(fc)
	for _, key := range fc.Status.WaitingKeys {
		unwritten.Delete(key.Key)
	}
	if waves := fc.Status.Waves; waves != nil {
		unwritten.Delete(waves.HeldBack...)
	}
	return !isKnown || len(unwritten) > 0
}

// unwritten returns the keys that Argo CD does not have as they are declared. They are not known while a spec is not observed.
func (b blockers) unwritten(fc *v1alpha1.FleetCluster) (keys sets.Set[string], isKnown bool) {
	secret := b.secrets[fc.Key()]
	if !b.isObserved(fc) || secret == nil || !b.hub.ShowsConfigMapsOf(fc) {
		return nil, false
	}
	keys, isFaulty := b.hub.unwrittenKeys(fc, secret)
	return keys, !isFaulty
}

// isObserved is also false while a change to the cluster's set may have yet to reach it.
func (b blockers) isObserved(fc *v1alpha1.FleetCluster) bool {
	key, _ := discovery.SetOf(fc)
	set := b.hub.Sets[key]
	return isObserved(fc) && (set == nil || set.Status.ObservedGeneration >= set.Generation)
}
