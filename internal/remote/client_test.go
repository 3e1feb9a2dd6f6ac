package remote_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/remote/check"
)

// These tests are about what client-go would do if it were left to its defaults.

var someAccount = check.Account{Namespace: "kube-system", Name: "argocd", Owner: "fleet/prod", Grants: []string{check.Everywhere}}

const emptyList = `{"kind": "ConfigMapList"}`

func TestNoErrorOrLogRepeatsAReply(t *testing.T) {
	const status = `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "message": "marker"}`
	for name, handler := range map[string]http.HandlerFunc{
		"a Status":            answer(http.StatusConflict, status),
		"a Status with a 200": answer(http.StatusOK, status),
		"an unknown kind":     answer(http.StatusOK, `{"apiVersion": "marker/v1", "kind": "marker"}`),
		"a malformed field":   answer(http.StatusOK, `{"metadata": {"creationTimestamp": "marker"}}`),
		"another's object":    answer(http.StatusOK, `{"metadata": {"name": "marker"}}`),
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			target, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Warning", `299 - "marker"`)
				handler(w, r)
			})
			var log strings.Builder
			ctx := logr.NewContext(t.Context(), funcr.New(func(_, line string) { log.WriteString(line) }, funcr.Options{Verbosity: 10}))
			_, err := dialer.Provision(ctx, target.Connection, someAccount, "", time.Now())
			g.Expect(err).To(MatchError(ContainSubstring("ServiceAccount kube-system/argocd")))
			g.Expect(fmt.Sprint(err, dialer.Remove(ctx, target.Connection, someAccount), dialer.Probe(ctx, target), log.String())).
				NotTo(ContainSubstring("marker"))
		})
	}
}

func TestNoRequestIsRetried(t *testing.T) {
	for reason, handler := range map[string]http.HandlerFunc{
		v1alpha1.ReasonUnexpectedReply: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		},
		v1alpha1.ReasonConnectionFailed: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		g := NewWithT(t)
		var requests atomic.Int32
		target, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			handler(w, r)
		})
		g.Expect(dialer.Probe(t.Context(), target).Reason).To(Equal(reason))
		g.Expect(requests.Load()).To(BeEquivalentTo(1), reason)
	}
}

func TestAReplyIsBounded(t *testing.T) {
	g := NewWithT(t)
	target, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Padding", strings.Repeat("x", 128<<10))
		_, _ = io.WriteString(w, emptyList)
	})
	g.Expect(dialer.Probe(t.Context(), target).Reason).To(Equal(v1alpha1.ReasonConnectionFailed))

	target, _ = serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	g.Expect(dialer.Probe(t.Context(), target).Reason).To(Equal(v1alpha1.ReasonTimeout))

	target, _ = serve(t, answer(http.StatusOK, `{"kind": "ConfigMapList", "items": [{}`+strings.Repeat(",{}", 100_000)+`]}`))
	g.Expect(dialer.Probe(t.Context(), target).Reason).To(Equal(v1alpha1.ReasonUnexpectedReply))
}

func TestRequestsGoUnderTheServersPathWithItsCredential(t *testing.T) {
	for header, credential := range map[string]connection.Credential{
		"Bearer token": {Token: "token", Username: "a", Password: "b"},
		"Basic YTpi":   {Username: "a", Password: "b"},
	} {
		g := NewWithT(t)
		seen := make(chan string, 10)
		target, server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			seen <- r.Header.Get("Authorization") + " " + r.Host + r.URL.Path
			_, _ = io.WriteString(w, emptyList)
		})
		target.Connection.Server += "/k8s/clusters/c-1"
		target.Connection.Credential, target.Namespaces = credential, []string{"apps"}
		g.Expect(dialer.Probe(t.Context(), target).Reason).To(Equal(v1alpha1.ReasonAuthenticated))
		prefix := header + " " + server.Listener.Addr().String() + "/k8s/clusters/c-1"
		g.Expect(seen).To(Receive(Equal(prefix + "/version")))
		g.Expect(seen).To(Receive(Equal(prefix + "/api/v1/namespaces/apps/configmaps")))
	}
}

func TestAProbeClosesItsConnectionAndIsNotCountedAsAHubRequest(t *testing.T) {
	g := NewWithT(t)
	before := countedRequests(g)
	var opened, closed atomic.Int32
	server := httptest.NewUnstartedServer(answer(http.StatusOK, emptyList))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			opened.Add(1)
		case http.StateClosed:
			closed.Add(1)
		}
	}
	server.StartTLS()
	defer server.Close()

	target := connection.Target{
		Connection: connection.Connection{Server: server.URL, Insecure: true, Credential: connection.Credential{Token: "token"}},
		Namespaces: []string{"a", "b", "c"},
	}
	g.Expect(dialer.Probe(t.Context(), target).Reason).To(Equal(v1alpha1.ReasonAuthenticated))
	g.Expect(opened.Load()).To(BeEquivalentTo(1))
	g.Eventually(closed.Load, "10s").Should(BeEquivalentTo(1))

	g.Expect(countedRequests(g)).To(Equal(before))
}

func countedRequests(g Gomega) (total float64) {
	families, err := metrics.Registry.Gather()
	g.Expect(err).NotTo(HaveOccurred())
	for _, family := range families {
		if family.GetName() == "rest_client_requests_total" {
			for _, series := range family.GetMetric() {
				total += series.GetCounter().GetValue()
			}
		}
	}
	return total
}
