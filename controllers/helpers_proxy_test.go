package controllers_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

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
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(hub.Server)))
	proxy.Transport = must(rest.TransportFor(rest.AnonymousClientConfig(hub.Config)))
	proxy.ModifyResponse = func(response *http.Response) error {
		if asked := response.Request.URL; asked.Query().Has("watch") && strings.HasSuffix(asked.Path, watched) {
			response.Body = stallingBody{response.Body, &p.stalled}
		}
		return nil
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.failStatus.Load() && strings.HasSuffix(r.URL.Path, "/status") {
			p.statusFailures.Add(1)
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)

	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	source := kubeconfigFor(server.URL, trusting(server), withToken(must(hub.Token(ctx, testenv.OperatorAccount))))
	Expect(os.WriteFile(kubeconfig, source["kubeconfig"], 0o600)).To(Succeed())
	startOperator(append(flags, "--kubeconfig="+kubeconfig)...)
	DeferCleanup(stopOperator)
	return p
}

// stallWatch holds the watch's events back until the spec ends.
func (p *hubProxy) stallWatch() {
	p.stalled.Lock()
	DeferCleanup(p.stalled.Unlock)
}

type stallingBody struct {
	io.ReadCloser
	stalled *sync.Mutex
}

func (b stallingBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.stalled.Lock()
	defer b.stalled.Unlock()
	return n, err
}
