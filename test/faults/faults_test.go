package faults

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	seed = flag.Uint64("seed", 1, "the seed of the run; 0 picks one")
	soak = flag.Bool("soak", false, "make the long run")
	only = flag.String("groups", "", "the groups to run, such as waves,updates; all by default")
)

var (
	shortRun = size{
		shares:      []share{{declarations, 10}, {rotations, 3}, {accounts, 2}, {removals, 5}, {discovered, 3}, {waves, 2}, {updates, 5}},
		roundLength: 400, operations: 800, kills: 12,
	}
	longRun = size{
		shares:      []share{{declarations, 14}, {rotations, 4}, {accounts, 3}, {removals, 6}, {discovered, 4}, {waves, 4}, {updates, 8}},
		roundLength: 500, operations: 10_000, kills: 200,
	}
)

func TestFaults(t *testing.T) {
	size := shortRun
	if *soak {
		size = longRun
	}
	if *only != "" {
		isLeftOut := func(s share) bool { return !slices.Contains(strings.Split(*only, ","), s.group.name) }
		size.shares = slices.DeleteFunc(size.shares, isLeftOut)
	}
	if len(size.shares) == 0 {
		t.Fatalf("-groups=%s names no group", *only)
	}
	r := newRun(t, startHub(t), size)
	if err := r.play(t.Context()); err != nil {
		t.Fatal(r.explain(err))
	}
	t.Logf("seed %d\n%s\n%s", r.seed, r.tally, &r.fleet.outcomes)

	// A run that is too gentle would pass for the wrong reason.
	if up, all := r.tally.whileWorking, r.tally.operations.total(); up < all*3/4 {
		t.Errorf("only %d of %d operations met a working operator", up, all)
	}
}

func chooseSeed() uint64 {
	return cmp.Or(*seed, 1+rand.Uint64N(1e9))
}
