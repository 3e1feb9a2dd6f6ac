package rollout_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
)

func TestEachGoodResultLetsTwoMoreStartUpToTheBudget(t *testing.T) {
	g := NewWithT(t)
	f := newFleet("25%", 13)
	f.commit("v2", f.clusters...)

	var inFlight []int
	for len(f.inFlight()) > 0 {
		inFlight = append(inFlight, len(f.inFlight()))
		f.settle(f.inFlight()[0])
	}
	g.Expect(inFlight).To(Equal([]int{1, 2, 3, 4, 4, 4, 4, 4, 4, 4, 3, 2, 1}))
	g.Expect(f.where(func(c *cluster) bool { return len(c.updates()) > 0 })).To(BeEmpty())
}

func TestAChangeToOneClusterHasItsTurnAtOnce(t *testing.T) {
	f := newFleet("10%", 5)
	c := f.clusters[3]
	c.update = v1alpha1.Update{ApplicationSet: appSet, Waiting: &v1alpha1.WaitingUpdate{Change: "v2"}}
	f.tell(c)
	NewWithT(t).Expect(f.ledger.Standings(c.name)[appSet].Turn).To(Equal(rollout.InTurn))
}

func TestAFailureHoldsTheRestThroughARestartAndTheLossOfItsCluster(t *testing.T) {
	g := NewWithT(t)
	f := newFleet("50%", 6)
	f.commit("v2", f.clusters...)
	first := f.inFlight()[0]
	f.fail(first, v1alpha1.UpdateCauseDegraded)
	g.Expect(f.held()).To(HaveLen(5))

	for _, upset := range []func(){f.restart, func() { f.delete(first) }, f.restart} {
		upset()
		g.Expect(f.held()).To(HaveLen(5))
	}

	f.approve(f.held()[0])
	g.Expect(f.held()).To(BeEmpty())
	g.Expect(f.inFlight()).To(HaveLen(1))
}

func TestAnApprovalAcceptsOneCauseForOneRollout(t *testing.T) {
	g := NewWithT(t)
	f := newFleet("1", 5)
	f.commit("v2", f.clusters...)
	f.fail(f.inFlight()[0], v1alpha1.UpdateCauseDegraded)
	f.approve(f.held()[0])
	f.restart()

	f.fail(f.inFlight()[0], v1alpha1.UpdateCauseDegraded)
	g.Expect(f.held()).To(BeEmpty())
	f.fail(f.inFlight()[0], v1alpha1.UpdateCauseSyncFailed)
	g.Expect(f.held()).To(HaveLen(2))
	f.settle(f.inFlight()[0])
	f.settle(f.inFlight()[0])

	f.commit("v3", f.clusters...)
	f.fail(f.inFlight()[0], v1alpha1.UpdateCauseDegraded)
	g.Expect(f.held()).To(HaveLen(4))
}

func TestAFurtherChangeFlowsWhereItWentWrongAndVouchesOnlyForItself(t *testing.T) {
	g := NewWithT(t)
	f := newFleet("50%", 6)
	f.commit("v2", f.clusters...)
	first := f.inFlight()[0]
	f.fail(first, v1alpha1.UpdateCauseDegraded)

	f.commit("v3", first)
	g.Expect(first.update.Started.Change).To(Equal("v3"))
	f.settle(first)
	g.Expect(f.inFlight()).To(HaveLen(1), "v2 has yet to settle well anywhere")
}

func TestClustersThatCanProveNothingSendOneAheadIfNoOtherHasTheUpdate(t *testing.T) {
	g := NewWithT(t)
	f := newFleet("2", 6)
	for _, c := range f.clusters {
		c.health = rollout.HealthUnwell
	}
	f.commit("v2", f.clusters...)
	g.Expect(f.inFlight()).To(HaveLen(1))
	f.settle(f.inFlight()[0])
	g.Expect(f.inFlight()).To(HaveLen(2))
	f.settle(f.inFlight()[0])
	g.Expect(f.inFlight()).To(HaveLen(2), "the budget")
}

