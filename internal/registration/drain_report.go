package registration

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// reportDrain sets the Drained condition for the Secret as it will be.
func (d *decider) reportDrain(secret *corev1.Secret) {
	if !d.wantsDrain() || d.Fleet == nil || !clustersecret.IsCluster(secret) {
		return
	}
	d.Drained = &metav1.Condition{Type: v1alpha1.ConditionDrained, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonDraining}
	if !d.draining() || d.drainHeld {
		d.Drained.Message = "the labels have not been taken off yet; see the Ready condition"
		return
	}
	p := d.predict(undrained(secret), secret)
	if err := cmp.Or(d.fleet.Err, d.Applications.Err); err != nil {
		d.reportUnseenDrain(err)
		return
	}

	going, doubtful, staying := d.sortApplications(p, secret)
	if p.unseen != nil {
		doubtful = append(doubtful, fmt.Sprintf("perhaps some that cannot be seen (%v)", p.unseen))
	}
	if len(doubtful) > 0 && d.waitForDoubtful(doubtful) {
		going = append(going, doubtful...)
	} else {
		staying = append(staying, doubtful...)
	}
	d.Drained.Message = "waiting for Argo CD to remove " + problem.Names(going)
	if len(going) == 0 {
		d.Drained.Status, d.Drained.Reason = metav1.ConditionTrue, v1alpha1.ReasonDrained
		d.Drained.Message = "the Applications that were generated for the labels have gone"
	}
	if len(staying) > 0 {
		d.Drained.Message += "; these stay: " + problem.Names(staying)
	}
	if needed := slices.DeleteFunc(slices.Collect(maps.Keys(clustersecret.OriginsOf(secret).Labels())), func(key string) bool {
		_, stays := secret.Labels[key]
		return !stays || d.keepsLabel(key)
	}); len(needed) > 0 {
		d.Drained.Message += "; these labels stay, as an ApplicationSet would add or alter an Application, or break, without them: " + problem.Names(needed)
	}
	if len(going) > 0 {
		d.pollApplications()
	}
}

// reportUnseenDrain is for a drain while no Application can be seen. No approval completes one that has taken no label off.
func (d *decider) reportUnseenDrain(err error) {
	d.Drained.Message = fmt.Sprintf("cannot tell whether the Applications have gone: %v", err)
	d.pollApplications()
	switch {
	case errors.Is(err, applications.ErrPending):
	case len(clustersecret.RecordOf(d.Secret).Drained) == 0:
		d.Hold(PartNone, fmt.Errorf("the drain cannot begin: %w", err))
	case !d.waitForDoubtful([]string{fmt.Sprintf("any Application, as none can be seen (%v)", err)}):
		d.Drained.Status, d.Drained.Reason = metav1.ConditionTrue, v1alpha1.ReasonDrained
	}
}

// sortApplications returns the live Applications that a drain removes, those that it may, and the others on the cluster.
// The last two come with why they are still there.
func (d *decider) sortApplications(p prediction, secret *corev1.Secret) (going, doubtful, staying []string) {
	why := map[string]string{}
	// leaving has the sets that drop an Application, and unsure those of which that is not known.
	leaving, unsure := map[*generate.Set]bool{}, map[*generate.Set]bool{}
	for _, e := range p.effects {
		unsure[e.Set.Set] = len(e.Unknown) > 0
		for _, change := range e.Applications {
			name := change.Name
			if e.Set.Namespace != secret.Namespace {
				name = e.Set.Namespace + "/" + name
			}
			isLive := e.Set.Owns(change.Name)
			if change.Action == impact.Deleted && isLive && change.Goes {
				going, leaving[e.Set.Set] = append(going, name), true
			} else if change.Action == impact.Deleted {
				why[name] = change.Spared
			}
		}
	}
	for _, app := range d.targeting(applications.Destination{Name: clustersecret.Name(secret), Server: clustersecret.Server(secret)}) {
		isUnsure := app.Unknown || slices.ContainsFunc(app.Sets, func(set *generate.Set) bool { return unsure[set] })
		// Its label may have left the spec too, and is then in no prediction.
		unselected := why[app.Name] == "" && len(app.Sets) > 0 && !app.GeneratedFor(secret.Labels)
		leavesWithParent := app.Child && slices.ContainsFunc(app.Sets, func(set *generate.Set) bool { return leaving[set] })
		described := fmt.Sprintf("%s (%s)", app.Name, cmp.Or(why[app.Name], whyItStays(app, isUnsure, unselected)))
		switch {
		case slices.Contains(going, app.Name):
		case app.Deleting, leavesWithParent:
			going = append(going, app.Name)
		case (isUnsure || unselected) && app.MayGoWithCluster(d.fleet.ArgoCD):
			doubtful = append(doubtful, described)
		default:
			staying = append(staying, described)
		}
	}
	return going, doubtful, staying
}

func whyItStays(app applications.Targeting, unsure, unselected bool) string {
	switch {
	case unsure:
		return "its ApplicationSet cannot be evaluated, and has not removed it"
	case unselected:
		return "its ApplicationSet does not select the cluster, but has not removed it"
	case len(app.Sets) > 0:
		return "its ApplicationSet still selects the cluster"
	default:
		return "it is not generated from the cluster's labels"
	}
}

// waitForDoubtful reports whether the drain goes on waiting for Applications of which it cannot tell whether they go.
func (d *decider) waitForDoubtful(doubtful []string) bool {
	risky := riskyStep{
		step: v1alpha1.WaitStepFinishDrain, since: clustersecret.RecordOf(d.Secret).DrainedAt,
		why: "the drain cannot tell whether Argo CD will remove " + problem.Names(doubtful),
	}
	last := meta.FindStatusCondition(d.FleetCluster.Status.Conditions, v1alpha1.ConditionDrained)
	sameStage := last != nil && maps.Equal(d.Secret.Labels, cmp.Or(d.Current, d.Secret).Labels)
	switch {
	case sameStage && last.Status == metav1.ConditionTrue:
		return false // It has ended, and its approval may have been replaced since.
	case risky.since.IsZero() && sameStage: // There was no label to take off.
		risky.since = last.LastTransitionTime.Time
	case risky.since.IsZero():
		risky.since = d.Now
	}
	state := d.await(risky)
	if state == waitStalled {
		d.Hold(PartNone, problem.New(v1alpha1.ReasonDraining, "%s; to take the drain for complete, run %s", risky.why, d.approveCommand()))
	}
	return state != waitApproved
}
