package registration

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// Destinations returns the names and servers whose Applications bear on the decision: those that are about to enter or
// leave Argo CD, or are drained or reached anew. mayHaveLeft is whether Argo CD may be deleting Applications of one.
func (o Observation) Destinations() (clusters []applications.Destination, mayHaveLeft bool) {
	if o.CurrentErr != nil || o.Deleting() && o.deletionPolicy() == v1alpha1.DeletionPolicyOrphan {
		return nil, false
	}
	own := o.Own()
	switch {
	case o.Deleting():
		mayHaveLeft = true
		if leaving := o.leaving(); leaving.Server != "" {
			clusters = append(clusters, leaving)
		}
	case own != nil && (o.drainIsActive() || o.offersNewEndpoint(own)):
		clusters = append(clusters, destinationOf(own))
	}

	var servers []string
	if o.Inputs.ConnectionErr == nil {
		servers = append(servers, o.Inputs.Connection.Server)
	}
	if own != nil {
		servers = append(servers, clustersecret.Server(own))
	}
	name := o.name()
	for _, server := range servers {
		if entering := o.entering(name, server); entering != (applications.Destination{}) {
			clusters = append(clusters, entering)
			mayHaveLeft = mayHaveLeft || o.mayHaveLeft(entering)
		}
	}
	return clusters, mayHaveLeft
}

func (o Observation) offersNewEndpoint(own *corev1.Secret) bool {
	return o.Inputs.ConnectionErr == nil && !sameEndpoint(connectionOf(own), o.Inputs.Connection)
}

// entering returns those of a name and a server that Argo CD does not know by the current Secret.
func (o Observation) entering(name, server string) applications.Destination {
	if server == connection.InClusterServer {
		return applications.Destination{} // Argo CD's own cluster is never unknown to it, so waiting protects nothing.
	}
	entering := applications.Destination{Name: name, Server: server}
	if clustersecret.IsCluster(o.Current) && name == clustersecret.Name(o.Current) {
		entering.Name = ""
	}
	if clustersecret.IsCluster(o.Current) && server == clustersecret.Server(o.Current) {
		entering.Server = ""
	}
	return entering
}

// leaving returns the cluster that a deletion takes, or has taken, from Argo CD.
func (o Observation) leaving() applications.Destination {
	if own := o.Own(); own != nil {
		return destinationOf(own)
	}
	return applications.Destination{Name: o.FleetCluster.Status.Name, Server: o.FleetCluster.Status.Server}
}

// mayHaveLeft is false for a cluster that, for all we have seen, Argo CD has never had.
func (o Observation) mayHaveLeft(destination applications.Destination) bool {
	status := o.FleetCluster.Status
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	hadConflict := ready != nil && ready.Reason == v1alpha1.ReasonConflict
	return o.ServerSeen || status.WaitingSince != nil || hadConflict || destination.Name != "" && o.wasRegistered()
}

func destinationOf(secret *corev1.Secret) applications.Destination {
	return applications.Destination{Name: clustersecret.Name(secret), Server: clustersecret.Server(secret)}
}

// targeting returns the Applications that deploy to a destination.
func (c *cluster) targeting(destination applications.Destination) []applications.Targeting {
	return slices.DeleteFunc(slices.Clone(c.Applications.Targeting), func(app applications.Targeting) bool {
		return !app.Destination.Overlaps(destination)
	})
}

// unseenApplications is why targeting may miss some, or nil.
func (c *cluster) unseenApplications() error {
	return cmp.Or(c.Applications.Err, c.Applications.Hidden)
}
