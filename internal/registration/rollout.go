package registration

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// rolled is the result of the sixth step. The zero value is that of a decision which has not come so far.
type rolled struct {
	// draft lacks the updates that wait.
	draft *corev1.Secret
	// isKnown is whether updates are all that the cluster has to write. If not, those in status go on waiting.
	isKnown bool
	updates []pendingUpdate
	// isPaused is whether it is suspended, or its labels cannot all be read.
	isPaused bool
	// isUndecided is whether all that keeps them from being known is a judgement that is under way.
	isUndecided bool
	// keepsRemoval is whether the removal that the guard has granted waits with an update.
	keepsRemoval bool
}

// roll keeps back each update in what the guard lets through, until it has its turn.
// inputsAreFaulty is whether the draft may lack a change that is declared.
func (c *cluster) roll(f *Findings, guard guardResult, inputsAreFaulty bool) rolled {
	if !c.mayHaveUpdates() {
		return rolled{draft: guard.draft, isKnown: true}
	}
	result := rolled{
		draft:    guard.draft,
		isKnown:  f.IsJudged() && c.Judgements.Err == nil && (!inputsAreFaulty || !c.wasWaiting()),
		isPaused: c.suspended() || inputsAreFaulty,
	}
	before := c.lastWritten(guard.draft)
	changes := clustersecret.Changes(before, guard.draft).OfKeys()
	if len(changes) == 0 {
		return result
	}

	updates, judged := c.judgeUpdates(f, before, guard.draft)
	if judged && guard.grantsRemoval {
		updates, result.keepsRemoval, judged = c.withRemoval(f, updates, before, guard)
	}
	switch {
	case guard.grantsRemoval && c.Judgements.Err != nil && c.unseenSets() != nil:
		return result // The guard has counted it as a change of which nothing is known.
	case !judged || c.Judgements.Err != nil || len(updates) > 0 && c.StatusesErr != nil:
		c.holdUntilJudged(f)
		return rolled{draft: clustersecret.Keep(before, guard.draft, changes), keepsRemoval: guard.grantsRemoval}
	}

	for _, update := range updates {
		result.updates = append(result.updates, c.prepare(f, update))
	}
	kept := c.holdUnwritten(f, result.updates)
	result.draft = clustersecret.Keep(before, guard.draft, kept)
	result.keepsRemoval = result.keepsRemoval && len(kept) > 0
	return result
}

// holdUnwritten returns the changes that wait. A suspended cluster writes none in any case, and reports that instead.
func (c *cluster) holdUnwritten(f *Findings, updates []pendingUpdate) clustersecret.Diff {
	var kept clustersecret.Diff
	for _, pending := range updates {
		if !pending.isWritten && !c.suspended() {
			kept = append(kept, pending.changes...)
			c.holdForTurn(f, pending)
		}
	}
	return kept
}

func (c *cluster) rollsUpdates() bool {
	return c.rules.Updates.Limit.IsSet() && !c.preview
}

// mayHaveUpdates is false of a cluster that is suspended or has no Secret, unless an update was waiting already.
func (c *cluster) mayHaveUpdates() bool {
	return c.rollsUpdates() && (c.wasWaiting() || !c.suspended() && c.Current != nil)
}

func (c *cluster) wasWaiting() bool { return len(c.FleetCluster.Status.WaitingKeys) > 0 }

// judgeUpdates needs no second judgement for a change that has no update. The first is the guard's too.
func (c *cluster) judgeUpdates(f *Findings, before, after *corev1.Secret) ([]removal.Update, bool) {
	whole, judged := c.judgeChange(f, before, after)
	if !judged || !whole.HasUpdate() {
		return nil, judged
	}
	request := removal.Updates{Before: before, After: after}
	updates, judged := c.Judgements.OfUpdates(request)
	if !judged {
		f.ask(request)
	}
	return updates, judged
}

