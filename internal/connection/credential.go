package connection

import (
	"encoding/json"
	"strings"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Credential is a login. A client certificate may come with a token or a password; Exec and AWS stand alone.
type Credential struct {
	Token    string
	Username string
	Password string
	CertData []byte
	KeyData  []byte
	Exec     *Exec
	AWS      *AWS
}

// AWS is Argo CD's built-in login to EKS.
type AWS struct {
	ClusterName string
	RoleARN     string
	Profile     string
}

// Exec is a credential plugin, for Argo CD to run in its own pods.
type Exec struct {
	Command     string
	Args        []string
	Env         map[string]string
	APIVersion  string
	InstallHint string
	// ProvideClusterInfo has the plugin told of the cluster, and given Config.
	ProvideClusterInfo bool
	Config             json.RawMessage
}

// IsZero is whether there is no credential at all.
func (c Credential) IsZero() bool { return c.Equal(Credential{}) }

// IsStatic is whether the credential can be used as it is, with no plugin to run.
func (c Credential) IsStatic() bool { return !c.IsZero() && c.Exec == nil && c.AWS == nil }

// Equal is whether two credentials mean the same.
func (c Credential) Equal(other Credential) bool { return semantic.DeepEqual(c, other) }

// String hides the credential from %v and %s.
func (c Credential) String() string {
	if c.IsZero() {
		return "[none]"
	}
	return "[redacted]"
}

// GoString hides the credential from %#v.
func (c Credential) GoString() string { return c.String() }

// Cloud returns the cloud whose identity Argo CD would log in with, or "".
func (c Credential) Cloud() v1alpha1.AuthType {
	if c.AWS != nil {
		return v1alpha1.AuthTypeAWS
	}
	if c.Exec == nil || c.Exec.Command != argoCDPlugin || len(c.Exec.Args) == 0 {
		return ""
	}
	return map[string]v1alpha1.AuthType{
		"aws": v1alpha1.AuthTypeAWS, "gcp": v1alpha1.AuthTypeGCP, "azure": v1alpha1.AuthTypeAzure,
	}[c.Exec.Args[0]]
}

// String hides the arguments and the environment from %v and %s.
func (Exec) String() string { return "[redacted]" }

// GoString hides them from %#v.
func (e Exec) GoString() string { return e.String() }

// IsKnownToken is whether text starts as a JWT, an EKS, Google or Rancher token does.
func IsKnownToken(text string) bool {
	return strings.HasPrefix(text, "eyJ") && strings.Count(text, ".") == 2 ||
		strings.HasPrefix(text, "k8s-aws-v1.") || strings.HasPrefix(text, "ya29.") ||
		strings.HasPrefix(text, "kubeconfig-u") && strings.Contains(text, ":")
}
