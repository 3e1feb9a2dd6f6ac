package registration

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// harmlessPart returns before with each new key, and the server and the project, that can be taken without harm.
// A new key must not wait: if a label is being renamed, a selector that follows would find neither.
func (d *decider) harmlessPart(before, desired *corev1.Secret) *corev1.Secret {
	if before == nil || d.otherCluster != nil && d.Current == nil {
		return nil
	}
	if d.otherCluster != nil {
		desired = d.withPresentConnection(desired)
		if len(describeChanges(before, desired)) == 0 || d.costOf(before, desired).harmless() {
			return desired
		}
	}
	var steps []func(*corev1.Secret)
	if clustersecret.Server(before) != clustersecret.Server(desired) {
		steps = append(steps, func(secret *corev1.Secret) { takeConnection(secret, desired) })
	}
	if project := clustersecret.ScopeOf(desired).Project; project != clustersecret.ScopeOf(before).Project {
		steps = append(steps, func(secret *corev1.Secret) {
			scope := clustersecret.ScopeOf(secret)
			scope.Project = project
			clustersecret.SetScope(secret, scope)
		})
	}
	for _, key := range newKeys(before, desired) {
		steps = append(steps, func(secret *corev1.Secret) { clustersecret.CopyKey(secret, desired, key) })
	}

	kept := before
	try := func(steps ...func(*corev1.Secret)) bool {
		candidate := kept.DeepCopy()
		for _, step := range steps {
			step(candidate)
		}
		harmless := d.costOf(before, candidate).harmless()
		if harmless {
			kept = candidate
		}
		return harmless
	}
	if len(steps) > 0 && !try(steps...) && len(steps) > 1 {
		for _, step := range steps[:min(len(steps), maxListed)] {
			try(step)
		}
	}
	markAsOurs(kept, d.FleetCluster, d.Current, d.Now)
	return kept
}

// withPresentConnection returns a copy of a Secret that keeps the connection and the scope which Argo CD holds.
func (d *decider) withPresentConnection(desired *corev1.Secret) *corev1.Secret {
	secret := desired.DeepCopy()
	secret.Data = d.Current.DeepCopy().Data
	clustersecret.SetName(secret, clustersecret.Name(desired))
	clustersecret.SetShard(secret, clustersecret.Shard(desired))
	record := clustersecret.RecordOf(secret)
	record.RotatedAt = clustersecret.RecordOf(d.Current).RotatedAt
	clustersecret.SetRecord(secret, record)
	markAsOurs(secret, d.FleetCluster, d.Current, d.Now)
	return secret
}

// newKeys returns the keys that desired has, and before has neither as a label nor as an annotation.
func newKeys(before, desired *corev1.Secret) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(desired.Labels)), maps.Keys(desired.Annotations))
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(keys))), func(key string) bool {
		_, isLabel := before.Labels[key]
		_, isAnnotation := before.Annotations[key]
		_, labelDesired := desired.Labels[key]
		_, annotationDesired := desired.Annotations[key]
		return strings.HasPrefix(key, v1alpha1.Prefix) || (isLabel || !labelDesired) && (isAnnotation || !annotationDesired)
	})
}
