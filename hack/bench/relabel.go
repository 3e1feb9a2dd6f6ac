package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// relabelRotationPace is the time between the rotations that go on while a fleet is relabelled.
const relabelRotationPace = 100 * time.Millisecond

// relabelling is what it took to give every cluster of a fleet one label.
type relabelling struct {
	fleet fleet
	label string
	// cpu is the operator's. removals counts the clusters on which the guard took the change for one,
	// and pending those on which it waits for its turn in a rollout.
	cpu, slowestRotation       time.Duration
	removals, pending, peakMiB int
}

// measureGuard relabels each fleet, on a new hub and with a new operator at its default budget.
func measureGuard(ctx context.Context, o options) error {
	var measured []relabelling
	for _, f := range fleetsOf(o) {
		fmt.Fprintf(os.Stderr, "Relabelling %d clusters, %s ...\n", f.clusters, f.name)
		ofFleet, err := f.measure(ctx, o)
		if err != nil {
			return err
		}
		measured = append(measured, ofFleet...)
	}
	return printRelabellings(os.Stdout, measured)
}

func (f fleet) measure(ctx context.Context, o options) (measured []relabelling, err error) {
	o.clusters = f.clusters
	b := &bench{options: o}
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel() // The watches end before their server does.
		err = errors.Join(err, b.tearDown())
	}()
	populate := func(ctx context.Context) error { return b.populateFleet(ctx, f) }
	generate := func(ctx context.Context) error { return b.generateApplications(ctx, f) }
	// After the restart, the operator is certain to have seen every Application.
	err = inOrder(ctx, b.setUp, b.observe, populate, b.startOperator, b.awaitRest, generate, b.restartOperator)
	if err != nil {
		return nil, err
	}
	for _, label := range []string{unreadLabel, readLabel} {
		r := relabelling{fleet: f, label: label}
		if err := b.relabel(ctx, &r); err != nil {
			return nil, err
		}
		measured = append(measured, r)
	}
	return measured, nil
}

// relabel ends once each cluster's Secret has the label, or its status has a removal or a pending update.
// No Argo CD runs here, so no update settles, and a rollout stays at its first cluster.
func (b *bench) relabel(ctx context.Context, r *relabelling) error {
	resourceVersion, err := b.fleetClustersVersion(ctx)
	if err != nil {
		return err
	}
	before, err := b.usage(ctx)
	if err != nil {
		return err
	}
	b.argoCD.follow(r.label)

	judged := make(chan struct{})
	group, groupCtx := errgroup.WithContext(ctx)
	watchCtx, stopWatching := context.WithCancel(groupCtx)
	defer stopWatching()
	group.Go(func() error { return b.addLabel(groupCtx, r.label) })
	group.Go(func() error { return b.watchKeptBack(watchCtx, resourceVersion) })
	group.Go(func() (err error) {
		r.slowestRotation, err = b.rotateUntil(groupCtx, judged)
		return err
	})
	group.Go(func() (err error) {
		defer close(judged)
		defer stopWatching()
		r.removals, r.pending, err = b.argoCD.judged(groupCtx, b.clusters)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}

	after, err := b.usage(ctx)
	if err != nil {
		return err
	}
	r.cpu = after.cpu - before.cpu
	err = b.notePeakMemory()
	r.peakMiB = b.peakMiB
	return err
}

func (b *bench) addLabel(ctx context.Context, label string) error {
	return inParallel(b.clusters, func(i int) error { return b.addLabelTo(ctx, i, label) })
}

func (b *bench) addLabelTo(ctx context.Context, i int, label string) error {
	patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, label, labelValue)
	return b.client.Patch(ctx, fleetCluster(i), client.RawPatch(types.MergePatchType, patch))
}

// watchKeptBack tells the observer of each removal and each pending update, until the context ends.
func (b *bench) watchKeptBack(ctx context.Context, resourceVersion string) error {
	err := b.watchFleetClusters(ctx, resourceVersion, func(fc *v1alpha1.FleetCluster) bool {
		if fc.Status.Removal != nil {
			b.argoCD.noteRemoval(fc.Name)
		}
		// Ready has the reason UpdatePending also while a change is still being judged.
		if len(fc.Status.WaitingKeys) > 0 {
			b.argoCD.notePending(fc.Name)
		}
		return false
	})
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil
	}
	return err
}

// rotateUntil rotates one cluster after another, though their own changes may be being judged, and returns the slowest.
func (b *bench) rotateUntil(ctx context.Context, done <-chan struct{}) (slowest time.Duration, _ error) {
	pace := time.NewTicker(relabelRotationPace)
	defer pace.Stop()
	for n := 0; ; n++ {
		took, err := b.rotate(ctx, b.clusters-1-n%b.clusters)
		if err != nil {
			return 0, err
		}
		slowest = max(slowest, took)
		select {
		case <-done:
			return slowest, nil
		case <-pace.C:
		}
	}
}

func printRelabellings(out io.Writer, measured []relabelling) error {
	fmt.Fprintf(out, "\nEvery cluster gains a label; %d cores\n\n", runtime.NumCPU())
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table,
		"FLEET\tCLUSTERS\tAPPLICATIONSETS\tLABEL\tCPU PER CLUSTER\tREMOVALS\tUPDATES PENDING\tSLOWEST ROTATION\tPEAK MEMORY")
	for _, r := range measured {
		perCluster := r.cpu.Seconds() * 1000 / float64(r.fleet.clusters)
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%.2f ms\t%d\t%d\t%d ms\t%d MiB\n",
			r.fleet.name, r.fleet.clusters, r.fleet.sets, r.label,
			perCluster, r.removals, r.pending, r.slowestRotation.Milliseconds(), r.peakMiB)
	}
	return table.Flush()
}
