package registration

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// When a cluster Secret goes, Argo CD deletes the Applications generated for it. While the cluster is unknown it
// cannot touch their workloads; if the cluster comes back before the Applications are gone, it deletes those too.

const (
	// applicationPoll is how often Applications are looked at while some cannot be watched.
	applicationPoll = time.Second
	// listPoll is long, as the end of a list wakes all that wait for it. It is also for a wait that has stalled.
	listPoll = 15 * time.Second
)

// Destinations returns the names and servers that are about to enter or leave Argo CD, or are drained or reached anew, and whether one that enters may
// have left it before. Only their Applications bear on the decision.
func (o Observation) Destinations() (clusters []applications.Destination, returning bool) {
	if o.CurrentErr != nil {
		return nil, false
	}
	if o.Deleting() {
		leaving := o.leaving()
		returning = o.deletionPolicy() != v1alpha1.DeletionPolicyOrphan
		if returning && leaving.Server != "" {
			clusters = append(clusters, leaving)
		}
	}
	if own := o.Own(); own != nil && !o.Deleting() && (o.wantsDrain() || o.offersNewEndpoint()) {
		clusters = append(clusters, o.leaving())
	}
	var servers []string
	if o.Inputs.ConnectionErr == nil {
		servers = append(servers, o.Inputs.Connection.Server)
	}
	if own := o.Own(); own != nil {
		servers = append(servers, clustersecret.Server(own))
	}
	for _, server := range servers {
		if entering := o.entering(nameFor(o.FleetCluster, o.Inputs, o.Current), server); entering != (applications.Destination{}) && (!o.Deleting() || returning) {
			clusters, returning = append(clusters, entering), returning || o.mayHaveLeft(entering)
		}
	}
	return clusters, returning
}

func (o Observation) offersNewEndpoint() bool {
	return o.Inputs.ConnectionErr == nil && !sameEndpoint(TargetOf(o.Own()).Connection, o.Inputs.Connection)
}

// entering returns those of a name and a server that Argo CD does not know by the current Secret.
func (o Observation) entering(name, server string) applications.Destination {
	cluster := applications.Destination{Name: name, Server: server}
	if server == connection.InClusterServer {
		return applications.Destination{} // Argo CD's own cluster is never unknown to it, so waiting protects nothing.
	}
	if clustersecret.IsCluster(o.Current) && name == clustersecret.Name(o.Current) {
		cluster.Name = ""
	}
	if clustersecret.IsCluster(o.Current) && server == clustersecret.Server(o.Current) {
		cluster.Server = ""
	}
	return cluster
}

// leaving returns the cluster that a deletion takes, or has taken, from Argo CD.
func (o Observation) leaving() applications.Destination {
	if own := o.Own(); own != nil {
		return applications.Destination{Name: clustersecret.Name(own), Server: clustersecret.Server(own)}
	}
	return applications.Destination{Name: o.FleetCluster.Status.Name, Server: o.FleetCluster.Status.Server}
}

// mayHaveLeft is false for a cluster that, for all we have seen, Argo CD has never had.
func (o Observation) mayHaveLeft(cluster applications.Destination) bool {
	status := o.FleetCluster.Status
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	return o.ServerSeen || status.WaitingSince != nil || ready != nil && ready.Reason == v1alpha1.ReasonConflict ||
		cluster.Name != "" && (o.Own() != nil || status.ArgoCDSecretRef != nil)
}

// waitToRegister holds a name or a server that Argo CD does not have now, if its return could cost workloads.
// It asks before every registration, as the Secret that went may have been anyone's, and gone before we started.
func (d *decider) waitToRegister(part Part, name, server string) bool {
	cluster := d.entering(name, server)
	if cluster == (applications.Destination{}) {
		return false
	}
	d.waitedFor = cluster
	return d.wait(part, v1alpha1.WaitStepRegister, cluster, d.mayHaveLeft(cluster))
}

// waitToRemoveFinalizer holds a deletion while a FleetCluster that is applied right after it could cost workloads.
func (d *decider) waitToRemoveFinalizer(cluster applications.Destination, mayHaveLeft bool) bool {
	return d.wait(PartExistence, v1alpha1.WaitStepRemoveFinalizer, cluster, mayHaveLeft)
}

