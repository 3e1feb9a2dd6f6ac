package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("Labels and annotations", func() {
	labelled := func(labels map[string]string) edit {
		return func(fc *v1alpha1.FleetCluster) { fc.Labels = labels }
	}

	It("come from the inventory, then metadata.labels, then spec.labels, later ones winning", func() {
		c := newCluster()
		c.provideInventory("themes: {a: inventory, b: inventory, c: inventory}\n")
		c.register(withInventory,
			labelled(map[string]string{"themes.b": "metadata", "themes.c": "metadata"}),
			withLabels(specLabels{"themes.c": "spec"}))
		Expect(c.labels()).To(Equal(map[string]string{"themes.a": "inventory", "themes.b": "metadata", "themes.c": "spec"}))

		By("falling back as the later ones go")
		c.update(withLabels(nil))
		Eventually(c.labels).Should(HaveKeyWithValue("themes.c", "metadata"))
		c.update(labelled(nil))
		Eventually(c.labels).Should(HaveEach("inventory"))
	})

	It("follow kubectl label, which makes no new generation", func() {
		c := registeredCluster()

		kubectl("-n", namespace, "label", "fc", c.name, "env=prod")

		Eventually(c.labels).Should(Equal(map[string]string{"env": "prod"}))
	})

	It("are pruned when no longer declared, while other people's stay", func() {
		c := registeredCluster(func(fc *v1alpha1.FleetCluster) {
			fc.Spec.Labels = specLabels{"kept": "yes", "dropped": "yes"}
			fc.Spec.Annotations = map[string]v1alpha1.AnnotationValue{"kept": "yes", "dropped": "yes"}
		})
		c.tamper(func(s *corev1.Secret) { s.Labels["theirs"], s.Annotations["theirs"] = "yes", "yes" })

		c.update(func(fc *v1alpha1.FleetCluster) {
			delete(fc.Spec.Labels, "dropped")
			delete(fc.Spec.Annotations, "dropped")
		})
		c.becomesReady()

		Expect(c.labels()).To(Equal(map[string]string{"kept": "yes", "theirs": "yes"}))
		Expect(c.annotations()).To(Equal(map[string]string{"kept": "yes", "theirs": "yes"}))
	})

	It("leave out the keys of deployment tools, the operator's own, and those in --ignore-label", func() {
		startOperator("--ignore-label=example.com/deployed-by")

		c := registeredCluster(labelled(map[string]string{
			"env":                              "prod",
			"app.kubernetes.io/instance":       "fleet",
			"helm.sh/chart":                    "fleet-1.0.0",
			"kustomize.toolkit.fluxcd.io/name": "fleet",
			"crossplane.io/composite":          "fleet",
			"example.com/deployed-by":          "pipeline",
			"fleetcluster.dev/forged":          "yes",
			secretTypeLabel:                    "repository",
		}))

		Expect(c.labels()).To(Equal(map[string]string{"env": "prod"}))
		Expect(c.secret().Labels).To(HaveKeyWithValue(secretTypeLabel, "cluster"))
		Expect(c.secret().Labels).NotTo(HaveKey("fleetcluster.dev/forged"))
	})

	It("are never copied from metadata.annotations or from the source", func() {
		c := newCluster()
		put(c.source(), func(s *corev1.Secret) {
			s.Labels, s.Annotations = map[string]string{"from": "source"}, map[string]string{"from": "source"}
		})
		c.register(func(fc *v1alpha1.FleetCluster) { fc.Annotations = map[string]string{"from": "metadata"} })

		Expect(c.labels()).To(BeEmpty())
		Expect(c.annotations()).To(BeEmpty())
	})
})
