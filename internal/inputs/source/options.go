// Package source turns the data of a source Secret into a checked connection.
//
// A source is data: nothing in it is executed, no path in it is opened, and no error repeats a credential.
package source

import "fleetcluster.dev/fleetcluster/api/v1alpha1"

// Options choose among, and override, what a source holds.
type Options struct {
	// Key is the key of the kubeconfig in the Secret. It is detected when empty.
	Key string
	// Context is the kubeconfig context to use. It defaults to the current one, else the only one.
	Context   string
	Overrides Overrides
	// CloudAuth, if set, is a cloud login or none, and replaces the source's credential. With it and a server override, no source is needed.
	CloudAuth *v1alpha1.Auth
}

// Overrides replace what the source says. A zero value leaves the source's in place.
type Overrides struct {
	Server             string
	CAData             []byte
	TLSServerName      string
	ProxyURL           string
	NoProxy            bool
	Insecure           *bool
	DisableCompression *bool
}
