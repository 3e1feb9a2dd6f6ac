package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("A fleet that is declared before the operator starts", func() {
	It("gets one Secret, one status and one event each", func() {
		const size = 30
		stopOperator()
		var fleet []*cluster
		for range size {
			c := newCluster()
			c.provideToken(firstToken)
			c.declare()
			fleet = append(fleet, c)
		}
		forgetRequests()
		startOperator("--concurrency=1")

		for _, c := range fleet {
			c.becomesReady()
			Eventually(c.events).Should(Equal([]string{"Normal Registered"}))
		}
		var written []string
		for _, request := range requests(testenv.Request.IsWrite) {
			if request.Resource == "secrets" || request.Subresource == "status" {
				written = append(written, request.Resource)
			}
		}
		Expect(written).To(HaveLen(2 * size))
	})
})
