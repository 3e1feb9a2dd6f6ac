// Command demo takes a cluster through its life in Argo CD: registered, used, rotated and removed.
// It runs two real control planes and the operator on loopback, and needs no Docker and no cluster.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"fleetcluster.dev/fleetcluster/test/testenv/narrator"
)

func main() {
	keep := flag.Bool("keep", false, "stay up afterwards, until Ctrl-C, and print the KUBECONFIG to play with")
	flag.Parse()

	if err := run(*keep); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(keep bool) (err error) {
	// With SIGPIPE among them, "make demo | head" cleans up too.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()

	d := &demo{Narrator: narrator.New(os.Stdout)}
	defer func() { err = errors.Join(err, d.tearDown()) }()

	steps := []func(context.Context) error{d.setUp, d.register, d.connect, d.rotate, d.remove}
	if keep {
		steps = append(steps, d.stayUp)
	} else {
		steps = append(steps, d.suggest)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			if ctx.Err() != nil {
				return errors.New("interrupted")
			}
			return err
		}
	}
	return nil
}
