// Command bench measures the real operator, at its defaults, on a busy hub, beside the floor: plain clients that do
// what no operator can leave out. Then it compares discovered clusters with declared ones. With -relabel, it measures
// the guard instead. It reads /proc, so it needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type options struct {
	clusters, unrelated, applications, sets int
	applied                                 bool
	idle                                    time.Duration
	// runs is how often the operator starts beside its floor.
	// rounds is how often discovered clusters are compared with declared ones.
	runs, rounds       int
	onlyDiscovery      bool
	relabel, onlyPlain bool
	// operatorFlags follow "--", as in -- --pprof-bind-address=127.0.0.1:6060.
	operatorFlags []string
}

func main() {
	var o options
	flag.IntVar(&o.clusters, "clusters", 1000, "clusters, each in its own namespace")
	flag.IntVar(&o.unrelated, "unrelated", 10000, "unrelated Secrets of 20 KiB")
	flag.IntVar(&o.applications, "applications", 5000, "Applications of 10 KB")
	flag.IntVar(&o.sets, "sets", 100, "ApplicationSets")
	flag.IntVar(&o.runs, "runs", 5, "how often to start the operator, and its floor")
	flag.BoolVar(&o.applied, "applied", false, "make the unrelated Secrets as 'kubectl apply' does, and as many ConfigMaps")
	flag.DurationVar(&o.idle, "idle", 10*time.Second, "how long to count requests while nothing changes")
	flag.BoolVar(&o.onlyDiscovery, "only-discovery", false, "only compare discovered clusters with declared ones")
	flag.IntVar(&o.rounds, "rounds", 1, "how often to make that comparison; 0 leaves it out")
	flag.BoolVar(&o.relabel, "relabel", false, "only measure the guard, while every cluster of several fleets gains a label")
	flag.BoolVar(&o.onlyPlain, "only-plain", false, "with -relabel, leave out the fleets with matrices and costly templates")
	flag.Parse()
	o.operatorFlags = flag.Args()

	if err := measure(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure(o options) error {
	if o.clusters < 1 || o.runs < 1 {
		return errors.New("-clusters and -runs must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Hour)
	defer cancel()
	if o.relabel {
		return measureGuard(ctx, o)
	}
	if !o.onlyDiscovery {
		if err := compareWithFloor(ctx, o); err != nil {
			return err
		}
	}
	if o.rounds < 1 {
		return nil
	}
	return compareDiscovery(ctx, o)
}

func compareWithFloor(ctx context.Context, o options) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	b := &bench{options: o}
	defer func() {
		cancel() // The watches end before their server does.
		err = errors.Join(err, b.tearDown())
	}()
	type step struct {
		name string
		run  func(context.Context) error
	}
	steps := []step{{"Starting the hub", b.setUp}, {"Creating the workload", b.populate}}
	for i := range o.runs {
		if i > 0 {
			steps = append(steps, step{"Stopping the operator", b.stopOperator}, step{"Resetting", b.reset})
		}
		steps = append(steps, step{"Measuring the floor", b.measureFloor}, step{"Resetting", b.reset},
			step{"Measuring start-up", b.measureStart}, step{"Measuring rotations", b.measureRotations})
	}
	steps = append(steps, step{"Counting requests while idle", b.measureIdle},
		// A watch is renewed after five minutes at the earliest, so a new operator has no such request to make.
		step{"Starting a new operator", b.restartOperator},
		step{"Bringing up waves", b.bringUpWaves}, step{"Rolling an update out", b.rollOut},
		step{"Syncing the Applications in waves", b.measureWavesUpdates}, step{"Syncing large ones", b.measureLargeUpdates},
		step{"Restarting", b.measureRestart})
	for _, step := range steps {
		fmt.Fprintln(os.Stderr, step.name, "...")
		if err := step.run(ctx); err != nil {
			return err
		}
	}
	if err := b.print(os.Stdout, o); err != nil {
		return err
	}
	for _, updates := range b.statusUpdates {
		if updates.requests > 0 {
			return fmt.Errorf("the operator made %d requests while only the status of %s changed, and should make none",
				updates.requests, updates.of)
		}
	}
	return nil
}
