package main

import (
	"context"
	"errors"

	"fleetcluster.dev/fleetcluster/test/testenv"
	"fleetcluster.dev/fleetcluster/test/testenv/narrator"
)

// demo is what is running, and its narrator.
type demo struct {
	narrator.Narrator
	hub      *testenv.ControlPlane
	fleet    *testenv.ControlPlane
	operator *testenv.Operator
}

func (d *demo) setUp(ctx context.Context) error {
	d.Chapter("Setting up: two real control planes and the operator, all on 127.0.0.1")
	for _, step := range []struct {
		what string
		work func() error
	}{
		{"Finding etcd, kube-apiserver and kubectl (fetched into bin/ the first time)", func() error {
			_, err := testenv.Assets(ctx)
			return err
		}},
		{"Building the operator (a few minutes the first time)", func() error {
			_, err := testenv.BuildOperator(ctx)
			return err
		}},
		{"Starting the hub, where Argo CD would run", func() (err error) {
			d.hub, err = testenv.Start(ctx, testenv.Options{})
			return err
		}},
		{"Starting the fleet cluster, prod-eu", func() (err error) {
			d.fleet, err = testenv.Start(ctx, testenv.Options{})
			return err
		}},
		{"Applying config/crd and config/rbac to the hub", func() error {
			return d.hub.Install(ctx)
		}},
		{"Starting the operator, under that RBAC and with --allow-loopback-servers", func() (err error) {
			d.operator, err = d.hub.StartOperator(ctx, testenv.OperatorOptions{Flags: []string{"--allow-loopback-servers"}})
			return err
		}},
	} {
		if err := d.During(step.what, step.work); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) tearDown() error {
	var errs []error
	if d.operator != nil {
		errs = append(errs, d.operator.Stop())
	}
	for _, plane := range []*testenv.ControlPlane{d.fleet, d.hub} {
		if plane != nil {
			errs = append(errs, plane.Stop())
		}
	}
	d.Chapter("Everything is stopped, and its files are removed")
	return errors.Join(errs...)
}
