package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	rotationSamples = 100
	// rotationPace keeps one sample from queueing behind the status write and the event of the one before.
	rotationPace = 40 * time.Millisecond
)

// timeStart is timeUntilReady, and also tells how much CPU the API servers took meanwhile.
func (b *bench) timeStart(ctx context.Context, work func(context.Context) error) (start, error) {
	hubBefore, hubErr := apiServerCPU(ctx, b.hub)
	remoteBefore, remoteErr := apiServerCPU(ctx, b.remote.ControlPlane)
	ownBefore, ownErr := processCPU(os.Getpid())
	if err := errors.Join(hubErr, remoteErr, ownErr); err != nil {
		return start{}, err
	}
	took, err := b.timeUntilReady(ctx, work)
	own, ownErr := processCPU(os.Getpid())
	hub, hubErr := apiServerCPU(ctx, b.hub)
	remote, remoteErr := apiServerCPU(ctx, b.remote.ControlPlane)
	measured := start{took: took, clientCPU: own - ownBefore, hubCPU: hub - hubBefore, remoteCPU: remote - remoteBefore}
	return measured, errors.Join(err, ownErr, hubErr, remoteErr)
}

// timeUntilReady returns the time from the start of work until a watch has shown every FleetCluster Ready.
func (b *bench) timeUntilReady(ctx context.Context, work func(context.Context) error) (took time.Duration, _ error) {
	resourceVersion, err := b.fleetClustersVersion(ctx)
	if err != nil {
		return 0, err
	}
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	group.Go(func() error { return work(ctx) })
	group.Go(func() error {
		err := b.awaitAllReady(ctx, resourceVersion)
		took = time.Since(start)
		return err
	})
	err = group.Wait()
	return took, err
}

func (b *bench) awaitAllReady(ctx context.Context, resourceVersion string) error {
	ready := sets.New[types.NamespacedName]()
	return b.watchFleetClusters(ctx, resourceVersion, func(fc *v1alpha1.FleetCluster) bool {
		if meta.IsStatusConditionTrue(fc.Status.Conditions, v1alpha1.ConditionReady) {
			ready.Insert(fc.Key())
		}
		return ready.Len() == b.clusters
	})
}

// fleetClustersVersion returns the resource version from which a watch shows what happens from now on.
func (b *bench) fleetClustersVersion(ctx context.Context) (string, error) {
	var all v1alpha1.FleetClusterList
	err := b.client.List(ctx, &all, client.Limit(1))
	return all.ResourceVersion, err
}

func (b *bench) watchFleetClusters(ctx context.Context, from string, done func(*v1alpha1.FleetCluster) bool) error {
	_, err := watchtools.Until(ctx, from, &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return b.client.Watch(ctx, &v1alpha1.FleetClusterList{}, &client.ListOptions{Raw: &options})
		},
	}, func(event watch.Event) (bool, error) {
		fc, ok := event.Object.(*v1alpha1.FleetCluster)
		if !ok {
			return false, apierrors.FromObject(event.Object)
		}
		return done(fc), nil
	})
	return err
}

func (b *bench) measureStart(ctx context.Context) error {
	before, err := b.hubRequests(ctx)
	if err != nil {
		return err
	}
	b.argoCD.restart()
	b.start, err = b.timeStart(ctx, b.startAndRotate)
	if err != nil {
		return err
	}
	used, err := b.usage(ctx)
	if err := errors.Join(err, b.awaitRest(ctx)); err != nil {
		return err
	}
	b.start.clientCPU = used.cpu
	b.startRequests, err = b.hubRequests(ctx)
	for request, count := range before {
		b.startRequests[request] -= count
	}
	return err
}

// startAndRotate rotates, while the fleet is first reconciled, clusters that the operator may or may not have reached.
func (b *bench) startAndRotate(ctx context.Context) error {
	start := time.Now()
	if err := b.startOperator(ctx); err != nil {
		return err
	}
	first, err := b.argoCD.nth(ctx, 1)
	if err != nil {
		return err
	}
	b.firstSecret = first.Sub(start)
	if _, err := b.argoCD.nth(ctx, b.clusters/4+1); err != nil {
		return err
	}
	b.duringStart, err = b.slowestRotation(ctx)
	return err
}

// measureRotations ends a run.
func (b *bench) measureRotations(ctx context.Context) (err error) {
	b.rotation, err = b.medianRotation(func(i int) (time.Duration, error) { return b.rotate(ctx, i) })
	err = errors.Join(err, b.awaitRest(ctx), b.notePeakMemory())
	b.measured = append(b.measured, b.run)
	return err
}

func (b *bench) measureIdle(ctx context.Context) error {
	before, err := b.requests(ctx)
	if err != nil {
		return err
	}
	select {
	case <-time.After(b.idle):
	case <-ctx.Done():
	}
	after, err := b.requests(ctx)
	b.idleRequests = after.all - before.all
	return errors.Join(err, b.notePeakMemory())
}

func (b *bench) measureRestart(ctx context.Context) error {
	before, err := b.hubRequests(ctx)
	if err != nil {
		return err
	}
	if err := b.restartOperator(ctx); err != nil {
		return err
	}
	made, err := b.requests(ctx)
	if err != nil {
		return err
	}
	after, err := b.hubRequests(ctx)
	if err != nil {
		return err
	}
	const accessReviews = "POST selfsubjectaccessreviews" // They store nothing.
	b.restartWrites = made.writes - (after[accessReviews] - before[accessReviews])
	if err := b.notePeakMemory(); err != nil {
		return err
	}

	// Once more, to rotate while a registered fleet is reconciled after a restart.
	if err := errors.Join(b.operator.Stop(), b.startOperator(ctx), b.awaitReconciles(ctx, b.clusters/10)); err != nil {
		return err
	}
	b.duringRestart, err = b.slowestRotation(ctx)
	return err
}

func (b *bench) restartOperator(ctx context.Context) error {
	if err := b.operator.Stop(); err != nil {
		return err
	}
	if err := b.startOperator(ctx); err != nil {
		return err
	}
	return b.awaitRest(ctx)
}

// slowestRotation rotates clusters from both ends of the fleet, and the middle.
func (b *bench) slowestRotation(ctx context.Context) (slowest time.Duration, _ error) {
	for _, i := range []int{0, b.clusters / 2, b.clusters - 1} {
		took, err := b.rotate(ctx, i)
		if err != nil {
			return 0, err
		}
		slowest = max(slowest, took)
	}
	return slowest, nil
}

// medianRotation times the rotations of one cluster after another.
func (b *bench) medianRotation(rotate func(i int) (time.Duration, error)) (time.Duration, error) {
	samples := make([]time.Duration, min(rotationSamples, b.clusters))
	pace := time.NewTicker(rotationPace)
	defer pace.Stop()
	for i := range samples {
		<-pace.C
		var err error
		samples[i], err = rotate(i)
		if err != nil {
			return 0, err
		}
	}
	return median(samples), nil
}

func (b *bench) rotate(ctx context.Context, i int) (time.Duration, error) {
	token := rotated + rand.Text()
	return b.timeRotation(ctx, b.source(i, token), token)
}

// timeRotation returns the time from the start of a source's write until a watch shows its token in Argo CD's Secret.
func (b *bench) timeRotation(ctx context.Context, source *corev1.Secret, token string) (time.Duration, error) {
	start := time.Now()
	if err := b.client.Update(ctx, source); err != nil {
		return 0, err
	}
	end, err := b.argoCD.token(ctx, token)
	return end.Sub(start), err
}
