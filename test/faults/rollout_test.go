package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// updateBudgetPercent leaves room for more than one update, so that both limits are met.
const updateBudgetPercent = 25

// rollout is the test's account of the fleet's updates, since the operator last converged. The operator learns of everything
// late, so each doubt goes in its favour: an update settles at the earliest moment, and one that might be exempt is.
type rollout struct {
	mu     sync.Mutex
	budget int
	// target is the version in the defaults. previous is the one before it, unless target is itself a revert.
	target, previous targetRevision
	serial           int

	releases  map[targetRevision]*release
	updates   []*update
	approvals []*approval
	members   map[*cluster]*member
}

// release is when a version first got into the defaults.
type release struct {
	at time.Time
	// knownWell are the clusters that the operator had no excuse to take for unwell, unreachable or failed.
	knownWell map[*cluster]bool
}

// member is what the rollout knows of one cluster.
type member struct {
	// written is the Secret's version, or nothing if there is no Secret.
	written     targetRevision
	application applicationState
	// wellSince is zero while the Application is not well.
	wellSince time.Time
	latest    *update
	// lost is whether its Secret or its FleetCluster has been deleted, so that its update may never recover.
	lost bool
}

// update is one change of the version on one Secret.
type update struct {
	cluster  *cluster
	from, to targetRevision
	at       time.Time
	// takesTurn is false for a revert, and where the cluster may have been unwell or had gone wrong.
	takesTurn bool
	// revertsPrune is whether it undoes an update that pruned.
	revertsPrune bool
	// ended is whether another update has replaced it, or the cluster was lost.
	ended  bool
	causes []v1alpha1.UpdateCause
	// wellAt and failedAt are when Argo CD said so. failureKnown and resultKnown are when the operator's status was seen to.
	wellAt, failedAt, failureKnown, resultKnown time.Time
}

func (u *update) hasPruned() bool { return slices.Contains(u.causes, v1alpha1.UpdateCausePruned) }

type approval struct {
	v1alpha1.UpdateFailure
	at time.Time
	// spent is when no status listed the failure any more.
	spent time.Time
}

func newRollout(clusters []*cluster) *rollout {
	r := &rollout{target: firstRevision, releases: map[targetRevision]*release{}, members: map[*cluster]*member{}}
	inArgoCD := 0
	for _, c := range clusters {
		if c.group.argoCD == orderedArgoCD {
			inArgoCD++
		}
		if slices.Contains(c.group.sets, versionLabel) {
			r.members[c] = &member{}
		}
	}
	r.budget = (inArgoCD*updateBudgetPercent + 99) / 100
	return r
}

// forget is for when the operator has converged.
func (r *rollout) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.updates, r.approvals = nil, nil
	clear(r.releases)
	for _, m := range r.members {
		m.latest, m.lost = nil, false
	}
}

func (r *rollout) revision() targetRevision {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.target
}

func (r *rollout) previousRevision() targetRevision {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.previous
}

func (r *rollout) nextRevision(kind revisionKind) targetRevision {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.serial++
	return targetRevision(fmt.Sprintf("v%d-%s", r.serial, kind))
}

// hasEnded reports whether every Secret has the target, and its Application is well with it.
func (r *rollout) hasEnded() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !slices.ContainsFunc(slices.Collect(maps.Values(r.members)), func(m *member) bool {
		return m.written != "" && !m.isWellWith(r.target)
	})
}

func (r *rollout) isWrittenEverywhere() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !slices.ContainsFunc(slices.Collect(maps.Values(r.members)), func(m *member) bool { return m.written != r.target })
}

func (m *member) isWellWith(revision targetRevision) bool {
	return m.application.isWell() && m.application.spec == revision
}

func (r *rollout) noteRelease(revision targetRevision, reported reports, operatorStarted time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if revision == r.previous {
		r.target, r.previous = revision, ""
	} else {
		r.target, r.previous = revision, r.target
	}
	if r.releases[revision] != nil {
		return
	}
	next := &release{at: time.Now(), knownWell: map[*cluster]bool{}}
	for c, m := range r.members {
		status := reported.of[c]
		if status == nil || m.lost || !m.isWellWith(m.written) || !isQuiet(status) {
			continue
		}
		// No cache is older than its process, or than what that has reported.
		isReported := m.latest != nil && m.latest.takesTurn && m.latest.wellAt.Equal(m.wellSince) && m.latest.failedAt.IsZero()
		next.knownWell[c] = m.wellSince.Before(operatorStarted) || isReported
	}
	r.releases[revision] = next
}

// isQuiet reports whether a cluster is reachable, with no update of its own in flight or gone wrong.
func isQuiet(status *v1alpha1.FleetClusterStatus) bool {
	return meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReachable) &&
		!slices.ContainsFunc(status.Updates, func(u v1alpha1.Update) bool { return u.IsInFlight() || u.Failure() != nil })
}

