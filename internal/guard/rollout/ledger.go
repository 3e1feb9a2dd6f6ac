package rollout

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Ledger is the rollouts of one Argo CD. All that it knows comes from its clusters' status, but for the turns that it has given.
type Ledger struct {
	budget Budget
	fleet  func() Fleet
	// sets is by ApplicationSet, and setsOf has their names for each cluster.
	sets   map[string]*set
	setsOf map[string][]string
	// woken are the clusters whose standing has changed.
	woken sets.Set[string]
}

// Fleet is what a rollout needs to know of the other clusters when it begins.
type Fleet struct {
	Clusters int
	BestRank Rank
}

// NewLedger returns the ledger of some stored clusters. No update of a set starts until those in its rollout have been synced,
// as one may have gone wrong meanwhile.
func NewLedger(budget Budget, fleet func() Fleet, stored []Cluster) *Ledger {
	l := &Ledger{budget: budget, fleet: fleet, sets: map[string]*set{}, setsOf: map[string][]string{}, woken: sets.New[string]()}
	for _, cluster := range stored {
		for _, update := range cluster.Updates {
			if s := l.sets[update.ApplicationSet]; s == nil || update.RolloutSince.After(s.since) {
				l.sets[update.ApplicationSet] = newSet(update.RolloutSince.Time)
			}
		}
	}
	for _, cluster := range stored {
		for _, update := range cluster.Updates {
			l.sets[update.ApplicationSet].restore(cluster.Name, update)
			l.setsOf[cluster.Name] = append(l.setsOf[cluster.Name], update.ApplicationSet)
			l.woken.Insert(cluster.Name)
		}
	}
	if len(l.sets) == 0 {
		return l
	}
	limit := l.limitOf(fleet())
	for _, s := range l.sets {
		s.limit = limit
		s.restoreAbandoned()
	}
	return l
}

func (s *set) restore(cluster string, update v1alpha1.Update) {
	s.add(&member{name: cluster, update: update, isStored: true})
	if update.RolloutSince.Time.Equal(s.since) {
		s.accept(update.Accepted)
	}
	if update.Waiting != nil {
		s.changes.Insert(update.Waiting.Change)
	}
	if update.Started != nil && update.Started.RolloutSince.Time.Equal(s.since) {
		s.changes.Insert(update.Started.Change)
	}
}

// restoreAbandoned finds the failures that only the clusters which they hold remember.
func (s *set) restoreAbandoned() {
	for _, m := range s.members {
		failure := m.update.HeldBy()
		if failure == nil {
			continue
		}
		if failed := s.members[failure.Cluster]; failed == nil || failed.update.Started == nil {
			s.abandoned[failure.Cluster] = failure
		}
	}
}

func (l *Ledger) limitOf(fleet Fleet) int {
	return max(1, l.budget.Limit.Of(fleet.Clusters))
}

// Standings returns where a cluster stands in each rollout that it has a part in.
func (l *Ledger) Standings(cluster string) Standings {
	var standings Standings
	for _, name := range l.setsOf[cluster] {
		s := l.sets[name]
		if s == nil || s.members[cluster] == nil {
			continue
		}
		m := s.members[cluster]
		standing := Standing{Since: s.since, Accepted: s.accepted}
		if m.update.Failure() != nil {
			standing.OthersWait = s.othersWait(cluster)
		}
		if m.update.Started != nil {
			standing.HasWellCluster = s.well > 0
		}
		if m.update.Waiting != nil {
			standing.Change = m.update.Waiting.Change
		}
		if m.request != nil {
			standing.Turn = m.request.turn
		}
		if m.update.Waiting != nil && !m.hasTurn() {
			standing.HeldBy = s.holderOf(m.request)
			standing.MayRecover = standing.HeldBy != nil && s.mayRecover(standing.HeldBy)
		}
		standing.Gathering = m.update.Waiting != nil && s.gathering
		if standings == nil {
			standings = Standings{}
		}
		standings[name] = standing
	}
	return standings
}

// Sync replaces what is known of a cluster, and gives the turns that are then due. A cluster that has gone has no updates.
func (l *Ledger) Sync(cluster Cluster, now time.Time) {
	requests := l.requestsOf(cluster)
	touched := sets.New(l.setsOf[cluster.Name]...)
	updates := map[string]v1alpha1.Update{}
	for _, update := range cluster.Updates {
		touched.Insert(update.ApplicationSet)
		updates[update.ApplicationSet] = update
	}
	delete(l.setsOf, cluster.Name)

	names := sets.List(touched)
	before := map[string]summary{}
	for _, name := range names {
		before[name] = l.sets[name].summary()
		m := &member{name: cluster.Name, update: updates[name], request: requests[name], isPaused: cluster.IsPaused}
		if last := l.memberOf(name, cluster.Name); last != nil && cluster.IsUndecided && m.update.Waiting != nil {
			m.request = last.request
			m.isStored = last.isStored
		}
		l.replace(name, m, now)
		if s := l.sets[name]; s != nil {
			s.acceptApproved(cluster.Approved)
		}
	}
	for _, name := range names {
		l.tellOfChanges(name, before[name])
	}
	for _, name := range names {
		l.skipTheQueue(requests[name])
	}
	l.giveTurns(names...)
}

