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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

// slowLists fails a list from the API server's cache, and holds each page of Applications after the first until resume is closed.
type slowLists struct {
	http.RoundTripper
	held   *atomic.Bool
	resume chan struct{}
}

func (s slowLists) RoundTrip(request *http.Request) (*http.Response, error) {
	switch query := request.URL.Query(); {
	case !strings.HasSuffix(request.URL.Path, "/applications"):
	case query.Get("resourceVersion") == "0":
		return nil, apierrors.NewTimeoutError("the list is too long", 0)
	case query.Has("continue"):
		s.held.Store(true)
		select {
		case <-s.resume:
		case <-request.Context().Done():
		}
	}
	return s.RoundTripper.RoundTrip(request)
}

func startHub(t *testing.T) *testenv.ControlPlane {
	g := NewWithT(t)
	hub, err := testenv.Start(t.Context(), testenv.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(hub.Stop()).To(Succeed()) })
	g.Expect(hub.InstallStandIns(t.Context(), testenv.ArgoCDCRDs...)).To(Succeed())
	return hub
}

func application(name, cluster string) string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: {destination: {name: %s}}}\n", name, cluster)
}

func TestWhatChangesDuringALongListIsKept(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	g.SetDefaultEventuallyTimeout(time.Minute)
	hub := startHub(t)
	manifests := application("a-deleted", "prod") + application("z-deleted", "prod") + application("z-moved", "prod") + application("z-kept", "prod")
	for i := range pageSize {
		manifests += application(fmt.Sprint("other-", i), "other")
	}
	g.Expect(hub.Apply(ctx, manifests)).To(Succeed())

	var held, woken atomic.Bool
	resume, config := make(chan struct{}), rest.CopyConfig(hub.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return slowLists{next, &held, resume} })
	cache := New(corev1client.NewForConfigOrDie(config), Options{ClusterWide: true}, func(types.NamespacedName) { woken.Store(true) })
	cache.Start(ctx)
	view := func() applications.View {
		return cache.View(ctx, types.NamespacedName{Name: "prod"}, Query{ArgoCD: "default", Clusters: []applications.Destination{{Name: "prod"}}})
	}
	g.Eventually(func() bool { return view().AwaitsList && held.Load() }).Should(BeTrue())

	woken.Store(false)
	g.Expect(hub.Kubectl(ctx, "delete", "applications", "a-deleted", "z-deleted")).Error().NotTo(HaveOccurred())
	g.Expect(hub.Apply(ctx, application("z-moved", "other")+application("created", "prod"))).To(Succeed())
	g.Eventually(woken.Load).Should(BeTrue(), "the watch runs before the list ends")
	g.Expect(view().Err).To(HaveOccurred())

	close(resume)
	g.Eventually(view).Should(HaveField("Targeting", HaveExactElements(HaveField("Name", "created"), HaveField("Name", "z-kept"))))
}

// firstWatchStalls withholds the events of the first watch of Applications.
type firstWatchStalls struct {
	http.RoundTripper
	opened *atomic.Bool
}

func (s firstWatchStalls) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/applications") && request.URL.Query().Has("watch") && !s.opened.Swap(true) {
		silent, _ := io.Pipe()
		context.AfterFunc(request.Context(), func() { _ = silent.Close() })
		return &http.Response{StatusCode: http.StatusOK, Body: silent}, nil
	}
	return s.RoundTripper.RoundTrip(request)
}

func TestAStalledWatchIsNoticedThoughTheCountIsRight(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	hub := startHub(t)
	g.Expect(hub.Apply(ctx, application("old", "other"))).To(Succeed())
	var opened atomic.Bool
	config := rest.CopyConfig(hub.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return firstWatchStalls{next, &opened} })
	cache := New(corev1client.NewForConfigOrDie(config), Options{ClusterWide: true}, func(types.NamespacedName) {})
	cache.Start(ctx)
	viewErr := func() error {
		query := Query{ArgoCD: "default", Clusters: []applications.Destination{{Name: "prod"}}, NotBefore: time.Now()}
		return cache.View(ctx, types.NamespacedName{Name: "prod"}, query).Err
	}
	g.Eventually(viewErr, time.Minute).Should(Succeed())

	g.Expect(hub.Kubectl(ctx, "delete", "applications", "old")).Error().NotTo(HaveOccurred())
	g.Expect(hub.Apply(ctx, application("new", "prod"))).To(Succeed())

	g.Eventually(viewErr, time.Minute).Should(MatchError(applications.ErrPending))
}
