package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/discovery"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

const (
	concurrency = 8
	// rounds bounds the search for FleetClusters that appear meanwhile, as from a set that was in the middle of its work.
	rounds = 5
)

// conflictBackoff outlasts the few writes with which the operator answers a change.
var conflictBackoff = wait.Backoff{Duration: 10 * time.Millisecond, Factor: 1.3, Jitter: 1, Steps: 20}

// Releaser works with a person's access to the hub, and no cache.
type Releaser struct {
	Hub client.Client
	// ArgoCDNamespace is where to look for the Secret of a FleetCluster that does not say.
	ArgoCDNamespace string
}

// Result is what has been released, even if there was an error too.
type Result struct {
	Sets     []types.NamespacedName
	Clusters []Cluster
}

// Cluster is one FleetCluster that has been released.
type Cluster struct {
	FleetCluster v1alpha1.FleetCluster
	// Secrets are those that it leaves in Argo CD.
	Secrets []corev1.Secret
}

// Release ends what is selected. Wherever it is interrupted, no cluster is unregistered, and it can be run again.
func (r Releaser) Release(ctx context.Context, selection *Selection) (Result, error) {
	var result Result
	// Nothing is changed for someone who could not mark the Secrets.
	if _, err := r.findSecrets(ctx, selection.FleetClusters); err != nil {
		return result, err
	}
	// The sets go first, as one would undo the policy, or make a FleetCluster again.
	for _, set := range selection.Sets {
		if err := r.Hub.Delete(ctx, &set); err != nil && !isGone(err) {
			return result, fmt.Errorf("deleting FleetClusterSet %s: %w", set.Key(), err)
		}
		result.Sets = append(result.Sets, set.Key())
	}

	fleet := selection.FleetClusters
	done := sets.New[types.UID]()
	for range rounds {
		released, err := r.releaseAll(ctx, fleet)
		result.Clusters = append(result.Clusters, released...)
		if err != nil {
			return result, err
		}
		for _, fc := range fleet {
			done.Insert(fc.UID)
		}
		fleet, err = selection.find(ctx, r.Hub)
		fleet = slices.DeleteFunc(fleet, func(fc v1alpha1.FleetCluster) bool {
			// A deletion that was not refused may belong to a set that stays, and that is free to start anew.
			set, inSet := discovery.SetOf(&fc)
			return done.Has(fc.UID) || inSet && !selection.setKeys.Has(set)
		})
		if err != nil || len(fleet) == 0 {
			return result, err
		}
	}
	var names []string
	for _, fc := range fleet {
		names = append(names, fc.Key().String())
	}
	return result, fmt.Errorf("FleetClusters keep being created (%s); "+
		"stop what applies them, such as an automated sync, and run this again", problem.Names(names))
}

// releaseAll takes one step for all FleetClusters before the next, so that no deletion goes on for longer than it must.
// One that fails a step takes no further one, and holds up no other.
func (r Releaser) releaseAll(ctx context.Context, fleet []v1alpha1.FleetCluster) ([]Cluster, error) {
	clusters := make([]Cluster, len(fleet))
	for i := range fleet {
		clusters[i].FleetCluster = fleet[i]
	}
	var failures error
	for _, step := range []func(context.Context, []Cluster) ([]Cluster, error){
		forEach(r.deleteAsOrphan),
		r.markSecrets,
		forEach(r.removeFinalizer),
		r.markSecrets, // The operator may have been in the middle of creating one.
	} {
		var err error
		clusters, err = step(ctx, clusters)
		failures = errors.Join(failures, err)
	}
	return clusters, failures
}

// forEach makes a step of an action. The step returns the clusters for which it succeeded.
func forEach(action func(context.Context, *Cluster) error) func(context.Context, []Cluster) ([]Cluster, error) {
	return func(ctx context.Context, clusters []Cluster) (succeeded []Cluster, err error) {
		failures := make([]error, len(clusters))
		var group errgroup.Group
		group.SetLimit(concurrency)
		for i := range clusters {
			group.Go(func() error {
				failures[i] = action(ctx, &clusters[i])
				return nil
			})
		}
		_ = group.Wait() // None fails.
		for i, c := range clusters {
			if failures[i] == nil {
				succeeded = append(succeeded, c)
			} else {
				failures[i] = fmt.Errorf("FleetCluster %s is not released: %w", c.FleetCluster.Key(), failures[i])
			}
		}
		return succeeded, errors.Join(failures...)
	}
}

// deleteAsOrphan deletes only the version of a FleetCluster that has the policy Orphan, whoever else writes it meanwhile.
// The annotation keeps that policy in force if the spec is put back afterwards.
func (r Releaser) deleteAsOrphan(ctx context.Context, c *Cluster) error {
	return r.withLive(ctx, c, func(fc *v1alpha1.FleetCluster) error {
		if fc.Spec.DeletionPolicy != v1alpha1.DeletionPolicyOrphan || fc.Annotations[v1alpha1.ReleasedAnnotation] != string(fc.UID) {
			patch := client.MergeFromWithOptions(fc.DeepCopy(), client.MergeFromWithOptimisticLock{})
			fc.Spec.DeletionPolicy = v1alpha1.DeletionPolicyOrphan
			metav1.SetMetaDataAnnotation(&fc.ObjectMeta, v1alpha1.ReleasedAnnotation, string(fc.UID))
			if err := r.Hub.Patch(ctx, fc, patch); err != nil {
				return err
			}
		}
		if !fc.DeletionTimestamp.IsZero() {
			return nil
		}
		return r.Hub.Delete(ctx, fc, client.Preconditions{UID: &fc.UID, ResourceVersion: &fc.ResourceVersion})
	})
}

// removeFinalizer does the operator's last step, in case that does not run. Others' finalizers stay.
func (r Releaser) removeFinalizer(ctx context.Context, c *Cluster) error {
	return r.withLive(ctx, c, func(fc *v1alpha1.FleetCluster) error {
		patch := client.MergeFromWithOptions(fc.DeepCopy(), client.MergeFromWithOptimisticLock{})
		if !controllerutil.RemoveFinalizer(fc, v1alpha1.Finalizer) {
			return nil
		}
		return r.Hub.Patch(ctx, fc, patch)
	})
}

// withLive calls write with the live FleetCluster until there is no conflict. It does nothing once that has gone.
func (r Releaser) withLive(ctx context.Context, c *Cluster, write func(*v1alpha1.FleetCluster) error) error {
	err := retry.RetryOnConflict(conflictBackoff, func() error {
		var live v1alpha1.FleetCluster
		if err := r.Hub.Get(ctx, c.FleetCluster.Key(), &live); err != nil {
			return err
		}
		if live.UID != c.FleetCluster.UID {
			return nil // The next round finds its successor.
		}
		c.FleetCluster = *live.DeepCopy()
		return write(&live)
	})
	if isGone(err) {
		return nil
	}
	return err
}
