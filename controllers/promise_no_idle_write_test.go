package controllers_test

import (
	"bytes"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("Promise 3: no write without a change of meaning", func() {
	DescribeTable("the Secret is not written when",
		func(change func(*cluster)) {
			c := newCluster()
			c.provideInventory("themes: {a: b, c: d}\n")
			c.register(withInventory, func(fc *v1alpha1.FleetCluster) { fc.Spec.Namespaces = []string{"web", "db"} })

			change(c)
			c.settle()

			c.becomesReady()
			Expect(secretWrites()).To(HaveExactElements("create"))
		},
		Entry("the source's metadata changes", func(c *cluster) {
			put(c.source(), func(s *corev1.Secret) { s.Annotations = map[string]string{"refreshed": "just now"} })
		}),
		Entry("the kubeconfig is saved as JSON, under another key", func(c *cluster) {
			asJSON, err := yaml.YAMLToJSON(current(c.source()).Data["kubeconfig"])
			Expect(err).NotTo(HaveOccurred())
			c.provide(secretData{"value": asJSON})
		}),
		Entry("the kubeconfig is saved with Windows line endings", func(c *cluster) {
			c.provide(secretData{"kubeconfig": bytes.ReplaceAll(current(c.source()).Data["kubeconfig"], []byte("\n"), []byte("\r\n"))})
		}),
		Entry("the server gains a trailing slash", func(c *cluster) {
			c.provide(kubeconfigFor(c.server+"/", withToken(firstToken)))
		}),
		Entry("the source is deleted and comes back the same", func(c *cluster) {
			c.removeSource()
			c.reports(v1alpha1.ReasonSourceNotFound)
			c.provideToken(firstToken)
		}),
		Entry("the inventory is reformatted", func(c *cluster) {
			c.provideInventory("# Reviewed.\nthemes:\n  c: 'd'\n  a: b\n")
		}),
		Entry("the namespaces are reordered", func(c *cluster) {
			c.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.Namespaces = []string{"db", "web"} })
		}),
		Entry("Argo CD re-serialises the Secret and adds its own labels and annotations", func(c *cluster) {
			c.tamper(func(s *corev1.Secret) {
				respelt, err := json.MarshalIndent(configOf(s), "", "  ")
				Expect(err).NotTo(HaveOccurred())
				s.Data["config"] = respelt
				s.Labels["argocd.argoproj.io/kubernetes-version"] = "1.34"
				s.Annotations["argocd.argoproj.io/refresh"] = "2025-01-01T00:00:00Z"
				s.Annotations["managed-by"] = "argocd.argoproj.io"
			})
		}),
	)

	It("writes nothing after a restart: no Secret, no status and no event", func() {
		healthy, broken := registeredCluster(), registeredCluster()
		broken.removeSource()
		broken.reports(v1alpha1.ReasonSourceNotFound)
		Eventually(healthy.events).Should(HaveLen(1))
		Eventually(broken.events).Should(HaveLen(2))
		stopOperator()
		forgetRequests()

		// With one worker, a cluster declared after both have been reconciled is reconciled after their writes.
		startOperator("--concurrency=1")
		Eventually(operator.Metric).
			WithArguments(ctx, `controller_runtime_reconcile_time_seconds_count{controller="fleetcluster"}`).
			Should(BeNumerically(">=", 2))
		latecomer := newCluster()
		latecomer.namespace = newNamespace()
		latecomer.declare()
		Eventually(latecomer.events).ShouldNot(BeEmpty())

		Expect(requests(testenv.Request.IsWrite)).To(HaveEach(HaveField("Namespace", latecomer.namespace)))
	})
})
