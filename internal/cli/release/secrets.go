package release

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// findSecrets returns the Argo CD Secrets that each FleetCluster owns.
func (r Releaser) findSecrets(ctx context.Context, fleet []v1alpha1.FleetCluster) (map[types.NamespacedName][]corev1.Secret, error) {
	namespaces := sets.New[string]()
	// Argo CD can wipe the annotation that names the owner, and the UID in status then proves it.
	byUID := map[types.UID]types.NamespacedName{}
	for _, fc := range fleet {
		switch ref := fc.Status.ArgoCDSecretRef; {
		case ref != nil:
			namespaces.Insert(ref.Namespace)
			byUID[ref.UID] = fc.Key()
		case !slices.Contains(fc.Finalizers, v1alpha1.Finalizer): // The finalizer comes before any Secret.
		case fc.Spec.ArgoCDNamespace != "":
			namespaces.Insert(fc.Spec.ArgoCDNamespace)
		default:
			namespaces.Insert(r.ArgoCDNamespace)
		}
	}
	owned := map[types.NamespacedName][]corev1.Secret{}
	for namespace := range namespaces {
		var list corev1.SecretList // With no selector, as one of ours may have lost its label.
		if err := r.Hub.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return nil, fmt.Errorf("release must be able to list and patch the Secrets in namespace %s, to mark them as orphaned; "+
				"without that, set deletionPolicy: Orphan and delete the FleetCluster while the operator runs: %w",
				namespace, err)
		}
		for _, secret := range list.Items {
			owner, isOwned := clustersecret.Owner(&secret)
			if !isOwned {
				owner, isOwned = byUID[secret.UID]
			}
			if isOwned {
				owned[owner] = append(owned[owner], secret)
			}
		}
	}
	return owned, nil
}

// markSecrets does what the policy Orphan has the operator do. The write also fails any deletion that the operator
// had decided on before, since that is under the Secret's resourceVersion.
func (r Releaser) markSecrets(ctx context.Context, clusters []Cluster) ([]Cluster, error) {
	fleet := make([]v1alpha1.FleetCluster, len(clusters))
	for i, c := range clusters {
		fleet[i] = c.FleetCluster
	}
	owned, err := r.findSecrets(ctx, fleet)
	if err != nil {
		return nil, err
	}
	return forEach(func(ctx context.Context, c *Cluster) error {
		c.Secrets = nil
		for _, secret := range owned[c.FleetCluster.Key()] {
			err := r.mark(ctx, &secret, &c.FleetCluster)
			if apierrors.IsNotFound(err) {
				continue
			}
			if err != nil {
				return fmt.Errorf("marking Secret %s/%s as orphaned: %w", secret.Namespace, secret.Name, err)
			}
			c.Secrets = append(c.Secrets, secret)
		}
		return nil
	})(ctx, clusters)
}

func (r Releaser) mark(ctx context.Context, secret *corev1.Secret, fc *v1alpha1.FleetCluster) error {
	if clustersecret.IsOrphaned(secret) {
		return nil
	}
	return retry.RetryOnConflict(conflictBackoff, func() error {
		var live corev1.Secret
		if err := r.Hub.Get(ctx, client.ObjectKeyFromObject(secret), &live); err != nil {
			return err
		}
		*secret = live
		if clustersecret.IsOrphaned(secret) || !clustersecret.OwnedBy(secret, fc) {
			return nil
		}
		patch := client.MergeFromWithOptions(secret.DeepCopy(), client.MergeFromWithOptimisticLock{})
		clustersecret.MarkOrphaned(secret, fc.Key())
		return r.Hub.Patch(ctx, secret, patch)
	})
}
