package clustersecret

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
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

// Claims returns what a cluster Secret with that place, name and server would claim.
func Claims(namespace, secretName, name, server string) []Claim {
	return []Claim{{namespace, ClaimServer, server}, {namespace, ClaimName, name}, {namespace, ClaimSecret, secretName}}
}

// ClaimsOf returns what a Secret claims. It has no server or name while Argo CD does not take it for a cluster.
func ClaimsOf(secret *corev1.Secret) []Claim {
	switch {
	case secret == nil:
		return nil
	case IsCluster(secret):
		return Claims(secret.Namespace, secret.Name, Name(secret), Server(secret))
	default:
		return []Claim{{secret.Namespace, ClaimSecret, secret.Name}}
	}
}

// Conflict is who else has a claim: a Secret, a FleetCluster that is about to write one, or both.
type Conflict struct {
	Claim        Claim
	Secret       *corev1.Secret
	FleetCluster types.NamespacedName
}

// ConflictAmong returns the first by name of the Secrets, other than own, that have a claim.
func ConflictAmong(secrets []*corev1.Secret, claim Claim, own *corev1.Secret) (Conflict, bool) {
	var first *corev1.Secret
	for _, secret := range secrets {
		isOwn := own != nil && secret.Name == own.Name
		if !isOwn && slices.Contains(ClaimsOf(secret), claim) && (first == nil || secret.Name < first.Name) {
			first = secret
		}
	}
	if first == nil {
		return Conflict{}, false
	}
	conflict := Conflict{Claim: claim, Secret: first}
	if owner, ok := Owner(first); ok && !IsOrphaned(first) {
		conflict.FleetCluster = owner
	}
	return conflict, true
}
