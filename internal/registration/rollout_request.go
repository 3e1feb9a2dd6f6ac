package registration

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/glob"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// maxUpdatedApplications is the CRD's limit for one ApplicationSet.
const maxUpdatedApplications = 256

// turnTime is how long a cluster whose Secret cannot be written keeps the others waiting.
const turnTime = 10 * time.Second

// pendingUpdate is an update that Argo CD does not have yet.
type pendingUpdate struct {
	changes clustersecret.Diff
	request rollout.Request
	// previous is the digest of the values that it replaces.
	previous string
	// applications has, for each ApplicationSet, those to follow, as they are now.
	applications map[string][]v1alpha1.UpdatedApplication
	// isAnswered is false until the ledger has heard of it.
	isAnswered bool
	turn       rollout.Turn
	// isWritten is whether this decision writes it.
	isWritten bool
	// hasLapsed is whether it has had its turn for too long.
	hasLapsed bool
}

// prepare asks for an update's turn, and tells what the answer so far is.
func (c *cluster) prepare(f *Findings, update removal.Update) pendingUpdate {
	pending := pendingUpdate{
		changes:      update.Changes,
		previous:     digestOfValues(undone(update.Changes)),
		applications: map[string][]v1alpha1.UpdatedApplication{},
		request: rollout.Request{
			Change:   digestOfValues(update.Changes),
			Rank:     c.rank(),
			Health:   c.healthOf(f, update),
			IsExempt: c.bringsUpWaves(update.Changes),
		},
	}
	isStored := true
	for _, set := range update.Sets {
		name := set.Namespace + "/" + set.Name
		pending.request.Sets = append(pending.request.Sets, name)
		pending.applications[name] = c.asTheyAre(set)
		if last := c.lastUpdate(name).Started; last != nil && slices.Contains(last.Previous, pending.request.Change) {
			pending.request.Reverts = true
		}
		turn := c.storedTurn(name, pending.request.Change)
		isStored = isStored && turn != nil
		if turn != nil {
			pending.hasLapsed = c.Now.Sub(turn.Since.Time) >= turnTime
			f.recheck(turn.Since.Add(turnTime), c.Now)
		}
	}

	isNewTo := func(set string) bool { return c.Rollouts[set].Change != pending.request.Change }
	pending.isAnswered = !slices.ContainsFunc(pending.request.Sets, isNewTo)
	if pending.isAnswered && !c.suspended() {
		pending.turn = c.Rollouts[pending.request.Sets[0]].Turn
	}
	// An update is stored before it is written, or a restart could let another start beside it.
	pending.isWritten = pending.turn != rollout.NoTurn && (isStored || !pending.canBeFollowed())
	return pending
}

func (p pendingUpdate) canBeFollowed() bool {
	for _, applications := range p.applications {
		if len(applications) > 0 {
			return true
		}
	}
	return false
}

func (c *cluster) lastUpdate(set string) v1alpha1.Update {
	for _, update := range c.FleetCluster.Status.Updates {
		if update.ApplicationSet == set {
			return update
		}
	}
	return v1alpha1.Update{ApplicationSet: set}
}

// storedTurn returns the turn that status has for a change, or nil.
func (c *cluster) storedTurn(set, change string) *v1alpha1.UpdateTurn {
	waiting := c.lastUpdate(set).Waiting
	if waiting == nil || waiting.Change != change {
		return nil
	}
	return waiting.Turn
}

// digestOfValues goes by where some changes lead, so it is the same on each cluster that a commit gives the same values.
func digestOfValues(changes clustersecret.Diff) string {
	var facts []string
	for _, change := range changes {
		facts = append(facts, fmt.Sprintf("%q %q %q %t", change.Field, change.Key, change.After, change.Dropped))
	}
	slices.Sort(facts)
	return digestOf(fmt.Append(nil, facts))
}

