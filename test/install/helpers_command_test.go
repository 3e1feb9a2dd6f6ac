package install_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

func inRepository(path string) string { return filepath.Join(must(testenv.Root()), path) }

func read(path string) string { return string(must(os.ReadFile(path))) }

// run runs a program from the top of the repository, out of reach of the user's own clusters.
func run(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = inRepository(".")
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+os.DevNull)
	return testenv.Output(cmd)
}

func helm(args ...string) (string, error) { return run(inRepository("bin/helm"), args...) }

// valuesFlag returns the flag that gives helm these values.
func valuesFlag(values string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "values.yaml")
	Expect(os.WriteFile(path, []byte(values), 0o600)).To(Succeed())
	return "--values=" + path
}

func template(values string) (string, error) {
	return helm("template", "fleetcluster", chart, "--namespace="+systemNamespace, valuesFlag(values))
}

// manifest is the objects of a YAML stream.
type manifest []unstructured.Unstructured

func render(values string) manifest {
	GinkgoHelper()
	return parse(must(template(values)))
}

func parse(stream string) manifest {
	GinkgoHelper()
	var objects manifest
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(stream)); ; {
		var object map[string]any
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred())
		if object != nil {
			objects = append(objects, unstructured.Unstructured{Object: object})
		}
	}
}

func (m manifest) all(kind string) manifest {
	return slices.DeleteFunc(slices.Clone(m), func(object unstructured.Unstructured) bool { return object.GetKind() != kind })
}

// only returns the one object of a kind.
func (m manifest) only(kind string) *unstructured.Unstructured {
	GinkgoHelper()
	found := m.all(kind)
	Expect(found).To(HaveLen(1), "objects of kind %s", kind)
	return &found[0]
}

func as[T any](object *unstructured.Unstructured) T {
	GinkgoHelper()
	var typed T
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)).To(Succeed())
	return typed
}
