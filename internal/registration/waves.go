package registration

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/guard/rollout"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// wavesResult is the result of the fourth step.
type wavesResult struct {
	// draft lacks the labels that are held back. It is nil for a new cluster while it is not known which those are.
	draft *corev1.Secret
	// uncertain is whether that is not known. Then no label or annotation changes.
	uncertain bool
	// status and condition are nil without spec.waves.
	status    *v1alpha1.WavesStatus
	condition *metav1.Condition
}

// holdBackWaves keeps off the draft each new label whose earlier waves are not well yet.
// inputsAreFaulty is whether the draft may lack labels that are declared.
func (c *cluster) holdBackWaves(f *Findings, desired *corev1.Secret, inputsAreFaulty bool) wavesResult {
	spec := c.FleetCluster.Spec.Waves
	if len(spec) == 0 || c.preview {
		return wavesResult{draft: desired}
	}
	last := c.lastWaves()
	due := c.withoutQueuedUpdates(desired)
	labels := c.labelsOfWaves(due)
	request := c.wavesOf(due)
	unwritten := request.Unwritten
	digest := wavesDigest(spec, labels, due)
	switch {
	case c.draining():
		stillHeld := slices.DeleteFunc(slices.Clone(unwritten), func(key string) bool { return !slices.Contains(last.HeldBack, key) })
		return c.heldBack(desired, stillHeld, workloadsNotReady(v1alpha1.ReasonDraining, "the cluster is being drained"))
	case last.ReadyFor == digest && len(unwritten) == 0 && clustersecret.IsCluster(c.own):
		return wavesComplete(desired, digest, c.lastWavesMessage())
	}

	waves, judged := c.judgeWaves(f, request)
	if !judged || c.Judgements.Err != nil || c.StatusesErr != nil {
		return c.whileWavesAreUnknown(f, desired, unwritten)
	}
	for i, wave := range waves {
		if lacking := c.lacking(f, wave, due); lacking != "" {
			message := fmt.Sprintf("wave %d of %d waits for %s", i+1, len(waves), lacking)
			result := c.heldBack(desired, wave.HeldBack, workloadsNotReady(v1alpha1.ReasonWaitingForWave, message))
			if sets.New(wave.Labels...).HasAny(unwritten...) {
				c.recordSeen(clustersecret.Edit(result.draft), wave)
			}
			if inputsAreFaulty {
				result.status.HeldBack = withinWaveLimit(sets.List(sets.New(wave.HeldBack...).Insert(last.HeldBack...)))
			}
			return result
		}
	}

	switch {
	case inputsAreFaulty && len(last.HeldBack) > 0:
		result := c.heldBack(desired, nil, workloadsNotReady(v1alpha1.ReasonWaitingForWave,
			"the labels of later waves cannot be read; see the Ready condition"))
		result.status.HeldBack = last.HeldBack
		return result
	case !c.hasLabels(labels, due):
		return c.heldBack(desired, nil, workloadsNotReady(v1alpha1.ReasonWaitingForWave, "waiting for the waves' labels to be written"))
	default:
		return wavesComplete(desired, digest, describeComplete(waves))
	}
}

// withoutQueuedUpdates gives a draft the present values of the keys that wait behind other clusters, as no wave waits for a rollout.
// A key that is new stays, since its wave has yet to come up.
func (c *cluster) withoutQueuedUpdates(desired *corev1.Secret) *corev1.Secret {
	queued := sets.New[string]()
	for _, standing := range c.Rollouts {
		if standing.Change != "" && standing.Turn == rollout.NoTurn && !standing.Gathering {
			queued.Insert(standing.Change)
		}
	}
	if len(queued) == 0 || c.own == nil {
		return desired
	}
	kept := clustersecret.Changes(c.own, desired).OfKeys().Where(func(change clustersecret.Change) bool {
		return slices.ContainsFunc(c.FleetCluster.Status.WaitingKeys, func(key v1alpha1.WaitingKey) bool {
			return queued.Has(key.Change) && !key.Added && key.Key == change.Key && fieldOf(key) == change.Field
		})
	})
	return clustersecret.Keep(c.own, desired, kept)
}

func (c *cluster) lastWaves() v1alpha1.WavesStatus {
	if last := c.FleetCluster.Status.Waves; last != nil {
		return *last
	}
	return v1alpha1.WavesStatus{}
}

// hasLabels reports whether Argo CD has some labels as they are desired.
func (c *cluster) hasLabels(keys []string, desired *corev1.Secret) bool {
	return clustersecret.IsCluster(c.Current) && len(clustersecret.Changes(c.Current, desired).OfLabels(keys)) == 0
}

func wavesDigest(waves []v1alpha1.Wave, keys []string, secret *corev1.Secret) string {
	facts := fmt.Appendf(nil, "%q", waves)
	for _, key := range keys {
		facts = fmt.Appendf(facts, " %q %q", key, secret.Labels[key])
	}
	return digestOf(facts)
}

// heldBack returns the result in which some unwritten labels stay off.
func (c *cluster) heldBack(desired *corev1.Secret, keys []string, condition *metav1.Condition) wavesResult {
	before := c.Current
	if c.own == nil {
		before = &corev1.Secret{}
	}
	isNew := c.lastWaves().New || c.phase == PhaseNew && c.Current == nil
	return wavesResult{
		draft:     clustersecret.Keep(before, desired, clustersecret.Changes(before, desired).OfLabels(keys)),
		status:    &v1alpha1.WavesStatus{HeldBack: withinWaveLimit(slices.Sorted(slices.Values(keys))), New: isNew},
		condition: condition,
	}
}

// whileWavesAreUnknown lets no key change beside an unwritten label, as that label may be taking its place.
func (c *cluster) whileWavesAreUnknown(f *Findings, desired *corev1.Secret, unwritten []string) wavesResult {
	why := "evaluating the ApplicationSets, to see which labels the waves hold back"
	if err := c.unseenSets(); err != nil {
		why = fmt.Sprintf("cannot tell which labels the waves hold back: %v; that is retried", err)
	}
	result := c.heldBack(desired, unwritten, c.unknownWavesCondition())
	if len(unwritten) == 0 {
		return result
	}
	result.uncertain = true
	if c.phase == PhaseNew {
		f.hold(PartExistence, problem.New(v1alpha1.ReasonWaitingToRegister, "%s", why))
		result.draft = nil
		return result
	}
	before := c.lastWritten(result.draft)
	if others := clustersecret.Changes(before, result.draft).OfKeys(); len(others) > 0 {
		f.hold(PartMetadata, problem.New(v1alpha1.ReasonRemovalPending, "%s", why))
		result.draft = clustersecret.Keep(before, result.draft, others)
	}
	return result
}
