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
		if r.isKnown {
			update.Waiting = nil
		}
		if update.Waiting != nil {
			result.WaitingKeys = c.FleetCluster.Status.WaitingKeys
		}
		bySet[set] = update
	}

	starting := map[string]bool{}
	for _, pending := range r.updates {
		isWritten := pending.isWritten && writeSucceeds
		for _, set := range pending.request.Sets {
			starting[set] = pending.turn != rollout.NoTurn
			bySet[set] = c.advance(bySet[set], set, pending, isWritten)
		}
		if !isWritten {
			result.Requests = append(result.Requests, pending.request)
			result.WaitingKeys = append(result.WaitingKeys, c.waitingKeys(pending)...)
		}
	}

	for _, set := range slices.Sorted(maps.Keys(bySet)) {
		update := bySet[set]
		if !starting[set] && c.CurrentErr == nil {
			update.Started = withoutStart(update.Started)
		}
		if update.Waiting != nil || update.Started != nil {
			result.Status = append(result.Status, c.inRollout(update))
		}
	}
	return result.withinLimits()
}

// advance takes a pending update one step on: from waiting to starting, and from there into flight.
func (c *cluster) advance(update v1alpha1.Update, set string, pending pendingUpdate, isWritten bool) v1alpha1.Update {
	update.ApplicationSet = set
	update.Waiting = &v1alpha1.WaitingUpdate{Change: pending.request.Change, HeldBy: c.Rollouts[set].HeldBy}
	if pending.turn == rollout.NoTurn {
		return update
	}
	last := update.Started
	if last == nil || last.State != v1alpha1.UpdateStateStarting || last.Change != pending.request.Change {
		update.Started = c.start(set, pending, last)
	}
	if isWritten {
		update.Waiting = nil
		update.Started = c.inFlight(update.Started)
	}
	return update
}

// start returns the record of an update that has its turn. One that follows an unsettled update takes over what that
// has to show, so that a further change hides nothing.
func (c *cluster) start(set string, pending pendingUpdate, last *v1alpha1.StartedUpdate) *v1alpha1.StartedUpdate {
	started := &v1alpha1.StartedUpdate{
		State:        v1alpha1.UpdateStateStarting,
		Since:        *microTime(c.Now),
		RolloutSince: metav1.NewMicroTime(c.Rollouts[set].Since),
		Change:       pending.request.Change,
		Previous:     pending.previous,
		OutOfTurn:    pending.turn == rollout.OutOfTurn,
		Repairs:      pending.request.Reverts,
		Applications: slices.Clone(pending.applications[set]),
	}
	if pending.request.Reverts {
		started.Previous = "" // To undo a revert is no revert.
	}
	if last == nil {
		return started
	}
	isUnsettled := last.Failure != nil || last.State == v1alpha1.UpdateStateInFlight
	if !isUnsettled && !pending.request.Reverts {
		return started
	}
	started.Failure = last.Failure
	started.FollowsFailure = last.Failure != nil
	if !pending.request.Reverts {
		started.Previous = cmp.Or(last.Previous, started.Previous)
	}
	for i := range started.Applications {
		started.Repairs = takeOver(&started.Applications[i], last, pending.request.Reverts) || started.Repairs
	}
	return started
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

// inFlight returns an update as it is once it has been written.
func (c *cluster) inFlight(starting *v1alpha1.StartedUpdate) *v1alpha1.StartedUpdate {
	started := *starting
	started.State = v1alpha1.UpdateStateInFlight
	started.Since = *microTime(c.Now)
	if len(started.Applications) == 0 {
		started.State = v1alpha1.UpdateStateUnchecked
	}
	return &started
}

// withoutStart drops an update that lost its turn before it was written, but for the failure that it has taken over.
func withoutStart(started *v1alpha1.StartedUpdate) *v1alpha1.StartedUpdate {
	if started == nil || started.State != v1alpha1.UpdateStateStarting {
		return started
	}
	if started.Failure == nil {
		return nil
	}
	failed := *started
	failed.State = v1alpha1.UpdateStateInFlight
	failed.FollowsFailure = false
	failed.Applications = slices.Clone(started.Applications)
	for i := range failed.Applications {
		failed.Applications[i].OutdatedSpecs = nil
	}
	return &failed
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

// hasAdvanced reports whether an update has just started or gone into flight. Its next step can follow once that is stored.
func (c *cluster) hasAdvanced(updates Updates) bool {
	return slices.ContainsFunc(updates.Status, func(update v1alpha1.Update) bool {
		last := c.lastUpdate(update.ApplicationSet).Started
		return update.IsInFlight() && (last == nil || last.State != update.Started.State || last.Change != update.Started.Change)
	})
}

// withinLimits gives up lists of resources first, as the result of a sync nearly always tells the same.
func (u Updates) withinLimits() Updates {
	u.WaitingKeys = u.WaitingKeys[:min(len(u.WaitingKeys), maxWaitingKeys)]
	size := 0
	for i := range u.Status {
		started := u.Status[i].Started.DeepCopy()
		if started == nil {
			continue
		}
		for j := range started.Applications {
			resources := &started.Applications[j].Resources
			if len(*resources) > maxResources || size+len(*resources) > maxResourcesSize {
				*resources = ""
			}
			size += len(*resources)
		}
		u.Status[i].Started = started
	}
	return u
}