// withRemoval makes one update of all that a removal changes, if the updates are part of it.
// Written in parts, what is left would be another removal, and need another approval.
func (c *cluster) withRemoval(f *Findings, updates []removal.Update, before *corev1.Secret, guard guardResult) (_ []removal.Update, merged, judged bool) {
	if len(updates) == 0 || guard.harmless == nil {
		return updates, false, true
	}
	var all removal.Update
	for _, update := range updates {
		all.Changes = append(all.Changes, update.Changes...)
		all.Sets = append(all.Sets, update.Sets...)
	}
	rest, judged := c.judgeChange(f, clustersecret.Keep(before, guard.draft, all.Changes), guard.draft)
	if !judged || rest.Cost.IsHarmless() {
		return updates, false, judged
	}
	ofRemoval := clustersecret.Changes(guard.harmless, guard.draft)
	all.Changes = clustersecret.Changes(before, guard.draft).OfKeys().Where(func(change clustersecret.Change) bool {
		return slices.Contains(all.Changes, change) || slices.Contains(ofRemoval, change)
	})
	return []removal.Update{all}, true, true
}

func (c *cluster) holdUntilJudged(f *Findings) {
	message := "evaluating the ApplicationSets, to see whether this is an update"
	if err := c.unseenSets(); err != nil {
		message = fmt.Sprintf("cannot tell whether this is an update, which has to roll: %v; that is retried", err)
	}
	f.hold(PartMetadata, problem.New(v1alpha1.ReasonUpdatePending, "%s", message))
}

// updateOpening begins the message of an update that waits.
const updateOpening = "the update of "

// holdForTurn puts a held update first, unless a removal is, so that Ready has the reason that needs a person.
func (c *cluster) holdForTurn(f *Findings, pending pendingUpdate) {
	what := updateOpening + describeKeys(pending.changes)
	isBrief := !pending.isAnswered || pending.turn != rollout.NoTurn
	for _, set := range pending.request.Sets {
		standing := c.Rollouts[set]
		isBrief = isBrief || standing.Gathering
		if pending.isAnswered && standing.HeldBy != nil {
			hold := Hold{Part: PartMetadata, Reason: v1alpha1.ReasonUpdateHeld, Message: c.describeHeld(what, set, standing)}
			if f.HoldsForRemoval() {
				f.Holds = append(f.Holds, hold)
			} else {
				f.holdFirst(hold)
			}
			return
		}
	}
	message := fmt.Sprintf("%s waits for its turn in the rollout of ApplicationSet %s", what, problem.Names(pending.request.Sets))
	f.Holds = append(f.Holds, Hold{Part: PartMetadata, Reason: v1alpha1.ReasonUpdatePending, Message: message, IsBrief: isBrief})
}

func (c *cluster) describeHeld(what, set string, standing rollout.Standing) string {
	failure := standing.HeldBy
	wayOut := fmt.Sprintf("revert the change, or accept that result for the rest of the rollout with %s", approveCommand(c.FleetCluster))
	if standing.MayRecover {
		wayOut = "it goes on once that is well again; or " + wayOut
	}
	return fmt.Sprintf("%s is held, as the rollout of ApplicationSet %s has turned out badly on %s: %s; %s",
		what, set, failure.Cluster, failure.Message, wayOut)
}

func describeKeys(changes clustersecret.Diff) string {
	var keys []string
	for _, change := range changes {
		if change.Field == clustersecret.FieldLabels {
			keys = append(keys, "label "+change.Key)
		} else {
			keys = append(keys, "annotation "+change.Key)
		}
	}
	return problem.Names(keys)
}

// waitingRemoval returns a granted removal as status shows it while it waits with an update.
// One within the budget has spent none of that yet, and one that is approved stays so.
func waitingRemoval(guard guardResult) *v1alpha1.Removal {
	waiting := *guard.removal
	if guard.spendsBudget {
		waiting.State = v1alpha1.RemovalStatePending
	}
	return &waiting
}
