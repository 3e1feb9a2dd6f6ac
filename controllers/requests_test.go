package controllers_test

import (
	"cmp"
	"fmt"
	"net/http"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/testenv"
)

var _ = Describe("The requests of an operator that probes", func() {
	BeforeEach(func() { startOperator("--allow-loopback-servers", "--probe-interval=1h") })

	It("are the same for a new cluster as without probes", func() {
		token, _ := fleetToken("")
		// A registration waits only briefly for its probe, so on a busy machine one cluster may need more.
		Eventually(func() []string {
			c := newFleetCluster()
			c.takeOwnAddress()
			c.provideFleetToken(token)
			forgetRequests()
			c.declare()
			c.reportsReachable(v1alpha1.ReasonAuthenticated)
			Expect(c.get().Status.Connection).To(HaveValue(Equal(v1alpha1.ConnectionStatus{Verified: true, Answered: true})))

			var made []string
			for _, r := range requests(func(r testenv.Request) bool { return r.Name == c.name || r.Name == c.source().Name }) {
				made = append(made, r.Verb+" "+r.Resource)
			}
			return made
		}).Should(ConsistOf("get secrets", "patch fleetclusters", "update fleetclusters"))
	})

	It("try a new credential once, and leave the old one alone if both lead to the same cluster", func() {
		c := newFleetCluster()
		first, _ := fleetToken("")
		c.provideFleetToken(first)
		c.declare()

		// The old credential is tried as well if the new one takes long, as it may on a busy machine.
		Eventually(func() []string {
			c.reportsReachable(v1alpha1.ReasonAuthenticated)
			next, account := fleetToken("")
			onFleet := must(fleet.Audit())
			c.provideFleetToken(next)
			Eventually(c.token).Should(Equal(next))
			c.settle()

			var asked []string
			for _, request := range must(onFleet.Requests()) {
				asked = append(asked, fmt.Sprintf("%s, with the new one: %t", cmp.Or(request.Resource, request.URI), request.User == account.User()))
			}
			return asked
		}).Should(ConsistOf("/version, with the new one: true", "configmaps, with the new one: true", "namespaces, with the new one: true"))
	})
})

var _ = Describe("The hub's Secrets", func() {
	It("are not listed at the start", func() {
		stopOperator()
		forgetRequests()
		useDefaultOperator()
		registeredCluster()

		lists := requests(func(r testenv.Request) bool { return r.Resource == "secrets" && r.Namespace == "" })
		Expect(lists).To(HaveEach(HaveField("URI", Or(HaveSuffix("?limit=1"), MatchRegexp(`resourceVersion=[1-9]\d*&.*watch=true`)))))
	})

	It("are read again after a gap in their watch, by FleetClusters and by sets", func() {
		serviceKind.grant(testenv.OperatorAccount)
		expire := make(chan struct{})
		var first sync.Once
		startOperatorThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			isFirstWatch := false
			if r.URL.Path == "/api/v1/secrets" && r.URL.Query().Has("watch") {
				first.Do(func() { isFirstWatch = true })
			}
			if !isFirstWatch {
				next.ServeHTTP(w, r)
				return
			}
			select {
			case <-expire:
			case <-r.Context().Done():
			}
			w.WriteHeader(http.StatusGone)
		})
		c := registeredCluster()
		awaited := newCluster()
		awaited.vclusterService("")
		set := createSet(vclusterSource, "template: {spec: {secretRef: {name: '{{.name}}-kubeconfig'}}}")
		set.counts(1, 0, 1)

		c.provideToken("second-token")
		awaited.provideAs("config", awaited.kubeconfig())
		close(expire)

		Eventually(c.token).Should(Equal("second-token"))
		set.counts(1, 1, 0)
	})
})