func TestEachVersionOfOneCommitGoesToOneClusterFirst(t *testing.T) {
	g := NewWithT(t)
	f := newFleet("100%", 6)
	f.commit("v2", f.clusters[:2]...)
	f.commit("v3", f.clusters[2:]...)
	f.settle(f.clusters[0])
	f.settle(f.clusters[1])
	g.Expect(f.inFlight()).To(ConsistOf(f.clusters[2]))
	f.settle(f.clusters[2])
	g.Expect(f.inFlight()).To(HaveLen(3))
}

func TestANewerVersionGoesToAClusterThatIsInFlightAlready(t *testing.T) {
	g := NewWithT(t)
	f := newFleet("2", 6)
	f.commit("v2", f.clusters...)
	f.settle(f.inFlight()[0])
	inFlight := f.inFlight()

	f.commit("v3", f.clusters...)

	g.Expect(f.inFlight()).To(Equal(inFlight))
	g.Expect([]string{inFlight[0].update.Started.Change, inFlight[1].update.Started.Change}).To(ConsistOf("v2", "v3"))
}

func TestAClusterInFlightKeepsTheOthersWaitingUntilItsFurtherChangeIsWritten(t *testing.T) {
	g := NewWithT(t)
	f := newFleet("50%", 4)
	f.commit("v2", f.clusters...)
	first := f.inFlight()[0]

	// Its Applications are still coming up, so it is not well when it asks again.
	first.health = rollout.HealthUnwell
	first.update.Waiting = &v1alpha1.WaitingUpdate{Change: "v3"}
	f.tell(first)

	g.Expect(f.ledger.Standings(first.name)[appSet].Turn).To(Equal(rollout.OutOfTurn))
	for _, other := range f.clusters[1:] {
		g.Expect(f.ledger.Standings(other.name)[appSet].Turn).To(Equal(rollout.NoTurn), other.name)
	}
}

func TestAClusterKeepsItsTurnWhileItsChangeIsJudgedAgain(t *testing.T) {
	g := NewWithT(t)
	f := newFleet("1", 2)
	for _, c := range f.clusters {
		c.update = v1alpha1.Update{ApplicationSet: appSet, Waiting: &v1alpha1.WaitingUpdate{Change: "v2"}}
		f.tell(c)
	}
	first := f.clusters[0]

	f.ledger.Sync(rollout.Cluster{Name: first.name, Updates: first.updates(), IsUndecided: true}, f.now)

	f.run()
	g.Expect(f.inFlight()).To(ConsistOf(first))
}

func TestRandomRolloutsKeepTheirBoundsAndEnd(t *testing.T) {
	isWell := func(c *cluster) bool { return c.health == rollout.HealthWell }
	hasFailed := func(c *cluster) bool { return c.update.Failure() != nil }
	const budget = 3
	for seed := range uint64(300) {
		g := NewWithT(t)
		random := rand.New(rand.NewPCG(seed, 0))
		f := newFleet("3", 2+random.IntN(14))
		for _, c := range f.clusters[1:] {
			c.rank = rollout.Rank(random.IntN(3))
			if random.IntN(4) == 0 {
				c.health = rollout.HealthUnwell
			}
		}
		order := slices.Clone(f.clusters)
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		f.commit("v2", order...)
		g.Expect(f.inFlight()).To(ConsistOf(Satisfy(isWell)), "seed %d", seed)

		settledWell := 0
		for len(f.inFlight()) > 0 {
			checked := f.where(func(c *cluster) bool { return isWell(c) && c.update.IsInFlight() })
			g.Expect(len(checked)).To(BeNumerically("<=", min(budget, 1+settledWell)), "seed %d", seed)
			for _, started := range checked {
				outranks := func(c *cluster) bool { return isWell(c) && c.rank < started.rank }
				g.Expect(f.waiting()).NotTo(ContainElement(Satisfy(outranks)), "seed %d", seed)
			}

			waited := f.waiting()
			c := f.inFlight()[random.IntN(len(f.inFlight()))]
			switch random.IntN(5) {
			case 0:
				f.restart()
			case 1:
				f.fail(c, v1alpha1.UpdateCauseDegraded)
			default:
				f.settle(c)
				if isWell(c) {
					settledWell++
				}
			}
			if len(f.where(hasFailed)) > 0 {
				g.Expect(f.held()).To(Equal(waited), "seed %d", seed)
			}
		}
		g.Expect(f.waiting()).To(BeEmpty(), "seed %d", seed)
	}
}
