package discovery

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"
)

// Finished returns a cluster as it will be once its producer has finished it, for a plan.
func (c Cluster) Finished() Cluster {
	c.ready = true
	c.AwaitedSecret = types.NamespacedName{}
	if c.Object.Key == "" {
		c.secretRef.Name = cmp.Or(c.secretRef.Name, c.Object.Name+"-kubeconfig")
	}
	return c
}

// WhyKept returns what a plan, which probes nothing, can say of a FleetCluster whose cluster the change does not end.
func (m Missing) WhyKept() error {
	if m.outlives {
		return moved(m.Object)
	}
	return kept(m.Object, "has gone or is no longer selected; "+
		"the FleetCluster is kept until both the object and its cluster have gone")
}
