package plan

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/guard/budget"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// order is one way in which a commit may reach the operator, all within --removal-delay.
type order struct {
	changes []plannedChange
	// othersLast is whether ApplicationSets and hand-made cluster Secrets follow the FleetClusters.
	othersLast bool
}

// outcome is where one order leads.
type outcome struct {
	// held has the state in which each held change ends up.
	held map[*report.Cluster]v1alpha1.RemovalState
	// usesBudget is whether any removal was counted, and countsDeletion whether a deletion was.
	usesBudget, countsDeletion bool
}

// rehearsal puts an Argo CD's changes to the operator's own decision and ledger, as the operator would meet them.
type rehearsal struct {
	argo    *argoCD
	sets    guardedSets
	history history
	ledger  *budget.Ledger

	// secrets has what is written so far, and guarded counts those that the budget is a share of.
	secrets       *argoCD
	guarded       int
	othersApplied bool
	// waiting are the changes that are not carried out yet.
	waiting []*attempt
	outcome outcome
}

// attempt is a change, and how far it has come.
type attempt struct {
	plannedChange
	// state is empty while it has no removal.
	state  v1alpha1.RemovalState
	isDone bool
}

// rehearse returns what is still held once all has come to rest.
func rehearse(argo *argoCD, sets guardedSets, past history, applied order) outcome {
	h := &rehearsal{
		argo:    argo,
		sets:    sets,
		history: past,
		ledger:  past.newLedger(argo.guarded),
		secrets: newArgoCD(argo.namespace, slices.Collect(maps.Values(argo.before))),
		guarded: argo.guarded,
		outcome: outcome{held: map[*report.Cluster]v1alpha1.RemovalState{}},
	}
	for _, change := range applied.changes {
		h.waiting = append(h.waiting, &attempt{plannedChange: change})
	}
	if applied.othersLast {
		h.reconcileAll()
	}
	h.applyOthers()
	h.reconcileAll()
	for h.endDelay() && argo.losses.coupled {
		h.reconcileAll() // What has gone ahead may have made a held change harmless.
	}

	for _, each := range h.waiting {
		h.outcome.held[each.result] = h.stateOf(each)
	}
	return h.outcome
}

// applyOthers applies what does not pass the guard.
func (h *rehearsal) applyOthers() {
	h.othersApplied = true
	for _, name := range h.argo.changedByHand() {
		h.secrets.put(name, h.argo.after[name])
	}
}

// reconcileAll goes round again after a write, if that can alter the judgement of another cluster.
// The rounds are bounded, as two drains could undo each other for ever.
func (h *rehearsal) reconcileAll() {
	for range len(h.waiting) + 1 {
		wrote := false
		for _, each := range h.waiting {
			wrote = h.reconcile(each) || wrote
		}
		h.dropDone()
		if !wrote || !h.argo.losses.coupled {
			return
		}
	}
}

// reconcile reports whether it wrote.
func (h *rehearsal) reconcile(a *attempt) bool {
	if !a.arrives() && !h.argo.mayRemove(a.plannedChange) {
		h.carryOut(a)
		return true
	}
	o := h.observe(a)
	decision := h.decide(a, o)
	h.syncBudget(a, decision.Removal)

	switch decision.Action {
	case registration.ActionDelete:
		h.carryOut(a)
		return true
	case registration.ActionCreate, registration.ActionUpdate:
		if o.Deleting() {
			return false
		}
		a.observed.Current = decision.Secret
		h.write(a.secret, decision.Secret)
		// Which labels a drain takes off is decided anew whenever a set changes.
		a.isDone = a.state == "" && decision.Phase != registration.PhaseDraining
		return true
	default:
		return false
	}
}

