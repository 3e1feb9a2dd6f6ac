package registration

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
)

// Waves returns what has to be judged to tell in which order a cluster gets the labels of a desired Secret.
func (r Rules) Waves(o Observation, desired *corev1.Secret) removal.Waves {
	return newCluster(r, o).wavesOf(desired)
}

// wavesOf takes a label that Argo CD has lost, or that someone has edited, for a repair, which does not wait.
func (c *cluster) wavesOf(desired *corev1.Secret) removal.Waves {
	waves := removal.Waves{Before: c.Current, Secret: desired, Waves: c.FleetCluster.Spec.Waves}
	keys := c.labelsOfWaves(desired)
	written := c.writtenLabels(keys)
	var recorded map[string]string
	if c.hasRecord() {
		recorded = c.original.Origins().Labels()
	}
	for _, key := range keys {
		value, isDesired := desired.Labels[key]
		last, isRecorded := recorded[key]
		isOn := c.Current != nil && metav1.HasLabel(c.Current.ObjectMeta, key)
		switch {
		case !isDesired:
		case !isOn && !written.Has(key):
			waves.Unwritten = append(waves.Unwritten, key)
		case isOn && isRecorded && last != value && last == c.Current.Labels[key]:
			waves.Changed = append(waves.Changed, key)
		}
	}
	return waves
}

func (c *cluster) labelsOfWaves(secret *corev1.Secret) []string {
	return slices.Concat(removal.LabelsByWave(c.FleetCluster.Spec.Waves, secret)...)
}

// writtenLabels returns the keys that Argo CD has been given, and that no drain has taken off since.
// A cluster that had no waves has been given all that are declared.
func (c *cluster) writtenLabels(declared []string) sets.Set[string] {
	switch {
	case c.hasRecord():
		return sets.KeySet(c.original.Origins().Labels()).Delete(c.drainedLabels()...)
	case !c.wasRegistered():
		return nil
	case c.FleetCluster.Status.Waves == nil:
		return sets.New(declared...)
	default:
		return sets.New(c.lastWaves().Written...)
	}
}

// hasRecord is false if the FleetCluster has no Secret, or Argo CD has wiped its annotations.
func (c *cluster) hasRecord() bool {
	return c.own != nil && c.original.Record().Secret != ""
}

// writtenAfter returns what status keeps of them once a decision has left a Secret, which can be nil.
func (c *cluster) writtenAfter(secret *corev1.Secret) []string {
	if !clustersecret.IsCluster(secret) || clustersecret.RecordOf(secret).Secret == "" {
		return c.lastWaves().Written
	}
	isOff := func(key string) bool { return !metav1.HasLabel(secret.ObjectMeta, key) }
	return withinWaveLimit(slices.DeleteFunc(c.labelsOfWaves(secret), isOff))
}

func withinWaveLimit(keys []string) []string {
	const limitOfTheCRD = 4096
	return keys[:min(len(keys), limitOfTheCRD)]
}
