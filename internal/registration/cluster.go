package registration

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// cluster is an Observation, with what follows from it at once. Every step of a decision reads it, and none changes it.
type cluster struct {
	Observation
	rules Rules
	phase Phase
	// own is the current Secret if it is the FleetCluster's already.
	own *corev1.Secret
	// original is the current Secret, or nil. Each draft is a copy of it.
	original *clustersecret.Draft
	// known is status.connection, brought up to date with the last probe.
	known    v1alpha1.ConnectionStatus
	deletion deletionStage
}

func newCluster(rules Rules, o Observation) *cluster {
	c := &cluster{Observation: o, rules: rules, phase: o.Phase(), own: o.Own()}
	if c.Current != nil {
		c.original = clustersecret.Edit(c.Current)
	}
	if c.Current == nil && c.CurrentErr == nil {
		_, c.CurrentErr = rules.Namespace(c.FleetCluster)
	}
	if c.own == nil {
		// A cache can still show the Secret that a live read has found gone.
		c.Conflicts = slices.DeleteFunc(slices.Clone(o.Conflicts), func(conflict clustersecret.Conflict) bool {
			return conflict.FleetCluster == c.FleetCluster.Key()
		})
	}
	c.known = c.knownConnection()
	return c
}

// unchanged returns the decision that writes nothing, and forgets nothing.
func (c *cluster) unchanged() Decision {
	status := c.FleetCluster.Status
	return Decision{
		Phase:            c.phase,
		Action:           ActionNone,
		Secret:           c.own,
		Connection:       c.known,
		Accounts:         status.ServiceAccounts,
		ForeignInventory: status.ForeignInventory,
		Removal:          status.Removal,
		Waves:            status.Waves,
	}
}

// suspended reports whether writes wait. The drain of a deletion completes all the same.
func (c *cluster) suspended() bool {
	return c.FleetCluster.Spec.Suspend && c.deletion != deletionAllowed
}
