package registration

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
)

// Limits of the CRD, and one that keeps a FleetCluster well below the size that the API server stores.
const (
	maxUpdates       = 1024
	maxWaitingKeys   = 4096
	maxKeptValue     = 4096
	maxResources     = 32768
	maxResourcesSize = 256 << 10
)

// Updates are a cluster's part in the rollouts.
type Updates struct {
	// Status and WaitingKeys are remembered in status.
	Status      []v1alpha1.Update
	WaitingKeys []v1alpha1.WaitingKey
	// Requests are the turns that it asks for.
	Requests []rollout.Request
}

// updates returns the cluster's part in the rollouts once the Secret is written, and if that fails.
func (c *cluster) updates(f *Findings, r rolled) (written, unwritten Updates) {
	if !c.rollsUpdates() || len(r.updates)+len(c.FleetCluster.Status.Updates) == 0 {
		return Updates{}, Updates{}
	}
	followed := map[string]v1alpha1.Update{}
	for _, update := range c.FleetCluster.Status.Updates {
		followed[update.ApplicationSet] = c.followUpdate(f, update)
	}
	return c.withPending(followed, r, true), c.withPending(followed, r, false)
}

// withPending adds what waits and what starts to the updates that had started before.
func (c *cluster) withPending(followed map[string]v1alpha1.Update, r rolled, writeSucceeds bool) Updates {
	var result Updates
	bySet := map[string]v1alpha1.Update{}
	for set, update := range followed {
		switch {
		case r.isKnown || update.Waiting == nil:
			update.Waiting = nil
		case c.CurrentErr != nil: // It may have been written.
			result.WaitingKeys = c.FleetCluster.Status.WaitingKeys
		default:
			result.WaitingKeys = c.FleetCluster.Status.WaitingKeys
			update.Waiting = &v1alpha1.WaitingUpdate{Change: update.Waiting.Change, HeldBy: update.Waiting.HeldBy}
		}
		bySet[set] = update
	}

	for _, pending := range r.updates {
		isWritten := pending.isWritten && writeSucceeds
		for _, set := range pending.request.Sets {
			update := bySet[set]
			update.ApplicationSet = set
			update.Waiting = &v1alpha1.WaitingUpdate{Change: pending.request.Change, HeldBy: c.Rollouts[set].HeldBy, Turn: c.turnIn(set, pending)}
			if isWritten {
				update = c.written(update)
			}
			bySet[set] = update
		}
		if !isWritten {
			result.WaitingKeys = append(result.WaitingKeys, c.waitingKeys(pending)...)
		}
		// One whose turn has lapsed asks again once status shows that, and by then the next has had it.
		if !isWritten && !pending.hasLapsed {
			result.Requests = append(result.Requests, pending.request)
		}
	}

	for _, set := range slices.Sorted(maps.Keys(bySet)) {
		if update := bySet[set]; update.Waiting != nil || update.Started != nil {
			result.Status = append(result.Status, c.inRollout(update))
		}
	}
	return result.withinLimits()
}

// turnIn returns nil unless an update has its turn.
func (c *cluster) turnIn(set string, pending pendingUpdate) *v1alpha1.UpdateTurn {
	if pending.turn == rollout.NoTurn {
		return nil
	}
	if stored := c.storedTurn(set, pending.request.Change); stored != nil {
		return stored
	}
	return &v1alpha1.UpdateTurn{
		Since:        *microTime(c.Now),
		RolloutSince: metav1.NewMicroTime(c.Rollouts[set].Since),
		Previous:     pending.previous,
		OutOfTurn:    pending.turn == rollout.OutOfTurn,
		Applications: pending.applications[set],
	}
}

// written returns a cluster's part in a rollout once the update that had its turn is on the Secret.
// One that follows an unsettled update takes over what that has to show, so that a further change hides nothing.
func (c *cluster) written(update v1alpha1.Update) v1alpha1.Update {
	turn := update.Turn()
	reverts := turn.Previous == ""
	started := &v1alpha1.StartedUpdate{
		State:        v1alpha1.UpdateStateInFlight,
		Since:        *microTime(c.Now),
		RolloutSince: turn.RolloutSince,
		Change:       update.Waiting.Change,
		Previous:     turn.Previous,
		OutOfTurn:    turn.OutOfTurn,
		Repairs:      reverts,
		Applications: slices.Clone(turn.Applications),
	}
	if len(started.Applications) == 0 {
		started.State = v1alpha1.UpdateStateUnchecked
	}

	last := update.Started
	if last != nil && (reverts || last.Failure != nil || last.State == v1alpha1.UpdateStateInFlight) {
		started.Failure = last.Failure
		started.FollowsFailure = last.Failure != nil
		if !reverts {
			started.Previous = cmp.Or(last.Previous, started.Previous)
		}
		for i := range started.Applications {
			started.Repairs = takeOver(&started.Applications[i], last, reverts) || started.Repairs
		}
	}
	update.Waiting = nil
	update.Started = started
	return update
}