// decide tries the sets that are likely to settle it first. The rest could only add to what a removal takes.
func (h *rehearsal) decide(a *attempt, o registration.Observation) registration.Decision {
	fleet := h.fleetFor(a)
	fewer := fleet
	fewer.Sets = h.argo.losses.decisive(a.secret, fleet.Sets)
	if !a.needsEverySet && len(fewer.Sets) < len(fleet.Sets) {
		decision := a.operator.Rules.PreviewGuard(fewer, o)
		if waitsWhole(decision, o.Current) {
			return decision
		}
	}
	return a.operator.Rules.PreviewGuard(fleet, o)
}

// waitsWhole reports whether a change is a removal with no harmless part, which another set might find harmful.
func waitsWhole(decision registration.Decision, current *corev1.Secret) bool {
	if !decision.Removal.IsOutstanding() || current == nil || decision.Secret == nil {
		return false
	}
	return len(clustersecret.Changes(current, decision.Secret).SeenByGenerators()) == 0
}

func (h *rehearsal) observe(a *attempt) registration.Observation {
	o := a.observed
	o.Conflicts = h.secrets.conflicts(o.Current, a.operator.Rules.PossibleClaims(o))
	o.GuardedClusters = h.guarded
	o.Standing.OverBudget = h.ledger.Standing(a.result.FleetCluster).OverBudget
	if h.othersApplied {
		// What a changed set still generates is in its evaluation, and the rest goes.
		goes := func(app applications.Targeting) bool { return slices.ContainsFunc(app.Sets, h.argo.losses.isChanged) }
		o.Applications.Targeting = slices.DeleteFunc(slices.Clone(o.Applications.Targeting), goes)
	}
	return o
}

func (h *rehearsal) fleetFor(a *attempt) removal.Fleet {
	fleet := h.secrets.fleetWith(h.sets.before)
	if h.othersApplied {
		fleet.SetsView = h.sets.after
	}
	fleet.Hidden = a.observed.Applications.Hidden
	if !a.needsEverySet {
		fleet.Sets = h.argo.losses.concerning(a.secret, fleet.Sets)
	}
	return fleet
}

func (h *rehearsal) syncBudget(a *attempt, asked *v1alpha1.Removal) {
	a.state = ""
	if asked.IsOutstanding() {
		a.state = asked.State
	}
	request, counts := registration.BudgetRequest(asked)
	if !counts || !h.history.budget.Limit.IsSet() {
		h.ledger.Withdraw(a.result.FleetCluster)
		return
	}
	h.ledger.Request(a.result.FleetCluster, request, h.guarded, h.history.now)
	h.outcome.usesBudget = true
	h.outcome.countsDeletion = h.outcome.countsDeletion || a.observed.Deleting()
}

// stateOf knows of a removal that a later one has put over budget.
func (h *rehearsal) stateOf(a *attempt) v1alpha1.RemovalState {
	if h.ledger.Standing(a.result.FleetCluster).OverBudget {
		return v1alpha1.RemovalStateOverBudget
	}
	return a.state
}

// endDelay carries out the pending removals, and reports whether there was one. They go on counting.
func (h *rehearsal) endDelay() bool {
	for _, each := range h.waiting {
		if h.stateOf(each) == v1alpha1.RemovalStatePending {
			h.carryOut(each)
		}
	}
	return h.dropDone()
}

func (h *rehearsal) carryOut(a *attempt) {
	a.isDone = true
	if a.observed.Deleting() {
		h.secrets.put(a.secret, nil)
	} else {
		h.write(a.secret, h.argo.after[a.secret])
	}
}

// write never counts a cluster out, as one becomes expendable only after the delay.
func (h *rehearsal) write(name string, secret *corev1.Secret) {
	if clustersecret.IsGuarded(secret) && !clustersecret.IsGuarded(h.secrets.after[name]) {
		h.guarded++
	}
	h.secrets.put(name, secret)
}

// dropDone reports whether any was done.
func (h *rehearsal) dropDone() bool {
	had := len(h.waiting)
	h.waiting = slices.DeleteFunc(h.waiting, func(a *attempt) bool { return a.isDone })
	return len(h.waiting) < had
}
