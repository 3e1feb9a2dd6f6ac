package controllers_test

import (
	"fmt"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("A FleetClusterSet, while its objects exist,", core, Ordered, ContinueOnFailure, func() {
	var c *cluster

	BeforeAll(capiKind.install)

	BeforeEach(func() { c = newCluster() })

	It("waits for readiness before the first registration, and never again", func() {
		set := createSet(capiSource, "copyLabels: [env]", `template: {spec: {name: "{{.namespace}}-{{ .name }}"}}`)
		c.provideAs("value", c.kubeconfig())
		object := capiKind.produce(c)
		set.counts(1, 0, 1)
		Expect(c.exists()).To(BeFalse())

		patch(object, initialized)
		set.counts(1, 1, 0)
		Expect(c.fields()).To(HaveKeyWithValue("name", namespace+"-"+c.name))
		Expect(c.get()).To(And(
			HaveField("OwnerReferences", BeEmpty()),
			HaveField("ObjectMeta.Labels", HaveKeyWithValue(v1alpha1.SetLabel, set.GetName())),
			HaveField("ObjectMeta.Annotations", HaveKeyWithValue(v1alpha1.SetAnnotation, set.id()))))
		Expect(kubectl("get", "fcs", "-n", namespace)).To(MatchRegexp(`FOUND +READY +WAITING.*\n\S+ +1 +1 +0 +Reconciled`))
		Expect(run("status")).To(ContainSubstring(set.id()))

		patch(object, "{status: null, metadata: {labels: {env: prod}}}")
		Eventually(c.labels).Should(Equal(map[string]string{"env": "prod"}))
		c.provideAs("value", kubeconfigFor(c.server, withToken("second-token")))
		Eventually(c.token).Should(Equal("second-token"))
		set.counts(1, 1, 0)
	})

	It("copies nothing unasked, then what its globs match, and takes back only its own", func() {
		object := c.producedByCAPI(`metadata:
  labels: {env: prod, region: eu, region.example.com/zone: a, tier: gold, app.kubernetes.io/instance: clusters}
  annotations: {example.com/owner: me, kubectl.kubernetes.io/last-applied-configuration: "{}", argocd.argoproj.io/tracking-id: x}`)
		set := createSet(capiSource)
		c.isDiscovered()
		Expect(c.labels()).To(BeEmpty())
		Expect(c.annotations()).To(BeEmpty())

		patch(set.Object, `spec: {copyLabels: [env, "region*", "app*"], copyAnnotations: ["*"], template: {metadata: {labels: {env: fixed}}}}`)
		Eventually(c.labels).Should(Equal(map[string]string{"env": "fixed", "region": "eu", "region.example.com/zone": "a"}))
		Expect(c.annotations()).To(Equal(map[string]string{"example.com/owner": "me"}))

		patch(c.get(), "metadata: {labels: {by: hand}}")
		patch(object, "metadata: {labels: {region: null}}")
		Eventually(c.labels).Should(Equal(map[string]string{"env": "fixed", "by": "hand", "region.example.com/zone": "a"}))
	})

	It("keeps the last label of a field that has gone, across a restart, or that no label can hold", func() {
		object := c.producedByCAPI("spec: {region: eu, topology: {version: v1.34.1+rke2r1}}")
		set := createSet(capiSource, `labelsFrom: {region: .spec.region, version: "{.spec.topology.version}"}`)
		c.isDiscovered()
		Expect(c.labels()).To(Equal(map[string]string{"region": "eu", "version": "v1.34.1_rke2r1"}))

		stopOperator()
		patch(object, "spec: {region: null, topology: {version: v1.35.0}}")
		startOperator()
		Eventually(c.labels).Should(Equal(map[string]string{"region": "eu", "version": "v1.35.0"}))

		patch(object, "spec: {region: no such label}")
		Expect(set.reportsFor(c, v1alpha1.ReasonValueInvalid)).To(ContainSubstring("labelsFrom"))
		Expect(c.get().Labels).To(HaveKeyWithValue("region", "eu"))
	})

	It("reads nothing of a Secret's data", func() {
		c.provide(secretData{"kubeconfig": c.kubeconfig()["kubeconfig"], "password": []byte("abcdef")})
		patch(c.source(), "metadata: {labels: {fleet: 'yes'}, annotations: {zone: a, kubectl.kubernetes.io/last-applied-configuration: abcdef}}")
		set := createSet("source: {preset: Secret}", fleetSelector, "copyAnnotations: ['*']", "labelsFrom: {zone: .metadata.annotations.zone}")
		c.isDiscovered()
		Expect(c.labels()).To(Equal(map[string]string{"zone": "a"}))

		patch(set.Object, `spec: {annotationsFrom: {data: $.data.password}}`)
		Expect(set.reports(v1alpha1.ReasonSpecInvalid)).To(ContainSubstring("never reads"))
		patch(set.Object, `spec: {annotationsFrom: {data: '.metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration'}}`)
		set.reportsFor(c, v1alpha1.ReasonValueMissing)
		Expect(c.get().Spec.Annotations).To(HaveLen(1))
		Expect(c.annotations()).To(Equal(map[string]string{"zone": "a"}))
	})

	It("drains a cluster while its object is annotated", func() {
		object := c.producedByCAPI("metadata: {labels: {env: prod, cni: cilium}}")
		createSet(capiSource, "copyLabels: [env, cni]", "template: {spec: {drain: {keepLabels: [cni]}}}")
		c.isDiscovered()

		patch(object, "metadata: {annotations: {fleetcluster.dev/drain: 'true'}}")
		Eventually(c.labels).Should(Equal(map[string]string{"cni": "cilium"}))
		patch(object, "metadata: {annotations: null}")
		Eventually(c.labels).Should(Equal(map[string]string{"cni": "cilium", "env": "prod"}))
	})

	DescribeTable("leaves a FleetCluster as it was, and says why, given a template with", func(spec, message string) {
		c.producedByCAPI()
		set := createSet(capiSource, "template: {metadata: {labels: {env: prod}}}")
		set.counts(1, 1, 0)
		before := c.get()

		patch(set.Object, "spec: {template: {metadata: null, spec: "+spec+"}}")
		Eventually(func() string { return fmt.Sprint(set.get().Status) }).Should(And(ContainSubstring(v1alpha1.ReasonSpecInvalid), ContainSubstring(message)))
		Expect(c.get()).To(Equal(before))
	},
		Entry("an unknown field", "{projcet: a}", `unknown field "spec.projcet"`),
		Entry("an unknown placeholder", "{project: '{{.region}}'}", "{{.region}} is not known"),
		Entry("a value that the API server refuses", "{project: 'Not {{.name}}'}", "spec.project"),
		Entry("a wave that the API server refuses", "{waves: [{labels: [env=prod]}]}", "spec.waves[0].labels[0]"),
	)

	It("puts back a FleetCluster that is edited or deleted", func() {
		c.producedByCAPI()
		createSet(capiSource, "template: {spec: {project: platform}}")
		c.isDiscovered()
		uid := c.get().UID

		patch(c.get(), "spec: {project: other}")
		Eventually(c.get).Should(HaveField("Spec.Project", "platform"))
		c.delete()
		Eventually(kubectl).WithArguments("get", "fc", "-n", namespace, "-o", "jsonpath={.items[*].metadata.uid}").ShouldNot(BeElementOf("", string(uid)))
	})

	It("leaves a person's FleetCluster alone until it is handed over, which writes nothing to Argo CD", func() {
		object := c.producedByCAPI("metadata: {labels: {env: prod}}")
		c.declare(func(fc *v1alpha1.FleetCluster) {
			fc.Labels, fc.Spec.SecretRef.Name = map[string]string{"env": "prod", "by": "hand"}, c.name+"-kubeconfig"
		})
		c.becomesReady()
		before := c.get()
		forgetRequests()
		set := createSet(capiSource, "copyLabels: [env]")
		Expect(set.reportsFor(c, v1alpha1.ReasonConflict)).To(ContainSubstring(v1alpha1.SetAnnotation + "=" + set.id()))
		Expect(c.get()).To(Equal(before))

		kubectl("annotate", "fc", c.name, "-n", namespace, v1alpha1.SetAnnotation+"="+set.id())
		Eventually(c.get).Should(HaveField("Spec.SecretRef.Key", "value"))
		c.becomesReady()
		set.reports(v1alpha1.ReasonReconciled)
		Expect(c.get().UID).To(Equal(before.UID))
		Expect(secretWrites()).To(BeEmpty())

		remove(object)
		c.disappears()
	})

	It("leaves another set's FleetCluster alone, also once that set is deleted, which deletes nothing", func() {
		object := c.producedByCAPI()
		first := createSet(capiSource)
		first.counts(1, 1, 0)
		before := c.get()
		second := createSet(capiSource, "template: {spec: {project: other}}")
		Expect(second.reportsFor(c, v1alpha1.ReasonConflict)).To(ContainSubstring(first.id()))

		remove(first.Object)
		remove(object)
		second.counts(0, 0, 0)
		Expect(c.get()).To(Equal(before))
	})

	It("makes no request at rest, and watches a kind only while it names it", func() {
		open := regexp.MustCompile(`apiserver_longrunning_requests\{[^}]*group="cluster.x-k8s.io"[^}]*scope="namespace"[^}]*\} [1-9]`)
		watched := func() bool { return open.MatchString(kubectl("get", "--raw=/metrics")) }
		c.producedByCAPI()
		capiKind.produce(newCluster())
		set := createSet(capiSource)
		lacksSecret := createSet("source: {apiVersion: v1, kind: ConfigMap, secretNamePath: '{.metadata.name}-absent'}")
		createForSpec(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: waiting}}`, namespace)
		set.counts(2, 1, 1)
		lacksSecret.counts(1, 0, 1)
		Eventually(c.events).ShouldNot(BeEmpty())
		Expect(watched()).To(BeTrue())

		forgetRequests()
		// This is longer than any retry of a request that has succeeded.
		Consistently(requests, 6*time.Second).WithArguments(func(r testenv.Request) bool { return r.Verb != "watch" }).Should(BeEmpty())

		remove(set.Object)
		Eventually(watched).Should(BeFalse())
	})

	Context("reaches", func() {
		var far *cluster

		BeforeEach(func() {
			far = newCluster()
			far.namespace = newNamespace()
			far.producedByCAPI()
			c.producedByCAPI()
		})

		It("only its own namespace without --allow-discovery", func() {
			set := createSet(capiSource)
			set.counts(1, 1, 0)
			patch(set.Object, "spec: {namespaceSelector: {}}")
			Expect(set.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("--allow-discovery=" + namespace))
			Expect(far.exists()).To(BeFalse())
			c.isKept()
		})

		It("the namespaces that match, with that flag, and keeps a cluster whose namespace no longer does", func() {
			startOperator("--allow-discovery=" + namespace)
			set := createSet(capiSource, "namespaceSelector: {matchLabels: {fleet: "+namespace+"}}")
			set.counts(0, 0, 0)

			kubectl("label", "namespace", far.namespace, "fleet="+namespace)
			far.isDiscovered()
			Expect(c.exists()).To(BeFalse())

			kubectl("label", "namespace", far.namespace, "fleet-")
			set.reportsFor(far, v1alpha1.ReasonObjectMissing)
			far.isKept()
		})

		It("only what --watch-namespace lists, by name, and there deletes nothing without seeing the CRD", func() {
			outsider := newCluster()
			outsider.namespace = newNamespace()
			outsider.producedByCAPI()
			account := newScopedAccount(namespace, far.namespace)
			capiKind.grant(account)
			startOperatorWith(testenv.OperatorOptions{Account: account, Flags: []string{
				"--argocd-namespace=" + firstArgoCD, "--watch-namespace=" + namespace, "--watch-namespace=" + far.namespace, "--allow-discovery=" + namespace,
			}})
			set := createSet(capiSource, "namespaceSelector: {matchExpressions: [{key: tenant, operator: DoesNotExist}]}")
			Expect(set.reports(v1alpha1.ReasonSpecInvalid)).To(ContainSubstring(corev1.LabelMetadataName))

			patch(set.Object, "spec: {namespaceSelector: {matchExpressions: null}}")
			set.counts(2, 2, 0)
			Expect(outsider.exists()).To(BeFalse())
			Expect(requests(testenv.Request.IsForbidden)).To(BeEmpty())

			expectingForbidden = true
			kubectl("delete", capiKind.Name(), far.name, "-n", far.namespace)
			Expect(set.reportsFor(far, v1alpha1.ReasonObjectMissing)).To(ContainSubstring("may not get its CRD"))
			far.isKept()
		})

		It("a cluster-scoped kind only with that flag, and makes each FleetCluster beside its Secret", func() {
			kind := producerKind{testenv.StandInCRD{Group: "example.com", Version: "v1", Kind: "XCluster", ClusterScoped: true}}
			kind.install()
			object := kind.produce(far, "status: {conditions: [{type: Ready, status: 'True'}]}",
				fmt.Sprintf("spec: {writeConnectionSecretToRef: {namespace: %s, name: %s-kubeconfig}}", far.namespace, far.name))
			set := createSet("source: {preset: Crossplane, apiVersion: example.com/v1, kind: XCluster}")
			Expect(set.reports(v1alpha1.ReasonNotAllowed)).To(ContainSubstring("cluster-scoped"))

			startOperator("--allow-discovery=" + namespace)
			Expect(set.reportsFor(far, v1alpha1.ReasonNotAllowed)).To(ContainSubstring("namespaceSelector"))
			patch(set.Object, "spec: {namespaceSelector: {}}")
			far.isDiscovered()

			remove(object)
			far.disappears()
		})
	})
})
