package appcache

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"fleetcluster.dev/fleetcluster/internal/argocd/applications"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

func TestCache(t *testing.T) {
	g := NewWithT(t)
	hub, err := testenv.Start(t.Context(), testenv.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(hub.Stop()).To(Succeed()) })

	run := func(name string, test func(*fixture)) {
		t.Run(name, func(t *testing.T) { test(newFixture(t, hub, strings.ReplaceAll(strings.ToLower(name), " ", "-"))) })
	}
	run("an absent CRD costs no request while nobody asks", absentCRD)
	g.Expect(hub.InstallStandIns(t.Context(), testenv.ArgoCDCRDs...)).To(Succeed())
	run("a long list loses no change", longList)
	run("a streamed list counts once it is complete", streamedList)
	run("a right that is granted ends the error", grantedRight)
	run("a failed reconnect needs no list", failedReconnect)
	run("an expired watch is followed by a list", expiredWatch)
	run("a failed confirmation is tried again", failedConfirmation)
	run("a stalled watch is noticed", stalledWatch)
	run("a stalled watch hides no set", stalledSetsWatch)
	run("the judgements of one commit share a request", judgements)
}

func absentCRD(f *fixture) {
	f.start()
	f.Eventually(f.view).Should(show())
	f.Expect(f.cache.WaitForSync(f.ctx)).To(Succeed())
	f.Consistently(f.requests.Load, time.Second).Should(Equal(f.requests.Load()))

	f.Expect(f.hub.InstallStandIns(f.ctx, testenv.ArgoCDCRDs...)).To(Succeed())
	f.apply("prod", "first")

	f.ask()
	f.Eventually(f.view).Should(show("first"))
}

func longList(f *fixture) {
	var others []string
	for n := range pageSize {
		others = append(others, fmt.Sprint("other-", n))
	}
	f.apply("other", others...)
	f.apply("prod", "a-deleted", "z-deleted", "z-moved", "z-kept")
	var onSecondPage atomic.Bool
	resume := make(chan struct{})
	f.intercept = func(request *http.Request) *http.Response {
		query := request.URL.Query()
		if isStreamedList(request) || query.Get("resourceVersion") == "0" {
			return failure(http.StatusGatewayTimeout)
		}
		if query.Has("continue") {
			onSecondPage.Store(true)
			<-resume
		}
		return nil
	}
	f.start()
	f.Eventually(onSecondPage.Load).Should(BeTrue())

	f.delete("a-deleted")
	f.delete("z-deleted")
	f.apply("other", "z-moved")
	f.apply("prod", "created")
	f.Expect(f.view().Err).To(HaveOccurred())

	close(resume)
	f.Eventually(f.view).Should(show("created", "z-kept"))
}

// streamedList plays the API server, as the etcd of these tests is too old for it to stream a list.
func streamedList(f *fixture) {
	events := newStream()
	f.intercept = events.answer
	f.start()
	view := func() applications.View {
		return f.cache.View(f.ctx, prod, Query{ArgoCD: f.argoCD, Clusters: []applications.Destination{{Name: "prod"}}})
	}

	for _, name := range []string{"first", "second"} {
		fmt.Fprintf(events, `{"type": "ADDED", "object": {"metadata": {"namespace": %q, "name": %q, "resourceVersion": "1"},
			"spec": {"destination": {"name": "prod"}}}}`, f.argoCD, name)
	}
	f.Expect(view()).To(bePending())

	fmt.Fprint(events, `{"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "2",
		"annotations": {"k8s.io/initial-events-end": "true"}}}}`)
	f.Eventually(view).Should(show("first", "second"))
}

func grantedRight(f *fixture) {
	var granted atomic.Bool
	f.intercept = func(*http.Request) *http.Response {
		if granted.Load() {
			return nil
		}
		return failure(http.StatusForbidden)
	}
	f.start()
	f.Eventually(f.view).Should(HaveField("Err", Satisfy(apierrors.IsForbidden)))

	granted.Store(true)

	f.Eventually(f.view).Should(show())
}

