package registration

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
)

// setsPoll is how often ApplicationSets are looked at while some cannot be watched.
const setsPoll = 5 * time.Second

// Fleet is all of one Argo CD that decides what a change to a cluster does.
type Fleet struct {
	applications.SetsView
	Clusters []*corev1.Secret
	// byName is filled on first use.
	byName map[string]*corev1.Secret
}

// setEffect is what a change to our Secret does to one ApplicationSet.
type setEffect struct {
	set applications.LiveSet
	appset.Effect
}

// prediction is what a change to our Secret does.
type prediction struct {
	effects []setEffect
	// unseen is why some sets may be missing from effects.
	unseen error
}

// predict compares two versions of our Secret, of which one can be nil.
func (d *decider) predict(before, after *corev1.Secret) prediction {
	if d.fleet == nil {
		d.fleet = new(d.Fleet())
	}
	if d.fleet.Err != nil || d.fleet.Hidden != nil {
		d.Recheck(d.Now.Add(setsPoll), d.Now)
	}
	p := prediction{unseen: cmp.Or(d.fleet.Err, d.fleet.Hidden)}
	others := slices.Clip(slices.DeleteFunc(slices.Clone(d.fleet.Clusters), func(secret *corev1.Secret) bool { return secret.Name == cmp.Or(before, after).Name }))
	comparison := appset.Compare(appset.Change{
		ArgoCD: d.fleet.ArgoCD, Before: appset.State{Clusters: append(others, before)}, After: appset.State{Clusters: append(others, after)},
	})
	for _, set := range d.fleet.Sets {
		if effect := comparison.Of(set.Set, set.Set, set.Applications); !effect.IsZero() {
			p.effects = append(p.effects, setEffect{set, effect})
		}
	}
	return p
}
