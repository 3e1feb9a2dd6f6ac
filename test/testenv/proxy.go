package testenv

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"
)

// Interceptor answers a request in place of an API server, or passes it on to next.
type Interceptor = func(w http.ResponseWriter, r *http.Request, next http.Handler)

// NewProxy starts a server on loopback in front of the API server. A token passes through it; a client certificate cannot.
func (c *ControlPlane) NewProxy(intercept Interceptor) (*httptest.Server, error) {
	upstream, err := url.Parse(c.Server)
	if err != nil {
		return nil, err
	}
	next := httputil.NewSingleHostReverseProxy(upstream)
	next.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return nil, err
	}
	return httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		intercept(w, r, next)
	})), nil
}

// CAOf returns the PEM certificate by which a client trusts a test's server.
func CAOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}
