package discovery

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"
)

// Finished returns a cluster as it will be once its producer has finished it, for a plan.
// It gets its FleetCluster without the values that are missing, and Decide reports those as ValueMissing.
func (c Cluster) Finished() Cluster {
	c.ready = true
	c.assumed = true
	c.AwaitedSecret = types.NamespacedName{}
	if c.Object.Key == "" {
		c.secretRef.Name = cmp.Or(c.secretRef.Name, c.Object.Name+"-kubeconfig")
	}
	return c
}

// needs reports whether a new cluster gets no FleetCluster while it lacks a value.
func (c Cluster) needs(lacking value) bool { return !c.assumed || !lacking.isMissing() }

// WhyKept returns what a plan, which probes nothing, can say of a FleetCluster whose cluster the change does not end.
func (m Missing) WhyKept() error {
	if m.outlives {
		return moved(m.Object)
	}
	return kept(m.Object, "has gone or is no longer selected; "+
		"the FleetCluster is kept until both the object and its cluster have gone")
}
