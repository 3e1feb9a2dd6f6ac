package cli

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

func TestAReplicaThatIsReadyStaysSo(t *testing.T) {
	ctrl.SetLogger(logr.Discard())
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	g.SetDefaultConsistentlyDuration(time.Second)
	hub, err := testenv.Start(t.Context(), testenv.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(hub.Stop()).To(Succeed()) })
	g.Expect(hub.Install(t.Context())).To(Succeed())

	leader := startReplica(t, hub)
	g.Eventually(leader.readyz).Should(Equal(http.StatusInternalServerError))
	g.Eventually(leader.Elected()).Should(BeClosed())
	g.Consistently(leader.readyz).Should(Equal(http.StatusInternalServerError), "a leader needs its caches")
	close(leader.listed)
	g.Eventually(leader.readyz).Should(Equal(http.StatusOK))

	standby := startReplica(t, hub)
	g.Eventually(standby.readyz).Should(Equal(http.StatusOK), "a standby needs none")
	leader.stop()
	g.Eventually(standby.Elected()).Should(BeClosed())
	g.Consistently(standby.readyz).Should(Equal(http.StatusOK))
}

// replica is a manager whose list of FleetClusters does not arrive until listed is closed.
type replica struct {
	ctrl.Manager
	address string
	listed  chan struct{}
	stop    func()
}

func startReplica(t *testing.T, hub *testenv.ControlPlane) *replica {
	g := NewWithT(t)
	addresses, err := testenv.FreeAddresses(1)
	g.Expect(err).NotTo(HaveOccurred())
	r := &replica{address: addresses[0], listed: make(chan struct{})}
	config := rest.CopyConfig(hub.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return heldFleetClusters{next, r.listed} })
	command := controllerCommand{
		leaderElect: true, leaseNamespace: "default", leaseName: "lease", healthAddress: r.address, metricsAddress: "0",
	}
	r.Manager, err = command.newManager(config, &readiness{})
	g.Expect(err).NotTo(HaveOccurred())

	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { g.Expect(r.Start(ctx)).To(Succeed()) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(r.stop)
	return r
}

func (r *replica) readyz() (int, error) {
	response, err := http.Get("http://" + r.address + "/readyz")
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

type heldFleetClusters struct {
	next  http.RoundTripper
	until chan struct{}
}

func (h heldFleetClusters) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/fleetclusters") {
		select {
		case <-h.until:
		case <-request.Context().Done():
		}
	}
	return h.next.RoundTrip(request)
}
