package appcache

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var prod = types.NamespacedName{Name: "prod"}

// fixture is a Cache for one Argo CD, in a namespace of its own.
type fixture struct {
	*WithT
	ctx    context.Context
	hub    *testenv.ControlPlane
	argoCD string
	cache  *Cache

	// intercept may answer a request for the intercepted resource in place of the hub.
	intercepted string
	intercept   func(*http.Request) *http.Response
	requests    atomic.Int32
	woken       atomic.Bool
	lastView    *applications.View
}

func newFixture(t *testing.T, hub *testenv.ControlPlane, argoCD string) *fixture {
	f := &fixture{WithT: NewWithT(t), ctx: t.Context(), hub: hub, argoCD: argoCD, intercepted: "applications"}
	f.intercept = func(*http.Request) *http.Response { return nil }
	f.SetDefaultEventuallyTimeout(time.Minute)
	f.Expect(hub.CreateNamespace(f.ctx, argoCD)).To(Succeed())
	return f
}

func (f *fixture) start() {
	config := rest.CopyConfig(f.hub.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{f, next} })
	options := Options{ArgoCDNamespaces: []string{f.argoCD}}
	f.cache = New(corev1client.NewForConfigOrDie(config), options, func(types.NamespacedName) { f.woken.Store(true) })
	f.cache.Start(f.ctx)
}

// ask asks now for the Applications of the cluster prod, to be confirmed live.
func (f *fixture) ask() applications.View {
	f.woken.Store(false)
	query := Query{ArgoCD: f.argoCD, Clusters: []applications.Destination{{Name: prod.Name}}, NotBefore: time.Now()}
	f.lastView = new(f.cache.View(f.ctx, prod, query))
	return *f.lastView
}

// view asks again only if it was woken, as the controller does.
func (f *fixture) view() applications.View {
	if f.lastView == nil || f.woken.Load() {
		return f.ask()
	}
	return *f.lastView
}

func (f *fixture) apply(cluster string, names ...string) {
	const application = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {namespace: %s, name: %s},
  spec: {destination: {name: %s}}}`
	var manifests []string
	for _, name := range names {
		manifests = append(manifests, fmt.Sprintf(application, f.argoCD, name, cluster))
	}
	f.Expect(f.hub.Apply(f.ctx, "---\n"+strings.Join(manifests, "\n---\n"))).To(Succeed())
}

func (f *fixture) delete(name string) {
	f.Expect(f.hub.Kubectl(f.ctx, "-n", f.argoCD, "delete", "applications", name)).Error().NotTo(HaveOccurred())
}

func show(names ...string) OmegaMatcher {
	var targeting []OmegaMatcher
	for _, name := range names {
		targeting = append(targeting, HaveField("Name", name))
	}
	return And(HaveField("Err", Succeed()), HaveField("Targeting", HaveExactElements(targeting)))
}

func bePending() OmegaMatcher { return HaveField("Err", MatchError(applications.ErrPending)) }

type transport struct {
	*fixture
	next http.RoundTripper
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.requests.Add(1)
	if !strings.HasSuffix(request.URL.Path, "/"+t.intercepted) {
		return t.next.RoundTrip(request)
	}
	if response := t.intercept(request); response != nil {
		return response, nil
	}
	return t.next.RoundTrip(request)
}

func isStreamedList(request *http.Request) bool { return request.URL.Query().Has("sendInitialEvents") }

// isReflectorWatch is false for a streamed list, and for the second watch of a confirmation.
func isReflectorWatch(request *http.Request) bool {
	return request.URL.Query().Has("allowWatchBookmarks") && !isStreamedList(request)
}

func failure(code int) *http.Response { return &http.Response{StatusCode: code, Body: http.NoBody} }

// stream is a watch that has only the events which the test writes to it.
type stream struct {
	*io.PipeWriter
	reader *io.PipeReader
}

func newStream() stream {
	reader, writer := io.Pipe()
	return stream{writer, reader}
}

func (s stream) answer(request *http.Request) *http.Response {
	context.AfterFunc(request.Context(), func() { _ = s.Close() })
	return &http.Response{StatusCode: http.StatusOK, Body: s.reader}
}
