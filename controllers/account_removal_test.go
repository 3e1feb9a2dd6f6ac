package controllers_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

var _ = Describe("The removal of a service account", func() {
	var (
		c       *cluster
		failing atomic.Bool
	)
	asAccount := func(name string) edit {
		return withAuth(v1alpha1.Auth{ServiceAccount: &v1alpha1.ServiceAccountAuth{Name: c.name + "-" + name}})
	}
	registerBehindFailingProxy := func() {
		GinkgoHelper()
		failing.Store(false)
		c.reachFleetThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if failing.Load() && r.Method == http.MethodDelete {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				next.ServeHTTP(w, r)
			}
		})
		c.declare(asAccount("first"))
		c.becomesReady()
		failing.Store(true)
	}

	BeforeEach(func() {
		startDiallingOperator("--application-wait=2s")
		c = newCluster()
	})

	It("is tried again while the cluster answers, and holds the finalizer meanwhile", func() {
		registerBehindFailingProxy()
		c.delete()
		Expect(c.stalls()).To(ContainSubstring("HTTP 503"))

		failing.Store(false)

		c.disappears()
		Expect(c.accountObjects()).To(BeEmpty())
	})

	It("is given up on approval", func() {
		registerBehindFailingProxy()
		c.delete()
		c.stalls()

		c.approve()

		c.disappears()
		Eventually(c.events).Should(ContainElement("Warning ServiceAccountLeft"))
	})

	It("is tried again for an account that another has replaced", func() {
		registerBehindFailingProxy()
		c.update(asAccount("second"))
		Expect(c.reports(v1alpha1.ReasonServiceAccountFailed)).To(ContainSubstring(c.name + "-first"))

		failing.Store(false)

		c.becomesReady()
		Expect(c.accountObjects()).To(HaveLen(3))
	})

	It("waits for the last write of a set-up that is in flight", func() {
		arrived, proceed, stored := make(chan struct{}), make(chan struct{}), make(chan struct{})
		c.reachFleetThrough(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/serviceaccounts") {
				// A server stores what it has received, whether or not the client still listens.
				body, _ := io.ReadAll(r.Body)
				r = r.WithContext(context.WithoutCancel(r.Context()))
				r.Body = io.NopCloser(bytes.NewReader(body))
				close(arrived)
				<-proceed
				defer close(stored)
			}
			next.ServeHTTP(w, r)
		})
		c.declare(asAccount("slow"))
		Eventually(arrived).Should(BeClosed())

		c.delete()
		Eventually(c.reports).WithArguments(v1alpha1.ReasonDeleting).Should(ContainSubstring("service account"))
		Consistently(c.get, "1s").Should(HaveField("Finalizers", HaveLen(1)))
		close(proceed)

		c.disappears()
		Eventually(stored).Should(BeClosed())
		Expect(c.accountObjects()).To(BeEmpty())
	})
})
