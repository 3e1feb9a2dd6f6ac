package remote_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

func TestAnEKSARNIsNotDialled(t *testing.T) {
	g := NewWithT(t)
	var visits atomic.Int32
	target, _ := serve(t, func(http.ResponseWriter, *http.Request) { visits.Add(1) })
	target.Connection.ProxyURL = target.Connection.Server // Any request would go there.
	target.Connection.Server = "arn:aws:eks:us-east-1:111122223333:cluster/a"

	result := dialer.Probe(t.Context(), target)

	g.Expect(result.Reason).To(Equal(v1alpha1.ReasonNotProbed))
	g.Expect(result.Answered() || result.Silent()).To(BeFalse())
	g.Expect(dialer.Identify(t.Context(), target)).To(Equal(result))
	g.Expect(visits.Load()).To(BeZero())
}

func TestARefusedAccountNamesTheFieldForItsNamespace(t *testing.T) {
	for status, isRefusal := range map[int]bool{
		http.StatusBadRequest: true, http.StatusForbidden: true, http.StatusUnprocessableEntity: true, http.StatusServiceUnavailable: false,
	} {
		target, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				w.WriteHeader(http.StatusNotFound)
				return
			}
			w.WriteHeader(status)
		})
		want := ContainSubstring("set auth.serviceAccount.namespace")
		if !isRefusal {
			want = Not(want)
		}
		NewWithT(t).Expect(dialer.Provision(t.Context(), target.Connection, someAccount, "", time.Now())).Error().To(MatchError(want))
	}
}
