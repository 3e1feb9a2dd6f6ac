package registration

import (
	"bytes"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// overridesOf names the fields that spec.connection sets. caData and insecureSkipTLSVerify each displace the source's other.
func overridesOf(declared *v1alpha1.Connection) []string {
	if declared == nil {
		return nil
	}
	hasCA := len(declared.CAData) > 0
	return connectionFields{
		server:             declared.Server != "",
		caData:             hasCA || ptr.Deref(declared.InsecureSkipTLSVerify, false),
		insecure:           hasCA || declared.InsecureSkipTLSVerify != nil,
		tlsServerName:      declared.TLSServerName != "",
		proxyURL:           declared.ProxyURL != "" || declared.NoProxy,
		disableCompression: declared.DisableCompression != nil,
	}.names()
}

// editedByHand reports whether spec.connection alone accounts for the new way to the cluster: each field that differs is set
// there now, or was when the present connection was written. An edit does not carry in a credential that was rejected.
func (c *cluster) editedByHand(request check.Rotation, status v1alpha1.ConnectionStatus) bool {
	present := request.Present.Connection
	offered := request.New.Connection
	differing := connectionFields{
		server:             present.Server != offered.Server,
		caData:             !bytes.Equal(present.CAData, offered.CAData),
		insecure:           present.Insecure != offered.Insecure,
		tlsServerName:      present.TLSServerName != offered.TLSServerName,
		proxyURL:           present.ProxyURL != offered.ProxyURL,
		disableCompression: present.DisableCompression != offered.DisableCompression,
	}.names()
	overrides := sets.New(overridesOf(c.FleetCluster.Spec.Connection)...).Insert(status.Overrides...)
	return len(differing) > 0 && overrides.HasAll(differing...) && status.RejectedCredential == ""
}

// connectionFields picks some fields of spec.connection.
type connectionFields struct {
	server, caData, insecure, tlsServerName, proxyURL, disableCompression bool
}

// names are as status.connection.overrides stores them.
func (picked connectionFields) names() []string {
	var names []string
	add := func(isPicked bool, name string) {
		if isPicked {
			names = append(names, name)
		}
	}
	add(picked.server, "server")
	add(picked.caData, "caData")
	add(picked.insecure, "insecureSkipTLSVerify")
	add(picked.tlsServerName, "tlsServerName")
	add(picked.proxyURL, "proxyURL")
	add(picked.disableCompression, "disableCompression")
	return names
}
