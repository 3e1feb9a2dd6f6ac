// Package removal judges whether a change to a cluster Secret takes something from Applications or updates them, which
// labels a drain can take off, and which Applications a wave makes. It knows no client and no clock.
//
// Judging can take long, so a decision only asks for it with a Request, and reads the answer from Judgements.
package removal

import (
	"cmp"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// Fleet is what could be seen of one Argo CD. The zero value has no ApplicationSet.
type Fleet struct {
	applications.SetsView
	Clusters impact.Clusters
	// ClustersVersion moves whenever Clusters, which can be a live view, changes in more than a credential.
	ClustersVersion int64
	// AsGenerated, if set, returns a changing Secret as the sets are to get it. A plan does not know all of its values.
	AsGenerated func(*corev1.Secret) *corev1.Secret
}

func (f Fleet) effects(before, after *corev1.Secret) []impact.SetEffect {
	if len(f.Sets) == 0 {
		return nil
	}
	if f.AsGenerated != nil {
		before = f.AsGenerated(before)
		after = f.AsGenerated(after)
	}
	return impact.Fleet{ArgoCD: f.ArgoCD, Sets: f.Sets, Clusters: f.Clusters}.Judge(before, after)
}

// Request is a Change, a Drain, Waves or Updates.
type Request interface {
	judge(Fleet, *Judgements)
}

// Judgements are the answers to the requests about one cluster. The zero value has none.
type Judgements struct {
	// ArgoCD, Err and Hidden are as in the Fleet that was asked.
	ArgoCD      generate.ArgoCD
	Err, Hidden error

	changes []ChangeJudgement
	drains  []drainJudgement
	waves   []wavesJudgement
	updates []updatesJudgement
}

// With returns the judgements, and one more.
func (j Judgements) With(fleet Fleet, request Request) Judgements {
	more := Judgements{
		ArgoCD:  fleet.ArgoCD,
		Err:     fleet.Err,
		Hidden:  fleet.Hidden,
		changes: slices.Clip(j.changes),
		drains:  slices.Clip(j.drains),
		waves:   slices.Clip(j.waves),
		updates: slices.Clip(j.updates),
	}
	request.judge(fleet, &more)
	return more
}

// Unseen is why some ApplicationSets may have been missed, or nil.
func (j Judgements) Unseen() error {
	return cmp.Or(j.Err, j.Hidden)
}

// StillHold reports whether judgements that were made of a fleet then are right for that fleet as it is now.
func (j Judgements) StillHold(then, now Fleet) bool {
	sameSight := (then.Err == nil) == (now.Err == nil) && (then.Hidden == nil) == (now.Hidden == nil)
	if !sameSight || !reflect.DeepEqual(then.ArgoCD, now.ArgoCD) {
		return false
	}
	affected := sets.New[*generate.Set]()
	for _, judgement := range j.changes {
		for _, effect := range judgement.Effects {
			affected.Insert(effect.Set.Set)
		}
	}
	unevaluated := sets.New[applications.Ref]()
	for _, judgement := range j.waves {
		for _, wave := range judgement.waves {
			unevaluated.Insert(wave.Unevaluated...)
		}
	}
	// The Applications of a busy fleet never stand still, so only those count that a judgement rests on.
	return slices.EqualFunc(then.Sets, now.Sets, func(was, is impact.LiveSet) bool {
		sameApplications := was.Applications == is.Applications || !affected.Has(was.Set) && !unevaluated.Has(RefOf(was))
		sameClusters := then.ClustersVersion == now.ClustersVersion || !was.CouplesClusters()
		return was.Set == is.Set && sameApplications && sameClusters
	})
}

// lookAlike reports whether generators see the same in two Secrets. So a judgement outlasts a rotation.
func lookAlike(a, b *corev1.Secret) bool {
	if a == nil || b == nil {
		return a == b
	}
	return len(clustersecret.Changes(a, b).SeenByGenerators()) == 0
}
