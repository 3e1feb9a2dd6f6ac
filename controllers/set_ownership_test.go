package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("A FleetClusterSet, beside a person,", Ordered, ContinueOnFailure, func() {
	const undone = "Warning EditUndone"
	var c *cluster

	handTo := func(set clusterSet) {
		GinkgoHelper()
		set.reportsFor(c, v1alpha1.ReasonConflict)
		kubectl("annotate", "--overwrite", "fc", c.name, "-n", namespace, v1alpha1.SetAnnotation+"="+set.id())
		Eventually(c.get).Should(HaveField("ObjectMeta.Labels", HaveKeyWithValue(v1alpha1.SetLabel, set.GetName())))
		c.becomesReady()
		set.reports(v1alpha1.ReasonReconciled)
	}

	BeforeAll(capiKind.install)

	BeforeEach(func() { c = newCluster() })

	It("keeps the fields and keys that it does not give, and takes back only its own", func() {
		c.producedByCAPI()
		set := createSet(capiSource, "template: {spec: {project: platform, labels: {a: set}, annotations: {a: set}}}")
		c.isDiscovered()

		patch(c.get(), "spec: {shard: 1, labels: {b: person}, annotations: {b: person}}")
		patch(set.Object, "spec: {template: {spec: {project: null, labels: {a: null, c: set}, annotations: null}}}")
		Eventually(c.labels).Should(Equal(map[string]string{"b": "person", "c": "set"}))
		Expect(c.annotations()).To(Equal(map[string]string{"b": "person"}))
		Expect(c.fields()).To(And(HaveKeyWithValue("shard", "1"), Not(HaveKey("project"))))
		Expect(c.events()).NotTo(ContainElement(undone))
	})

	It("names in an event the edits that it undoes", func() {
		c.producedByCAPI("metadata: {labels: {env: prod}}")
		createSet(capiSource, "copyLabels: [env]", "template: {spec: {project: platform}}")
		c.isDiscovered()

		patch(c.get(), "{metadata: {labels: {env: null}}, spec: {project: other, shard: 1}}")
		Eventually(c.events).Should(ContainElement(undone))
		Expect(c.get()).To(And(HaveField("Spec.Project", "platform"), HaveField("ObjectMeta.Labels", HaveKey("env"))))
		Expect(kubectl("events", "-n", namespace, "--for=fc/"+c.name)).To(ContainSubstring("an edit of metadata.labels.env, spec.project;"))
	})

	It("never lifts a person's suspend, protected or drain, even after giving them too", func() {
		object := c.producedByCAPI()
		set := createSet(capiSource, "template: {spec: {drain: {keepLabels: [cni]}}}")
		c.isDiscovered()
		DeferCleanup(c.update, orphaning)

		patch(c.get(), "spec: {suspend: true, protected: true, drain: {active: true, keepLabels: [cni, lb]}}")
		patch(object, "metadata: {annotations: {fleetcluster.dev/drain: 'true'}}")
		patch(set.Object, "spec: {template: {spec: {suspend: true, protected: true, project: first}}}")
		Eventually(c.get).Should(HaveField("Spec.Project", "first"))
		patch(object, "metadata: {annotations: null}")
		patch(set.Object, "spec: {template: {spec: {suspend: null, protected: null, project: second}}}")
		Eventually(c.get).Should(HaveField("Spec.Project", "second"))

		Expect(c.get().Spec).To(And(HaveField("Suspend", true), HaveField("Protected", true),
			HaveField("Drain", Equal(&v1alpha1.Drain{Active: true, KeepLabels: []string{"cni", "lb"}}))))
		Expect(c.events()).NotTo(ContainElement(undone))
	})

	It("lets a person protect a cluster that the template calls expendable, for as long as they want", func() {
		c.producedByCAPI()
		set := createSet(capiSource, "template: {spec: {expendable: true}}")
		c.isDiscovered()
		DeferCleanup(c.update, orphaning)

		patch(c.get(), "spec: {protected: true, expendable: false}")
		patch(set.Object, "spec: {template: {spec: {project: platform}}}")
		Eventually(c.get).Should(HaveField("Spec", And(HaveField("Project", "platform"), HaveField("Protected", true), HaveField("Expendable", false))))
		set.reports(v1alpha1.ReasonReconciled)

		patch(c.get(), "spec: {protected: null}")
		Eventually(c.get).Should(HaveField("Spec.Expendable", true))
	})

	DescribeTable("takes over an imported cluster with no write to Argo CD", func(argoCD, spelt string) {
		registerByHand(c.name, c.server, func(secret *corev1.Secret) {
			secret.Namespace, secret.Labels["env"] = argoCD, "prod"
			secret.Annotations = map[string]string{"repoURL": "https://git.fleet.test/addons"}
			secret.Data["project"], secret.Data["config"] = []byte("platform"), []byte(`{"bearerToken": "`+firstToken+`"}`)
		})
		must(run("import", "--apply", "--argocd-namespace="+argoCD))
		c.becomesReady()
		Expect(c.get().Spec.ArgoCDNamespace).To(Equal(spelt))
		forgetRequests()

		copied := current(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: c.get().Spec.SecretRef.Name}})
		c.provideAs("value", copied.Data)
		capiKind.produce(c, initialized)
		handTo(createSet(capiSource))
		Expect(c.get().Spec.SecretRef.Name).To(Equal(c.name + "-kubeconfig"))
		Expect(c.annotations()).To(HaveKey("repoURL"))
		Expect(secretWrites()).To(BeEmpty())
	},
		Entry("from the default Argo CD", firstArgoCD, ""),
		Entry("from another", secondArgoCD, secondArgoCD),
	)

	It("takes over one that spells out the default Argo CD and another name, as an earlier import did", func() {
		c.register(inArgoCD(firstArgoCD), withName("legacy"))
		forgetRequests()
		c.producedByCAPI()
		handTo(createSet(capiSource, "template: {spec: {name: '{{.name}}'}}"))
		Expect(c.get().Spec).To(And(HaveField("Name", "legacy"), HaveField("ArgoCDNamespace", firstArgoCD), HaveField("SecretRef.Key", "value")))
		Expect(secretWrites()).To(BeEmpty())
	})

	It("takes nothing back that another set gave", func() {
		c.producedByCAPI("metadata: {labels: {env: prod}}")
		createSet(capiSource, "copyLabels: [env]", "template: {spec: {project: platform, annotations: {a: b}}}")
		c.isDiscovered()
		second := createSet(capiSource)
		forgetRequests()

		handTo(second)
		Expect(c.get().Spec).To(And(HaveField("Project", "platform"), HaveField("Annotations", HaveKey("a"))))
		Expect(secretWrites()).To(BeEmpty())
	})

	It("reports a name or an Argo CD that cannot change, and passes on the rest", func() {
		c.producedByCAPI()
		set := createSet(capiSource)
		c.isDiscovered()

		patch(set.Object, "spec: {template: {spec: {name: other, labels: {a: b}}}}")
		Expect(set.reportsFor(c, v1alpha1.ReasonSpecInvalid)).To(ContainSubstring("keeps the name"))
		patch(set.Object, "spec: {template: {spec: {name: null, argocdNamespace: "+secondArgoCD+", labels: {c: d}}}}")
		Eventually(set.reportsFor).WithArguments(c, v1alpha1.ReasonSpecInvalid).Should(ContainSubstring("stays with the Argo CD"))
		Eventually(c.labels).Should(Equal(map[string]string{"a": "b", "c": "d"}))
	})

	It("tells its own fields from a person's in what 0.2.0 stored", func() {
		stopOperator()
		c.producedByCAPI("metadata: {labels: {env: prod}}")
		set := createSet(capiSource, "copyLabels: [env]", "template: {spec: {project: platform, labels: {later: set}, drain: {keepLabels: [cni]}}}")
		c.storeAsReleased(set, "Cluster.cluster.x-k8s.io", "env: prod, dropped: set", "secretRef: {name: "+c.name+"-kubeconfig, key: value}, "+
			"project: platform, labels: {later: set, meanwhile: set}, drain: {active: true, keepLabels: [cni, old]}")
		patch(c.get(), "spec: {shard: 1, labels: {mine: person}}")

		startOperator()
		Eventually(c.get).Should(HaveField("Spec.Drain", Equal(&v1alpha1.Drain{KeepLabels: []string{"cni"}})))
		c.becomesReady()
		Expect(c.labels()).To(Equal(map[string]string{"env": "prod", "later": "set", "mine": "person"}))

		patch(set.Object, "spec: {copyLabels: null, template: null}")
		Eventually(c.labels).Should(Equal(map[string]string{"mine": "person"}))
		Expect(c.fields()).To(And(HaveKeyWithValue("shard", "1"), Not(HaveKey("project"))))
		Expect(c.events()).NotTo(ContainElement(undone))
	})
})
