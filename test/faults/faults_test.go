package faults

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	seeds      = flag.String("seeds", "1", "a run is made for each of these seeds, -parallel at a time; 0 picks one")
	soak       = flag.Bool("soak", false, "make the long run, with a larger fleet")
	operations = flag.Int("operations", 0, "the least number of operations, over all seeds")
	kills      = flag.Int("kills", 0, "the least number of kills, over all seeds")
	only       = flag.String("groups", "", "the groups to run, such as waves,updates; all by default")
)

var (
	shortRun = size{
		shares: []share{
			{declarations, 10}, {rotations, 3}, {accounts, 2}, {removals, 5}, {discovered, 3}, {waves, 2}, {updates, 5}, {outputs, 2}, {layers, 2},
		},
		roundLength: 400, operations: 800, kills: 12, killEvery: 28,
	}
	longRun = size{
		shares: []share{
			{declarations, 14}, {rotations, 4}, {accounts, 3}, {removals, 6}, {discovered, 4}, {waves, 4}, {updates, 8}, {outputs, 3}, {layers, 3},
		},
		roundLength: 500, operations: 50_000, kills: 1_000, killEvery: 100,
	}
)

// gcPercent trades memory for CPU time, in the test and in all that it starts.
const gcPercent = 400

func TestMain(m *testing.M) {
	debug.SetGCPercent(gcPercent)
	if err := os.Setenv("GOGC", strconv.Itoa(gcPercent)); err != nil {
		panic(err)
	}
	m.Run()
}

func TestFaults(t *testing.T) {
	seeds := chooseSeeds(t)
	size := chooseSize(t, len(seeds))
	summaries := make([]string, len(seeds))
	t.Cleanup(func() { t.Log("\n" + strings.Join(summaries, "\n")) })
	for i, seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			r := newRun(t, startHub(t), size, seed)
			defer func() { summaries[i] = r.summary(t.Failed()) }()
			if err := r.play(t.Context()); err != nil {
				t.Fatal(r.explain(err))
			}
			t.Logf("seed %d\n%s\n%s", seed, r.tally, &r.fleet.outcomes)

			// A run that is too gentle would pass for the wrong reason.
			if up, all := r.tally.whileWorking, r.tally.operations.total(); up < all*3/4 {
				t.Errorf("only %d of %d operations met a working operator", up, all)
			}
		})
	}
}

func chooseSeeds(t *testing.T) (chosen []uint64) {
	t.Helper()
	for text := range strings.SplitSeq(*seeds, ",") {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatalf("-seeds takes numbers, such as 1,2,3: %v", err)
		}
		chosen = append(chosen, cmp.Or(seed, 1+rand.Uint64N(1e9)))
	}
	return chosen
}

// chooseSize returns the size of each of so many runs.
func chooseSize(t *testing.T, runs int) size {
	t.Helper()
	size := shortRun
	if *soak {
		size = longRun
	}
	size.operations = (cmp.Or(*operations, size.operations) + runs - 1) / runs
	size.kills = (cmp.Or(*kills, size.kills) + runs - 1) / runs
	if *only == "" {
		return size
	}
	all := size.shares
	size.shares = nil
	for name := range strings.SplitSeq(*only, ",") {
		i := slices.IndexFunc(all, func(s share) bool { return s.group.name == name })
		if i < 0 {
			t.Fatalf("-groups: there is no group %q", name)
		}
		size.shares = append(size.shares, all[i])
	}
	return size
}
