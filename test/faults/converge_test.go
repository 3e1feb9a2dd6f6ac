package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

const (
	// restLimit outlasts the longest back-off of a reconcile, and of a watch. Only the pauses between two looks count against it,
	// so it stretches on a machine that is too busy to answer them.
	restLimit = 75 * time.Second
	// waitTimeout is for what takes no time but on a busy machine.
	waitTimeout = 5 * time.Minute
)

// converge waits for the operator that came through the faults to reach the model's state. A fresh one must then agree.
func (r *run) converge(ctx context.Context) error {
	if err := eventually(ctx, r.settle); err != nil {
		return err
	}
	var atRest v1alpha1.FleetClusterList
	if err := r.hub.List(ctx, &atRest); err != nil {
		return err
	}
	var setAtRest v1alpha1.FleetClusterSet
	if err := r.hub.Get(ctx, setKey, &setAtRest); err != nil {
		return err
	}
	r.fleet.rollout.forget()
	fresh, err := r.supervisor.replace(ctx)
	if err != nil {
		return err
	}
	if err := eventually(ctx, r.checkSettled); err != nil {
		return err
	}
	if request := fresh.proxy.firstWrite(); request != "" {
		return &violation{freshStartWrites, r.fleet.named(request), request + r.statusChanges(ctx, atRest.Items) + fmt.Sprintf("\nthe set had said %+v", setAtRest.Status)}
	}
	for _, c := range r.fleet.clusters {
		c.mu.Lock()
		c.timeline = c.timeline[len(c.timeline)-1:]
		c.mu.Unlock()
	}
	return nil
}

// statusChanges shows how each status differs from what it was.
func (r *run) statusChanges(ctx context.Context, before []v1alpha1.FleetCluster) (changes string) {
	for _, old := range before {
		if fc := new(v1alpha1.FleetCluster); r.hub.Get(ctx, old.Key(), fc) == nil && fc.ResourceVersion != old.ResourceVersion {
			changes += fmt.Sprintf("\n%s:\n%s", old.Key(), diff.Diff(old.Status, fc.Status))
		}
	}
	return changes
}

// settle approves, ends outages and plays Argo CD, until there is no more of that to do.
func (r *run) settle(ctx context.Context) error {
	for _, c := range r.fleet.clusters {
		if err := c.checkCredentialCurrent(); err != nil {
			return err
		}
	}
	var errs []error
	for _, c := range r.fleet.clusters {
		errs = append(errs, r.driver.settle(ctx, c))
	}
	if err := errors.Join(append(errs, r.fleet.files.checkUnused())...); err != nil {
		return err
	}
	return r.checkSettled(ctx)
}

// checkSettled returns nil if the operator has nothing left to do, and the hub is as the model says.
func (r *run) checkSettled(ctx context.Context) error {
	// FleetClusters are read first, as a Secret that is there after its FleetCluster has gone will stay.
	var fleetClusters v1alpha1.FleetClusterList
	if err := r.hub.List(ctx, &fleetClusters); err != nil {
		return err
	}
	all := secrets{}
	for _, namespace := range argoCDNamespaces {
		var list corev1.SecretList
		if err := r.hub.List(ctx, &list, client.InNamespace(namespace)); err != nil {
			return err
		}
		for _, secret := range list.Items {
			all[secret.Name] = &secret
		}
	}
	if !r.watcher.hasSeen(all) {
		return errors.New("the watcher is behind")
	}
	existing := map[*cluster]*v1alpha1.FleetCluster{}
	for _, fc := range fleetClusters.Items {
		existing[r.fleet.named(fc.Name)] = &fc
	}
	operator := r.supervisor.current()
	for _, c := range r.fleet.clusters {
		c.mu.Lock()
		err := c.group.checkSteadyState(c, existing[c], all)
		c.mu.Unlock()
		if err := cmp.Or(err, c.checkFaultsForgotten(existing[c])); err != nil {
			return err
		}
		// A set does not repeat a write that its cache shows was stored.
		if existing[c] != nil && c.group != discovered && operator.proxy.owesRetry(c) {
			return c.violates(endStateDiffers, "a failed request was never retried")
		}
	}
	if err := r.checkSetSettled(ctx, existing); err != nil {
		return err
	}
	return operator.checkIdle(ctx, len(existing))
}

// passingTrouble is how status tells of a failed list or check. Beside a hold, only the message shows that.
var passingTrouble = regexp.MustCompile(`no verdict|cannot be seen|cannot tell whether|waiting for the cluster to answer`)

// inputFaults can hide the change behind a removal, which then stays as it was last judged until the input is mended.
var inputFaults = []string{
	v1alpha1.ReasonSourceNotFound, v1alpha1.ReasonSourceInvalid, v1alpha1.ReasonInventoryInvalid,
	v1alpha1.ReasonValueMissing, v1alpha1.ReasonValueInvalid,
}

// checkFaultsForgotten fails while the operator, though idle, has yet to look again after a fault.
func (c *cluster) checkFaultsForgotten(fc *v1alpha1.FleetCluster) error {
	if fc == nil {
		return nil
	}
	told := fmt.Sprint(fc.Status.Conditions)
	ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || !slices.Contains(inputFaults, ready.Reason) {
		told += fmt.Sprint(fc.Status.Removal)
	}
	if found := passingTrouble.FindString(told); found != "" {
		return c.violates(endStateDiffers, "status still says %q", found)
	}
	return nil
}

// endsWithTime is what an operator that is still at work may break.
var endsWithTime = []invariant{endStateDiffers, finalizerSticks, credentialWaits}

// eventually returns check's last error, unless it passes in time.
func eventually(ctx context.Context, check func(context.Context) error) error {
	const pause = 150 * time.Millisecond
	began := time.Now()
	for paused := time.Duration(0); ; paused += pause {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if v, ok := errors.AsType[*violation](err); ok && !slices.Contains(endsWithTime, v.invariant) {
			return err // Waiting would not undo it.
		}
		if paused > restLimit {
			return fmt.Errorf("still, after %s: %w", time.Since(began).Round(time.Second), err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
