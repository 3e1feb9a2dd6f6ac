package controllers_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	"k8s.io/client-go/rest"
)

// interceptor stands between the operator and the fleet's API server, which is next.
type interceptor = func(w http.ResponseWriter, r *http.Request, next http.Handler)

func passOn(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

// reachFleetThrough gives the source an administrator's token, and an address of the fleet's API server that is the cluster's alone.
func (c *cluster) reachFleetThrough(intercept interceptor) *httptest.Server {
	GinkgoHelper()
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(fleet.Server)))
	proxy.Transport = must(rest.TransportFor(rest.AnonymousClientConfig(fleet.Config)))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, proxy) }))
	closeAfterSpec = append(closeAfterSpec, server)
	token, _ := fleetToken("")
	c.server = server.URL
	c.provide(kubeconfigFor(server.URL, trusting(server), withToken(token)))
	return server
}

// closeAfterSpec has the servers that must outlast the spec's FleetClusters, whose deletion dials them.
var closeAfterSpec []*httptest.Server

func closeServers() {
	for _, server := range closeAfterSpec {
		server.Close()
	}
	closeAfterSpec = nil
}
