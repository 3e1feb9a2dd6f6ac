package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("Events", func() {
	It("report each change once, and nothing else", func() {
		var story []string
		c := registeredCluster()
		adds := func(event string) {
			GinkgoHelper()
			story = append(story, event)
			Eventually(c.events).Should(Equal(story))
		}
		adds("Normal Registered")
		c.settle()

		c.provideToken("second-token")
		adds("Normal Rotated")
		c.settle()

		c.update(withLabels(specLabels{"env": "prod"}))
		adds("Normal Updated")
		c.settle()

		c.removeSource()
		adds("Warning " + v1alpha1.ReasonSourceNotFound)
		c.settle()
		c.settle()

		c.delete()
		adds("Normal Unregistered")
	})

	It("take the wait for a new cluster's source for normal", func() {
		c := newCluster()
		c.declare()
		Eventually(c.events).Should(Equal([]string{"Normal " + v1alpha1.ReasonSourceNotFound}))
	})
})