// wait adds a hold, and returns true, while an Application of a cluster could take its workloads along.
func (d *decider) wait(part Part, step v1alpha1.WaitStep, cluster applications.Destination, mayHaveLeft bool) bool {
	why := d.whyWait(cluster, mayHaveLeft)
	if why == "" {
		return false
	}
	reason := v1alpha1.ReasonWaitingToRegister
	if step == v1alpha1.WaitStepRemoveFinalizer {
		reason = v1alpha1.ReasonDeleting
	}
	d.pollApplications()
	if !mayHaveLeft && problem.IsTransient(d.Applications.Err) {
		// A wait in status would show that the cluster has been in Argo CD, and nothing does yet.
		d.Hold(part, problem.New(reason, "%s", why))
		return true
	}
	d.WaitingSince = d.waitStart()
	return d.holdUntilApproved(part, reason, riskyStep{step: step, subject: cluster.Name + " " + cluster.Server, since: d.WaitingSince, why: why})
}

// whyWait is empty if nothing can be lost.
func (d *decider) whyWait(cluster applications.Destination, mayHaveLeft bool) string {
	const waiting = "waiting for Argo CD to remove the Applications that it generated for this cluster"
	view := d.Applications
	if errors.Is(view.Err, applications.ErrPending) {
		return waiting
	} else if view.Err != nil {
		return fmt.Sprintf("%s (%v); that is retried", waiting, view.Err)
	}

	var reasons []string
	going, deleting := d.goingWithWorkloads(cluster, mayHaveLeft)
	overdue := !d.Now.Before(d.waitStart().Add(d.ApplicationWait))
	if overdue && len(deleting) > 0 {
		reasons = append(reasons, fmt.Sprintf("Argo CD is stuck deleting %s, and would delete their workloads if the cluster came back; "+
			"terminate their running syncs, or remove their finalizers", problem.Names(deleting)))
	} else if len(going) > 0 {
		reasons = append(reasons, fmt.Sprintf("%s (%s), as it would delete their workloads if the cluster came back first", waiting, problem.Names(going)))
	}
	if view.Hidden != nil && mayHaveLeft {
		reasons = append(reasons, fmt.Sprintf("cannot tell whether Argo CD is still removing Applications of this cluster: %v", view.Hidden))
	}
	return strings.Join(reasons, "; ")
}

// goingWithWorkloads returns the Applications that may be deleted because the cluster left, and that would delete their
// workloads if it were back; and those of them whose deletion has begun.
func (d *decider) goingWithWorkloads(cluster applications.Destination, mayHaveLeft bool) (going, deleting []string) {
	for _, app := range d.targeting(cluster) {
		if !app.Uninstalls || !mayHaveLeft && !app.EverValid && !app.Deleting || d.keptKnownBy(app) != nil {
			continue
		}
		// A set that goes during a wait may have gone with a generated parent. One that went before is someone's own doing.
		lostItsSet := app.Ownerless && d.FleetCluster.Status.WaitingSince != nil
		if lostItsSet || app.MayGoWithCluster(d.Applications.ArgoCD) {
			going = append(going, app.Name)
		}
		if app.Deleting {
			deleting = append(deleting, app.Name)
		}
	}
	return going, deleting
}

func (o Observation) targeting(cluster applications.Destination) []applications.Targeting {
	return slices.DeleteFunc(slices.Clone(o.Applications.Targeting), func(app applications.Targeting) bool {
		return !app.Destination.Overlaps(cluster)
	})
}

// waitStart goes on with the wait in status, unless that was for a move and the cluster has left Argo CD since.
func (d *decider) waitStart() time.Time {
	status := d.FleetCluster.Status
	justLeft := d.Action == ActionDelete || !clustersecret.IsCluster(d.Own()) && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionRegistered)
	if status.WaitingSince == nil || justLeft || status.WaitingSince.After(d.Now) {
		return d.Now
	}
	return status.WaitingSince.Time
}

func (d *decider) pollApplications() {
	if view := d.Applications; view.AwaitsList || d.FleetCluster.Status.NeedsApproval() && (view.Err != nil || view.Hidden != nil) {
		d.Recheck(d.Now.Add(listPoll), d.Now)
	} else if view.Err != nil || view.Hidden != nil {
		d.Recheck(d.Now.Add(applicationPoll), d.Now)
	}
}
