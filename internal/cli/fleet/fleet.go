// Package fleet reads the FleetClusters of a hub with their Argo CD Secrets, and selects among them. The commands share it.
package fleet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Fleet is as much of a hub's clusters as its user may read.
type Fleet struct {
	FleetClusters []v1alpha1.FleetCluster
	// OnlyNamespace is set if FleetClusters could be listed in that namespace alone.
	OnlyNamespace string
	// Secrets are Argo CD's cluster Secrets, in ArgoCDNamespaces.
	Secrets          []corev1.Secret
	ArgoCDNamespaces []string
	// ConfigMaps are by namespace. It lacks one that was not needed, or may not be listed.
	ConfigMaps map[string]ConfigMaps
}

// Managers returns, by the UID of each Secret that has one, the FleetCluster that manages it.
// An owner that is out of sight is taken to exist.
func (f Fleet) Managers() map[types.UID]types.NamespacedName {
	exists := map[types.NamespacedName]bool{}
	inStatus := map[types.UID]types.NamespacedName{}
	for i := range f.FleetClusters {
		fc := &f.FleetClusters[i]
		exists[fc.Key()] = true
		if ref := fc.Status.ArgoCDSecretRef; ref != nil && ref.UID != "" {
			inStatus[ref.UID] = fc.Key()
		}
	}
	managers := map[types.UID]types.NamespacedName{}
	for i := range f.Secrets {
		secret := &f.Secrets[i]
		owner, managed := clustersecret.Owner(secret)
		if managed {
			hidden := f.OnlyNamespace != "" && owner.Namespace != f.OnlyNamespace
			managed = exists[owner] || hidden && !clustersecret.IsOrphaned(secret)
		} else {
			owner, managed = inStatus[secret.UID]
		}
		if managed {
			managers[secret.UID] = owner
		}
	}
	return managers
}

// SecretsByManager returns the Secret of each FleetCluster that has one in sight.
func (f Fleet) SecretsByManager() map[types.NamespacedName]*corev1.Secret {
	managers := f.Managers()
	secrets := map[types.NamespacedName]*corev1.Secret{}
	for i := range f.Secrets {
		if manager, managed := managers[f.Secrets[i].UID]; managed {
			secrets[manager] = &f.Secrets[i]
		}
	}
	return secrets
}

// SecretsIn returns those of one Argo CD.
func (f Fleet) SecretsIn(namespace string) []*corev1.Secret {
	var secrets []*corev1.Secret
	for i := range f.Secrets {
		if f.Secrets[i].Namespace == namespace {
			secrets = append(secrets, &f.Secrets[i])
		}
	}
	return secrets
}

// ShowsSecretOf reports whether a FleetCluster's Secret has been read, if it has one.
func (f Fleet) ShowsSecretOf(fc *v1alpha1.FleetCluster) bool {
	ref := fc.Status.ArgoCDSecretRef
	return ref == nil || slices.Contains(f.ArgoCDNamespaces, ref.Namespace)
}

// In returns the FleetClusters of a namespace, or of all for "".
func (f Fleet) In(namespace string) []*v1alpha1.FleetCluster {
	var found []*v1alpha1.FleetCluster
	for i := range f.FleetClusters {
		if namespace == "" || f.FleetClusters[i].Namespace == namespace {
			found = append(found, &f.FleetClusters[i])
		}
	}
	return found
}

// ArgoCDOf returns the namespace of a FleetCluster's Argo CD. It is empty while only the operator's flags would tell.
func ArgoCDOf(fc *v1alpha1.FleetCluster) string {
	if ref := fc.Status.ArgoCDSecretRef; ref != nil {
		return ref.Namespace
	}
	return fc.Spec.ArgoCDNamespace
}

// RegisteredIn returns the namespaces of the Argo CDs that have, or have had, some FleetClusters.
func RegisteredIn(some ...*v1alpha1.FleetCluster) []string {
	namespaces := sets.New[string]()
	for _, fc := range some {
		if ref := fc.Status.ArgoCDSecretRef; ref != nil {
			namespaces.Insert(ref.Namespace)
		}
	}
	return sets.List(namespaces)
}
