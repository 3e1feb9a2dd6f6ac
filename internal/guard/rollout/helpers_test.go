package rollout_test

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
)

const appSet = "argocd/web"

// fleet plays the clusters of one rollout: each writes its update when the ledger gives it a turn, and keeps its status up to date.
type fleet struct {
	budget   rollout.Budget
	ledger   *rollout.Ledger
	clusters []*cluster
	now      time.Time
}

type cluster struct {
	name     string
	rank     rollout.Rank
	health   rollout.Health
	update   v1alpha1.Update
	approved []string
}

func newFleet(budget string, size int) *fleet {
	f := &fleet{now: time.Unix(1e9, 0)}
	if err := f.budget.Limit.Set(budget); err != nil {
		panic(err)
	}
	for i := range size {
		f.clusters = append(f.clusters, &cluster{name: fmt.Sprintf("fleet/c%02d", i), rank: rollout.RankOrdinary})
	}
	f.restart()
	return f
}

// restart forgets all but the clusters' statuses.
func (f *fleet) restart() {
	var stored []rollout.Cluster
	for _, c := range f.clusters {
		stored = append(stored, rollout.Cluster{Name: c.name, Updates: c.updates()})
	}
	f.ledger = rollout.NewLedger(f.budget, f.count, stored)
	f.run()
}

func (f *fleet) count() rollout.Fleet {
	count := rollout.Fleet{Clusters: len(f.clusters), BestRank: rollout.RankProtected}
	for _, c := range f.clusters {
		count.BestRank = min(count.BestRank, c.rank)
	}
	return count
}

func (c *cluster) updates() []v1alpha1.Update {
	if c.update.Waiting == nil && c.update.Started == nil {
		return nil
	}
	return []v1alpha1.Update{*c.update.DeepCopy()}
}

// commit gives some clusters a change, which they notice in that order.
func (f *fleet) commit(change string, clusters ...*cluster) {
	for _, c := range clusters {
		c.update.ApplicationSet = appSet
		c.update.Waiting = &v1alpha1.WaitingUpdate{Change: change}
		f.tell(c)
		f.reconcile(c)
	}
	f.ledger.EndGathering()
	f.run()
}

func (f *fleet) tell(c *cluster) {
	f.now = f.now.Add(time.Second)
	told := rollout.Cluster{Name: c.name, Updates: c.updates(), Approved: c.approved}
	if c.update.Waiting != nil {
		told.Requests = []rollout.Request{{Change: c.update.Waiting.Change, Sets: []string{appSet}, Rank: c.rank, Health: c.health}}
	}
	f.ledger.Sync(told, f.now)
}

func (f *fleet) reconcile(c *cluster) {
	standing, isInRollout := f.ledger.Standings(c.name)[appSet]
	if !isInRollout {
		c.update = v1alpha1.Update{}
		return
	}
	c.update.RolloutSince = metav1.NewMicroTime(standing.Since)
	c.update.Accepted = standing.Accepted
	if c.update.Waiting != nil {
		c.update.Waiting.HeldBy = standing.HeldBy
	}
	if standing.Turn != rollout.NoTurn {
		c.start(standing)
	}
	if failure := c.update.Failure(); failure != nil && slices.Contains(standing.Accepted, failure.Results[0]) {
		c.settle()
	}
	f.tell(c)
}

func (c *cluster) start(standing rollout.Standing) {
	c.update.Started = &v1alpha1.StartedUpdate{
		State:        v1alpha1.UpdateStateInFlight,
		RolloutSince: c.update.RolloutSince,
		Change:       standing.Change,
		OutOfTurn:    standing.Turn == rollout.OutOfTurn,
		Applications: []v1alpha1.UpdatedApplication{{MustSettle: c.health == rollout.HealthWell}},
	}
	c.update.Waiting = nil
}

func (c *cluster) settle() {
	c.update.Started.Failure = nil
	c.update.Started.State = v1alpha1.UpdateStateUnchecked
	if c.health == rollout.HealthWell {
		c.update.Started.State = v1alpha1.UpdateStateSettled
	}
}

// run reconciles the clusters that are woken, until none is.
func (f *fleet) run() {
	for woken := f.ledger.Woken(); len(woken) > 0; woken = f.ledger.Woken() {
		for _, c := range f.clusters {
			if slices.Contains(woken, c.name) {
				f.reconcile(c)
			}
		}
	}
}

func (f *fleet) settle(c *cluster) {
	c.settle()
	f.tell(c)
	f.run()
}

func (f *fleet) fail(c *cluster, cause v1alpha1.UpdateCause) {
	c.update.Started.Failure = &v1alpha1.UpdateFailure{
		ID:      fmt.Sprint(c.name, f.now.Unix()),
		Cluster: c.name,
		Results: []v1alpha1.UpdateResult{{Cause: cause}},
	}
	f.reconcile(c)
	f.run()
}

func (f *fleet) approve(c *cluster) {
	status := v1alpha1.FleetClusterStatus{Updates: c.updates()}
	c.approved = []string{status.Failures()[0].ID}
	f.tell(c)
	f.run()
}

func (f *fleet) delete(c *cluster) {
	f.clusters = slices.DeleteFunc(slices.Clone(f.clusters), func(other *cluster) bool { return other == c })
	f.ledger.Sync(rollout.Cluster{Name: c.name}, f.now)
	f.run()
}

func (f *fleet) where(is func(*cluster) bool) []*cluster {
	return slices.DeleteFunc(slices.Clone(f.clusters), func(c *cluster) bool { return !is(c) })
}

func (f *fleet) inFlight() []*cluster {
	return f.where(func(c *cluster) bool { return c.update.IsInFlight() })
}

func (f *fleet) waiting() []*cluster {
	return f.where(func(c *cluster) bool { return c.update.Waiting != nil })
}

func (f *fleet) held() []*cluster {
	return f.where(func(c *cluster) bool { return c.update.HeldBy() != nil })
}
