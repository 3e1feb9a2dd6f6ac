package status

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Hub is as much of a hub as its user may read.
type Hub struct {
	FleetClusters []v1alpha1.FleetCluster
	// OnlyNamespace is set if FleetClusters could be listed in that namespace alone.
	OnlyNamespace string
	// Sets has those of the FleetClusters' sets that could be read.
	Sets map[types.NamespacedName]*v1alpha1.FleetClusterSet
	// unlistedSets are the namespaces whose sets could not be read.
	unlistedSets []string
	// Secrets are Argo CD's cluster Secrets, in ArgoCDNamespaces.
	Secrets          []corev1.Secret
	ArgoCDNamespaces []string
}

// Managers returns, by the UID of each Secret that has one, the FleetCluster that manages it.
// An owner that is out of sight is taken to exist.
func (h Hub) Managers() map[types.UID]types.NamespacedName {
	exists := map[types.NamespacedName]bool{}
	inStatus := map[types.UID]types.NamespacedName{}
	for i := range h.FleetClusters {
		fc := &h.FleetClusters[i]
		exists[fc.Key()] = true
		if ref := fc.Status.ArgoCDSecretRef; ref != nil && ref.UID != "" {
			inStatus[ref.UID] = fc.Key()
		}
	}
	managers := map[types.UID]types.NamespacedName{}
	for i := range h.Secrets {
		secret := &h.Secrets[i]
		owner, managed := clustersecret.Owner(secret)
		if managed {
			hidden := h.OnlyNamespace != "" && owner.Namespace != h.OnlyNamespace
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

// Report is the fleet at a glance. It holds no credential.
type Report struct {
	// Clusters are sorted worst first.
	Clusters  []Cluster   `json:"clusters"`
	Unmanaged []Unmanaged `json:"unmanaged"`
	// Rollouts are those in which the Clusters take part.
	Rollouts []Rollout `json:"rollouts,omitempty"`
	// Warnings say what could not be read.
	Warnings []string `json:"warnings,omitempty"`

	columns Columns
	// expectsClusters is whether it is a problem to have none.
	expectsClusters bool
}

// Report evaluates the FleetClusters of a namespace, or of all for "", that match a selector.
// Fixes call the command line by the name program.
func (h Hub) Report(namespace string, selector labels.Selector, program string, now time.Time) Report {
	report := Report{Clusters: []Cluster{}, Unmanaged: []Unmanaged{}, expectsClusters: !selector.Empty()}
	managers := h.Managers()
	secrets := h.secretsByManager(managers)
	for i := range h.Secrets {
		secret := &h.Secrets[i]
		if _, managed := managers[secret.UID]; !managed && selector.Matches(labels.Set(secret.Labels)) {
			report.Unmanaged = append(report.Unmanaged, describeUnmanaged(secret, program))
		}
	}
	for i := range h.FleetClusters {
		fc := &h.FleetClusters[i]
		secret := secrets[fc.Key()]
		inScope := namespace == "" || fc.Namespace == namespace
		if inScope && selector.Matches(allLabels(fc, secret)) {
			report.Clusters = append(report.Clusters, h.evaluate(fc, secret, now))
		}
	}
	report.sort()
	report.Rollouts = h.rolloutsOf(report.Clusters...)
	return report
}

func (r Report) sort() {
	slices.SortFunc(r.Clusters, func(a, b Cluster) int {
		return cmp.Or(cmp.Compare(a.State.rank(), b.State.rank()), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// secretsIn returns those of one Argo CD.
func (h Hub) secretsIn(namespace string) []*corev1.Secret {
	var secrets []*corev1.Secret
	for i := range h.Secrets {
		if h.Secrets[i].Namespace == namespace {
			secrets = append(secrets, &h.Secrets[i])
		}
	}
	return secrets
}

func (h Hub) secretsByManager(managers map[types.UID]types.NamespacedName) map[types.NamespacedName]*corev1.Secret {
	secrets := map[types.NamespacedName]*corev1.Secret{}
	for i := range h.Secrets {
		if manager, managed := managers[h.Secrets[i].UID]; managed {
			secrets[manager] = &h.Secrets[i]
		}
	}
	return secrets
}

// allLabels has those that kubectl selects a FleetCluster by, and over them, those that ApplicationSets select its cluster by.
func allLabels(fc *v1alpha1.FleetCluster, secret *corev1.Secret) labels.Set {
	all := labels.Set{}
	maps.Copy(all, fc.Labels)
	for key, value := range fc.Spec.Labels {
		all[key] = string(value)
	}
	if secret != nil {
		maps.Copy(all, clustersecret.OriginsOf(secret).Labels()) // A drained cluster is still found.
		maps.Copy(all, secret.Labels)
	}
	return all
}
