package e2e_test

import (
	"fmt"
	"path/filepath"

	"github.com/google/go-jsonnet"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The Jsonnet example", func() {
	infoOn := func(plane *testenv.ControlPlane) (*corev1.ConfigMap, error) {
		return plane.Clientset.CoreV1().ConfigMaps(metav1.NamespaceDefault).Get(ctx, "cluster-info", metav1.GetOptions{})
	}

	It("renders one environment with each cluster's name and labels", func() {
		commit(forkExample("jsonnet"))
		provideKubeconfig("prod-us", world.East)
		provideKubeconfig("staging", world.West)

		vm := jsonnet.MakeVM()
		vm.Importer(&jsonnet.FileImporter{JPaths: []string{filepath.Join(world.Repo.Dir, "lib")}})
		items := must(vm.EvaluateFile(filepath.Join(world.Repo.Dir, "environments/hub/main.jsonnet")))
		Expect(world.Hub.Apply(ctx, fmt.Sprintf(`{"apiVersion": "v1", "kind": "List", "items": %s}`, items))).To(Succeed())

		Eventually(infoOn).WithArguments(world.East).Should(HaveField("Data", map[string]string{"cluster": "prod-us", "region": "us", "logLevel": "warn"}))
		Eventually(infoOn).WithArguments(world.West).Should(HaveField("Data", map[string]string{"cluster": "staging", "region": "unknown", "logLevel": "debug"}))

		By("adding a label")
		(&cluster{name: "staging"}).update(func(fc *v1alpha1.FleetCluster) { fc.Labels["region"] = "eu" })
		Eventually(infoOn).WithArguments(world.West).Should(HaveField("Data", HaveKeyWithValue("region", "eu")))
	})
})
