// Package harness runs the operator, a hub, two fleet clusters and real Argo CD as local processes.
package harness

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"

	"fleetcluster.dev/fleetcluster/test/testenv"
)

// FleetNamespace is the hub's namespace for FleetClusters. The operator lets it register the hub itself.
const FleetNamespace = "fleet"

// World is all that a story needs.
type World struct {
	Hub        *testenv.ControlPlane
	East, West *testenv.ControlPlane
	Repo       *Repo
	ArgoCD     *ArgoCD
	Operator   *testenv.Operator

	// hubService is the hub as kubernetes.default.svc:443.
	hubService        *testenv.Relay
	garbageCollectors []*testenv.Process
	options           Options
}

// Options choose the programs of a World.
type Options struct {
	// ArgoCDVersion picks bin/argocd-v2 or bin/argocd-v3.
	ArgoCDVersion string
	// OperatorBinary is run in place of an operator that is built from this repository.
	OperatorBinary string
}

// Start starts a World. It must be called within Sandbox.
func Start(ctx context.Context, options Options) (*World, error) {
	if !sandboxed() {
		return nil, errors.New("harness.Start must be called within harness.Sandbox")
	}
	w := &World{options: options}
	if err := w.start(ctx); err != nil {
		return nil, errors.Join(err, w.Stop())
	}
	return w, nil
}

func (w *World) start(ctx context.Context) (err error) {
	var planes errgroup.Group
	for _, plane := range []**testenv.ControlPlane{&w.Hub, &w.East, &w.West} {
		planes.Go(func() (err error) {
			*plane, err = testenv.Start(ctx, testenv.Options{Audit: true})
			return err
		})
	}
	if err := planes.Wait(); err != nil {
		return err
	}
	if err := errors.Join(w.Hub.Install(ctx), w.Hub.CreateNamespace(ctx, FleetNamespace)); err != nil {
		return err
	}
	w.hubService, err = w.Hub.NewRelayAt("127.0.0.1:443")
	if err != nil {
		return err
	}
	w.Repo, err = newRepo(ctx, w.Hub.Dir)
	if err != nil {
		return err
	}
	w.ArgoCD, err = installArgoCD(ctx, w.Hub, w.options.ArgoCDVersion)
	if err != nil {
		return err
	}
	// Argo CD's default finalizer deletes in the foreground, which only a garbage collector completes.
	for _, plane := range []*testenv.ControlPlane{w.Hub, w.East, w.West} {
		collector, err := plane.StartGarbageCollector(ctx)
		if err != nil {
			return err
		}
		w.garbageCollectors = append(w.garbageCollectors, collector)
	}
	if err := w.ArgoCD.Restart(ctx, ArgoCDOptions{}); err != nil {
		return err
	}
	return w.RestartOperator(ctx)
}

// RestartOperator kills the operator, if it runs, and starts it again with any further flags.
// Without any, its guard judges every change and holds none, so that a story is not spent on waiting.
func (w *World) RestartOperator(ctx context.Context, flags ...string) (err error) {
	if w.Operator != nil {
		if err := w.Operator.Kill(); err != nil {
			return err
		}
	}
	if len(flags) == 0 {
		flags = []string{"--removal-budget=1000000", "--removal-delay=0s"}
	}
	flags = slices.Concat([]string{"--allow-loopback-servers", "--allow-in-cluster=" + FleetNamespace}, flags)
	w.Operator, err = w.Hub.StartOperator(ctx, testenv.OperatorOptions{Binary: w.options.OperatorBinary, Flags: flags})
	return err
}

// Stop ends every process and removes every file.
func (w *World) Stop() error {
	var errs []error
	if w.Operator != nil {
		errs = append(errs, w.Operator.Stop())
	}
	if w.ArgoCD != nil {
		w.ArgoCD.stop()
	}
	for _, collector := range w.garbageCollectors {
		collector.Kill()
	}
	if w.hubService != nil {
		w.hubService.Close()
	}
	for _, plane := range []*testenv.ControlPlane{w.Hub, w.East, w.West} {
		if plane != nil {
			errs = append(errs, plane.Stop())
		}
	}
	return errors.Join(errs...)
}

func addressOf(plane *testenv.ControlPlane) *url.URL {
	address, _ := url.Parse(plane.Server) // testenv made it.
	return address
}