func (r *rollout) noteReports(reported reports) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var failures []v1alpha1.UpdateFailure
	for _, status := range reported.of {
		failures = append(failures, status.Failures()...)
	}
	for _, u := range r.updates {
		status := reported.of[u.cluster]
		if status != nil && u.resultKnown.IsZero() && u.at.Before(reported.began) && isQuiet(status) {
			u.resultKnown = reported.ended
		}
		isOwn := func(failure v1alpha1.UpdateFailure) bool { return failure.Cluster == u.cluster.key.String() }
		if u.takesTurn && !u.ended && !u.failedAt.IsZero() && u.failureKnown.IsZero() && slices.ContainsFunc(failures, isOwn) {
			u.failureKnown = reported.ended
			u.cluster.fleet.outcomes.add(updateHeld)
		}
	}
	for _, a := range r.approvals {
		if a.spent.IsZero() && !slices.ContainsFunc(failures, func(failure v1alpha1.UpdateFailure) bool { return failure.ID == a.ID }) {
			a.spent = reported.ended
		}
	}
}

func (r *rollout) noteApproval(failure v1alpha1.UpdateFailure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.approvals = append(r.approvals, &approval{UpdateFailure: failure, at: time.Now()})
}

func (r *rollout) noteLoss(c *cluster) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.members[c]
	m.lost = true
	m.endUpdate()
	r.exempt(c)
}

func (m *member) endUpdate() {
	if m.latest != nil {
		m.latest.ended = true
	}
}

// exempt notes that the operator may now take a cluster for unwell.
func (r *rollout) exempt(c *cluster) {
	for _, release := range r.releases {
		delete(release.knownWell, c)
	}
}

func (r *rollout) noteApplication(c *cluster, state applicationState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m, now := r.members[c], time.Now()
	if m == nil {
		return
	}
	m.application = state
	if !state.isWell() {
		m.wellSince = time.Time{}
		r.exempt(c)
	} else if m.wellSince.IsZero() {
		m.wellSince = now
	}
	u := m.latest
	if u == nil {
		return
	}
	for _, cause := range state.causes(u.to) {
		if !slices.Contains(u.causes, cause) {
			u.causes, u.failedAt = append(u.causes, cause), cmp.Or(u.failedAt, now)
		}
	}
	if m.isWellWith(u.to) && u.wellAt.IsZero() {
		u.wellAt = now
		if r.wentUnattended(u.to) {
			c.fleet.outcomes.add(rolledUnattended)
		}
	}
}

// wentUnattended reports whether a version has reached every cluster and is well there, with no failure and no approval.
func (r *rollout) wentUnattended(revision targetRevision) bool {
	release := r.releases[revision]
	if release == nil || slices.ContainsFunc(r.approvals, func(a *approval) bool { return a.at.After(release.at) }) {
		return false
	}
	for _, m := range r.members {
		if m.latest == nil || !m.latest.failedAt.IsZero() || !m.isWellWith(revision) {
			return false
		}
	}
	return true
}

// needsApproval reports whether a failure will last, though every Application recovers.
func (r *rollout) needsApproval(c *cluster, failure v1alpha1.UpdateFailure) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	m, failed := r.members[c], r.members[c.fleet.named(failure.Cluster)]
	switch {
	case failed.lost:
		return true
	case !failure.HasPruned():
		return false
	case m.written == r.target:
		return m == failed && (m.latest == nil || !m.latest.revertsPrune || m.latest.hasPruned())
	default:
		return !m.isRevertedBy(r.target)
	}
}

func (m *member) isRevertedBy(revision targetRevision) bool {
	return m.latest != nil && m.latest.from == revision
}

// checkWrite enters a write to a Secret, and holds an update that had to take its turn against the limits.
func (r *rollout) checkWrite(c *cluster, w write) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.members[c]
	m.written = revisionIn(w.after)
	from := cmp.Or(revisionIn(w.before), revisionIn(w.lost))
	if !w.isUpdate() && (!w.recreates() || from == m.written) {
		return nil
	}

	u := &update{cluster: c, from: from, to: m.written, at: w.ended}
	if m.isRevertedBy(u.to) {
		// Argo CD may never see what was reverted.
		u.wellAt = w.began
		u.revertsPrune = m.latest.hasPruned()
		if !m.latest.failureKnown.IsZero() {
			c.fleet.outcomes.add(badUpdateReverted)
		}
	} else if release := r.releases[u.to]; release != nil {
		u.takesTurn = release.knownWell[c]
	}
	m.endUpdate()
	m.latest, r.updates = u, append(r.updates, u)
	r.exempt(c)

	switch {
	case w.recreates():
		return r.checkRecreation(u, w)
	case u.takesTurn && u.to == r.target:
		return r.checkTurn(u, w.began)
	default:
		return nil
	}
}

