package controllers_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// takeOwnAddress gives the cluster an address of the fleet's API server that is its alone, until the calling node ends.
func (c *cluster) takeOwnAddress() *testenv.Relay {
	GinkgoHelper()
	relay := must(fleet.NewRelay())
	DeferCleanup(relay.Close)
	c.server = relay.Server
	return relay
}

// reachFleetThrough gives the source an administrator's token, and the address of a proxy in front of the fleet.
func (c *cluster) reachFleetThrough(intercept testenv.Interceptor) *httptest.Server {
	GinkgoHelper()
	proxy := must(fleet.NewProxy(intercept))
	fleetProxies = append(fleetProxies, proxy)
	token, _ := fleetToken("")
	c.server = proxy.URL
	c.provide(kubeconfigFor(proxy.URL, trusting(proxy), withToken(token)))
	return proxy
}

func passOn(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

// fleetProxies must outlast the spec's FleetClusters, whose deletion dials them.
var fleetProxies []*httptest.Server

func closeProxies() {
	for _, proxy := range fleetProxies {
		proxy.Close()
	}
	fleetProxies = nil
}

// startOperatorThrough starts an operator whose every request to the hub is intercepted.
func startOperatorThrough(intercept testenv.Interceptor, flags ...string) {
	GinkgoHelper()
	proxy := must(hub.NewProxy(intercept))
	DeferCleanup(proxy.Close)
	startOperatorWith(testenv.OperatorOptions{Proxy: proxy, Flags: flags})
	DeferCleanup(stopOperator)
}

// hubProxy stands between the operator and the hub.
type hubProxy struct {
	// stalled is held while the events of one watch are.
	stalled sync.Mutex
	// failStatus makes each write of a status fail, and statusFailures counts those.
	failStatus     atomic.Bool
	statusFailures atomic.Int32
}

// startOperatorBehindProxy starts an operator whose watch on the path that ends in watched can be stalled.
func startOperatorBehindProxy(watched string, flags ...string) *hubProxy {
	GinkgoHelper()
	p := &hubProxy{}
	startOperatorThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case p.failStatus.Load() && strings.HasSuffix(r.URL.Path, "/status"):
			p.statusFailures.Add(1)
			w.WriteHeader(http.StatusInternalServerError)
		case r.URL.Query().Has("watch") && strings.HasSuffix(r.URL.Path, watched):
			next.ServeHTTP(stallingWriter{w, &p.stalled}, r)
		default:
			next.ServeHTTP(w, r)
		}
	}, flags...)
	return p
}

// stallWatch holds the watch's events back until the spec ends.
func (p *hubProxy) stallWatch() {
	p.stalled.Lock()
	DeferCleanup(p.stalled.Unlock)
}

type stallingWriter struct {
	http.ResponseWriter
	stalled *sync.Mutex
}

func (w stallingWriter) Write(events []byte) (int, error) {
	w.stalled.Lock()
	defer w.stalled.Unlock()
	return w.ResponseWriter.Write(events)
}

// Unwrap lets the proxy flush each event.
func (w stallingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
