package registration

import (
	"fmt"
	"slices"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Each function here adds a hold, and returns true, while one thing keeps a deletion from going on.

// holdWhileInUse holds the Secret while an Application needs it, other than those that exist only because of it.
func (c *cluster) holdWhileInUse(f *Findings) bool {
	const wayOut = "or set deletionPolicy: Delete"
	if !clustersecret.IsCluster(c.own) {
		return false
	}
	var users []string
	for _, app := range c.targeting(c.leaving()) {
		if !app.GeneratedFor(c.own.Labels) {
			users = append(users, app.Name)
		}
	}
	if len(users) > 0 {
		f.hold(PartExistence, problem.New(v1alpha1.ReasonDeleting,
			"Applications still target the cluster (%s); delete or move them, %s", problem.Names(users), wayOut))
		return true
	}
	unseen := c.unseenApplications()
	if unseen == nil {
		return false
	}
	return c.holdForUnseen(f, "in use", fmt.Sprintf("cannot tell whether Applications target the cluster (%v); wait, %s", unseen, wayOut))
}

// holdForDuplicate holds our Secret while a duplicate would let Argo CD delete workloads.
func (c *cluster) holdForDuplicate(f *Findings) bool {
	conflict, found := c.duplicateOf(c.own)
	if !found {
		return false
	}
	explain := func(cost string) string {
		return fmt.Sprintf("Secret %s/%s would keep the %s known, so %s; delete that Secret first, or delete those Applications yourself, "+
			"or set deletionPolicy: Orphan", conflict.Claim.Namespace, conflict.Secret.Name, conflict.Claim, cost)
	}
	if exposed := c.exposedByDuplicate(); len(exposed) > 0 {
		why := explain("Argo CD would delete the workloads of " + problem.Names(exposed))
		f.hold(PartExistence, problem.New(v1alpha1.ReasonDeleting, "%s", why))
		return true
	}
	unseen := c.unseenApplications()
	if unseen == nil {
		return false
	}
	return c.holdForUnseen(f, conflict.Secret.Name, explain(fmt.Sprintf("Argo CD may delete workloads (%v)", unseen)))
}

// exposedByDuplicate returns the Applications that may go with our Secret, while another keeps their destination known.
func (c *cluster) exposedByDuplicate() []string {
	var exposed []string
	for _, app := range c.targeting(c.leaving()) {
		other := c.keptKnownBy(app)
		if other == nil || !app.Uninstalls || !app.MayGoWithCluster(c.Applications.ArgoCD) {
			continue
		}
		sameFromOther := standsInFor(other, c.own) || !app.GeneratedFor(c.own.Labels)
		stays := !app.Unknown && app.GeneratedFor(other.Labels) && sameFromOther
		if !stays {
			exposed = append(exposed, app.Name)
		}
	}
	return exposed
}

// holdForUnseen holds the Secret for the sake of Applications that cannot be seen.
func (c *cluster) holdForUnseen(f *Findings, subject, why string) bool {
	risky := c.forApplications(v1alpha1.WaitStepUnregister, subject, c.FleetCluster.DeletionTimestamp.Time, why)
	return c.holdUntilApproved(f, PartExistence, v1alpha1.ReasonDeleting, risky)
}

// holdForSecretFinalizers holds the FleetCluster while others' finalizers keep its Secret.
func (c *cluster) holdForSecretFinalizers(f *Findings) bool {
	if c.own == nil || len(c.own.Finalizers) == 0 {
		return false
	}
	f.hold(PartExistence, problem.New(v1alpha1.ReasonDeleting, "Secret %s/%s is held by the finalizers %s; have their owners release it",
		c.own.Namespace, c.own.Name, problem.Names(c.own.Finalizers)))
	return true
}

// holdForSecondSecret holds the FleetCluster while it has another Secret to delete.
func (c *cluster) holdForSecondSecret(f *Findings) bool {
	conflict, found := c.duplicateOf(c.own)
	if !found || conflict.FleetCluster != c.FleetCluster.Key() {
		return false
	}
	f.hold(PartExistence, problem.New(v1alpha1.ReasonDeleting, "Secret %s/%s is this FleetCluster's too, and is deleted next",
		c.own.Namespace, conflict.Secret.Name))
	return true
}

// holdWhileApplicationsGo holds the FleetCluster while one that is applied right after it could cost workloads.
func (c *cluster) holdWhileApplicationsGo(f *Findings) bool {
	left := absence{destination: c.leaving(), mayHaveLeft: true, since: c.waitStart()}
	if c.secretStands() {
		left.since = c.Now
	}
	server := left.destination.Server
	if server != "" && server != connection.InClusterServer && c.waitToRemoveFinalizer(f, left) {
		return true
	}
	return c.own == nil && c.holdForDeclaredServer(f)
}

// holdForDeclaredServer covers a Secret that was written and deleted before status told of it.
// Only the source then says which cluster left.
func (c *cluster) holdForDeclaredServer(f *Findings) bool {
	status := c.FleetCluster.Status
	err := c.Inputs.ConnectionErr
	if problem.IsTransient(err) && status.Server == "" {
		f.hold(PartExistence, err)
		return true
	}
	server := c.Inputs.Connection.Server
	isAnothers := slices.ContainsFunc(c.Conflicts, func(conflict clustersecret.Conflict) bool {
		return conflict.Claim.Kind == clustersecret.ClaimServer && conflict.Claim.Value == server
	})
	declared := c.entering(c.name(), server)
	if err != nil || isAnothers || server == status.Server || declared.Server == "" {
		return false
	}
	return c.waitToRemoveFinalizer(f, absence{destination: declared, mayHaveLeft: c.mayHaveLeft(declared), since: c.waitStart()})
}
