package controllers_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("fleetcluster release", func() {
	// releases runs the command, and checks that the clusters' FleetClusters have gone and that their Secrets have only been marked.
	releases := func(clusters []*cluster, args ...string) string {
		GinkgoHelper()
		var before []*corev1.Secret
		for _, c := range clusters {
			before = append(before, c.secret())
		}
		out := must(run(append([]string{"release"}, args...)...))
		for i, c := range clusters {
			Expect(c.exists()).To(BeFalse(), c.name)
			Expect(current(before[i])).To(And(
				HaveField("UID", before[i].UID), HaveField("Data", before[i].Data), HaveField("Labels", before[i].Labels),
				HaveField("Annotations", And(
					HaveKeyWithValue(v1alpha1.OrphanedAnnotation, "true"), HaveKeyWithValue(v1alpha1.OwnerAnnotation, c.key().String()))),
			))
			Expect(out).To(ContainSubstring("Released %s, and kept Secret %s/%s.", c.key(), before[i].Namespace, before[i].Name))
		}
		Expect(secretWrites()).NotTo(ContainElement("delete"))
		return out
	}
	policy := func(policy v1alpha1.DeletionPolicy) edit {
		return func(fc *v1alpha1.FleetCluster) { fc.Spec.DeletionPolicy = policy }
	}
	discovered := func() *cluster {
		c := newCluster()
		c.producedByCAPI()
		return c
	}
	sets := func() string { return kubectl("get", "fleetclustersets", "--namespace="+namespace, "--output=name") }

	DescribeTable("keeps every Secret, whatever the policy or the state", func(operatorRuns bool) {
		installArgoCRDs()
		startGuardingOperator("--removal-delay=0s")
		web := createDeployingSet("web", `{matchLabels: {web: "on"}}`)
		selected := withLabels(specLabels{"web": "on"})
		plain, paused := registeredCluster(policy(v1alpha1.DeletionPolicyDelete)), registeredCluster(inArgoCD(secondArgoCD))
		paused.update(suspended)
		held, inUse := registeredCluster(selected, protected), registeredCluster(waitingForApplications)
		draining := registeredCluster(selected, policy(v1alpha1.DeletionPolicyDrain))
		held.generatedBy(web)
		draining.generatedBy(web)
		createApplication(inUse.byServer(), nil)
		draining.delete()
		Eventually(draining.labels).ShouldNot(HaveKey("web"))
		held.delete()
		Eventually(func() bool { return held.get().Status.Removal.IsHeld() }).Should(BeTrue())
		inUse.delete()
		inUse.reports(v1alpha1.ReasonDeleting)
		unregistered := newCluster()
		unregistered.declare()
		if !operatorRuns {
			stopOperator()
			paused.tamper(func(s *corev1.Secret) { s.Annotations = nil }) // As Argo CD does.
		}

		out := releases([]*cluster{plain, paused, held, inUse, draining}, "--all")

		Expect(out).To(And(
			ContainSubstring("Released %s, which has no Argo CD Secret.", unregistered.key()),
			ContainSubstring("A drain had taken off the labels web")))
		Expect(run("release", "--all")).To(ContainSubstring("has no FleetCluster or FleetClusterSet"))
	},
		Entry("while the operator runs", true),
		Entry("while it does not", false),
	)

	It("takes only what is named, warns of an expiry, and leaves a Secret that can be taken back", func() {
		expiry := time.Now().Add(time.Hour)
		expiring, lasting, other := newCluster(), registeredCluster(), registeredCluster()
		expiring.provideToken(sourcetest.JWT(time.Now(), expiry))
		expiring.declare()
		expiring.becomesReady()
		uid := lasting.secret().UID
		Expect(errorOf(run("release", lasting.name, "absent"))).To(MatchError(ContainSubstring(`has no FleetCluster or FleetClusterSet "absent"`)))
		Expect(errorOf(run("release"))).To(MatchError(ContainSubstring("or give --all")))

		Expect(releases([]*cluster{lasting}, lasting.name)).NotTo(ContainSubstring("!"))
		Expect(releases([]*cluster{expiring}, "fc/"+expiring.name)).To(ContainSubstring("! Its credential expires at " + expiry.UTC().Format(time.RFC3339)))

		other.isKept()
		lasting.register()
		Expect(lasting.secret()).To(And(HaveField("UID", uid), HaveField("Annotations", Not(HaveKey(v1alpha1.OrphanedAnnotation)))))
	})

	It("leaves other namespaces alone unless it is told to, and others' finalizers always", func() {
		near, far := registeredCluster(), newCluster()
		far.namespace = newNamespace()
		far.sourceNamespace = far.namespace
		far.register(func(fc *v1alpha1.FleetCluster) { fc.Finalizers = []string{"example.com/hold"} })
		DeferCleanup(func() { far.update(func(fc *v1alpha1.FleetCluster) { fc.Finalizers = nil }) })
		releases([]*cluster{near}, "--all")
		far.isKept()

		Expect(run("release", "--all", "-A")).To(ContainSubstring("the finalizers example.com/hold"))

		Expect(far.get().Finalizers).To(ConsistOf("example.com/hold"))
		Expect(registrations()).To(And(HaveLen(2), HaveEach(HaveField("Annotations", HaveKey(v1alpha1.OrphanedAnnotation)))))
	})

	It("unregisters nothing if it is interrupted and a GitOps tool then puts the policy back, and can be run again", func() {
		expectingForbidden = true
		deleting := policy(v1alpha1.DeletionPolicyDelete)
		first, second := registeredCluster(deleting), registeredCluster(deleting)
		secret := second.secret()
		stopOperator()
		account := testenv.Account{Namespace: namespace, Name: "no-patcher"} // It may not patch a Secret.
		Expect(hub.GrantWatch(ctx, account, namespace)).To(Succeed())
		Expect(hub.GrantArgoCD(ctx, account, firstArgoCD)).To(Succeed())

		Expect(errorOf(run("release", "--all", loggedInAs(account)))).To(MatchError(ContainSubstring("%s is not released: marking Secret", second.key())))
		Expect(second.get().DeletionTimestamp).NotTo(BeNil())
		first.update(deleting)
		second.update(deleting)

		releases([]*cluster{first}, first.name)
		startOperator()
		second.disappears()
		Expect(current(secret).Annotations).To(HaveKey(v1alpha1.OrphanedAnnotation))
	})

	It("changes nothing for someone who could not mark the Secrets", func() {
		expectingForbidden = true
		c, account := registeredCluster(), testenv.Account{Namespace: namespace, Name: "tenant"}
		Expect(hub.GrantWatch(ctx, account, namespace)).To(Succeed())
		before := c.get()

		_, err := run("release", c.name, loggedInAs(account))

		Expect(err).To(MatchError(ContainSubstring("must be able to list and patch the Secrets in namespace argocd")))
		Expect(c.get()).To(Equal(before))
	})

	Context("with sets", func() {
		const deleting = "template: {spec: {deletionPolicy: Delete}}"

		BeforeEach(capiKind.install)

		It("ends a set that is named together with its FleetClusters, and no other", func() {
			first, second, other := discovered(), discovered(), registeredCluster()
			set := createSet(capiSource, deleting)
			set.counts(2, 2, 0)

			Expect(releases([]*cluster{first, second}, set.GetName())).To(ContainSubstring("Deleted FleetClusterSet " + set.id()))

			Expect(sets()).To(BeEmpty())
			other.isKept()
		})

		It("refuses a FleetCluster that its set would make again, until the set no longer selects it", func() {
			c := newCluster()
			object := c.producedByCAPI("metadata: {labels: {fleet: a}}")
			set := createSet(capiSource, deleting, "selector: {matchLabels: {fleet: a}}")
			c.isDiscovered()

			Expect(errorOf(run("release", c.name))).To(MatchError(ContainSubstring("fleetcluster release fleetclusterset/" + set.GetName())))
			c.isKept()

			patch(object, "metadata: {labels: null}")
			set.reportsFor(c, v1alpha1.ReasonObjectMissing)
			releases([]*cluster{c}, c.name)
			Expect(sets()).To(ContainSubstring(set.GetName()))
		})

		It("asks which is meant if a FleetCluster has the set's name, and finishes a set that has gone", func() {
			member := discovered()
			set := createSet(capiSource)
			member.isDiscovered()
			namesake := newCluster()
			namesake.name = set.GetName()
			namesake.register()
			Expect(errorOf(run("release", set.GetName()))).To(MatchError(ContainSubstring("is both")))
			Expect(k8s.Delete(ctx, set.Object)).To(Succeed())

			releases([]*cluster{member}, "fleetclusterset/"+set.GetName())

			namesake.isKept()
		})

		It("is not undone by an operator whose cache still shows the set", func() {
			proxy := startOperatorBehindProxy("/fleetclustersets")
			c := discovered()
			set := createSet(capiSource, deleting)
			set.counts(1, 1, 0)
			proxy.stallWatch()

			releases([]*cluster{c}, "--all")
			forgetRequests()
			discovered()

			Eventually(requests).WithArguments(func(r testenv.Request) bool { return r.Resource == "fleetclustersets" && r.Code == http.StatusNotFound }).ShouldNot(BeEmpty())
			Expect(kubectl("get", "fleetclusters", "--namespace="+namespace, "--output=name")).To(BeEmpty())
		})
	})

	It("is not overtaken by an operator whose cache still shows a deletion under the old policy", func() {
		installArgoCRDs()
		proxy := startOperatorBehindProxy("/fleetclusters")
		c := registeredCluster(waitingForApplications)
		application := createApplication(c.byServer(), nil)
		c.delete()
		c.reports(v1alpha1.ReasonDeleting)
		secret := c.secret()
		proxy.stallWatch()

		releases([]*cluster{c}, c.name)
		remove(application)

		Eventually(requests).WithArguments(func(r testenv.Request) bool {
			return r.Resource == "fleetclusters" && r.Name == c.name && r.Code == http.StatusNotFound
		}).ShouldNot(BeEmpty())
		Expect(current(secret).UID).To(Equal(secret.UID))
		Expect(secretWrites()).NotTo(ContainElement("delete"))
	})
})
