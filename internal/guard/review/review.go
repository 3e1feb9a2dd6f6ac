// Package review finds the ApplicationSets that a write to a cluster Secret has broken. It comes after the write,
// and holds nothing. It knows no client and no clock.
package review

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/toolkeys"
)

// Write is a change that the operator has made to a cluster Secret.
type Write struct {
	FleetCluster *v1alpha1.FleetCluster
	// Before is nil for a new Secret.
	Before, After *corev1.Secret
}

// Fleet is one Argo CD. Its Clusters may show any of the writes, or none.
type Fleet struct {
	ArgoCD   generate.ArgoCD
	Sets     []*generate.Set
	Clusters []*corev1.Secret
}

// Fault is what one write has done to one ApplicationSet.
type Fault struct {
	Set *generate.Set
	// Failure is why the set no longer generates. If that is empty, Refusal is an Application that Argo CD refuses.
	Failure string
	Refusal impact.Refusal
}

// batchSize is how many writes are evaluated at once. It bounds the memory that a matrix of clusters takes.
const batchSize = 20

// Faults returns those of each write, in the order of the writes. Each is judged in the fleet as the ones before it
// have left that, or clusters that are registered together would each find the set broken already.
func (f Fleet) Faults(writes []Write) [][]Fault {
	var faults [][]Fault
	clusters := f.before(writes)
	for batch := range slices.Chunk(writes, batchSize) {
		suspects := f.suspects(clusters, batch)
		for _, write := range batch {
			after := withoutCopies(write.After)
			faults = append(faults, f.judge(suspects, clusters, after))
			clusters.Put(after)
		}
	}
	return faults
}

// judge returns what the writing of one Secret does to some sets.
func (f Fleet) judge(sets []impact.LiveSet, clusters impact.Clusters, after *corev1.Secret) []Fault {
	if len(sets) == 0 {
		return nil
	}
	fleet := impact.Fleet{ArgoCD: f.ArgoCD, Sets: sets, Clusters: clusters}
	var faults []Fault
	for _, effect := range fleet.Judge(clusters.Get(after.Name), after) {
		if fault, found := faultOf(effect); found {
			faults = append(faults, fault)
		}
	}
	return faults
}

// before returns the Secrets as they were before the writes.
func (f Fleet) before(writes []Write) impact.ClusterIndex {
	clusters := map[string]*corev1.Secret{}
	for _, secret := range f.Clusters {
		clusters[secret.Name] = withoutCopies(secret)
	}
	for _, write := range slices.Backward(writes) {
		clusters[write.After.Name] = withoutCopies(write.Before)
	}
	return impact.IndexClusters(listOf(clusters))
}

// suspects returns the sets that are not known to be sound after some writes.
// So a sound set is generated once for all of them, even if that takes the whole fleet.
func (f Fleet) suspects(clusters impact.Clusters, writes []Write) []impact.LiveSet {
	before := map[string]*corev1.Secret{}
	after := map[string]*corev1.Secret{}
	for _, write := range writes {
		before[write.After.Name] = clusters.Get(write.After.Name)
		after[write.After.Name] = withoutCopies(write.After)
	}
	comparison := impact.Fleet{ArgoCD: f.ArgoCD, Clusters: clusters}.Compare(listOf(before), listOf(after))
	var suspects []impact.LiveSet
	for _, set := range f.Sets {
		live := impact.LiveSet{Set: set}
		if isSuspect(comparison.Of(live, set)) {
			suspects = append(suspects, live)
		}
	}
	return suspects
}

func isSuspect(effect impact.Effect) bool {
	mayFail := slices.ContainsFunc(effect.Unknown, func(unknown impact.Unknown) bool { return unknown.MayFail })
	return mayFail || len(effect.Refusals) > 0
}

// faultOf passes over what only may fail.
func faultOf(effect impact.SetEffect) (Fault, bool) {
	for _, unknown := range effect.Unknown {
		if unknown.Fails {
			return Fault{Set: effect.Set.Set, Failure: unknown.Why}, true
		}
	}
	if len(effect.Refusals) > 0 {
		return Fault{Set: effect.Set.Set, Refusal: effect.Refusals[0]}, true
	}
	return Fault{}, false
}

func listOf(clusters map[string]*corev1.Secret) []*corev1.Secret {
	isAbsent := func(secret *corev1.Secret) bool { return secret == nil }
	return slices.DeleteFunc(slices.Collect(maps.Values(clusters)), isAbsent)
}

// withoutCopies blanks each annotation in which a tool may keep a copy of the Secret, as a fault can quote it.
// secret can be nil.
func withoutCopies(secret *corev1.Secret) *corev1.Secret {
	if secret == nil {
		return nil
	}
	shown := *secret
	shown.Annotations = maps.Clone(secret.Annotations)
	for key := range shown.Annotations {
		if toolkeys.IsStateAnnotation(key) {
			shown.Annotations[key] = "hidden"
		}
	}
	return &shown
}
