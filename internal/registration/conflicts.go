package registration

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/problem"
)

// Claim is something that only one Secret of an Argo CD may have.
type Claim struct {
	Namespace string
	Kind      ClaimKind
	Value     string
}

// ClaimKind is what a Claim's value is.
type ClaimKind string

// The kinds of claim.
const (
	ClaimServer ClaimKind = "server"
	ClaimName   ClaimKind = "name"
	// ClaimSecret is the name of the Secret itself.
	ClaimSecret ClaimKind = "Secret"
)

func (c Claim) String() string {
	return fmt.Sprintf("%s %q", c.Kind, c.Value)
}

// Conflict is who else has a claim: a Secret, a FleetCluster that is about to write one, or both.
type Conflict struct {
	Claim        Claim
	Secret       *corev1.Secret
	FleetCluster types.NamespacedName
}

// ClaimsOf returns what a Secret claims. It has no server or name while Argo CD does not take it for a cluster.
func ClaimsOf(secret *corev1.Secret) []Claim {
	switch {
	case secret == nil:
		return nil
	case clustersecret.IsCluster(secret):
		return claims(secret.Namespace, secret.Name, clustersecret.Name(secret), clustersecret.Server(secret))
	default:
		return []Claim{{secret.Namespace, ClaimSecret, secret.Name}}
	}
}

func claims(namespace, secret, name, server string) []Claim {
	return []Claim{{namespace, ClaimServer, server}, {namespace, ClaimName, name}, {namespace, ClaimSecret, secret}}
}

// PossibleClaims returns all that a decision on the observed FleetCluster, inputs and Secret could claim.
func (r Rules) PossibleClaims(o Observation) []Claim {
	fc, name := o.FleetCluster, nameFor(o.FleetCluster, o.Inputs, o.Current)
	namespace, err := r.Namespace(fc)
	if err != nil || o.CurrentErr != nil {
		return nil
	}
	all, secret := ClaimsOf(o.Current), clustersecret.SecretName(fc.Key())
	if o.Current != nil {
		namespace, secret = o.Current.Namespace, o.Current.Name
		all = append(all, claims(namespace, secret, name, clustersecret.Server(o.Current))...)
	}
	if o.Inputs.ConnectionErr == nil {
		all = append(all, claims(namespace, secret, name, o.Inputs.Connection.Server)...)
	}
	if other := o.Inputs.Inventory.ClusterName; other != "" && fc.Spec.Name == "" {
		all = append(all, Claim{namespace, ClaimName, other}) // It is only looked at.
	}
	if o.Deleting() {
		all = append(all, claimsInStatus(fc)...)
	}
	var distinct []Claim
	for _, claim := range all {
		if !slices.Contains(distinct, claim) {
			distinct = append(distinct, claim)
		}
	}
	return distinct
}

// claimsInStatus returns what a FleetCluster's Secret claimed when it was last seen.
func claimsInStatus(fc *v1alpha1.FleetCluster) []Claim {
	if ref := fc.Status.ArgoCDSecretRef; ref != nil {
		return claims(ref.Namespace, ref.Name, fc.Status.Name, fc.Status.Server)
	}
	return nil
}

// ConflictAmong returns the first of the Secrets, other than own, that has a claim.
func ConflictAmong(secrets []*corev1.Secret, claim Claim, own *corev1.Secret) (conflict Conflict, found bool) {
	for _, secret := range secrets {
		if own != nil && secret.Name == own.Name || found && conflict.Secret.Name < secret.Name || !slices.Contains(ClaimsOf(secret), claim) {
			continue
		}
		conflict, found = Conflict{Claim: claim, Secret: secret}, true
		if owner, ok := clustersecret.Owner(secret); ok && !clustersecret.IsOrphaned(secret) {
			conflict.FleetCluster = owner
		}
	}
	return conflict, found
}

// admission is whether Argo CD may have a cluster now.
type admission int

const (
	admitted admission = iota
	waiting
	conflicting
)

// admit decides whether the Secret may be written with a server. Only what it does not have yet can be refused.
func (d *decider) admit(secret *corev1.Secret, server string) admission {
	part := PartConnection
	if !clustersecret.IsCluster(d.Own()) {
		part = PartExistence
	}
	wanted := claims(secret.Namespace, secret.Name, clustersecret.Name(secret), server)
	for _, claim := range wanted {
		if conflict, found := d.conflictOver(claim); found && !slices.Contains(ClaimsOf(d.Current), claim) {
			d.Hold(part, conflict.refusal(d.FleetCluster, clustersecret.IsCluster(d.Own())))
			return conflicting
		}
	}
	if d.FleetCluster.Spec.Suspend {
		return admitted
	}
	d.admitted = append(d.admitted, wanted...)
	if d.waitToRegister(part, clustersecret.Name(secret), server) {
		return waiting
	}
	return admitted
}

func (o Observation) conflictOver(claim Claim) (Conflict, bool) {
	if i := slices.IndexFunc(o.Conflicts, func(c Conflict) bool { return c.Claim == claim }); i >= 0 {
		return o.Conflicts[i], true
	}
	return Conflict{}, false
}

func (c Conflict) refusal(fc *v1alpha1.FleetCluster, moving bool) error {
	adopt := fmt.Sprintf("annotate it with %s=%s to take it over", v1alpha1.AdoptAnnotation, fc.Key())
	switch {
	case c.Secret == nil:
		return problem.New(v1alpha1.ReasonConflict, "FleetCluster %s has the %s; delete one of the two, or give this one another %s",
			c.FleetCluster, c.Claim, c.Claim.Kind)
	case c.Claim.Kind == ClaimSecret:
		return problem.New(v1alpha1.ReasonConflict, "Secret %s/%s exists and is not this FleetCluster's; delete it, or %s",
			c.Claim.Namespace, c.Secret.Name, adopt)
	case c.FleetCluster.Name != "" && c.Claim.Kind == ClaimServer && moving:
		return problem.New(v1alpha1.ReasonConflict, "Secret %s/%s of FleetCluster %s has the %s, so this cluster stays where it is until that one moves or goes; "+
			"if the two are to swap servers, set spec.connection.server here to another spelling of the new URL, such as with or without :443 or with its host in capitals, "+
			"and remove that once both are Ready", c.Claim.Namespace, c.Secret.Name, c.FleetCluster, c.Claim)
	case c.FleetCluster.Name != "":
		return problem.New(v1alpha1.ReasonConflict, "Secret %s/%s of FleetCluster %s has the %s, and no two clusters may have the same server or name; "+
			"delete one of the two FleetClusters, or give this one another %s",
			c.Claim.Namespace, c.Secret.Name, c.FleetCluster, c.Claim, c.Claim.Kind)
	default:
		return problem.New(v1alpha1.ReasonConflict, "Secret %s/%s has the %s, and no two clusters may have the same server or name; delete that Secret, or %s",
			c.Claim.Namespace, c.Secret.Name, c.Claim, adopt)
	}
}
