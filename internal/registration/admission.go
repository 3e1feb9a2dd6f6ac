package registration

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// PossibleClaims returns all that a decision on the observed FleetCluster, inputs and Secret could claim.
func (r Rules) PossibleClaims(o Observation) []clustersecret.Claim {
	fc := o.FleetCluster
	namespace, err := r.Namespace(fc)
	if err != nil || o.CurrentErr != nil {
		return nil
	}
	secretName := clustersecret.SecretName(fc.Key())
	if o.Current != nil {
		namespace = o.Current.Namespace
		secretName = o.Current.Name
	}

	all := clustersecret.ClaimsOf(o.Current)
	name := o.name()
	if o.Current != nil {
		all = append(all, clustersecret.Claims(namespace, secretName, name, clustersecret.Server(o.Current))...)
	}
	if o.Inputs.ConnectionErr == nil {
		all = append(all, clustersecret.Claims(namespace, secretName, name, o.Inputs.Connection.Server)...)
	}
	if other := o.Inputs.Inventory.ClusterName; other != "" && fc.Spec.Name == "" {
		// It is only looked at.
		all = append(all, clustersecret.Claim{Namespace: namespace, Kind: clustersecret.ClaimName, Value: other})
	}
	if o.Deleting() {
		all = append(all, claimsInStatus(fc)...)
	}

	var distinct []clustersecret.Claim
	for _, claim := range all {
		if !slices.Contains(distinct, claim) {
			distinct = append(distinct, claim)
		}
	}
	return distinct
}

// claimsInStatus returns what a FleetCluster's Secret claimed when it was last seen.
func claimsInStatus(fc *v1alpha1.FleetCluster) []clustersecret.Claim {
	ref := fc.Status.ArgoCDSecretRef
	if ref == nil {
		return nil
	}
	return clustersecret.Claims(ref.Namespace, ref.Name, fc.Status.Name, fc.Status.Server)
}

// admission is whether Argo CD may have a name and a server now.
type admission int

const (
	admitted admission = iota
	// admissionWaits is for one whose Applications from an earlier registration have yet to go.
	admissionWaits
	// admissionConflicts is for one that another Secret has.
	admissionConflicts
)

// admit decides whether a draft may be written with a server. Only what the Secret does not have yet can be refused.
func (c *cluster) admit(f *Findings, draft *corev1.Secret, server string) admission {
	moves := clustersecret.IsCluster(c.own)
	part := PartExistence
	if moves {
		part = PartConnection
	}
	name := clustersecret.Name(draft)
	wanted := clustersecret.Claims(draft.Namespace, draft.Name, name, server)
	for _, claim := range wanted {
		conflict, found := c.conflictOver(claim)
		if found && !slices.Contains(clustersecret.ClaimsOf(c.Current), claim) {
			f.hold(part, refusal(conflict, c.FleetCluster, moves))
			return admissionConflicts
		}
	}
	if c.suspended() {
		return admitted
	}
	f.admitted = append(f.admitted, wanted...)
	if c.waitToRegister(f, part, c.entering(name, server)) {
		return admissionWaits
	}
	return admitted
}

func (c *cluster) conflictOver(claim clustersecret.Claim) (clustersecret.Conflict, bool) {
	for _, conflict := range c.Conflicts {
		if conflict.Claim == claim {
			return conflict, true
		}
	}
	return clustersecret.Conflict{}, false
}

func refusal(c clustersecret.Conflict, fc *v1alpha1.FleetCluster, moves bool) error {
	adopt := fmt.Sprintf("annotate it with %s=%s to take it over", v1alpha1.AdoptAnnotation, fc.Key())
	switch {
	case c.Secret == nil:
		return problem.New(v1alpha1.ReasonConflict, "FleetCluster %s has the %s; delete one of the two, or give this one another %s",
			c.FleetCluster, c.Claim, c.Claim.Kind)
	case c.Claim.Kind == clustersecret.ClaimSecret:
		return problem.New(v1alpha1.ReasonConflict, "Secret %s/%s exists and is not this FleetCluster's; delete it, or %s",
			c.Claim.Namespace, c.Secret.Name, adopt)
	case c.FleetCluster.Name != "" && c.Claim.Kind == clustersecret.ClaimServer && moves:
		return problem.New(v1alpha1.ReasonConflict,
			"Secret %s/%s of FleetCluster %s has the %s, so this cluster stays where it is until that one moves or goes; "+
				"if the two are to swap servers, set spec.connection.server here to another spelling of the new URL, "+
				"such as with or without :443 or with its host in capitals, and remove that once both are Ready",
			c.Claim.Namespace, c.Secret.Name, c.FleetCluster, c.Claim)
	case c.FleetCluster.Name != "":
		return problem.New(v1alpha1.ReasonConflict,
			"Secret %s/%s of FleetCluster %s has the %s, and no two clusters may have the same server or name; "+
				"delete one of the two FleetClusters, or give this one another %s",
			c.Claim.Namespace, c.Secret.Name, c.FleetCluster, c.Claim, c.Claim.Kind)
	default:
		return problem.New(v1alpha1.ReasonConflict,
			"Secret %s/%s has the %s, and no two clusters may have the same server or name; delete that Secret, or %s",
			c.Claim.Namespace, c.Secret.Name, c.Claim, adopt)
	}
}
