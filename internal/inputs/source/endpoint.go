package source

import (
	"cmp"
	"errors"
	"strings"

	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/internal/connection"
)

// readEndpoint returns the checked connection without its credential. The overrides have been checked.
func readEndpoint(src format, o Overrides, omitted *omissions) (connection.Connection, error) {
	c, err := src.endpoint(o, omitted)
	if err != nil {
		return connection.Connection{}, err
	}
	c = o.apply(c)
	c.Server, err = connection.CheckServer(c.Server)
	if errors.Is(err, connection.ErrNoHost) {
		return connection.Connection{}, pending("the source's server has no host yet")
	}
	if err != nil {
		return connection.Connection{}, invalid("the source's server %v; correct it, or set connection.server", err)
	}
	if connection.IsEKSARN(c.Server) {
		return onlyARN(c, o, omitted)
	}
	c.CAData, err = checkCA(c.CAData)
	if err != nil {
		return connection.Connection{}, invalid("the source's CA cannot be used: %v, or set connection.caData", err)
	}
	c.TLSServerName, err = checkTLSServerName(c.TLSServerName)
	if err != nil {
		return connection.Connection{}, invalid("the source's tls-server-name %v; "+
			"correct it, or set connection.tlsServerName", err)
	}
	c.ProxyURL, err = connection.CheckProxy(c.ProxyURL)
	if err != nil {
		return connection.Connection{}, invalid("the source's proxy-url %v; "+
			"correct it, or set connection.proxyURL or connection.noProxy", err)
	}
	if c.Insecure && len(c.CAData) > 0 {
		return connection.Connection{}, invalid("the source has both a CA and insecure-skip-tls-verify, which Argo CD rejects; " +
			"remove one, or set connection.insecureSkipTLSVerify to false to use the CA")
	}
	return c, nil
}

// onlyARN drops all else that a source says of the way to a cluster, which Amazon's managed Argo CD finds by itself.
func onlyARN(c connection.Connection, o Overrides, omitted *omissions) (connection.Connection, error) {
	arn := connection.Connection{Server: c.Server}
	if !o.apply(arn).Equal(arn) {
		return connection.Connection{}, badSpec("an EKS ARN takes no TLS or proxy settings; remove all but server from connection")
	}
	if !c.Equal(arn) {
		omitted.add("the source's TLS and proxy settings are not used, as the server is an EKS ARN")
	}
	return arn, nil
}

// checked returns the overrides in canonical form.
func (o Overrides) checked() (Overrides, error) {
	var err error
	if o.Server != "" {
		o.Server, err = connection.CheckServer(o.Server)
		if err != nil {
			return Overrides{}, badSpec("connection.server %v; write it as https://HOST[:PORT][/PATH]", err)
		}
	}
	o.CAData, err = checkCA(o.CAData)
	if err != nil {
		return Overrides{}, badSpec("connection.caData cannot be used: %v", err)
	}
	o.TLSServerName, err = checkTLSServerName(o.TLSServerName)
	if err != nil {
		return Overrides{}, badSpec("connection.tlsServerName %v; give a name from the server's certificate", err)
	}
	o.ProxyURL, err = connection.CheckProxy(o.ProxyURL)
	if err != nil {
		return Overrides{}, badSpec("connection.proxyURL %v; write it as SCHEME://HOST[:PORT]", err)
	}
	if o.NoProxy && o.ProxyURL != "" {
		return Overrides{}, badSpec("connection.proxyURL and connection.noProxy contradict each other; remove one")
	}
	if len(o.CAData) > 0 && o.skipsVerification() {
		return Overrides{}, badSpec("connection.caData and connection.insecureSkipTLSVerify contradict each other; remove one")
	}
	return o, nil
}

func (o Overrides) skipsVerification() bool { return o.Insecure != nil && *o.Insecure }

// A CA and skipping verification exclude each other, so overriding with one drops the source's other.
func (o Overrides) replacesCA() bool       { return len(o.CAData) > 0 || o.skipsVerification() }
func (o Overrides) replacesInsecure() bool { return len(o.CAData) > 0 || o.Insecure != nil }

func (o Overrides) apply(c connection.Connection) connection.Connection {
	c.Server = cmp.Or(o.Server, c.Server)
	c.TLSServerName = cmp.Or(o.TLSServerName, c.TLSServerName)
	c.ProxyURL = cmp.Or(o.ProxyURL, c.ProxyURL)
	c.DisableCompression = ptr.Deref(o.DisableCompression, c.DisableCompression)
	if o.replacesCA() {
		c.CAData = o.CAData
	}
	if o.replacesInsecure() {
		c.Insecure = o.skipsVerification()
	}
	return c
}

func checkTLSServerName(name string) (string, error) {
	name = strings.TrimSpace(name)
	if name != "" && !connection.IsHost(name) {
		return "", errors.New("is not a host name")
	}
	return name, nil
}
