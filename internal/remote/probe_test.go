package remote_test

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/connection"
	"fleetcluster.dev/fleetcluster/internal/inputs/source/sourcetest"
	"fleetcluster.dev/fleetcluster/internal/remote"
)

// These servers misbehave as no API server would. The suite in controllers/ probes real ones.

var dialer = remote.Dialer{AllowLoopback: true}

func serve(t *testing.T, handler http.HandlerFunc) (connection.Target, *httptest.Server) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return connection.Target{Connection: connection.Connection{
		Server:     server.URL,
		CAData:     pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		Credential: connection.Credential{Token: "marker"},
	}}, server
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestProbeRepeatsNothingOfAReply(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		reason  string
	}{
		"a refusal":       {answer(http.StatusUnauthorized, "marker"), v1alpha1.ReasonUnauthorized},
		"an error":        {answer(http.StatusBadGateway, "marker"), v1alpha1.ReasonUnexpectedReply},
		"a login page":    {answer(http.StatusOK, "<html>marker"), v1alpha1.ReasonUnexpectedReply},
		"some other JSON": {answer(http.StatusOK, `{"gitVersion": "marker", "kind": "marker"}`), v1alpha1.ReasonUnexpectedReply},
		"an endless reply": {func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("marker", 1000))
			}
		}, v1alpha1.ReasonUnexpectedReply},
		"no HTTP": {func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, "marker\r\n\r\n")
			conn.Close()
		}, v1alpha1.ReasonConnectionFailed},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			target, _ := serve(t, test.handler)
			result := dialer.Probe(t.Context(), target)
			g.Expect(result.Reason).To(Equal(test.reason))
			g.Expect(result.Message + result.Version).NotTo(ContainSubstring("marker"))
		})
	}
}

func TestProbeGoesNowhereElse(t *testing.T) {
	g := NewWithT(t)
	var visits atomic.Int32
	elsewhere, _ := serve(t, func(http.ResponseWriter, *http.Request) { visits.Add(1) })
	target, _ := serve(t, http.RedirectHandler(elsewhere.Connection.Server, http.StatusTemporaryRedirect).ServeHTTP)
	g.Expect(dialer.Probe(t.Context(), target).Message).To(ContainSubstring("redirects"))

	elsewhere.Connection.Server = strings.Replace(elsewhere.Connection.Server, "127.0.0.1", "localhost", 1)
	g.Expect(remote.Dialer{}.Probe(t.Context(), elsewhere).Reason).To(Equal(v1alpha1.ReasonAddressRefused), "after the name is resolved")
	g.Expect(visits.Load()).To(BeZero())
}

func TestProbeTellsConnectionFaultsApart(t *testing.T) {
	g := NewWithT(t)
	target, server := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })

	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	g.Expect(dialer.Probe(impatient, target).Reason).To(Equal(v1alpha1.ReasonTimeout))

	otherCA, otherName := target, target
	otherCA.Connection.CAData, otherName.Connection.TLSServerName = sourcetest.NewPKI().CA, "other.test"
	g.Expect(dialer.Probe(t.Context(), otherCA)).To(And(HaveField("Reason", v1alpha1.ReasonTLSFailed), HaveField("Message", ContainSubstring("caData"))))
	g.Expect(dialer.Probe(t.Context(), otherName).Message).To(ContainSubstring("tlsServerName"))

	server.Close()
	g.Expect(dialer.Probe(t.Context(), target).Reason).To(Equal(v1alpha1.ReasonConnectionRefused))
}