// scriptWatches has the test answer the reflector's first watches, and returns a count of the lists.
func (f *fixture) scriptWatches(answers ...func(*http.Request) *http.Response) (lists *atomic.Int32) {
	lists = &atomic.Int32{}
	var watches atomic.Int32
	f.intercept = func(request *http.Request) *http.Response {
		query := request.URL.Query()
		switch {
		case isStreamedList(request):
			return failure(http.StatusUnprocessableEntity)
		case isReflectorWatch(request) && int(watches.Load()) < len(answers):
			return answers[watches.Add(1)-1](request)
		case !query.Has("watch") && query.Get("limit") != "1":
			lists.Add(1)
		}
		return nil
	}
	return lists
}

func failedReconnect(f *fixture) {
	first := newStream()
	unavailable := func(*http.Request) *http.Response { return failure(http.StatusServiceUnavailable) }
	lists := f.scriptWatches(first.answer, unavailable, unavailable)
	f.start()
	f.Eventually(f.view).Should(show())
	f.apply("prod", "meanwhile")

	// A watch that ends at once and with no event counts as broken.
	fmt.Fprint(first, `{"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "`+f.watchedVersion()+`"}}}`)
	f.Expect(first.Close()).To(Succeed())

	f.Eventually(f.view).Should(show("meanwhile"))
	f.Expect(lists.Load()).To(BeEquivalentTo(1))
}

func (f *fixture) watchedVersion() string {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	return f.cache.informerFor(applications.KindApplication, f.argoCD).confirmation.version
}

func expiredWatch(f *fixture) {
	f.apply("prod", "old")
	first := newStream()
	f.scriptWatches(first.answer)
	f.start()
	f.Eventually(f.view).Should(show("old"))
	f.delete("old")
	f.apply("prod", "new")

	fmt.Fprint(first, `{"type": "ERROR", "object": {"status": "Failure", "reason": "Expired", "code": 410}}`)

	f.Eventually(f.view).Should(show("new"))
}

func failedConfirmation(f *fixture) {
	var failing atomic.Bool
	f.intercept = func(*http.Request) *http.Response {
		if failing.Load() {
			return failure(http.StatusInternalServerError)
		}
		return nil
	}
	f.start()
	f.Eventually(f.view).Should(show())

	failing.Store(true)
	f.Expect(f.ask().Err).To(Satisfy(apierrors.IsInternalError))
	failing.Store(false)

	f.Eventually(f.view).Should(show())
}

// stalledWatch misses one deletion and one creation, so that the count is right.
func stalledWatch(f *fixture) {
	f.apply("other", "old")
	f.scriptWatches(newStream().answer)
	f.start()
	f.Eventually(f.view).Should(show())

	f.delete("old")
	f.apply("prod", "new")

	f.Eventually(f.ask).Should(bePending())
}

func stalledSetsWatch(f *fixture) {
	f.intercepted = "applicationsets"
	f.scriptWatches(newStream().answer)
	f.start()
	judge := func() error { return f.cache.Sets(f.ctx, prod, f.argoCD, time.Now()).Err }
	f.Eventually(judge).Should(Succeed())

	f.Expect(f.hub.Apply(f.ctx, `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: new, namespace: `+f.argoCD+`}}`)).To(Succeed())

	f.Eventually(judge).Should(MatchError(applications.ErrPending))
}

func judgements(f *fixture) {
	f.start()
	committed := time.Now()
	judge := func() error { return f.cache.Sets(f.ctx, prod, f.argoCD, committed).Err }
	f.Eventually(judge).Should(Succeed())
	before := f.requests.Load()

	for range 10_000 {
		f.Expect(judge()).To(Succeed())
	}

	f.Expect(f.requests.Load()).To(Equal(before))
}
