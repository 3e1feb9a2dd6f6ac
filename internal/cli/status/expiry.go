package status

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

// IssuedAt returns when the credential in a cluster Secret was issued or, if it does not say, written.
func IssuedAt(secret *corev1.Secret) time.Time {
	connection, _ := clustersecret.ConnectionOf(secret)
	return cmp.Or(connection.Credential.Validity().From, clustersecret.RecordOf(secret).RotatedAt, secret.CreationTimestamp.Time)
}

// overdue reports whether a credential has less than a fifth of its life, and less than 30 days, left.
// Whatever renews it would have done so by then. The alert FleetClusterCredentialExpiring has the same rule.
func overdue(issued, expiry, now time.Time) bool {
	return expiry.Sub(now) < min(expiry.Sub(issued)/5, 30*24*time.Hour)
}
