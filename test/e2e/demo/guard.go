package main

import (
	"context"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// guardFlags have a short delay, so that the demo need not wait for the default.
var guardFlags = []string{"--removal-delay=3s"}

func (s *story) joinWest(ctx context.Context) error {
	s.Chapter("A second cluster joins")
	err := errors.Join(s.issueKubeconfig(ctx, "west", s.West), s.setInventory(ctx, optedIn, "west"))
	if err := errors.Join(err, s.Hub.Apply(ctx, strings.ReplaceAll(fleetCluster, "east", "west"))); err != nil {
		return err
	}
	return poll(ctx, func(ctx context.Context) (bool, error) {
		_, err := s.West.Clientset.CoreV1().ConfigMaps(metav1.NamespaceDefault).Get(ctx, workload, metav1.GetOptions{})
		return err == nil, nil
	})
}

func (s *story) badCommit(ctx context.Context) error {
	s.Chapter("A bad commit takes the workload off every cluster")
	s.Say("By default a tenth of the fleet, here one cluster, may lose a workload in an hour.")
	if err := errors.Join(s.setInventory(ctx, optedOut, "east", "west"), s.awaitReason(ctx, "RemovalHeld")); err != nil {
		return err
	}
	if err := s.fleetcluster(ctx, "status -n fleet"); err != nil {
		return err
	}
	s.Say("Both removals are held, and Argo CD goes on deploying.")
	return s.deploy(ctx)
}

func (s *story) revert(ctx context.Context) error {
	s.Chapter("The commit is reverted")
	return errors.Join(s.setInventory(ctx, optedIn, "east", "west"), s.awaitReason(ctx, "Reconciled"), s.deploy(ctx))
}

func (s *story) awaitReason(ctx context.Context, reason string) error {
	_, err := s.Hub.Kubectl(ctx, "wait", "fleetclusters", "--all", "--namespace=fleet", "--timeout=1m",
		`--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=`+reason)
	return err
}
