package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// operatorFlags shorten the times, so that each is reached often.
var operatorFlags = []string{
	"--argocd-namespace=" + strings.Join(argoCDNamespaces, ","), "--allow-loopback-servers", "--zap-log-level=debug",
	"--probe-interval=2s", "--gone-after=3s", "--application-wait=100ms", "--removal-delay=100ms",
	fmt.Sprintf("--update-budget=%d%%", updateBudgetPercent),
}

// supervisor starts the operator again whenever it is killed, as a kubelet would.
type supervisor struct {
	plane    *testenv.ControlPlane
	upstream upstream
	injector *injector
	ledger   *ledger
	fleet    *fleet
	tally    *tally
	hub      client.Client

	running atomic.Pointer[operator]
	// retire asks for the running operator to be replaced.
	retire chan struct{}
}

// operator is one run of the binary, behind a proxy of its own.
type operator struct {
	*testenv.Operator
	proxy  *proxy
	server *httptest.Server
}

func newSupervisor(plane *testenv.ControlPlane, r *run) (*supervisor, error) {
	s := &supervisor{
		plane: plane, injector: &injector{rng: rand.New(rand.NewPCG(r.seed, 1))},
		ledger: r.driver.ledger, fleet: r.fleet, tally: r.tally, hub: r.hub, retire: make(chan struct{}),
	}
	var errs [2]error
	s.upstream.url, errs[0] = url.Parse(plane.Server)
	s.upstream.transport, errs[1] = rest.TransportFor(rest.AnonymousClientConfig(plane.Config))
	return s, errors.Join(errs[:]...)
}

func (s *supervisor) current() *operator { return s.running.Load() }

func (s *supervisor) start(ctx context.Context) error {
	o := &operator{proxy: &proxy{supervisor: s, started: time.Now(), doomed: make(chan struct{}), dead: make(chan struct{})}}
	o.server = httptest.NewUnstartedServer(o.proxy)
	o.server.EnableHTTP2 = true
	o.server.Config.ErrorLog = log.New(io.Discard, "", 0) // Every kill breaks a connection.
	o.server.StartTLS()
	var err error
	// A kill may come before the operator is ready.
	o.Operator, err = s.plane.LaunchOperator(ctx, testenv.OperatorOptions{Proxy: o.server, Flags: operatorFlags})
	if err != nil {
		o.server.Close()
		return err
	}
	s.running.Store(o)
	return nil
}

// keepRunning returns when ctx ends, or an operator has failed by itself.
func (s *supervisor) keepRunning(ctx context.Context) error {
	for {
		o := s.current()
		if err := errors.Join(s.awaitEnd(ctx, o), o.killAndWait()); err != nil {
			return err
		}
		if left, passes := s.injector.windowLeft(); passes {
			if err := s.fleet.windows.backdate(ctx, s.hub, left); err != nil {
				return err
			}
		}
		if err := s.start(ctx); err != nil {
			return err
		}
	}
}

func (s *supervisor) awaitEnd(ctx context.Context, o *operator) error {
	for o.Running() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-o.proxy.doomed:
			return nil
		case err := <-s.fleet.violations:
			return err
		case <-s.retire:
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
	return errors.Join(errors.New("the operator exited by itself"), o.Stop())
}

// killAndWait kills the operator, and waits for the requests that it had under way.
func (o *operator) killAndWait() error {
	raced := o.Kill()
	close(o.proxy.dead)
	o.server.Close()
	text, err := o.Log()
	if _, report, panicked := strings.Cut(text, "Observed a panic"); panicked {
		return fmt.Errorf("the operator panicked: %.2000s", report)
	}
	return errors.Join(raced, err, checkNoSecret("the log", text))
}

// replace returns a fresh operator in place of the running one.
func (s *supervisor) replace(ctx context.Context) (*operator, error) {
	old := s.current()
	select {
	case s.retire <- struct{}{}:
	case <-ctx.Done():
	}
	err := s.await(ctx, func(o *operator) bool { return o != old })
	return s.current(), err
}

func (s *supervisor) awaitWorking(ctx context.Context) error {
	return s.await(ctx, (*operator).working)
}

func (s *supervisor) await(ctx context.Context, done func(*operator) bool) error {
	err := wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, waitTimeout, true, func(context.Context) (bool, error) {
		return done(s.current()), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for an operator: %w", err)
	}
	return nil
}

// working reports whether the operator is alive and past its start-up.
func (o *operator) working() bool {
	return o.proxy.working() && o.Running()
}

// checkIdle returns nil if the operator has finished at least that many reconciles, and has none queued.
func (o *operator) checkIdle(ctx context.Context, reconciles int) error {
	// An event that is on its way to the queue shows in no metric.
	const quiet = 300 * time.Millisecond
	if !o.proxy.watches.flowing() {
		return errors.New("a watch of the operator's is not open")
	}
	metrics, err := o.Metrics(ctx)
	switch {
	case err != nil:
		return err
	case checkNoSecret("/metrics", metrics) != nil:
		return checkNoSecret("/metrics", metrics)
	case sum(metrics, "controller_runtime_reconcile_total") < float64(reconciles):
		return errors.New("the operator has not been through the fleet")
	case sum(metrics, "workqueue_depth")+sum(metrics, "controller_runtime_active_workers") > 0 || o.proxy.silence() < quiet:
		return errors.New("the operator is busy")
	}
	return nil
}

// sum adds up all series of a metric.
func sum(metrics, name string) float64 {
	var total float64
	for line := range strings.Lines(metrics) {
		if labelled, ok := strings.CutPrefix(line, name+"{"); ok {
			_, text, _ := strings.Cut(labelled, "} ")
			value, _ := strconv.ParseFloat(strings.TrimSpace(text), 64) // Prometheus' own client wrote it.
			total += value
		}
	}
	return total
}