func undone(changes clustersecret.Diff) clustersecret.Diff {
	var reverse clustersecret.Diff
	for _, change := range changes {
		reverse = append(reverse, clustersecret.Change{Field: change.Field, Key: change.Key, After: change.Before, Dropped: change.Added})
	}
	return reverse
}

// RankOf returns the place in a rollout that a FleetCluster declares.
func RankOf(fc *v1alpha1.FleetCluster) rollout.Rank {
	switch {
	case fc.Spec.Protected:
		return rollout.RankProtected
	case fc.Spec.Expendable:
		return rollout.RankExpendable
	default:
		return rollout.RankOrdinary
	}
}

func (c *cluster) rank() rollout.Rank {
	if c.protected() {
		return rollout.RankProtected
	}
	return RankOf(c.FleetCluster)
}

// bringsUpWaves reports whether some changes only give a new cluster labels of its waves.
func (c *cluster) bringsUpWaves(changes clustersecret.Diff) bool {
	var globs []string
	for _, wave := range c.FleetCluster.Spec.Waves {
		globs = append(globs, wave.Labels...)
	}
	ofWaves := changes.Of(clustersecret.FieldLabels).Where(func(change clustersecret.Change) bool {
		return change.Added && glob.Matches(change.Key, globs...)
	})
	return c.lastWaves().New && len(ofWaves) == len(changes)
}

// healthOf tells how much an update can show on this cluster.
func (c *cluster) healthOf(f *Findings, update removal.Update) rollout.Health {
	var all, well, reconciled int
	for _, set := range update.Sets {
		for _, application := range set.Applications {
			status := c.follow(f, application.Ref)
			all++
			if status.IsWell() {
				well++
			}
			if status != nil && status.Reconciled {
				reconciled++
			}
		}
	}
	switch {
	case reconciled == 0:
		return rollout.HealthUnknown
	case well == 0 || !c.canSettle():
		return rollout.HealthUnwell
	case well < all:
		return rollout.HealthMixed
	default:
		return rollout.HealthWell
	}
}

// canSettle is false of a cluster that is unreachable, or on its way out.
func (c *cluster) canSettle() bool {
	isUnreachable := meta.IsStatusConditionFalse(c.FleetCluster.Status.Conditions, v1alpha1.ConditionReachable)
	return !isUnreachable && c.phase != PhaseLeaving
}

// asTheyAre returns those of a set's Applications that Argo CD reports on, and the ones that they deploy.
func (c *cluster) asTheyAre(set removal.UpdatedSet) []v1alpha1.UpdatedApplication {
	hide := c.redactor().Replace
	var all []v1alpha1.UpdatedApplication
	asItIs := func(status *applications.Status) v1alpha1.UpdatedApplication {
		return v1alpha1.UpdatedApplication{
			Name:       problem.Truncate(hide(status.Name), maxNameLength),
			ID:         status.ID,
			WasHealthy: status.LastHealth == applications.HealthHealthy,
			WasFailing: status.LastHealth == applications.HealthDegraded || status.SyncFailed || status.ComparisonFailed,
			MustSettle: status.IsWell() && c.canSettle(),
			LastSync:   status.LastSync.ID,
			Resources:  string(status.Resources),
		}
	}

	var parents []*applications.Status
	for _, updated := range set.Applications {
		status := c.Statuses.Get(updated.ID())
		if status == nil || !status.Reconciled {
			continue
		}
		application := asItIs(status)
		application.MayStay = updated.MayStay
		// The live spec can be behind the Secret, or differ from what we evaluate.
		outdated := slices.Compact([]string{status.Spec, cmp.Or(updated.SpecBefore, status.Spec)})
		application.OutdatedSpecs = slices.DeleteFunc(outdated, func(spec string) bool { return spec == updated.SpecAfter })
		all = append(all, application)
		parents = append(parents, status)
	}
	for _, child := range c.Statuses.Descendants(parents...) {
		if status := c.Statuses.Get(child.ID()); status != nil {
			all = append(all, asItIs(status))
		}
	}
	return all[:min(len(all), maxUpdatedApplications)]
}
