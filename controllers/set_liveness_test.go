package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("A FleetClusterSet, when an object goes and its cluster is probed,", Ordered, ContinueOnFailure, func() {
	const (
		soon = "--gone-after=1s"
		// aWhile is longer than a deletion takes under that flag.
		aWhile = 3 * time.Second
	)
	var p probedCluster

	// goesOnceSilent checks that the FleetCluster stays while its cluster answers, and no longer.
	goesOnceSilent := func(set clusterSet) {
		GinkgoHelper()
		set.reportsFor(p.cluster, v1alpha1.ReasonObjectMissing)
		Eventually(p.objectGone).Should(BeTrue())
		p.staysKept(aWhile)
		Expect(set.stalled()).To(BeNil(), "a deletion in the ordinary course fails no sync")
		p.down.Store(true)
		p.disappears()
	}
	survivesSilence := func(set clusterSet, reason string) {
		GinkgoHelper()
		p.down.Store(true)
		p.countsAsDestroyed()
		p.staysKept(aWhile)
		set.reportsFor(p.cluster, reason)
	}
	produce := func(p probedCluster, changes ...string) (client.Object, *corev1.Secret) {
		GinkgoHelper()
		secret := p.provideAs("value", p.kubeconfig())
		return capiKind.produce(p.cluster, append(changes, initialized)...), secret
	}
	inventory := func(environment string) client.Object {
		GinkgoHelper()
		return createForSpec(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s, labels: {fleet: 'yes'}},
  data: {%s.yaml: 'themes: {environment: %s}', README.md: text}}`, namespace, uniqueName("inventory"), p.name, environment)
	}
	inventorySet := func(policy v1alpha1.DeletionPolicy) clusterSet {
		GinkgoHelper()
		p.provideAs("kubeconfig", p.kubeconfig())
		return createSet("source: {preset: Inventory}", fleetSelector,
			"template: {spec: {secretRef: {name: '{{.name}}-kubeconfig'}, deletionPolicy: "+string(policy)+"}}")
	}

	BeforeAll(func() {
		installArgoCRDs()
		capiKind.install()
		crossplaneKind.install()
		serviceKind.grant(testenv.OperatorAccount)
	})

	BeforeEach(func() {
		p = newProbedCluster()
		startDiallingOperator(soon)
	})

	DescribeTable("keeps the FleetCluster while the cluster answers, and deletes it once that is silent, after the deletion of", func(change string) {
		object, secret := produce(p, change)
		set := createSet(capiSource)
		p.answers()

		remove(object)
		remove(secret)
		goesOnceSilent(set)
		Expect(registrations()).To(BeEmpty())
		set.reports(v1alpha1.ReasonReconciled)
	},
		Entry("a Cluster", "{}"),
		Entry("a paused Cluster", "spec: {paused: true}"),
	)

	It("does the same for a paused Crossplane object", func() {
		p.provideAs("kubeconfig", p.kubeconfig())
		object := crossplaneKind.produce(p.cluster, "metadata: {annotations: {crossplane.io/paused: 'true'}}",
			"{spec: {writeConnectionSecretToRef: {name: "+p.name+"-kubeconfig}}, status: {conditions: [{type: Ready, status: 'True'}]}}")
		set := createSet(crossplaneSource)
		p.answers()

		remove(object)
		goesOnceSilent(set)
	})

	It("does the same for an object that went unwatched", func() {
		object, secret := produce(p)
		set := createSet(capiSource)
		p.answers()

		stopOperator()
		remove(object)
		remove(secret)
		startDiallingOperator(soon)
		goesOnceSilent(set)
	})

	It("needs no approval to unregister a destroyed cluster, whatever the budget", func() {
		startGuardingOperator("--allow-loopback-servers", "--probe-interval=200ms", soon, "--removal-budget=0")
		object, _ := produce(p)
		set := createSet(capiSource)
		p.answers()
		p.generatedBy(createDeployingSet("dns", "{}"))

		remove(object)
		set.reportsFor(p.cluster, v1alpha1.ReasonObjectMissing)
		p.down.Store(true)
		Eventually(registrations).Should(BeEmpty())
	})

	It("counts the silence across a restart", func() {
		const goneAfter = 12 * time.Second
		startDiallingOperator("--gone-after=" + goneAfter.String())
		object, _ := produce(p)
		createSet(capiSource)
		p.answers()
		p.holdDeletion()

		remove(object)
		Eventually(p.objectGone).Should(BeTrue())
		p.down.Store(true)
		Eventually(p.get).Should(HaveField("Status.Connection.SilentSince", Not(BeNil())))
		since := p.get().Status.Connection.SilentSince.Time
		p.staysKept(goneAfter / 2)
		crashOperator()
		restarted := time.Now()
		startDiallingOperator("--gone-after=" + goneAfter.String())

		Eventually(p.get).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		Expect(p.get().DeletionTimestamp.Time).To(And(BeTemporally(">=", since.Add(goneAfter)), BeTemporally("<", restarted.Add(goneAfter))))
	})

	It("deletes nothing while most clusters are silent, and goes on once they answer", func() {
		object, _ := produce(p)
		others := []probedCluster{newProbedCluster(), newProbedCluster()}
		set := createSet(capiSource)
		p.answers()
		for _, other := range others {
			produce(other)
			other.answers()
		}

		remove(object)
		set.reportsFor(p.cluster, v1alpha1.ReasonObjectMissing)
		for _, each := range append(others, p) {
			each.down.Store(true)
		}
		p.reportsReachable(v1alpha1.ReasonConnectionFailed)
		p.staysKept(2 * aWhile)

		for _, other := range others {
			other.down.Store(false)
		}
		p.disappears()
	})

	It("asks the cluster again before it deletes, however long that has been silent", func() {
		object, _ := produce(p)
		set := createSet(capiSource)
		p.answers()
		p.down.Store(true)
		p.countsAsDestroyed()
		startOperator("--allow-loopback-servers", "--probe-interval=1h", soon)
		Eventually(p.get).ShouldNot(HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring("counts as destroyed")))))
		p.countsAsDestroyed()

		p.down.Store(false)
		remove(object)
		p.reportsReachable(v1alpha1.ReasonAuthenticated)
		set.reportsFor(p.cluster, v1alpha1.ReasonObjectMissing)
		p.staysKept(aWhile)
	})

	It("goes by a deletion that it saw, if the cluster never answered or was never registered", func() {
		p.down.Store(true)
		silent, _ := produce(p)
		sourceless := newCluster()
		unregistered := capiKind.produce(sourceless, initialized)
		set := createSet(capiSource)
		p.isDiscovered()
		set.reportsFor(sourceless, v1alpha1.ReasonSourceNotFound)

		remove(silent)
		remove(unregistered)
		p.disappears()
		sourceless.disappears()
	})

	It("keeps one that never answered, if it did not see the deletion", func() {
		p.down.Store(true)
		object, _ := produce(p)
		set := createSet(capiSource)
		p.isDiscovered()

		stopOperator()
		remove(object)
		startDiallingOperator(soon)
		set.reportsFor(p.cluster, v1alpha1.ReasonObjectMissing)
		p.staysKept(aWhile)
	})

	It("keeps one whose object is only unselected, through an outage", func() {
		object, _ := produce(p, selectedObject)
		set := createSet(capiSource, fleetSelector)
		p.answers()

		patch(object, "metadata: {labels: null}")
		survivesSilence(set, v1alpha1.ReasonObjectMissing)
		Expect(p.objectGone()).To(BeFalse())
	})

	It("keeps one as it is through clusterctl's move, a restart and an outage", func() {
		object, secret := produce(p, "metadata: {annotations: {example.com/owner: me}, finalizers: [cluster.cluster.x-k8s.io/teardown]}")
		set := createSet(capiSource, "copyAnnotations: [example.com/*]")
		p.answers()
		before := p.get()
		forgetRequests()

		patch(object, "spec: {paused: true}")
		remove(secret)
		patch(object, "metadata: {annotations: {example.com/owner: null, clusterctl.cluster.x-k8s.io/delete-for-move: ''}}")
		Expect(k8s.Delete(ctx, object)).To(Succeed())
		patch(object, "metadata: {finalizers: null}")
		set.counts(0, 0, 0)
		set.reportsFor(p.cluster, v1alpha1.ReasonObjectMoved)

		startDiallingOperator(soon)
		survivesSilence(set, v1alpha1.ReasonObjectMoved)
		Expect(p.get().Spec).To(Equal(before.Spec))
		Expect(secretWrites()).To(BeEmpty())
	})

	It("lets a vcluster's Service be made again, though the cluster is silent without it", func() {
		startDiallingOperator()
		p.provideVCluster(p.kubeconfig())
		service := p.vclusterService("")
		set := createSet(vclusterSource)
		p.answers()
		uid := p.get().UID

		remove(service)
		p.down.Store(true)
		Eventually(p.objectGone).Should(BeTrue())
		p.staysKept(2 * time.Second)
		p.vclusterService("")
		p.down.Store(false)
		Eventually(p.objectGone).Should(BeFalse())
		set.counts(1, 1, 0)
		Expect(p.get().UID).To(Equal(uid))
	})

	It("lets a Secret be re-created, and deletes its FleetCluster only once the cluster is silent", func() {
		kubeconfig := p.kubeconfig()
		provide := func() {
			p.provide(kubeconfig)
			patch(p.source(), selectedObject)
		}
		provide()
		set := createSet("source: {preset: Secret}", fleetSelector)
		p.answers()
		uid := p.get().UID

		p.removeSource()
		set.reportsFor(p.cluster, v1alpha1.ReasonObjectMissing)
		provide()
		set.counts(1, 1, 0)
		Expect(p.get().UID).To(Equal(uid))

		p.removeSource()
		goesOnceSilent(set)
	})

	It("follows an inventory file to another ConfigMap, and deletes its FleetCluster only once the cluster is silent", func() {
		first := inventory("staging")
		set := inventorySet(v1alpha1.DeletionPolicyDelete)
		p.answers()
		Expect(p.labels()).To(Equal(map[string]string{"themes.environment": "staging"}))
		uid := p.get().UID

		remove(first)
		set.reportsFor(p.cluster, v1alpha1.ReasonObjectMissing)
		second := inventory("production")
		Eventually(p.labels).Should(Equal(map[string]string{"themes.environment": "production"}))
		set.counts(1, 1, 0)
		Expect(p.get().UID).To(Equal(uid))

		patch(second, "data: {"+p.name+".yaml: null}")
		goesOnceSilent(set)
	})

	It("drains no cluster whose inventory file is removed, and whose port is closed for a probe", func() {
		startDiallingOperator()
		files := inventory("production")
		set := inventorySet(v1alpha1.DeletionPolicyDrain)
		p.answers()
		forgetRequests()

		patch(files, "data: {"+p.name+".yaml: null}")
		set.reportsFor(p.cluster, v1alpha1.ReasonObjectMissing)
		p.down.Store(true)
		p.reportsReachable(v1alpha1.ReasonConnectionFailed)
		p.staysKept(aWhile)
		p.down.Store(false)
		p.reportsReachable(v1alpha1.ReasonAuthenticated)
		p.isKept()
		Expect(secretWrites()).To(BeEmpty())
	})
})
