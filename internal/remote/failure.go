package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Failure is why a request did not succeed, in our own words alone.
type Failure struct {
	// Reason is one of the Reachable condition's.
	Reason  string
	Message string
	// status is the reply's HTTP status, or 0 if there was no reply.
	status int
}

func (f *Failure) Error() string { return f.Message }

func failure(reason, message string) *Failure { return &Failure{Reason: reason, Message: message} }

var (
	errLinkLocal = failure(v1alpha1.ReasonAddressRefused,
		"the address is link-local or a cloud's metadata service, which is never dialled; check the server and its DNS record")
	errLoopback = failure(v1alpha1.ReasonAddressRefused,
		"the address is a loopback one; check the server's DNS record, or run the operator with --allow-loopback-servers")
	errEKSARN = failure(v1alpha1.ReasonNotProbed,
		"the server is an EKS ARN, which only Amazon's managed Argo CD can reach")
	errNotHTTPS      = failure(v1alpha1.ReasonAddressRefused, "the server is not an https URL; correct it")
	errBadPEM        = failure(v1alpha1.ReasonTLSFailed, "the CA or the client certificate cannot be read; replace it")
	errNotKubernetes = failure(v1alpha1.ReasonUnexpectedReply,
		"the reply is not a Kubernetes API server's; check the server's URL")
)

func statusFailure(status int) *Failure {
	f := &Failure{Reason: v1alpha1.ReasonUnexpectedReply, status: status}
	switch {
	case status == http.StatusUnauthorized:
		f.Reason = v1alpha1.ReasonUnauthorized
		f.Message = "the server does not accept the credential; issue a new one"
	case status == http.StatusForbidden:
		f.Reason = v1alpha1.ReasonForbidden
		f.Message = "the credential lacks that permission; grant it on the cluster"
	case status/100 == 3:
		f.Message = "the server redirects, which is never followed; use its final URL"
	default:
		f.Message = fmt.Sprintf("the server answered with HTTP %d; check its URL and its health", status)
	}
	return f
}

// failureOf drops the text of an error from client-go. What does not come from the transport or the context is
// about a reply that could not be decoded, and quotes it.
func failureOf(err error) *Failure {
	if is[*Failure](err) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return transportFailure(err)
	}
	return errNotKubernetes
}

// transportFailure drops err's text, which can quote a certificate's names or a malformed reply.
func transportFailure(err error) *Failure {
	if known, ok := errors.AsType[*Failure](err); ok {
		return known
	}
	timeout, _ := errors.AsType[net.Error](err)
	alert, _ := errors.AsType[*net.OpError](err)
	alerted := alert != nil && alert.Op == "remote error"
	switch {
	case is[*net.DNSError](err):
		return failure(v1alpha1.ReasonDNSFailed,
			"the host's name does not resolve from the operator; check the name and its DNS record")
	case errors.Is(err, syscall.ECONNREFUSED):
		return failure(v1alpha1.ReasonConnectionRefused,
			"the connection was refused; check the port, and that the API server is up")
	case timeout != nil && timeout.Timeout():
		return failure(v1alpha1.ReasonTimeout,
			fmt.Sprintf("no answer came within %s; check the route and the firewall", requestTimeout))
	case is[x509.HostnameError](err):
		return failure(v1alpha1.ReasonTLSFailed, "the server's certificate is for another name; set connection.tlsServerName")
	case is[*tls.CertificateVerificationError](err):
		return failure(v1alpha1.ReasonTLSFailed,
			"the server's certificate is expired or not signed by the CA; check the source's CA, or set connection.caData")
	case alerted && strings.Contains(alert.Err.Error(), "certificate"):
		return failure(v1alpha1.ReasonUnauthorized, "the server does not accept the client certificate; issue a new one")
	case alerted, is[tls.RecordHeaderError](err):
		return failure(v1alpha1.ReasonTLSFailed, "the TLS handshake failed; check that the port is the API server's")
	default:
		return failure(v1alpha1.ReasonConnectionFailed, "the connection failed or was cut; check the route, and any proxy")
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func hasStatus(err error, status int) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && f.status == status
}

// IsUnreachable reports whether err says that the cluster could not be asked, as opposed to that it said no.
func IsUnreachable(err error) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && f.Reason != v1alpha1.ReasonUnauthorized && f.status/100 != 4
}

// IsUnauthorized reports whether err says that the server does not accept the credential at all.
func IsUnauthorized(err error) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && f.Reason == v1alpha1.ReasonUnauthorized
}

// isDenied reports whether err is a refusal by RBAC or by admission, whose webhooks and policies each have their own status.
func isDenied(err error) bool {
	return hasStatus(err, http.StatusForbidden) || hasStatus(err, http.StatusBadRequest) || hasStatus(err, http.StatusUnprocessableEntity)
}

// reachedCluster reports whether err is the cluster's own reply. A server that fails the TLS check is not that cluster.
func reachedCluster(err error) bool {
	f, ok := errors.AsType[*Failure](err)
	return !ok || f.status != 0 || f.Reason == v1alpha1.ReasonUnauthorized
}

// isPassing reports whether the same request may succeed later.
func isPassing(err error) bool {
	return IsUnreachable(err) || hasStatus(err, http.StatusTooManyRequests) || hasStatus(err, http.StatusConflict)
}
