// Package approval answers the removals, the waits and the failed updates that need a person: it finds them, shows them,
// and approves or rejects them.
package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Selection is the FleetClusters that a person means.
type Selection struct {
	Hub client.Client
	// Namespace is empty for the whole hub.
	Namespace string
	// Without Names, all that match Selector and need approval are meant.
	Names    []string
	Selector labels.Selector
}

// ToApprove returns an Approval for each FleetCluster that has something to approve.
func (s Selection) ToApprove(ctx context.Context) ([]Approval, error) {
	fleet, err := s.find(ctx, checkApprovable)
	var approvals []Approval
	for i := range fleet {
		approvals = append(approvals, approvalOf(&fleet[i], len(s.Names) > 0))
	}
	return approvals, err
}

// ToReject returns the FleetClusters whose deletion can be rejected.
func (s Selection) ToReject(ctx context.Context) ([]v1alpha1.FleetCluster, error) {
	fleet, err := s.find(ctx, checkDeletionWaiting)
	if len(s.Names) > 0 {
		return fleet, err
	}
	return slices.DeleteFunc(fleet, func(fc v1alpha1.FleetCluster) bool { return !fc.Status.NeedsApproval() }), err
}

// find fails if a FleetCluster that is named fails check, and leaves out any other that does.
func (s Selection) find(ctx context.Context, check func(*v1alpha1.FleetCluster) error) ([]v1alpha1.FleetCluster, error) {
	if len(s.Names) > 0 {
		return s.findNamed(ctx, check)
	}
	var list v1alpha1.FleetClusterList
	if err := s.Hub.List(ctx, &list, &client.ListOptions{Namespace: s.Namespace, LabelSelector: s.Selector}); err != nil {
		return nil, fmt.Errorf("listing FleetClusters: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(fc v1alpha1.FleetCluster) bool {
		needsPerson := fc.Status.NeedsApproval() || hasFailure(&fc)
		return !needsPerson || check(&fc) != nil
	}), nil
}

func (s Selection) findNamed(ctx context.Context, check func(*v1alpha1.FleetCluster) error) ([]v1alpha1.FleetCluster, error) {
	var fleet []v1alpha1.FleetCluster
	for _, name := range sets.List(sets.New(s.Names...)) {
		var fc v1alpha1.FleetCluster
		if err := s.Hub.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, &fc); err != nil {
			return nil, fmt.Errorf("in namespace %s: %w", s.Namespace, err)
		}
		if err := check(&fc); err != nil {
			return nil, fmt.Errorf("FleetCluster %s %w", fc.Key(), err)
		}
		fleet = append(fleet, fc)
	}
	return fleet, nil
}

func hasFailure(fc *v1alpha1.FleetCluster) bool { return len(fc.Status.Failures()) > 0 }

func checkApprovable(fc *v1alpha1.FleetCluster) error {
	if hasFailure(fc) {
		return nil
	}
	return checkWaiting(fc)
}

func checkWaiting(fc *v1alpha1.FleetCluster) error {
	hasWait := slices.ContainsFunc(fc.Status.Waits, func(wait v1alpha1.Wait) bool { return !wait.Approved })
	if !fc.Status.Removal.IsOutstanding() && !hasWait {
		return errors.New("has no removal that waits, and nothing else to approve; see 'fleetcluster status'")
	}
	return nil
}

func checkDeletionWaiting(fc *v1alpha1.FleetCluster) error {
	if fc.DeletionTimestamp.IsZero() && hasFailure(fc) {
		return errors.New("is not being deleted; to end an update that is held or has failed, revert it")
	}
	if fc.DeletionTimestamp.IsZero() {
		return errors.New("is not being deleted; to end a held change, revert it")
	}
	if !fc.Status.Removal.IsOutstanding() && meta.IsStatusConditionFalse(fc.Status.Conditions, v1alpha1.ConditionRegistered) {
		return errors.New("has left Argo CD already; to end its wait, use 'fleetcluster approve'")
	}
	return checkWaiting(fc)
}
