// Package connection describes where a cluster is and how to log in to it, and what the operator's flags permit of that.
package connection

import (
	"bytes"

	"k8s.io/apimachinery/pkg/conversion"
)

// Connection is where a cluster is and how to log in to it.
type Connection struct {
	// Server is an https URL without trailing slashes, or an EKS ARN.
	Server             string
	CAData             []byte
	TLSServerName      string
	Insecure           bool
	ProxyURL           string
	DisableCompression bool
	Credential         Credential
}

// InClusterServer is the one spelling that Argo CD takes to mean the cluster that it runs on.
const InClusterServer = "https://kubernetes.default.svc"

// semantic compares as the API server does: nil and empty are alike.
var semantic = conversion.EqualitiesOrDie(bytes.Equal)

// Equal is whether two connections mean the same.
func (c Connection) Equal(other Connection) bool { return semantic.DeepEqual(c, other) }
