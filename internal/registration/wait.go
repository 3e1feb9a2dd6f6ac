package registration

import (
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// When a cluster Secret goes, Argo CD deletes the Applications generated for it. While the cluster is unknown it
// cannot touch their workloads; if the cluster comes back before the Applications are gone, it deletes those too.

// absence is a name or a server that Argo CD does not have, or is about to lose.
type absence struct {
	destination applications.Destination
	// mayHaveLeft is false if Argo CD has most likely never had it.
	mayHaveLeft bool
	// since is when the wait for its Applications began.
	since time.Time
}

// waitToRegister holds a name or a server that Argo CD does not have now, if its return could cost workloads.
// It asks before every registration, as the Secret that went may have been anyone's, and gone before we started.
func (c *cluster) waitToRegister(f *Findings, part Part, entering applications.Destination) bool {
	if entering == (applications.Destination{}) {
		return false
	}
	a := absence{destination: entering, mayHaveLeft: c.mayHaveLeft(entering), since: c.waitStart()}
	return c.waitForApplications(f, a, v1alpha1.WaitStepRegister, Hold{Part: part, Reason: v1alpha1.ReasonWaitingToRegister})
}

// waitToRemoveFinalizer holds a deletion while a FleetCluster that is applied right after it could cost workloads.
func (c *cluster) waitToRemoveFinalizer(f *Findings, a absence) bool {
	return c.waitForApplications(f, a, v1alpha1.WaitStepRemoveFinalizer, Hold{Part: PartExistence, Reason: v1alpha1.ReasonDeleting})
}

// waitForApplications adds a hold of that part and reason, and returns true, while an Application could take its workloads along.
func (c *cluster) waitForApplications(f *Findings, a absence, step v1alpha1.WaitStep, hold Hold) bool {
	why := c.whyWait(a)
	if why == "" {
		return false
	}
	if !a.mayHaveLeft && problem.IsTransient(c.Applications.Err) {
		// A wait in status would show that the cluster has been in Argo CD, and nothing does yet.
		f.hold(hold.Part, problem.New(hold.Reason, "%s", why))
		return true
	}
	f.WaitingSince = a.since
	subject := a.destination.Name + " " + a.destination.Server
	return c.holdUntilApproved(f, hold.Part, hold.Reason, c.forApplications(step, subject, a.since, why))
}

// endWait forgets when an approved wait began, once the declared server is written. No sooner: its ID comes from that time.
func (c *cluster) endWait(f *Findings, written *corev1.Secret) {
	arrived := c.Inputs.ConnectionErr != nil || clustersecret.Server(written) == c.Inputs.Connection.Server
	if arrived && !f.HeldBy(v1alpha1.ReasonWaitingToRegister) {
		f.WaitingSince = time.Time{}
	}
}

// waitStart goes on with the wait in status, unless that was for a move and the cluster has left Argo CD since.
func (c *cluster) waitStart() time.Time {
	status := c.FleetCluster.Status
	justLeft := !clustersecret.IsCluster(c.own) && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionRegistered)
	if status.WaitingSince == nil || justLeft || status.WaitingSince.After(c.Now) {
		return c.Now
	}
	return status.WaitingSince.Time
}

// whyWait is empty if nothing can be lost.
func (c *cluster) whyWait(a absence) string {
	const waiting = "waiting for Argo CD to remove the Applications that it generated for this cluster"
	view := c.Applications
	if errors.Is(view.Err, applications.ErrPending) {
		return waiting
	}
	if view.Err != nil {
		return fmt.Sprintf("%s (%v); that is retried", waiting, view.Err)
	}

	var reasons []string
	going, deleting := c.goingWithWorkloads(a)
	overdue := !c.Now.Before(a.since.Add(c.rules.ApplicationWait))
	if overdue && len(deleting) > 0 {
		reasons = append(reasons, fmt.Sprintf("Argo CD is stuck deleting %s, and would delete their workloads if the cluster came back; "+
			"terminate their running syncs, or remove their finalizers", problem.Names(deleting)))
	} else if len(going) > 0 {
		reasons = append(reasons, fmt.Sprintf("%s (%s), as it would delete their workloads if the cluster came back first",
			waiting, problem.Names(going)))
	}
	if view.Hidden != nil && a.mayHaveLeft {
		reasons = append(reasons, fmt.Sprintf("cannot tell whether Argo CD is still removing Applications of this cluster: %v", view.Hidden))
	}
	return strings.Join(reasons, "; ")
}

// goingWithWorkloads returns the Applications that may be deleted because the cluster left, and that would delete their
// workloads if it were back; and those of them whose deletion has begun.
func (c *cluster) goingWithWorkloads(a absence) (going, deleting []string) {
	for _, app := range c.targeting(a.destination) {
		mayHaveWorkloads := a.mayHaveLeft || app.EverValid || app.Deleting
		if !app.Uninstalls || !mayHaveWorkloads || c.keptKnownBy(app) != nil {
			continue
		}
		// A set that goes during a wait may have gone with a generated parent. One that went before is someone's own doing.
		lostItsSet := app.Ownerless && c.FleetCluster.Status.WaitingSince != nil
		if lostItsSet || app.MayGoWithCluster(c.Applications.ArgoCD) {
			going = append(going, app.Name)
		}
		if app.Deleting {
			deleting = append(deleting, app.Name)
		}
	}
	return going, deleting
}
