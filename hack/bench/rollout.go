package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Waves and a rollout leave the operator with Applications that it has waited for, and should from then on ignore.

// maxRolloutTime is far more than either takes, as each Application is well at once.
const maxRolloutTime = 3 * time.Minute

// clustersWithWaves are the first so many. They are no more than it takes to have busyApplications.
func (b *bench) clustersWithWaves() int {
	if b.sets == 0 {
		return 0
	}
	return min(b.clusters, busyApplications/setsPerCluster)
}

// wavesApplications returns those of the ith cluster, one for each wave, when its readLabel has some value.
func (b *bench) wavesApplications(i int, read string) []application {
	var generated []application
	for _, set := range automatedFleet(b.options).setsOf(i) {
		a := generatedBy(set, fleetCluster(i).Name, read, automatedSync)
		a.resources = 1
		generated = append(generated, a)
	}
	return generated
}

func (b *bench) bringUpWaves(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxRolloutTime)
	defer cancel()
	if err := inParallel(b.clustersWithWaves(), func(i int) error { return b.bringUpWavesOf(ctx, i) }); err != nil {
		return err
	}
	return b.awaitSum(ctx, "fleetcluster_workloads_ready", b.clustersWithWaves())
}

// bringUpWavesOf creates each Application once the Secret has its label, as Argo CD would.
func (b *bench) bringUpWavesOf(ctx context.Context, i int) error {
	fc := fleetCluster(i)
	sets := automatedFleet(b.options).setsOf(i)
	for _, set := range sets {
		fc.Labels[workloadLabel(set)] = "deployed"
		fc.Spec.Waves = append(fc.Spec.Waves, v1alpha1.Wave{Labels: []string{workloadLabel(set)}})
	}
	if err := b.client.Patch(ctx, fc, client.MergeFrom(fleetCluster(i))); err != nil {
		return err
	}
	for wave, a := range b.wavesApplications(i, "") {
		if err := b.argoCD.labelled(ctx, fc.Name, workloadLabel(sets[wave])); err != nil {
			return err
		}
		if err := b.createApplication(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// rollOut gives readLabel to the clusters with waves, and returns once no cluster has a part in a rollout any more.
func (b *bench) rollOut(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxRolloutTime)
	defer cancel()
	if err := inParallel(b.clustersWithWaves(), func(i int) error { return b.rollOutTo(ctx, i) }); err != nil {
		return err
	}
	if err := b.awaitSum(ctx, "fleetcluster_update", 0); err != nil {
		return err
	}
	return b.awaitRest(ctx)
}

func (b *bench) rollOutTo(ctx context.Context, i int) error {
	if err := b.addLabelTo(ctx, i, readLabel); err != nil {
		return err
	}
	if err := b.argoCD.labelled(ctx, fleetCluster(i).Name, readLabel); err != nil {
		return err
	}
	// The operator has to follow the Applications before they settle, or it would have nothing to forget.
	if err := b.awaitInFlight(ctx, i); err != nil {
		return err
	}
	for _, a := range b.wavesApplications(i, labelValue) {
		if err := b.updateApplication(ctx, a, settled, 0); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) awaitInFlight(ctx context.Context, i int) error {
	err := wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		fc := fleetCluster(i)
		err := b.client.Get(ctx, fc.Key(), fc)
		return slices.ContainsFunc(fc.Status.Updates, func(update v1alpha1.Update) bool {
			return update.Started != nil && update.Started.State == v1alpha1.UpdateStateInFlight
		}), err
	})
	if err != nil {
		return fmt.Errorf("waiting for the update of %s to be in flight: %w", fleetCluster(i).Name, err)
	}
	return nil
}

func (b *bench) awaitSum(ctx context.Context, metric string, want int) error {
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		metrics, err := b.operator.Metrics(ctx)
		return sum(metrics, metric) == want, err
	})
	if err != nil {
		return fmt.Errorf("waiting for %s to add up to %d: %w", metric, want, err)
	}
	return nil
}
