package status

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

func (c *Cluster) noteExpiry(fc *v1alpha1.FleetCluster, secret *corev1.Secret, now time.Time) {
	expiry := fc.Status.CredentialsExpireAt
	if expiry == nil {
		return
	}
	var issued time.Time
	if secret != nil {
		issued = clustersecret.IssuedAt(secret)
	}
	if rotated := fc.Status.LastRotationTime; rotated != nil {
		issued = cmp.Or(issued, rotated.Time)
	}
	due := renewalDue(cmp.Or(issued, fc.CreationTimestamp.Time), expiry.Time)
	switch {
	case !now.Before(expiry.Time):
		c.note(Expired, Problem{
			Reason:  reasonLockedOut,
			Message: registration.LockedOut + "its credential has expired; " + registration.HowToRenew(fc),
			Since:   *expiry,
		})
	case now.After(due):
		c.note(Expiring, Problem{
			Reason:  reasonRenewalOverdue,
			Message: "the credential that Argo CD holds expires at " + expiry.UTC().Format(time.RFC3339) + "; " + registration.HowToRenew(fc),
			Since:   metav1.NewTime(due),
		})
	}
}

// renewalDue is when a credential has a fifth of its life left, and no more than 30 days.
// Whatever renews it would have done so by then. The alert FleetClusterCredentialExpiring has the same rule.
func renewalDue(issued, expiry time.Time) time.Time {
	return expiry.Add(-min(expiry.Sub(issued)/5, 30*24*time.Hour))
}
