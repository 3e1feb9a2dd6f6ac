package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// size is how long a run is. It goes on, round after round, until it has its operations, its kills, and every kind of fault and outcome.
type size struct {
	shares                         []share
	roundLength, operations, kills int
	// killEvery is the most that the mean number of operations between two planned kills may be.
	killEvery int
}

// share is how many of the fleet's clusters are in a group.
type share struct {
	group    *group
	clusters int
}

// watchFaultEvery is the mean number of operations between two faults of a watch.
const watchFaultEvery = 20

// run is one seeded test: rounds of operations under faults, after each of which the operator must converge.
type run struct {
	size
	seed       uint64
	rng        *rand.Rand
	hub        client.WithWatch
	fleet      *fleet
	driver     *driver
	watcher    *watcher
	supervisor *supervisor
	tally      *tally
	logf       func(format string, args ...any)
}

func newRun(t *testing.T, plane *testenv.ControlPlane, size size, seed uint64) *run {
	t.Helper()
	r := &run{
		size:  size,
		seed:  seed,
		hub:   plane.Client,
		fleet: newFleet(size.shares, sourceFiles(t.TempDir())),
		tally: &tally{began: time.Now()},
		logf:  t.Logf,
	}
	if err := r.fleet.files.create(); err != nil {
		t.Fatal(err)
	}
	servers, err := r.fleet.startServers()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(servers.Close)
	r.rng = rand.New(rand.NewPCG(r.seed, 0))
	writes := &ledger{}
	r.driver = &driver{hub: r.hub, rng: r.rng, ledger: writes, kubeconfig: plane.Kubeconfig}
	r.driver.operatorStarted = func() time.Time { return r.supervisor.current().proxy.started }
	r.watcher = &watcher{hub: r.hub, fleet: r.fleet, ledger: writes}
	r.supervisor, err = newSupervisor(plane, r)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// play returns the first violation, or nil.
func (r *run) play(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	events, err := r.watcher.start(ctx)
	if err != nil {
		return err
	}
	go func() { fail(r.watcher.follow(ctx, events)) }()
	if err := r.supervisor.start(ctx); err != nil {
		return err
	}
	supervised := make(chan struct{})
	go func() {
		defer close(supervised)
		fail(r.supervisor.keepRunning(ctx))
	}()

	err = r.rounds(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	fail(nil)
	<-supervised
	return err
}

func (r *run) rounds(ctx context.Context) error {
	for _, c := range r.fleet.clusters {
		if err := r.driver.declare(ctx, c); err != nil {
			return err
		}
	}
	for !r.complete() {
		if r.tally.operations.total() >= 3*r.operations+10*r.roundLength {
			return fmt.Errorf("long after the planned operations, the run still lacks %q:\n%s\n%s", r.lacking(), r.tally, &r.fleet.outcomes)
		}
		if err := r.runRound(ctx, r.nextRound()); err != nil {
			return err
		}
		ended := time.Now()
		if err := r.converge(ctx); err != nil {
			return err
		}
		r.tally.rests++
		r.tally.resting += time.Since(ended)
		r.logf("seed %d: %d operations and %d kills in %s; the last rest took %s; still lacking: %q", r.seed, r.tally.operations.total(), r.tally.kills(),
			time.Since(r.tally.began).Round(time.Second), time.Since(ended).Round(time.Second), r.lacking())
	}
	return nil
}

func (r *run) complete() bool {
	return r.tally.operations.total() >= r.operations && r.tally.kills() >= r.kills && len(r.lacking()) == 0
}

// lacking returns the kinds of fault and the outcomes that the run has yet to meet.
func (r *run) lacking() []string {
	var lacking []string
	for _, kind := range allFaults {
		if r.tally.faults.of(kind) == 0 {
			lacking = append(lacking, string(kind))
		}
	}
	for _, share := range r.shares {
		lacking = append(lacking, r.lackingIn(share.group)...)
	}
	return lacking
}

func (r *run) lackingIn(g *group) []string {
	var lacking []string
	for _, o := range g.outcomes {
		if r.fleet.outcomes.of(o) == 0 {
			lacking = append(lacking, string(o))
		}
	}
	return lacking
}

// round is a number of operations on some clusters.
type round struct {
	length   int
	clusters []*cluster
}

// nextRound is short after the planned operations, and is then only for the groups that lack an outcome, if any does.
func (r *run) nextRound() round {
	if r.tally.operations.total() < r.operations {
		return round{r.roundLength, r.fleet.clusters}
	}
	hasAll := func(c *cluster) bool { return len(r.lackingIn(c.group)) == 0 }
	clusters := slices.DeleteFunc(slices.Clone(r.fleet.clusters), hasAll)
	if len(clusters) == 0 {
		clusters = r.fleet.clusters
	}
	return round{r.roundLength / 4, clusters}
}

// runRound makes a round's operations while faults are on.
func (r *run) runRound(ctx context.Context, next round) error {
	injector := r.supervisor.injector
	injector.start()
	defer injector.stop()

	killEvery := r.nextKillEvery()
	c := pick(r.rng, next.clusters...)
	for i := range next.length {
		// A restart repairs whatever an operator has overlooked, so the one that is checked must have lived a while.
		kills := i < next.length*2/3
		injector.killAfterUpdates(kills)
		if kills && r.rng.IntN(killEvery) == 0 {
			injector.planKill(pick(r.rng, killBeforeRequest, killAfterWrite), r.rng.IntN(8))
		}
		if r.rng.IntN(watchFaultEvery) == 0 {
			r.supervisor.current().proxy.watches.disturb(r.rng.Int(), pick(r.rng, watchCut, watchExpired, watchStalled))
		}
		// Staying with a cluster makes an operation race the reconcile that the last one set off.
		if r.rng.IntN(2) == 0 {
			c = pick(r.rng, next.clusters...)
		}
		if err := r.keepPace(ctx); err != nil {
			return err
		}
		if r.supervisor.current().working() {
			r.tally.whileWorking++
		}
		name, err := r.driver.operate(ctx, c)
		if err != nil {
			return err
		}
		r.tally.operations.add(name)
		if err := r.driver.playArgoCD(ctx, r.fleet.clusters, argoCDLag(len(next.clusters))); err != nil {
			return err
		}
		if err := r.fleet.files.checkUnused(); err != nil {
			return err
		}
	}
	return nil
}

// nextKillEvery spreads the kills that the run still lacks over its remaining operations. A restart costs as much as dozens of those.
func (r *run) nextKillEvery() int {
	const least = 10
	lacking := r.kills - r.tally.kills()
	if lacking <= 0 {
		return r.killEvery
	}
	// Kills are planned in two thirds of a round, and a few are not reached.
	return min(max(least, (r.operations-r.tally.operations.total())*3/5/lacking), r.killEvery)
}

// keepPace lets the operator make a few requests, so that the next operation falls between two of them.
func (r *run) keepPace(ctx context.Context) error {
	// A few operations do land while it is down. With no cluster, as -groups can leave it, it would never be seen to work.
	isDeclared := func(c *cluster) bool { return c.declared().living || c.declared().object == selected }
	if r.rng.IntN(3) == 0 && slices.ContainsFunc(r.fleet.clusters, isDeclared) {
		began := time.Now()
		if err := r.supervisor.awaitWorking(ctx); err != nil {
			return err
		}
		r.tally.restarting += time.Since(began)
	}
	const giveUp = 15 * time.Millisecond // The operator may have nothing to do.
	r.supervisor.current().proxy.awaitRequests(r.rng.IntN(8), giveUp)
	return ctx.Err()
}

// summary is one line.
func (r *run) summary(failed bool) string {
	result := "passed"
	if failed {
		result = "FAILED"
	}
	t := r.tally
	return fmt.Sprintf("seed %d %s in %s: %d operations, %d kills, %d faults, %d writes to Secrets, %d rests, %d outcomes, %d kinds lacking",
		r.seed, result, time.Since(t.began).Round(time.Second), t.operations.total(), t.kills(), t.faults.total(),
		t.secretWrites.Load(), t.rests, r.fleet.outcomes.total(), len(r.lacking()))
}

// explain adds to an error what it takes to understand it.
func (r *run) explain(err error) string {
	text := fmt.Sprintf("seed %d, after %d operations: %v", r.seed, r.tally.operations.total(), err)
	if v, ok := errors.AsType[*violation](err); ok && v.cluster != nil {
		for _, c := range r.involvedIn(v) {
			text += fmt.Sprintf("\nrecent history of %s:\n%s", c.key, c.history.String())
		}
	}
	return text
}

// involvedIn returns the violation's cluster first. A rollout's limits are broken by all of its clusters together.
func (r *run) involvedIn(v *violation) []*cluster {
	involved := []*cluster{v.cluster}
	if v.invariant != tooManyInFlight && v.invariant != badUpdateSpread {
		return involved
	}
	for _, c := range r.fleet.clusters {
		if c != v.cluster && c.group == v.cluster.group {
			involved = append(involved, c)
		}
	}
	return involved
}

func pick[T any](rng *rand.Rand, choices ...T) T {
	return choices[rng.IntN(len(choices))]
}
