package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types of a FleetCluster.
const (
	// ConditionReady is true while Argo CD's Secret matches what is declared.
	ConditionReady = "Ready"
	// ConditionRegistered is true while Argo CD has a Secret for the cluster, if only the last good one.
	ConditionRegistered = "Registered"
	// ConditionReachable is the result of the last probe. It does not decide Ready: Argo CD may reach what the operator cannot.
	ConditionReachable = "Reachable"
	// ConditionWorkloadsReady is present with spec.waves. It turns true once the Applications of every wave have been
	// Synced and Healthy, and stays so until the waves or their labels change. It does not decide Ready.
	ConditionWorkloadsReady = "WorkloadsReady"
	// ConditionDrained is present during a drain, and true once the Applications that it removes have gone.
	ConditionDrained = "Drained"
	// ConditionStalled is present, and true, while Ready is false for a reason that only a person can fix, or a wait is past its limit.
	ConditionStalled = "Stalled"
)

// Reasons of the Ready condition.
const (
	// ReasonReconciled means that Argo CD's Secret matches what is declared.
	ReasonReconciled = "Reconciled"
	// ReasonSourceNotFound means that the source Secret does not exist.
	ReasonSourceNotFound = "SourceNotFound"
	// ReasonSourcePending means that the source Secret exists, but its producer has not filled it yet.
	ReasonSourcePending = "SourcePending"
	// ReasonSourceInvalid means that the source Secret holds no connection that Argo CD can use.
	ReasonSourceInvalid = "SourceInvalid"
	// ReasonSourceNotPermitted means that the source is in another namespace, which has not consented.
	ReasonSourceNotPermitted = "SourceNotPermitted"
	// ReasonInventoryInvalid means that the inventory is missing or cannot be read.
	ReasonInventoryInvalid = "InventoryInvalid"
	// ReasonValueMissing means that a value which annotationsFrom, or a set's labelsFrom, asks for is absent or empty.
	ReasonValueMissing = "ValueMissing"
	// ReasonValueInvalid means that such a value is a credential, or that no annotation or label can hold it.
	ReasonValueInvalid = "ValueInvalid"
	// ReasonSpecInvalid means that the spec has an error that the CRD's schema cannot catch.
	ReasonSpecInvalid = "SpecInvalid"
	// ReasonCredentialsMissing means that the source names a server but no credential.
	ReasonCredentialsMissing = "CredentialsMissing"
	// ReasonCredentialsExpired means that the credential in Argo CD's Secret, or in the source, has expired.
	ReasonCredentialsExpired = "CredentialsExpired"
	// ReasonCredentialsRejected means that the cluster rejected the source's credential.
	ReasonCredentialsRejected = "CredentialsRejected"
	// ReasonCredentialsUnverified means that a new connection gave no verdict, so Argo CD keeps the one that has worked.
	ReasonCredentialsUnverified = "CredentialsUnverified"
	// ReasonServiceAccountFailed means that the account on the cluster could not be set up. It is retried.
	ReasonServiceAccountFailed = "ServiceAccountFailed"
	// ReasonConnecting means that the first registration waits for an answer from the cluster.
	ReasonConnecting = "Connecting"
	// ReasonNotAllowed means that the operator lacks the flag that permits what is declared.
	ReasonNotAllowed = "NotAllowed"
	// ReasonConflict means that another Secret has the same server or name.
	ReasonConflict = "Conflict"
	// ReasonMoveRefused means that the name or Argo CD namespace now declared is not the registered one.
	ReasonMoveRefused = "MoveRefused"
	// ReasonWaitingToRegister means that Argo CD is still removing the Applications of an earlier registration.
	ReasonWaitingToRegister = "WaitingToRegister"
	// ReasonRemovalPending means that a removal waits for --removal-delay to pass.
	ReasonRemovalPending = "RemovalPending"
	// ReasonRemovalHeld means that a removal waits for approval.
	ReasonRemovalHeld = "RemovalHeld"
	// ReasonUpdatePending means that an update waits for its turn in a rollout.
	ReasonUpdatePending = "UpdatePending"
	// ReasonUpdateHeld means that an update waits because another of the same ApplicationSet has turned out badly.
	ReasonUpdateHeld = "UpdateHeld"
	// ReasonClusterChanged means that a new connection leads to another cluster, and waits for approval.
	ReasonClusterChanged = "ClusterChanged"
	// ReasonInClusterDisabled means that argocd-cm forbids Argo CD to deploy to its own cluster.
	ReasonInClusterDisabled = "InClusterDisabled"
	// ReasonSuspended means that a write is due, but spec.suspend holds it back.
	ReasonSuspended = "Suspended"
	// ReasonRequestFailed means that the hub's API server refused or failed a request. It is retried.
	ReasonRequestFailed = "RequestFailed"
	// ReasonDeleting means that the FleetCluster is being deleted and its finalizer still holds.
	ReasonDeleting = "Deleting"
)

