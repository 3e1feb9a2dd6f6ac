package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("fleetcluster status, of a pending removal", func() {
	It("says when it goes ahead, and how to stop it", func() {
		installArgoCRDs()
		createDeployingSet("dns", "{matchLabels: {dns: v1}}")
		flags := []string{"--removal-budget=5", "--removal-delay=10m"}
		startGuardingOperator(flags...)
		selected := withLabels(specLabels{"dns": "v1"})
		changed, deleted, other := registeredCluster(selected), registeredCluster(selected), registeredCluster(selected)
		isPending := func(c *cluster) {
			GinkgoHelper()
			Eventually(c.get).Should(HaveField("Status.Removal", Satisfy((*v1alpha1.Removal).IsPending)))
		}

		changed.update(withLabels(nil))
		isPending(changed)
		countdown := `\nThe removal from ` + changed.key().String() + ` goes ahead in 9m\d*s?\. To stop it, revert the change\.\n$`
		Expect(fleetcluster("status", "-A", "--check")).To(And(HaveField("Code", 2), HaveField("Stdout", And(
			HavePrefix("2 of 3 healthy, 1 RemovalPending\n"), MatchRegexp(countdown),
			ContainSubstring("goes ahead after 10m0s, unless you revert the change: label dns is dropped"),
		))))
		Expect(fleetcluster("status", "-A", changed.name).Stdout).To(And(MatchRegexp(`State: +RemovalPending since`), MatchRegexp(countdown)))

		By("keeping the cluster of a deletion with the command that is shown, or with --all")
		deleted.delete()
		isPending(deleted)
		Expect(paste(printedCommand("reject", "status", "-A")).Code).To(BeZero())
		deleted.disappears()
		other.delete()
		isPending(other)
		Expect(run("reject", "--all")).To(ContainSubstring("Rejected the deletion of " + other.key().String()))
		other.disappears()
		Expect(registrations()).To(HaveLen(3))

		By("rejecting what it can, though it is too late for another that is named")
		late := registeredCluster(selected)
		late.delete()
		isPending(late)
		Expect(errorOf(run("reject", deleted.name, late.name, changed.name))).To(MatchError(And(
			ContainSubstring("not found"), ContainSubstring("revert it"),
		)))
		late.disappears()
		Expect(registrations()).To(HaveLen(4))

		By("leaving status as it is across a restart")
		before := changed.get().ResourceVersion
		stopOperator()
		startOperator(flags...)
		registeredCluster()
		Consistently(changed.get).Should(HaveField("ResourceVersion", before))
	})
})
