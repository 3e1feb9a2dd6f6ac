package clustersecret

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// The ways in which a Secret can be a FleetCluster's, the surest first.
const (
	namedInStatus = iota
	createdByIt
	annotatedForIt
	offeredToIt
	unrelated
)

// Choose returns the Secret that a FleetCluster owns, else the one in its Argo CD namespace that is offered to it
// for adoption, else nil. Annotations can be set by hand, so several may name the same FleetCluster.
func Choose(fc *v1alpha1.FleetCluster, namespace string, secrets []*corev1.Secret) *corev1.Secret {
	if len(secrets) == 0 {
		return nil
	}
	best := slices.MinFunc(secrets, func(a, b *corev1.Secret) int {
		return cmp.Or(
			cmp.Compare(relation(fc, namespace, a), relation(fc, namespace, b)),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(a.Name, b.Name),
		)
	})
	if relation(fc, namespace, best) == unrelated {
		return nil
	}
	return best
}

func relation(fc *v1alpha1.FleetCluster, namespace string, secret *corev1.Secret) int {
	ref := fc.Status.ArgoCDSecretRef
	adopter, _ := Adopter(secret)
	switch owned := OwnedBy(secret, fc); {
	case owned && ref != nil && ref.UID == secret.UID:
		return namedInStatus
	case owned && secret.Name == SecretName(fc.Key()):
		return createdByIt
	case owned:
		return annotatedForIt
	case adopter == fc.Key() && secret.Namespace == namespace && IsCluster(secret):
		return offeredToIt
	default:
		return unrelated
	}
}