// Reasons of the Registered condition.
const (
	// ReasonSecretPresent means that Argo CD has a Secret for the cluster.
	ReasonSecretPresent = "SecretPresent"
	// ReasonSecretAbsent means that Argo CD has no Secret for the cluster.
	ReasonSecretAbsent = "SecretAbsent"
)

// Reasons of the WorkloadsReady condition. It also has ReasonSecretAbsent and ReasonDraining.
const (
	// ReasonWaitingForWave means that the Applications of a wave are not all Synced and Healthy yet.
	ReasonWaitingForWave = "WaitingForWave"
	// ReasonWavesComplete means that those of every wave have been.
	ReasonWavesComplete = "WavesComplete"
)

// Reasons of the Drained condition.
const (
	// ReasonDraining means that Applications have yet to go. It is also Ready's, once a drain has stalled.
	ReasonDraining = "Draining"
	// ReasonDrained means that the Applications which the drain removes have gone.
	ReasonDrained = "Drained"
)

// Reasons of the Reachable condition.
const (
	// ReasonAuthenticated means that the credential that Argo CD holds can list.
	ReasonAuthenticated = "Authenticated"
	// ReasonConnectionOnly means that the server answers. Argo CD authenticates by itself, which was not checked.
	ReasonConnectionOnly = "ConnectionOnly"
	// ReasonNotProbed means that there is nothing for the operator to try.
	ReasonNotProbed = "NotProbed"
	// ReasonDNSFailed means that the host's name does not resolve.
	ReasonDNSFailed = "DNSFailed"
	// ReasonConnectionRefused means that nothing listens at the address.
	ReasonConnectionRefused = "ConnectionRefused"
	// ReasonConnectionFailed means that the connection failed in another way.
	ReasonConnectionFailed = "ConnectionFailed"
	// ReasonTimeout means that no answer came in time.
	ReasonTimeout = "Timeout"
	// ReasonTLSFailed means that the server could not be verified, or does not speak TLS.
	ReasonTLSFailed = "TLSFailed"
	// ReasonUnauthorized means that the server does not accept the credential.
	ReasonUnauthorized = "Unauthorized"
	// ReasonForbidden means that the credential is accepted, but may not list.
	ReasonForbidden = "Forbidden"
	// ReasonUnexpectedReply means that the answer was a redirect, an error, or not an API server's.
	ReasonUnexpectedReply = "UnexpectedReply"
	// ReasonAddressRefused means that the operator does not dial such an address.
	ReasonAddressRefused = "AddressRefused"
)

// IsRejection reports whether a reason of Reachable means that the cluster answered, and turned the credential down.
func IsRejection(reason string) bool {
	return reason == ReasonUnauthorized || reason == ReasonForbidden
}

// IsLockout reports whether a Reachable condition, which can be nil, says that the cluster rejects Argo CD's credential.
func IsLockout(reachable *metav1.Condition) bool {
	return reachable != nil && IsRejection(reachable.Reason)
}

// Reasons of events that no condition has.
const (
	// ReasonApplicationSetFailed means that, since the cluster's Secret was written, an ApplicationSet no longer
	// generates, or generates an Application name that Argo CD refuses.
	ReasonApplicationSetFailed = "ApplicationSetFailed"
	// ReasonUpdateFailed means that an update of this cluster has turned out badly.
	ReasonUpdateFailed = "UpdateFailed"
)
