package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("Conflicts", func() {
	DescribeTable("the registered cluster stays, and a new one proceeds by itself when that goes, if they share",
		func(collide func(existing *cluster) edit) {
			existing, added := registeredCluster(), newCluster()
			before := existing.secret()
			added.provideToken("added")
			added.declare(collide(existing))

			Expect(added.reports(v1alpha1.ReasonConflict)).To(ContainSubstring(existing.name))
			existing.settle()
			existing.becomesReady()
			Expect(registrations()).To(ConsistOf(*before))

			existing.delete()
			added.becomesReady()
			Expect(added.token()).To(Equal("added"))
		},
		Entry("a server", func(existing *cluster) edit {
			return withConnection(v1alpha1.Connection{Server: existing.server})
		}),
		Entry("a name", func(existing *cluster) edit { return withName(existing.name) }),
	)

	It("leaves alone a Secret made by hand, even when the conflicting FleetCluster is deleted", func() {
		c := newCluster()
		theirs := registerByHand("legacy", c.server+"/")
		c.provideToken(firstToken)
		c.declare()
		Expect(c.reports(v1alpha1.ReasonConflict)).To(ContainSubstring(theirs.Name))

		c.delete()

		c.disappears()
		Expect(registrations()).To(HaveLen(1))
		Expect(secretWrites()).To(BeEmpty())
	})

	It("leaves alone someone else's Secret that has the name it would use", func() {
		c := registeredCluster()
		taken := c.secret().Name
		c.delete()
		c.disappears()
		theirs := registerByHand("legacy", "https://legacy.fleet.test", func(s *corev1.Secret) { s.Name, s.Labels = taken, nil })

		c.declare()
		Expect(c.reports(v1alpha1.ReasonConflict)).To(ContainSubstring(taken))
		c.delete()
		c.disappears()

		Expect(current(theirs).ResourceVersion).To(Equal(theirs.ResourceVersion))
	})

	It("tells clusters on one host apart by their path", func() {
		for _, path := range []string{"/k8s/clusters/c-one", "/k8s/clusters/c-two"} {
			c := newCluster()
			c.server = "https://rancher.fleet.test" + path
			c.register()
			Expect(c.fields()).To(HaveKeyWithValue("server", c.server))
		}
	})

	It("keeps the last good registration when a source moves to a server that is taken", func() {
		existing, c := registeredCluster(), registeredCluster()
		before := c.secret()

		c.provide(kubeconfigFor(existing.server, withToken("for-the-other-server")))

		c.reports(v1alpha1.ReasonConflict)
		Expect(c.secret()).To(Equal(before))
	})

	It("says how two clusters can swap servers, and that works", func() {
		a, b := registeredCluster(), registeredCluster()
		a.server, b.server = b.server, a.server
		a.provideToken(firstToken)
		b.provideToken(firstToken)
		Expect(a.reports(v1alpha1.ReasonConflict)).To(And(ContainSubstring("swap"), ContainSubstring("spec.connection.server")))
		b.reports(v1alpha1.ReasonConflict)

		a.update(withConnection(v1alpha1.Connection{Server: a.server + ":443"}))
		a.becomesReady()
		b.becomesReady()
		a.update(func(fc *v1alpha1.FleetCluster) { fc.Spec.Connection = nil })

		a.becomesReady()
		Expect(a.fields()).To(HaveKeyWithValue("server", a.server))
		Expect(b.fields()).To(HaveKeyWithValue("server", b.server))
	})

	It("still repairs that registration", func() {
		existing, c := registeredCluster(), registeredCluster()
		before := c.secret()
		c.provide(kubeconfigFor(existing.server, withToken("for-the-other-server")))
		c.reports(v1alpha1.ReasonConflict)

		c.tamper(func(s *corev1.Secret) { delete(s.Labels, secretTypeLabel) })

		Eventually(c.secret).Should(And(HaveField("Labels", before.Labels), HaveField("Data", before.Data)))
	})

	It("names the same owner after a restart, whichever of the two is reconciled first", func() {
		first, existing, last := newCluster(), registeredCluster(), newCluster()
		messages := map[*cluster]string{}
		for _, c := range []*cluster{first, last} {
			c.server = existing.server
			c.provideToken(firstToken)
			c.declare()
			messages[c] = c.reports(v1alpha1.ReasonConflict)
		}
		forgetRequests()

		startOperator("--concurrency=1")

		for c, message := range messages {
			c.settle()
			Expect(c.reports(v1alpha1.ReasonConflict)).To(Equal(message))
		}
		statusWrites := requests(func(r testenv.Request) bool { return r.Subresource == "status" && r.Code < 300 })
		Expect(statusWrites).To(HaveLen(len(messages)), "only the new generations are reported")
	})

	It("reports a duplicate that appears later, keeps rotating, and deletes nothing", func() {
		c := registeredCluster()

		duplicate := registerByHand("duplicate", c.server)
		Expect(c.reports(v1alpha1.ReasonConflict)).To(ContainSubstring(duplicate.Name))
		c.provideToken("second-token")
		Eventually(c.token).Should(Equal("second-token"))
		Expect(current(duplicate).ResourceVersion).To(Equal(duplicate.ResourceVersion))

		Expect(k8s.Delete(ctx, duplicate)).To(Succeed())
		c.becomesReady()
	})

	DescribeTable("twenty FleetClusters racing with eight workers give one Secret",
		func(contested edit) {
			// Declared while the operator is down, they all reach the workers at once.
			stopOperator()
			racers := make([]*cluster, 20)
			for i := range racers {
				racers[i] = newCluster()
				racers[i].provideToken(firstToken)
				racers[i].declare(contested)
			}
			startOperator("--concurrency=8")
			winner := func() *cluster {
				GinkgoHelper()
				var winners []*cluster
				for _, c := range racers {
					if c.settle(); c.isRegistered() {
						winners = append(winners, c)
					} else {
						c.reports(v1alpha1.ReasonConflict)
					}
				}
				Expect(winners).To(HaveLen(1))
				Expect(registrations()).To(HaveLen(1))
				return winners[0]
			}
			first := winner()
			Expect(secretWrites()).To(HaveExactElements("create"))

			By("racing again for the place that the winner leaves")
			first.delete()
			first.disappears()
			racers = slices.DeleteFunc(racers, func(c *cluster) bool { return c == first })
			winner()
			Expect(secretWrites()).To(ConsistOf("create", "delete", "create"))
		},
		Entry("for one server", withConnection(v1alpha1.Connection{Server: "https://contested.fleet.test"})),
		Entry("for one name", withName("contested")),
	)
})
