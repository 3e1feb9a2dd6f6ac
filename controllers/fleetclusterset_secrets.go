package controllers

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/watch"

	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/hub/informers"
	"fleetcluster.dev/fleetcluster/internal/inputs"
)

// maxKnownSecrets is far above the number of clusters that wait for their Secret at one time.
const maxKnownSecrets = 1 << 16

// awaitedSecrets returns those that exist, of the clusters that have no FleetCluster yet. The failures are by FleetCluster.
func (r *fleetClusterSetReconciler) awaitedSecrets(
	ctx context.Context, o discovery.Observation,
) (existing sets.Set[types.NamespacedName], failures map[types.NamespacedName]error) {
	existing = sets.New[types.NamespacedName]()
	failures = map[types.NamespacedName]error{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(r.flags.Concurrency)
	for _, cluster := range o.Clusters {
		key := cluster.AwaitedSecret
		if o.FleetClusters[cluster.FleetCluster] != nil || !r.canRead(key) {
			continue
		}
		group.Go(func() error {
			exists, err := r.knownSecrets.Get(key, func() (bool, error) { return r.secretExists(ctx, key) })
			mu.Lock()
			defer mu.Unlock()
			switch {
			case apierrors.IsForbidden(err):
				// It counts as absent, but is not kept as that, since no watch tells of a new permission.
			case err != nil:
				failures[cluster.FleetCluster] = err
			case exists:
				existing.Insert(key)
			}
			return nil
		})
	}
	_ = group.Wait() // A read that fails stops only its own cluster.
	return existing, failures
}

// tokensAndPasswords reads live the source of each FleetCluster that would get a new value. Both results are by FleetCluster.
func (r *fleetClusterSetReconciler) tokensAndPasswords(
	ctx context.Context, writes []discovery.Write,
) (found map[types.NamespacedName][]string, failures map[types.NamespacedName]error) {
	reader := inputs.Reader{Hub: r.live, Rules: r.flags.Rules, WatchNamespaces: r.flags.WatchNamespaces}
	found = map[types.NamespacedName][]string{}
	failures = map[types.NamespacedName]error{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(r.flags.Concurrency)
	for _, write := range writes {
		if !write.HasNewValues {
			continue
		}
		group.Go(func() error {
			tokens, err := reader.TokensAndPasswords(ctx, write.FleetCluster)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures[write.Key()] = err
			} else if len(tokens) > 0 {
				found[write.Key()] = tokens
			}
			return nil
		})
	}
	_ = group.Wait() // A read that fails stops only its own cluster.
	return found, failures
}

// canRead is false of a name that no Secret can have, as it comes from a producer's object.
func (r *fleetClusterSetReconciler) canRead(secret types.NamespacedName) bool {
	isValid := len(validation.IsDNS1123Subdomain(secret.Name)) == 0 && len(validation.IsDNS1123Label(secret.Namespace)) == 0
	return isValid && r.flags.WatchNamespaces.Has(secret.Namespace)
}

func (r *fleetClusterSetReconciler) secretExists(ctx context.Context, key types.NamespacedName) (bool, error) {
	err := r.live.Get(ctx, key, metadataOf(kindSecret))
	switch {
	case err == nil:
		return true, nil
	case apierrors.IsNotFound(err):
		return false, nil
	default:
		return false, fmt.Errorf("looking for Secret %s: %w", key, err)
	}
}

// wakingForSecrets wakes the sets that wait for a Secret that may have been created.
func (r *fleetClusterSetReconciler) wakingForSecrets(wake func(types.NamespacedName)) informers.ChangeHandler {
	return informers.ChangeHandler{
		Changed: func(_ context.Context, secret types.NamespacedName, change watch.EventType) {
			r.knownSecrets.Forget(secret)
			if change != watch.Added {
				return
			}
			for _, set := range r.watches.Awaiting(secret) {
				wake(set)
			}
		},
		Missed: func(ctx context.Context, _ string) {
			r.knownSecrets.ForgetAll()
			for _, set := range r.cachedSets(ctx) {
				wake(set.Key())
			}
		},
	}
}
