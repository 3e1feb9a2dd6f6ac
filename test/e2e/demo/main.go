// Command demo shows real Argo CD deploying to a cluster that the operator registers, and keeping that workload
// through a rotation, two mishaps and a bad commit. It then shows waves and rolling updates on ten more clusters.
// It needs no Docker and no cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
	"fleetcluster.dev/fleetcluster/test/testenv/narrator"
)

func main() {
	os.Exit(harness.Sandbox(func() int {
		if err := run(); err != nil {
			fmt.Fprintln(os.Stderr, "demo:", err)
			return 1
		}
		return 0
	}))
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()

	s := &story{Narrator: narrator.New(os.Stdout)}
	s.Chapter("Setting the stage")
	if err := s.During("Starting a hub, two fleet clusters, Argo CD and the operator", func() (err error) {
		s.World, err = harness.Start(ctx, harness.Options{ArgoCDVersion: "v3"})
		return err
	}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	if err := s.RestartOperator(ctx, guardFlags...); err != nil {
		return err
	}

	s.stores = s.NewFleet(service)
	defer s.stores.Close()

	for _, chapter := range []func(context.Context) error{
		s.offer, s.join, s.rotate, s.corrupt, s.deleteSecret, s.joinWest, s.badCommit, s.revert, s.optOut,
		s.bringWavesUp, s.goodUpdate, s.unhealthyUpdate, s.pruningUpdate, s.drainWaves,
	} {
		if err := chapter(ctx); err != nil {
			return err
		}
	}
	s.Chapter("The end")
	s.Say("examples/gitops is a repository that works this way.")
	return nil
}
