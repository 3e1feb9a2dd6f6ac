// Package kubeconfig turns the data of a source Secret into a checked connection.
//
// A source is data: nothing in it is executed, no path in it is opened, and no error repeats a credential.
package kubeconfig

import "fleetcluster.dev/fleetcluster/api/v1alpha1"

// Connection is where a cluster is and how to log in to it.
type Connection struct {
	// Server is an https URL without trailing slashes.
	Server             string
	CAData             []byte
	TLSServerName      string
	Insecure           bool
	ProxyURL           string
	DisableCompression bool
	Credential         Credential
}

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
}

// Options choose among, and override, what a source holds.
type Options struct {
	// Key is the key of the kubeconfig in the Secret. It is detected when empty.
	Key string
	// Context is the kubeconfig context to use. It defaults to the current one, else the only one.
	Context   string
	Overrides Overrides
	// CloudAuth, if set, replaces the source's credential. With it and a server override, no source is needed.
	CloudAuth *v1alpha1.Auth
}

// Overrides replace what the source says. A zero value leaves the source's in place.
type Overrides struct {
	Server             string
	CAData             []byte
	TLSServerName      string
	ProxyURL           string
	Insecure           *bool
	DisableCompression *bool
}

// Policy is what the operator's --allow flags permit one FleetCluster.
type Policy struct {
	LoopbackServers bool
	InsecureTLS     bool
	// InCluster is whether the FleetCluster's namespace is listed in --allow-in-cluster.
	InCluster bool
	// ExecCommands are the credential plugins that may be passed on, spelt exactly.
	ExecCommands []string
	// CloudHosts are globs of the hosts that Argo CD's cloud identity may be sent to.
	CloudHosts []string
}

// InClusterServer is the one spelling that Argo CD takes to mean the cluster that it runs on.
const InClusterServer = "https://kubernetes.default.svc"