func (l *Ledger) memberOf(name, cluster string) *member {
	if s := l.sets[name]; s != nil {
		return s.members[cluster]
	}
	return nil
}

// requestsOf returns a cluster's requests by ApplicationSet. One that is the same as before keeps its turn.
func (l *Ledger) requestsOf(cluster Cluster) map[string]*request {
	requests := map[string]*request{}
	for _, asked := range cluster.Requests {
		r := &request{Request: asked, cluster: cluster.Name}
		if last := l.memberOf(asked.Sets[0], cluster.Name); last != nil && last.request != nil && last.request.is(asked) {
			r = last.request
		}
		for _, name := range asked.Sets {
			requests[name] = r
		}
	}
	return requests
}

// replace puts a member in the place of its cluster's last. It has no update if the cluster has no part any more.
func (l *Ledger) replace(name string, m *member, now time.Time) {
	s := l.sets[name]
	if s == nil && !m.isActive() {
		return // Its rollout has ended.
	}
	if s == nil {
		s = newSet(now)
		l.sets[name] = s
		l.open(s, m)
	}
	last := s.members[m.name]
	if last != nil {
		s.remove(last)
		if failure := last.update.Failure(); failure != nil && m.update.Started == nil {
			s.abandoned[m.name] = failure
		}
	}
	if m.update.ApplicationSet == "" {
		return
	}
	if m.update.Waiting != nil {
		l.noteChange(s, last, m, now)
	}
	s.add(m)
	l.setsOf[m.name] = append(l.setsOf[m.name], name)
	if m.request != nil && m.request.Health == HealthWell && m.request.Rank == RankExpendable {
		s.gathering = false // None can be better.
	}
}

// open lets the others of the same commit gather, if one of them could have a better place than the first.
func (l *Ledger) open(s *set, first *member) {
	fleet := l.fleet()
	s.limit = l.limitOf(fleet)
	if r := first.request; r != nil && fleet.Clusters > 1 {
		s.gathering = r.Health != HealthWell || r.Rank > fleet.BestRank
	}
}

// noteChange begins the rollout anew for a change that is not part of it, so that one cluster goes first again.
func (l *Ledger) noteChange(s *set, last, m *member, now time.Time) {
	change := m.update.Waiting.Change
	isRepeated := last != nil && last.update.Waiting != nil && last.update.Waiting.Change == change
	if isRepeated || s.changes.Has(change) {
		return
	}
	hadResult := s.hasResult()
	if hadResult || last != nil {
		s.begin(now)
	}
	if hadResult {
		l.open(s, m)
		l.takeBackTurns(s)
	}
	s.changes.Insert(change)
}

// summary is what the standing of many clusters depends on.
type summary struct {
	heldBy     string
	mayRecover bool
	failures   int
	// holding counts the failures for which othersWait is true.
	holding   int
	accepted  int
	hasWell   bool
	gathering bool
}

// summary takes nil for a rollout that has not begun.
func (s *set) summary() summary {
	if s == nil {
		return summary{}
	}
	sum := summary{failures: len(s.failures), accepted: len(s.accepted), hasWell: s.well > 0, gathering: s.gathering}
	if failure := s.heldBy(); failure != nil {
		sum.heldBy = failure.ID
		sum.mayRecover = s.mayRecover(failure)
	}
	for cluster := range s.failures {
		if s.othersWait(cluster) {
			sum.holding++
		}
	}
	return sum
}

// tellOfChanges wakes the clusters whose standing is no longer as it was, and ends a rollout that has nothing left to do.
func (l *Ledger) tellOfChanges(name string, was summary) {
	s := l.sets[name]
	if s == nil {
		return
	}
	if s.waiting == 0 {
		clear(s.abandoned)
	}
	is := s.summary()
	if is.heldBy != "" && (is.heldBy != was.heldBy || is.failures > was.failures) {
		l.takeBackTurns(s)
	}
	if is.holding != was.holding {
		l.woken.Insert(slices.Collect(maps.Keys(s.failures))...)
	}
	hasEnded := s.active == 0
	isHeldAnew := is.heldBy != was.heldBy || is.mayRecover != was.mayRecover || is.failures != was.failures
	if hasEnded || isHeldAnew || is.hasWell != was.hasWell || is.accepted > was.accepted || was.gathering && !is.gathering {
		for _, m := range s.members {
			if hasEnded || m.isActive() {
				l.woken.Insert(m.name)
			}
		}
	}
	if hasEnded {
		delete(l.sets, name)
	}
}

// EndGathering lets the first cluster of each rollout be chosen.
func (l *Ledger) EndGathering() {
	names := slices.Sorted(maps.Keys(l.sets))
	for _, name := range names {
		was := l.sets[name].summary()
		l.sets[name].gathering = false
		l.tellOfChanges(name, was)
	}
	l.giveTurns(names...)
}

// Woken returns, once, the clusters whose standing has changed.
func (l *Ledger) Woken() []string {
	woken := sets.List(l.woken)
	clear(l.woken)
	return woken
}
