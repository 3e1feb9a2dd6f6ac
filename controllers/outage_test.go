package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("Nothing is lost", func() {
	// A lease has to run out, or a watch to come back from its back-off.
	const recovery = 90 * time.Second

	// catchesUp checks that a rotation, a deletion and a new cluster are all dealt with after an outage.
	catchesUp := func(outage func(meanwhile func())) {
		rotated, deleted, added := registeredCluster(), registeredCluster(), newCluster()
		uid := rotated.secret().UID
		outage(func() {
			rotated.provideToken("second-token")
			deleted.delete()
			added.provideToken(firstToken)
			added.declare()
		})

		Eventually(rotated.token).WithTimeout(recovery).Should(Equal("second-token"))
		Eventually(added.isRegistered).WithTimeout(recovery).Should(BeTrue())
		deleted.disappears()
		Expect(rotated.secret().UID).To(Equal(uid))
		Expect(registrations()).To(HaveLen(2))
	}

	It("when the leader is killed with a standby waiting", func() {
		flags := electing(uniqueName("lease"))
		startOperator(flags...)
		catchesUp(func(meanwhile func()) {
			standby := launch(testenv.OperatorOptions{Flags: flags})
			crashOperator()
			operator = standby
			meanwhile()
		})
	})

	It("when the API server restarts", func() {
		expectingForbidden = true // It serves before it has read the roles.
		catchesUp(func(meanwhile func()) {
			hub.StopAPIServer()
			Expect(hub.StartAPIServer(ctx)).To(Succeed())
			meanwhile()
		})
		operatorIsDefault = false // Its other watches may still be backing off.
	})

	It("when a finalizer is removed by force: the Secret is kept, reported, and can be taken back", func() {
		c := registeredCluster(withLabels(specLabels{"env": "prod"}))
		before := c.secret()
		stopOperator()
		c.delete()
		c.update(func(fc *v1alpha1.FleetCluster) { fc.Finalizers = nil })
		c.disappears()
		startOperator()

		Eventually(func() []eventsv1.Event {
			var events eventsv1.EventList
			Expect(k8s.List(ctx, &events, client.InNamespace(firstArgoCD), client.MatchingFields{"regarding.name": before.Name})).To(Succeed())
			return events.Items
		}).Should(ConsistOf(And(HaveField("Type", corev1.EventTypeWarning), HaveField("Reason", "Abandoned"))))
		Expect(current(before)).To(Equal(before))

		c.declare(withLabels(specLabels{"env": "prod"}))
		c.becomesReady()
		Expect(c.secret()).To(Equal(before))
	})
})

var _ = Describe("Two operators on one hub", func() {
	It("leave each other's objects alone, with the same names and servers", func() {
		first, second := newCluster(), newCluster()
		second.namespace, second.name, second.server = newNamespace(), first.name, first.server
		second.sourceNamespace = second.namespace
		// Both have every permission, so only their flags keep them apart.
		account := testenv.Account{Namespace: testenv.OperatorNamespace, Name: uniqueName("second")}
		kubectl("create", "clusterrolebinding", account.Name, "--clusterrole=cluster-admin", "--user="+account.User())
		leases := []string{uniqueName("lease"), uniqueName("lease")}
		startOperator(append(electing(leases[0]), "--argocd-namespace="+firstArgoCD, "--watch-namespace="+first.namespace)...)
		other := launch(testenv.OperatorOptions{
			Account: account, Flags: append(electing(leases[1]), "--argocd-namespace="+secondArgoCD, "--watch-namespace="+second.namespace),
		})
		DeferCleanup(other.Stop)

		for _, c := range []*cluster{first, second} {
			c.register()
			c.provideToken(c.namespace)
			Eventually(c.token).Should(Equal(c.namespace))
		}
		kept := first.secret()
		Expect([]string{kept.Namespace, second.secret().Namespace}).To(Equal([]string{firstArgoCD, secondArgoCD}))
		second.delete()
		second.disappears()
		Expect(registrations()).To(ConsistOf(*kept))

		for _, lease := range leases {
			Expect(k8s.Get(ctx, client.ObjectKey{Namespace: testenv.OperatorNamespace, Name: lease}, &coordinationv1.Lease{})).To(Succeed())
		}
		for user, own := range map[string][]string{
			testenv.OperatorAccount.User(): {first.namespace, firstArgoCD}, account.User(): {second.namespace, secondArgoCD},
		} {
			Expect(requests(func(r testenv.Request) bool {
				return r.User == user && r.IsWrite() && r.Namespace != testenv.OperatorNamespace
			})).To(HaveEach(HaveField("Namespace", BeElementOf(own))))
		}
	})
})

func electing(lease string) []string {
	return []string{"--leader-elect", "--leader-election-namespace=" + testenv.OperatorNamespace, "--leader-election-id=" + lease}
}
