package registration

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// LockedOut begins the message for a credential that has expired, or that the cluster rejects.
const LockedOut = "Argo CD is locked out: "

// describeLockout gives the cause and the fix of a Reachable condition that is a lockout.
func describeLockout(fc *v1alpha1.FleetCluster, reachable metav1.Condition) string {
	if reachable.Reason == v1alpha1.ReasonUnauthorized {
		return LockedOut + "the server does not accept its credential; " + HowToRenew(fc)
	}
	return LockedOut + reachable.Message
}

// HowToRenew says how a cluster gets a new credential.
func HowToRenew(fc *v1alpha1.FleetCluster) string {
	source, hasSource := fc.SourceKey()
	switch {
	case fc.Spec.Suspend:
		return "remove spec.suspend, which stops renewal"
	case !hasSource:
		return "give it a source, in spec.secretRef"
	case fc.ServiceAccount() != nil:
		return "the operator renews it: check that it runs, and that the credential in Secret " + source.String() + " still works"
	default:
		return "put a new credential in Secret " + source.String()
	}
}
