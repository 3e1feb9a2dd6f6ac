// These tests validate examples/ on a real API server. What runs on Argo CD is in ../examples_*_test.go.
package examples_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

type object = unstructured.Unstructured

var (
	ctx = context.Background()
	hub *testenv.ControlPlane
)

func TestExamples(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Examples")
}

var _ = BeforeSuite(startHub)

// startHub replaces the hub for as long as its caller's container runs. A container that runs the operator
// needs its own, as it would otherwise see the clusters of those that ran before it.
func startHub() {
	previous := hub
	hub = must(testenv.Start(ctx, testenv.Options{}))
	DeferCleanup(hub.Stop)
	DeferCleanup(func() { hub = previous })
	Expect(hub.Install(ctx)).To(Succeed())
	Expect(hub.CreateNamespace(ctx, "fleet")).To(Succeed())
	installCRDs(kustomize(filepath.Join(argoCD.dir(), "manifests", "crds")))
}

// validate has the API server check a manifest, down to unknown fields, without storing it.
func validate(manifest string) error {
	return hub.Apply(ctx, manifest, "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict")
}

func installCRDs(manifests ...string) {
	GinkgoHelper()
	for _, manifest := range manifests {
		Expect(hub.Apply(ctx, manifest, "--server-side")).To(Succeed())
	}
	Expect(hub.AwaitCRDs(ctx)).To(Succeed())
}

func kustomize(dir string) string {
	GinkgoHelper()
	return must(hub.Kubectl(ctx, "kustomize", dir))
}

// inRepository returns the absolute form of a path from the top of the repository.
func inRepository(path string) string {
	GinkgoHelper()
	return filepath.Join(must(testenv.Root()), path)
}

func read(path ...string) string {
	GinkgoHelper()
	return string(must(os.ReadFile(filepath.Join(path...))))
}

func decode(manifest string) (objects []*object) {
	GinkgoHelper()
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifest), len(manifest))
	for {
		next := &object{}
		err := decoder.Decode(next)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred())
		objects = append(objects, next)
	}
}

func encode(value map[string]any) string {
	GinkgoHelper()
	return string(must((&object{Object: value}).MarshalJSON()))
}

// field returns the value at a dotted path, which must exist.
func field[T any](value map[string]any, path string) T {
	GinkgoHelper()
	found, _, err := unstructured.NestedFieldNoCopy(value, strings.Split(path, ".")...)
	Expect(err).NotTo(HaveOccurred())
	typed, ok := found.(T)
	Expect(ok).To(BeTrue(), "%s is %#v", path, found)
	return typed
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
