// Package preflight checks, before the operator writes anything, that the hub has this version's CRDs and RBAC.
// It compares the hub with the generated manifests, so it needs no upkeep. It needs no permission, and stores nothing.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	authorizationv1 "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"fleetcluster.dev/fleetcluster/internal/options"
)

const (
	// installLag is how long a CRD or a Role that was just applied may take to show.
	installLag = 10 * time.Second
	// outageLimit is how long requests may fail. The kubelet's liveness probe waits longer.
	outageLimit    = 30 * time.Second
	requestTimeout = 10 * time.Second
)

// backoff paces the checks. They poll, since discovery and access reviews have no watch.
var backoff = wait.Backoff{Duration: 10 * time.Millisecond, Factor: 2, Cap: time.Second, Steps: math.MaxInt32}

// Install says where the operator works.
type Install struct {
	ArgoCDNamespaces []string
	WatchNamespaces  options.WatchNamespaces
	// LeaseNamespace is empty without leader election.
	LeaseNamespace string
}

// Result is what the operator starts without.
type Result struct {
	// MissingRoles names each Role that is wholly missing, while another namespace of its kind can be served.
	MissingRoles []string
	// Uninstalling is whether the FleetCluster CRD is terminating, and that of the sets has gone before it.
	Uninstalling bool
}

// Checker asks one hub.
type Checker struct {
	crds        *crdCheck
	permissions *permissionCheck
}

// New returns a Checker that acts as the operator.
func New(config *rest.Config, install Install) (*Checker, error) {
	config = rest.CopyConfig(config)
	config.Timeout = requestTimeout
	hub, err := authorizationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	crds, err := newCRDCheck(hub.RESTClient())
	if err != nil {
		return nil, err
	}
	permissions, err := newPermissionCheck(hub.SelfSubjectAccessReviews(), install)
	if err != nil {
		return nil, err
	}
	return &Checker{crds: crds, permissions: permissions}, nil
}

// Check returns an error that says what is missing and what to apply, unless the operator can start.
func (c *Checker) Check(ctx context.Context) (Result, error) {
	began := time.Now()
	pause := backoff.DelayFunc()
	for {
		result, missing, err := c.look(ctx)
		waited := time.Since(began)
		switch {
		case err == nil && len(missing) == 0:
			return result, nil
		case err == nil && waited > installLag:
			return Result{}, fmt.Errorf("the hub lacks what this version needs, so the operator has written nothing:\n%s",
				strings.Join(missing, "\n"))
		case waited > outageLimit:
			return Result{}, fmt.Errorf("cannot tell whether the hub has this version's CRDs and RBAC; "+
				"check that its API server answers: %w", err)
		}
		select {
		case <-ctx.Done():
			return Result{}, ctx.Err()
		case <-time.After(pause()):
		}
	}
}

const (
	applyCRDs = "Apply this version's CRDs: upgrade the chart with crds.enabled=true, " +
		"or run 'kubectl apply -k config/crd'."
	applyRBAC = "Apply this version's RBAC: upgrade the chart or the OLM bundle, or run 'kubectl apply -k config/rbac'. " +
		"In another namespace, bind the rules that config/rbac/role.yaml has under that name."
)

// look returns a line for each thing that is missing, and for each fix.
func (c *Checker) look(ctx context.Context) (result Result, missing []string, err error) {
	var ofCRDs, ofRBAC []string
	var group errgroup.Group
	group.Go(func() (err error) {
		ofCRDs, result.Uninstalling, err = c.crds.look(ctx)
		return err
	})
	group.Go(func() (err error) {
		ofRBAC, result.MissingRoles, err = c.permissions.look(ctx)
		return err
	})
	err = group.Wait()
	if len(ofCRDs) > 0 {
		missing = append(missing, ofCRDs...)
		missing = append(missing, applyCRDs)
	}
	if len(ofRBAC) > 0 {
		missing = append(missing, ofRBAC...)
		missing = append(missing, applyRBAC)
	}
	return result, missing, err
}

// AwaitUninstall returns an error once the FleetCluster CRD is no longer terminating, so that an operator that
// started without sets does not serve a new install. It returns nil when ctx ends.
func (c *Checker) AwaitUninstall(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(backoff.Cap):
		}
		served, err := c.crds.served(ctx)
		if err == nil && !served.isTerminating() {
			return errors.New("the CRDs have been deleted; uninstall the operator, " +
				"or run 'kubectl apply -k config/crd' and start it again")
		}
	}
}
