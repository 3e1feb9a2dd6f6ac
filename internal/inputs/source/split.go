package source

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/yamlfile"
)

// splitDetails is a source with a key for each value: Crossplane's connection details, or a service account's token.
type splitDetails map[string][]byte

var splitKeys = []string{"endpoint", "port", "clusterCA", "ca.crt", "clientCert", "clientKey", "token", "username", "password"}

func isSplitKey(key string) bool { return slices.Contains(splitKeys, key) }

func (s splitDetails) endpoint(o Overrides, _ *omissions) (connection.Connection, error) {
	if o.Server != "" {
		return connection.Connection{CAData: s.ca()}, nil
	}
	if _, present := s["endpoint"]; !present {
		return connection.Connection{}, invalid("the source has no kubeconfig and no key \"endpoint\", so it names no server; " +
			"set connection.server")
	}
	endpoint, endpointErr := s.unwrapped("endpoint", isURL)
	port, portErr := s.unwrapped("port", connection.IsPort)
	server, err := joinServer(endpoint, port)
	return connection.Connection{Server: server, CAData: s.ca()}, cmp.Or(endpointErr, portErr, err)
}

func (s splitDetails) ca() []byte {
	if !isBlank(s["clusterCA"]) {
		return s["clusterCA"]
	}
	return s["ca.crt"]
}

func (s splitDetails) credential(omitted *omissions) (connection.Credential, error) {
	token, tokenErr := s.unwrapped("token", connection.IsKnownToken)
	username, usernameErr := s.text("username")
	password, passwordErr := s.text("password")
	if err := cmp.Or(tokenErr, usernameErr, passwordErr); err != nil {
		return connection.Credential{}, err
	}
	credential := connection.Credential{
		Token: token, Username: username, Password: password, CertData: s["clientCert"], KeyData: s["clientKey"],
	}
	if credential.IsZero() && isBlank(s.ca()) {
		return connection.Credential{}, pending("the source has neither a CA nor a credential yet")
	}
	if token != "" && isBlank(credential.CertData) && !isBlank(credential.KeyData) {
		credential.KeyData = nil
		omitted.add("the source's clientKey is not used, as it has no clientCert")
	}
	return credential, nil
}

func (splitDetails) plugin(*omissions) connection.Exec { return connection.Exec{} }

// text returns a key's value without the line end that a file or `echo` leaves.
func (s splitDetails) text(key string) (string, error) {
	text, err := yamlfile.Text(s[key])
	if err == nil && isEncrypted(text) {
		err = errEncrypted
	}
	if err != nil {
		return "", invalid("key %q of the source cannot be read: %v", key, err)
	}
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	return strings.Trim(text, "\n"), nil
}

// unwrapped trims and unquotes a key's value.
// A token can be base64 in its own right, so that is undone only where the result is recognised.
func (s splitDetails) unwrapped(key string, recognised func(string) bool) (string, error) {
	text, err := s.text(key)
	if err != nil {
		return "", err
	}
	inner, err := yamlfile.Unwrap([]byte(text))
	inner = strings.TrimSpace(inner)
	if recognised(inner) {
		return inner, nil
	}
	if err != nil {
		return "", invalid("key %q of the source cannot be read: %v", key, err)
	}
	if unquoted, quoted := yamlfile.Unquote(text); quoted {
		text = unquoted
	}
	return strings.TrimSpace(text), nil
}

func isURL(text string) bool { return strings.HasPrefix(text, "https://") }

// joinServer makes a URL of an endpoint that may lack its scheme and port.
func joinServer(endpoint, port string) (string, error) {
	if connection.IsKnownToken(endpoint) { // It would pass for a host name, and be shown as one.
		return "", invalid("key \"endpoint\" of the source holds a token; put the server's address there")
	}
	if connection.IsEKSARN(endpoint) {
		return endpoint, nil
	}
	if address, err := netip.ParseAddr(endpoint); err == nil && address.Is6() {
		endpoint = "[" + endpoint + "]"
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	server, err := url.Parse(endpoint)
	switch {
	case err != nil, port == "", server.Hostname() == "", server.Port() == port:
		return endpoint, nil //nolint:nilerr // connection.CheckServer says what is wrong with it.
	case !connection.IsPort(port):
		return "", invalid("key \"port\" of the source is not a number from 1 to 65535; correct it, or set connection.server")
	case server.Port() != "":
		return "", invalid("keys \"endpoint\" and \"port\" of the source give different ports; " +
			"correct one, or set connection.server")
	}
	server.Host = net.JoinHostPort(server.Hostname(), port)
	return server.String(), nil
}
