package connection

import "fleetcluster.dev/fleetcluster/api/v1alpha1"

// Target is a connection, and where its credential is meant to work.
type Target struct {
	Connection Connection
	// Namespaces are those that Argo CD is limited to, if any.
	Namespaces []string
}

// ProbeResult is what a cluster answered to a probe.
type ProbeResult struct {
	// Reason is one of the Reachable condition's.
	Reason  string
	Message string
	// Version is the cluster's version of Kubernetes, if it told.
	Version string
	// ClusterUID is the UID of its namespace kube-system, if that was asked for and could be read.
	ClusterUID string
}

// Works reports whether the credential was shown to work. Of a cloud or exec login, or of none, only the connection can be.
func (r ProbeResult) Works() bool {
	return r.Reason == v1alpha1.ReasonAuthenticated || r.Reason == v1alpha1.ReasonConnectionOnly
}

// Rejected reports whether the server definitely turned the credential down.
func (r ProbeResult) Rejected() bool {
	return v1alpha1.IsRejection(r.Reason)
}

// Silent reports whether nobody was found at the address. An error, even in the TLS handshake, is an answer.
func (r ProbeResult) Silent() bool {
	switch r.Reason {
	case v1alpha1.ReasonDNSFailed, v1alpha1.ReasonConnectionRefused, v1alpha1.ReasonConnectionFailed, v1alpha1.ReasonTimeout:
		return true
	default:
		return false
	}
}

// Answered reports whether someone was found there. A probe that was not made is neither this nor Silent.
func (r ProbeResult) Answered() bool {
	switch r.Reason {
	case "", v1alpha1.ReasonAddressRefused, v1alpha1.ReasonNotProbed:
		return false
	default:
		return !r.Silent()
	}
}
