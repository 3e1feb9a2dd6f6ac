package registration

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

const (
	fieldServer  = "the server"
	fieldProject = "the project"
)

// describeChanges lists the differences that an ApplicationSet can see.
func describeChanges(before, after *corev1.Secret) []string {
	var changes []string
	if was, is := clustersecret.Server(before), clustersecret.Server(after); was != is {
		changes = append(changes, fmt.Sprintf("%s becomes %s", fieldServer, clustersecret.Printable(is)))
	}
	if was, is := clustersecret.ScopeOf(before).Project, clustersecret.ScopeOf(after).Project; was != is {
		changes = append(changes, fmt.Sprintf("%s becomes %q", fieldProject, is))
	}
	for _, key := range differingKeys(before.Labels, after.Labels) {
		if value, stays := after.Labels[key]; stays {
			changes = append(changes, fmt.Sprintf("label %s becomes %q", key, value))
		} else {
			changes = append(changes, "label "+key+" is dropped")
		}
	}
	for _, key := range differingKeys(before.Annotations, after.Annotations) {
		if _, stays := after.Annotations[key]; stays {
			changes = append(changes, "annotation "+key+" changes")
		} else {
			changes = append(changes, "annotation "+key+" is dropped")
		}
	}
	return changes
}

// newValues returns the new values of the annotations that differ, which are too long for status but tell changes apart.
func newValues(desired map[string]string, kept *corev1.Secret) (values []string) {
	if kept != nil {
		for _, key := range differingKeys(kept.Annotations, desired) {
			values = append(values, desired[key])
		}
	}
	return values
}

// unlabelledDigest tells apart all that an ApplicationSet can see of a Secret, but for its labels.
func unlabelledDigest(secret *corev1.Secret) string {
	declared := clustersecret.OriginsOf(secret)
	annotations := map[string]string{}
	maps.Copy(annotations, declared.Inventory.Annotations)
	maps.Copy(annotations, declared.Spec.Annotations)
	return changeID(fmt.Sprintln(clustersecret.Server(secret), clustersecret.ScopeOf(secret).Project, annotations))
}

// differingKeys leaves out our own.
func differingKeys(a, b map[string]string) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(keys))), func(key string) bool {
		was, had := a[key]
		is, has := b[key]
		return had == has && was == is || strings.HasPrefix(key, v1alpha1.Prefix)
	})
}

func labelsLost(kept, desired *corev1.Secret) map[string]v1alpha1.LabelValue {
	lost := map[string]v1alpha1.LabelValue{}
	for _, key := range differingKeys(kept.Labels, desired.Labels) {
		if value, had := kept.Labels[key]; had && len(lost) < maxKeptLabels {
			lost[key] = v1alpha1.LabelValue(value)
		}
	}
	return lost
}
