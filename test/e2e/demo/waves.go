package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

const (
	firstStore = "store-0"
	waves      = `  labels: {workloads.network: deployed, workloads.certificates: deployed}
  waves:
    - labels: [workloads.network]
    - labels: [workloads.certificates]
    - labels: ["workloads.*"]
`
)

// addOns come before the service, in this order.
var addOns = []string{"network", "certificates"}

func (s *story) bringWavesUp(ctx context.Context) error {
	s.Chapter("A cluster comes up in three waves")
	if err := s.offerToStores(ctx); err != nil {
		return err
	}
	manifest := s.stores.Manifest(firstStore) + waves
	s.Show("cat defaults/all.yaml", s.stores.Defaults(harness.FirstVersion))
	s.Show("kubectl apply -f - <<EOF", manifest+"EOF")
	apply := func() error { return s.Hub.Apply(ctx, manifest) }
	if err := s.follow(ctx, apply, watch.Added, slices.Concat(addOns, []string{service})); err != nil {
		return err
	}
	if err := s.kubectl(ctx, "-n fleet wait --for=condition=WorkloadsReady --timeout=5m fc/"+firstStore); err != nil {
		return err
	}
	return s.During("Nine more clusters join with the same defaults", func() error {
		if err := s.stores.Declare(ctx, s.stores.Clusters[1:]...); err != nil {
			return err
		}
		if err := s.awaitVersion(ctx, harness.FirstVersion); err != nil {
			return err
		}
		_, err := s.run(ctx, storesStatus+" --check --wait 5m")
		return err
	})
}

func (s *story) offerToStores(ctx context.Context) error {
	for _, name := range addOns {
		set := harness.ApplicationSet(name, firstStore, s.Repo.URL)
		if err := errors.Join(s.Commit(ctx, harness.Workload(name, "0")), s.Hub.Apply(ctx, set)); err != nil {
			return err
		}
	}
	var names []string
	for i := range 10 {
		names = append(names, fmt.Sprint("store-", i))
	}
	return s.stores.Start(ctx, names...)
}

func (s *story) drainWaves(ctx context.Context) error {
	s.Chapter("A drain takes the waves off in reverse")
	order := slices.Concat(addOns, []string{service})
	slices.Reverse(order)
	drain := func() error {
		const command, patch = "-n fleet patch fc/" + firstStore + " --type=merge --patch", `{"spec": {"drain": {"active": true}}}`
		out, err := s.Hub.Kubectl(ctx, append(strings.Fields(command), patch)...)
		s.Show(fmt.Sprintf("kubectl %s '%s'", command, patch), out)
		return err
	}
	return s.follow(ctx, drain, watch.Deleted, order)
}

// follow tells how the first store's Applications come or go after an action, and fails unless their sets are in an order.
func (s *story) follow(ctx context.Context, act func() error, change watch.EventType, sets []string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	watcher, err := s.Watch(ctx, harness.Applications)
	if err != nil {
		return err
	}
	defer watcher.Stop()
	if err := act(); err != nil {
		return err
	}
	for event := range watcher.ResultChan() {
		if event.Type != change {
			continue
		}
		name := event.Object.(client.Object).GetName()
		set, isFirstStores := strings.CutSuffix(name, "-"+firstStore)
		if !isFirstStores {
			continue
		}
		if set != sets[0] {
			return fmt.Errorf("it was the turn of %s, and not of %s", sets[0], set)
		}
		s.Say("Argo CD has %s the Application %s.", strings.ToLower(string(change)), name)
		sets = sets[1:]
		if len(sets) == 0 {
			return nil
		}
	}
	return fmt.Errorf("the turn of %s did not come", sets[0])
}
