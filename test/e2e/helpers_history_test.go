package e2e_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

// history is every version of the objects of one kind in Argo CD's namespace, from a watch.
type history[T any] struct {
	mutex sync.Mutex
	// events have yet to be decoded into versions, which only the spec's goroutine may assert on.
	events   []watch.Event
	versions []observed[T]
	ended    bool
}

// observed is one version of an object.
type observed[T any] struct {
	name    string
	object  *T
	deleted bool
	// revision orders the writes to all kinds, since the hub has one etcd.
	revision int
	// data is the object with the fields that T lacks.
	data []byte
}

// recordHistory watches for the length of a spec.
func recordHistory[T any](resource schema.GroupVersionResource) *history[T] {
	GinkgoHelper()
	watcher := must(world.Watch(ctx, resource))
	DeferCleanup(watcher.Stop)
	h := &history[T]{}
	go h.collect(watcher)
	return h
}

func (h *history[T]) collect(watcher watch.Interface) {
	for event := range watcher.ResultChan() {
		h.mutex.Lock()
		h.events = append(h.events, event)
		h.mutex.Unlock()
	}
	h.mutex.Lock()
	h.ended = true
	h.mutex.Unlock()
}

// all returns the versions so far, oldest first.
func (h *history[T]) all() []observed[T] {
	GinkgoHelper()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	Expect(h.ended).To(BeFalse(), "the watch has ended, so versions are missing")
	for _, event := range h.events {
		h.versions = append(h.versions, decodeEvent[T](event))
	}
	h.events = nil
	return slices.Clone(h.versions)
}

// of returns the versions of one object.
func (h *history[T]) of(name string) []observed[T] {
	GinkgoHelper()
	return slices.DeleteFunc(h.all(), func(version observed[T]) bool { return version.name != name })
}

// first waits for a version of an object that passes a test, and returns the first such.
func (h *history[T]) first(name string, passes func(observed[T]) bool) (found observed[T]) {
	GinkgoHelper()
	Eventually(func() bool {
		versions := h.of(name)
		index := slices.IndexFunc(versions, passes)
		if index >= 0 {
			found = versions[index]
		}
		return index >= 0
	}).WithTimeout(fleetTimeout).Should(BeTrue(), "no version of %s is as expected", name)
	return found
}

func decodeEvent[T any](event watch.Event) observed[T] {
	GinkgoHelper()
	Expect(event.Type).NotTo(Equal(watch.Error), "%v", event.Object)
	object := event.Object.(*unstructured.Unstructured)
	version := observed[T]{
		name:     object.GetName(),
		object:   new(T),
		deleted:  event.Type == watch.Deleted,
		revision: must(strconv.Atoi(object.GetResourceVersion())),
		data:     must(object.MarshalJSON()),
	}
	Expect(json.Unmarshal(version.data, version.object)).To(Succeed())
	return version
}

type (
	observedApplication = observed[argov1.Application]
	observedSecret      = observed[corev1.Secret]
)

func recordApplications() *history[argov1.Application] {
	GinkgoHelper()
	return recordHistory[argov1.Application](harness.Applications)
}

// isComparedAt, isWell and isDegraded read Argo CD's own types, so that the operator is not its own judge.
func isComparedAt(a observedApplication, revision string) bool {
	compared := a.object.Status.Sync.ComparedTo
	sources := argov1.ApplicationSpec{Source: &compared.Source, Sources: compared.Sources}
	return a.object.Spec.GetSource().TargetRevision == revision && sources.GetSource().TargetRevision == revision
}

func isWell(a observedApplication) bool {
	return a.object.Status.Sync.Status == argov1.SyncStatusCodeSynced && a.object.Status.Health.Status == "Healthy"
}

func isDegraded(a observedApplication) bool { return a.object.Status.Health.Status == "Degraded" }