// takeOver reports whether it is known what an Application had deployed before the last update.
func takeOver(application *v1alpha1.UpdatedApplication, last *v1alpha1.StartedUpdate, reverts bool) bool {
	i := slices.IndexFunc(last.Applications, func(was v1alpha1.UpdatedApplication) bool { return was.ID == application.ID })
	if i < 0 {
		return false
	}
	was := last.Applications[i]
	application.MustSettle = application.MustSettle || was.MustSettle
	// Until its own sync, an Application has the health that the last update gave it.
	application.WasHealthy = application.WasHealthy || was.WasHealthy && last.Failure == nil && !reverts
	if reverts { // The last update may never have reached it.
		isRestored := func(spec string) bool { return slices.Contains(was.OutdatedSpecs, spec) }
		application.OutdatedSpecs = slices.DeleteFunc(slices.Clone(application.OutdatedSpecs), isRestored)
	}
	if was.Resources == "" {
		return false
	}
	application.Resources = string(applications.Resources(was.Resources).StillIn(applications.Resources(application.Resources)))
	return true
}

// inRollout notes what the ledger has to know again after a restart.
func (c *cluster) inRollout(update v1alpha1.Update) v1alpha1.Update {
	standing, isKnown := c.Rollouts[update.ApplicationSet]
	switch {
	case isKnown:
		update.RolloutSince = metav1.NewMicroTime(standing.Since)
		update.Accepted = standing.Accepted
	case update.RolloutSince.IsZero():
		update.RolloutSince = metav1.NewMicroTime(c.Now.Truncate(time.Microsecond))
	}
	return update
}

func (c *cluster) waitingKeys(pending pendingUpdate) []v1alpha1.WaitingKey {
	fromSecrets := clustersecret.KeysFromSecrets(c.Current, c.FleetCluster)
	var keys []v1alpha1.WaitingKey
	for _, change := range pending.changes {
		key := v1alpha1.WaitingKey{
			Key:        change.Key,
			Annotation: change.Field == clustersecret.FieldAnnotations,
			Change:     pending.request.Change,
			Added:      change.Added,
		}
		isSecret := key.Annotation && fromSecrets.Has(change.Key)
		if !change.Added && !isSecret && len(change.Before) <= maxKeptValue {
			key.Kept = new(change.Before)
		}
		keys = append(keys, key)
	}
	return keys
}

// hasAdvanced reports whether an update has just got a turn, used it or lost it. Its next step can follow once that is stored.
func (c *cluster) hasAdvanced(updates Updates) bool {
	return slices.ContainsFunc(updates.Status, func(update v1alpha1.Update) bool {
		last := c.lastUpdate(update.ApplicationSet)
		if last.Turn() == nil || update.Turn() == nil {
			return last.Turn() != update.Turn()
		}
		return last.Waiting.Change != update.Waiting.Change
	})
}

// withinLimits gives up lists of resources first, as the result of a sync nearly always tells the same.
func (u Updates) withinLimits() Updates {
	u.WaitingKeys = u.WaitingKeys[:min(len(u.WaitingKeys), maxWaitingKeys)]
	size := 0
	trim := func(all []v1alpha1.UpdatedApplication) {
		for i := range all {
			resources := &all[i].Resources
			if len(*resources) > maxResources || size+len(*resources) > maxResourcesSize {
				*resources = ""
			}
			size += len(*resources)
		}
	}
	for i := range u.Status {
		update := u.Status[i].DeepCopy()
		if update.Started != nil {
			trim(update.Started.Applications)
		}
		if update.Turn() != nil {
			trim(update.Turn().Applications)
		}
		u.Status[i] = *update
	}
	return u
}