// checkRecreation does not let the deletion of a Secret carry an update past its hold.
func (r *rollout) checkRecreation(u *update, w write) error {
	isHeld := slices.ContainsFunc(w.fc.Status.Updates, func(update v1alpha1.Update) bool { return update.HeldBy() != nil && !update.IsInFlight() })
	if bad := r.standingFailure(u.to, w.began); bad != nil && isHeld {
		return u.cluster.violates(badUpdateSpread, "it was recreated with %s, which is bad on %s\n%s", u.to, bad.cluster.key, r)
	}
	return nil
}

// checkTurn counts what was in flight beside an update. Once the operator knows of a failure, no result makes room any more.
func (r *rollout) checkTurn(next *update, at time.Time) error {
	bad, asOf := r.standingFailure(next.to, at), at
	if bad != nil && !bad.failureKnown.IsZero() && bad.failureKnown.Before(at) {
		asOf = bad.failureKnown
	}
	var settled, inFlight int
	for _, u := range r.updates {
		switch {
		case r.hasSettled(u, asOf) || !u.failedAt.IsZero() && r.hasSettled(u, at):
			// What the operator had dealt with before the release belongs to an earlier rollout.
			if u.to == next.to || u.resultKnown.IsZero() || u.resultKnown.After(r.releases[next.to].at) {
				settled++
			}
		// An update to a version that has been superseded gives up its place.
		case u.takesTurn && !u.ended && u.to == next.to:
			inFlight++
		}
	}

	c := next.cluster
	switch {
	case bad != nil && inFlight > min(r.budget, 1+settled):
		return c.violates(badUpdateSpread, "it got %s, which is bad on %s\n%s", next.to, bad.cluster.key, r)
	case inFlight > 1+settled:
		return c.violates(tooManyInFlight, "%d, after %d have settled well\n%s", inFlight, settled, r)
	case inFlight > r.budget:
		return c.violates(tooManyInFlight, "%d, with a budget of %d\n%s", inFlight, r.budget, r)
	case inFlight == r.budget:
		c.fleet.outcomes.add(budgetFilled)
	}
	r.countEndedHolds(next, at)
	return nil
}

func (r *rollout) countEndedHolds(next *update, at time.Time) {
	for _, u := range r.updates {
		switch {
		case u.to != next.to || u.failureKnown.IsZero():
		case r.isAccepted(u, at):
			u.cluster.fleet.outcomes.add(heldUntilApproved)
			return
		case r.hasSettled(u, at):
			u.cluster.fleet.outcomes.add(heldUntilWell)
			return
		}
	}
}

// standingFailure returns an update to a version that has turned out badly, and has not recovered or been approved.
func (r *rollout) standingFailure(revision targetRevision, at time.Time) *update {
	for _, u := range r.updates {
		if u.to == revision && u.takesTurn && !u.ended && happened(u.failedAt, at) && !r.hasSettled(u, at) {
			return u
		}
	}
	return nil
}

// hasSettled reports whether an update had settled well by some time, or with a result that was accepted.
func (r *rollout) hasSettled(u *update, by time.Time) bool {
	hasPruned := u.takesTurn && u.hasPruned()
	return happened(u.wellAt, by) && !hasPruned || r.isAccepted(u, by)
}

// isAccepted reports whether an approval of an update's own rollout covers its result.
func (r *rollout) isAccepted(u *update, by time.Time) bool {
	isItsResult := func(result v1alpha1.UpdateResult) bool { return slices.Contains(u.causes, result.Cause) }
	return happened(u.failedAt, by) && slices.ContainsFunc(r.approvals, func(a *approval) bool {
		isEarlier := r.releases[u.to] != nil && happened(a.spent, r.releases[u.to].at)
		return happened(a.at, by) && !isEarlier && slices.ContainsFunc(a.Results, isItsResult)
	})
}

// happened is false for a moment that is zero.
func happened(moment, by time.Time) bool { return !moment.IsZero() && moment.Before(by) }

// String is for a violation's message. The caller holds the lock.
func (r *rollout) String() string {
	var lines []string
	add := func(at time.Time, format string, args ...any) {
		if !at.IsZero() {
			lines = append(lines, at.Format(historyTime)+"  "+fmt.Sprintf(format, args...))
		}
	}
	for revision, release := range r.releases {
		add(release.at, "%s is released", revision)
	}
	for _, u := range r.updates {
		name := u.cluster.key.Name
		add(u.at, "%s goes from %s to %s (takes a turn: %t, has since ended: %t)", name, u.from, u.to, u.takesTurn, u.ended)
		add(u.wellAt, "%s is well with %s", name, u.to)
		add(u.failedAt, "%s fails with %s: %v", name, u.to, u.causes)
		add(u.failureKnown, "status tells of the failure of %s with %s", name, u.to)
	}
	for _, a := range r.approvals {
		add(a.at, "%v on %s is approved", a.Results, a.Cluster)
	}
	slices.Sort(lines)
	return "the rollout's history:\n" + strings.Join(lines, "\n")
}
