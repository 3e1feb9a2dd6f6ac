package plan

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/nearmiss"
	"fleetcluster.dev/fleetcluster/internal/cli/plan/report"
	"fleetcluster.dev/fleetcluster/internal/guard/removal"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Each cluster's waves are judged on their own, and several times over. So a plan bounds the clusters times the ApplicationSets.
const maxSetsJudgedForWaves = 10_000

// wavedChange is a change of a cluster with spec.waves.
type wavedChange struct {
	plannedChange
	after   *corev1.Secret
	request removal.Waves
	// drained are the keys of all the labels that a drain takes off.
	drained []string
}

// planWaves tells in which order each cluster with spec.waves gets its labels, or loses them to a drain.
func (r *run) planWaves(ctx context.Context) error {
	for _, argo := range r.argoCDs {
		changes := argo.wavedChanges()
		findWaveNearMisses(changes)
		changes = slices.DeleteFunc(changes, func(c wavedChange) bool { return !c.hasOrder() })
		if len(changes) == 0 {
			continue
		}
		fleet, err := r.fleetOf(ctx, argo)
		if err != nil {
			return err
		}
		if len(changes)*len(fleet.Sets) > maxSetsJudgedForWaves {
			r.reportNote("the waves of %d clusters are shown without their Applications, and as if each label could be held back; "+
				"to see those, change fewer at a time", len(changes))
			fleet.Sets = nil
		}
		// These judgements are shown, so no Application may be named after a hidden value.
		_, clusters := argo.clustersToEvaluate(r.credentials)
		fleet.Clusters = impact.IndexClusters(clusters)
		for _, change := range changes {
			hidden := argo.hiddenAnnotations(r.credentials, change.secret)
			fleet.AsGenerated = func(secret *corev1.Secret) *corev1.Secret { return withOpaqueValues(secret, hidden) }
			if len(change.drained) > 0 {
				change.result.Drain = change.drainSteps(fleet)
			} else {
				change.result.Waves = change.waves(fleet)
			}
		}
	}
	return nil
}

func (a *argoCD) wavedChanges() []wavedChange {
	var found []wavedChange
	for _, change := range a.changes {
		after := a.after[change.secret]
		if len(change.observed.FleetCluster.Spec.Waves) == 0 || after == nil || !change.result.IsAffected() {
			continue
		}
		waved := wavedChange{plannedChange: change, after: after, request: change.operator.Rules.Waves(change.observed, after)}
		waved.drained = slices.DeleteFunc(clustersecret.DrainedLabels(after), func(key string) bool { return !waved.has(key) })
		found = append(found, waved)
	}
	return found
}

// has reports whether Argo CD has a label before the change.
func (c wavedChange) has(key string) bool {
	return c.observed.Current != nil && metav1.HasLabel(c.observed.Current.ObjectMeta, key)
}

// hasOrder reports whether the waves may decide when it gets or loses some label. New values can be in order only if several waves have one.
func (c wavedChange) hasOrder() bool {
	changed := sets.New(c.request.Changed...)
	byWave := removal.LabelsByWave(c.request.Waves, c.after)
	changedWaves := slices.DeleteFunc(byWave, func(labels []string) bool { return !changed.HasAny(labels...) })
	return len(c.request.Unwritten)+len(c.drained) > 0 || len(changedWaves) > 1
}

func findWaveNearMisses(changes []wavedChange) {
	globs := nearmiss.Globs{}
	for _, change := range changes {
		if !change.observed.Deleting() {
			keys := slices.Sorted(maps.Keys(clustersecret.OriginsOf(change.after).Labels()))
			change.result.WaveNearMisses = globs.Of(change.observed.FleetCluster.Spec.Waves, keys)
		}
	}
}

func (c wavedChange) waves(fleet removal.Fleet) []report.Wave {
	request := c.request
	if len(fleet.Sets) == 0 {
		request.Changed = nil // Only the sets can tell that an old value was as good as none.
	}
	added := sets.New(request.NewLabels(fleet)...)
	if len(added) == 0 {
		return nil
	}
	var waves []report.Wave
	waiting := added
	for _, judged := range request.Judge(fleet) {
		own := sets.New(judged.Labels...)
		heldBack := sets.New(judged.HeldBack...)
		waves = append(waves, report.Wave{
			Labels:           judged.Labels,
			Added:            sets.List(own.Intersection(added)),
			Early:            sets.List(waiting.Difference(own).Difference(heldBack)),
			WaveApplications: c.applicationsOf(judged),
		})
		waiting = heldBack
	}
	return waves
}

// applicationsOf leaves out the live ones of a set that is not evaluated, whose names may hold a hidden value.
func (c wavedChange) applicationsOf(wave removal.Wave) report.WaveApplications {
	var shown report.WaveApplications
	for _, application := range wave.Applications {
		if !slices.Contains(wave.Unevaluated, application.Set) {
			shown.Applications = append(shown.Applications, application.Name)
		}
	}
	for _, set := range wave.Unevaluated {
		shown.UnevaluatedSets = append(shown.UnevaluatedSets, c.nameOf(set))
	}
	return shown
}

func (c wavedChange) nameOf(set applications.Ref) string {
	return strings.TrimPrefix(set.Namespace+"/"+set.Name, c.after.Namespace+"/")
}

// noteHeldBack is for a hub. What a snapshot shows as held back is taken to have come since.
func (r *run) noteHeldBack(result *report.Cluster, live *v1alpha1.FleetCluster) {
	if keys := heldBackIn(live); r.tree == nil && len(keys) > 0 {
		addClause(&result.Note, "this plan starts from Argo CD as it is now, while waves still hold back "+problem.Names(keys))
	}
}

func heldBackIn(fc *v1alpha1.FleetCluster) []string {
	if fc.Status.Waves == nil {
		return nil
	}
	return fc.Status.Waves.HeldBack
}
