package e2e_test

import (
	argov1 "github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
)

var _ = Describe("Deleting a FleetCluster", core, func() {
	var (
		c                       *cluster
		generated, byHand       *workload
		generatedUID, byHandUID types.UID
		application             *argov1.Application
	)
	deleteUnder := func(policy v1alpha1.DeletionPolicy) {
		generated, byHand = offeredWorkload("default"), newWorkload("default")
		c = registeredCluster(world.East, generated.optIn, withPolicy(policy))
		application = byHand.target(argov1.ApplicationDestination{Name: c.name})
		generatedUID, byHandUID = generated.arrivesOn(world.East), byHand.arrivesOn(world.East)
		syncedApplication(generated.generatedFor(c.name).Name)
		c.delete()
	}
	unregisters := func() {
		GinkgoHelper()
		c.disappears()
		Expect(c.secret()).Error().To(HaveOccurred())
		disappears(generated.generatedFor(c.name))
		Expect(generated.on(world.East)).To(HaveField("UID", generatedUID))
	}

	It("under Delete, removes generated Applications and leaves every workload running", func() {
		deleteUnder(v1alpha1.DeletionPolicyDelete)

		unregisters()
		Expect(reload(application)).To(Succeed())
		Expect(byHand.on(world.East)).To(HaveField("UID", byHandUID))
	})

	It("under Orphan, leaves everything syncing", func() {
		deleteUnder(v1alpha1.DeletionPolicyOrphan)

		c.disappears()
		generated.keeps(generatedUID, world.East)
		byHand.keeps(byHandUID, world.East)
	})

	Context("under WaitForApplications", func() {
		BeforeEach(func() {
			deleteUnder(v1alpha1.DeletionPolicyWaitForApplications)
			Eventually(c.reports).WithArguments(v1alpha1.ReasonDeleting).Should(And(ContainSubstring(byHand.name), Not(ContainSubstring(generated.name))))
		})

		It("holds until the Applications made by hand have gone, and have taken their workloads along", func() {
			byHand.keeps(byHandUID, world.East)

			Expect(hub.Delete(ctx, application)).To(Succeed())
			unregisters()
			byHand.isAbsentFrom(world.East)
		})

		It("is released by a change to Delete", func() {
			c.update(withPolicy(v1alpha1.DeletionPolicyDelete))

			unregisters()
			Expect(byHand.on(world.East)).To(HaveField("UID", byHandUID))
		})
	})
})

var _ = Describe("Deleting the hub's own FleetCluster", core, func() {
	deleteUnder := func(policy v1alpha1.DeletionPolicy) (*workload, types.UID) {
		w, c := offeredWorkload("default"), newOwnCluster()
		c.declare(inCluster, w.optIn, withPolicy(policy))
		uid := w.arrivesOn(world.Hub)
		syncedApplication(w.generatedFor(clustersecret.InClusterName).Name)
		c.delete()
		c.disappears()
		return w, uid
	}

	It("costs the hub no workload by default", func() {
		w, uid := deleteUnder("")
		w.keeps(uid, world.Hub)
	})

	It("deletes the workloads of generated Applications under Delete", func() {
		w, _ := deleteUnder(v1alpha1.DeletionPolicyDelete)
		w.isAbsentFrom(world.Hub)
	})
})
