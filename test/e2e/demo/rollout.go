package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/test/e2e/internal/harness"
)

const (
	service      = "shop"
	versionLabel = "workloads." + service
	// storesStatus selects the clusters that run the service.
	storesStatus = "status -n fleet -l " + versionLabel + " --show " + versionLabel + " --applications"
)

func (s *story) goodUpdate(ctx context.Context) error {
	s.Chapter("One line updates all ten")
	s.Say("One cluster goes first, and the others follow as each settles well.")
	if err := s.setVersion(ctx, harness.GoodVersion); err != nil {
		return err
	}
	if err := s.During("Rolling", func() error { return s.awaitVersion(ctx, harness.GoodVersion) }); err != nil {
		return err
	}
	return s.fleetcluster(ctx, storesStatus+" --check")
}

func (s *story) unhealthyUpdate(ctx context.Context) error {
	s.Chapter("The next version never becomes healthy")
	return s.badUpdate(ctx, harness.UnhealthyVersion)
}

func (s *story) pruningUpdate(ctx context.Context) error {
	s.Chapter("The one after that prunes the database")
	return s.badUpdate(ctx, harness.PruningVersion)
}

// badUpdate fails unless a version stops at one cluster, and a revert clears the hold.
func (s *story) badUpdate(ctx context.Context, version string) error {
	if err := s.setVersion(ctx, version); err != nil {
		return err
	}
	if err := s.killOperatorOnceStarted(ctx, version); err != nil {
		return err
	}
	if err := s.awaitStores(ctx, len(s.stores.Clusters)-1, isHeld); err != nil {
		return err
	}
	if err := s.fleetcluster(ctx, storesStatus); err != nil {
		return err
	}
	reached, err := s.clustersAt(ctx, version)
	if err != nil {
		return err
	}
	if len(reached) != 1 {
		return fmt.Errorf("%s has reached %s", version, strings.Join(reached, ", "))
	}
	s.Say("Only %s has it. The commit is reverted.", reached[0])
	if err := errors.Join(s.setVersion(ctx, harness.GoodVersion), s.awaitVersion(ctx, harness.GoodVersion)); err != nil {
		return err
	}
	s.Say("All ten are well at %s again, and nothing is held.", harness.GoodVersion)
	return nil
}

func (s *story) killOperatorOnceStarted(ctx context.Context, version string) error {
	err := poll(ctx, func(ctx context.Context) (bool, error) {
		reached, err := s.clustersAt(ctx, version)
		return len(reached) > 0, err
	})
	if err != nil {
		return err
	}
	s.Say("It has reached a cluster. The operator is killed just now, and started again.")
	return s.RestartOperator(ctx, guardFlags...)
}

func (s *story) setVersion(ctx context.Context, version string) error {
	s.Show("cat defaults/all.yaml", s.stores.Defaults(version))
	return s.stores.SetVersion(ctx, version)
}

// awaitVersion waits until every store has a version, and its rollout has ended.
func (s *story) awaitVersion(ctx context.Context, version string) error {
	err := poll(ctx, func(ctx context.Context) (bool, error) {
		reached, err := s.clustersAt(ctx, version)
		return len(reached) == len(s.stores.Clusters), err
	})
	if err != nil {
		return err
	}
	return s.awaitStores(ctx, len(s.stores.Clusters), func(fc v1alpha1.FleetCluster) bool { return len(fc.Status.Updates) == 0 })
}

// awaitStores waits until a number of them pass a test.
func (s *story) awaitStores(ctx context.Context, count int, passes func(v1alpha1.FleetCluster) bool) error {
	return poll(ctx, func(ctx context.Context) (bool, error) {
		var fleet v1alpha1.FleetClusterList
		err := s.Hub.Client.List(ctx, &fleet)
		passing := slices.DeleteFunc(fleet.Items, func(fc v1alpha1.FleetCluster) bool {
			return !slices.Contains(s.stores.Clusters, fc.Name) || !passes(fc)
		})
		return len(passing) == count, err
	})
}

func isHeld(fc v1alpha1.FleetCluster) bool {
	return slices.ContainsFunc(fc.Status.Updates, func(update v1alpha1.Update) bool { return update.HeldBy() != nil })
}

// clustersAt returns the names of those that Argo CD has at a version.
func (s *story) clustersAt(ctx context.Context, version string) ([]string, error) {
	var secrets corev1.SecretList
	err := s.Hub.Client.List(ctx, &secrets, client.MatchingLabels{versionLabel: version})
	var names []string
	for _, secret := range secrets.Items {
		names = append(names, string(secret.Data["name"]))
	}
	return names, err
}
