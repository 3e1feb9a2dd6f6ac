package registration

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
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

// prediction is what a change to our Secret does.
type prediction struct {
	effects []impact.SetEffect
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
	fleet := impact.Fleet{ArgoCD: d.fleet.ArgoCD, Sets: d.fleet.Sets, Clusters: impact.IndexClusters(d.fleet.Clusters)}
	p.effects = fleet.Judge(before, after)
	return p
}
