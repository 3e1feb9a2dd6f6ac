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
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
)

// Selection is the FleetClusters that a person means.
type Selection struct {
	Hub client.Client
	// Namespace is empty for the whole hub.
	Namespace string
	// Without Names, all that match Selector and need approval are meant.
	Names    []string
	Selector labels.Selector
	// ID, if set, narrows them to the Hold that status has shown.
	ID string
}

// ToApprove returns an Approval for each FleetCluster that has something to approve.
func (s Selection) ToApprove(ctx context.Context) ([]Approval, error) {
	if s.ID != "" {
		hold, err := s.findHold(ctx)
		return hold.Approvals, err
	}
	found, err := s.find(ctx, checkApprovable, needsPerson)
	var approvals []Approval
	for _, fc := range found {
		approvals = append(approvals, approvalOf(fc, len(s.Names) > 0))
	}
	return approvals, err
}

// ToReject returns the FleetClusters whose deletion can be rejected. It returns them even with an error about
// another that is named, as a pending deletion does not wait for a second try.
func (s Selection) ToReject(ctx context.Context) ([]*v1alpha1.FleetCluster, error) {
	if s.ID != "" {
		return s.findHeldDeletions(ctx)
	}
	// One that is only pending is taken too, as it would go ahead while the person believes it stopped.
	isStoppable := func(fc *v1alpha1.FleetCluster) bool {
		return fc.Status.NeedsApproval() || fc.Status.Removal.IsPending()
	}
	return s.find(ctx, checkDeletionWaiting, isStoppable)
}

func (s Selection) findHold(ctx context.Context) (Hold, error) {
	selected, err := s.read(ctx)
	if err != nil {
		return Hold{}, err
	}
	for _, hold := range HoldsOf(selected.Matching) {
		if hold.ID == s.ID {
			return hold, nil
		}
	}
	return Hold{}, fmt.Errorf("nothing that is held has the ID %q, so it has ended or changed since it was shown; "+
		"run 'fleetcluster status' again", s.ID)
}

func (s Selection) findHeldDeletions(ctx context.Context) ([]*v1alpha1.FleetCluster, error) {
	hold, err := s.findHold(ctx)
	if err != nil {
		return nil, err
	}
	if !hold.CanReject {
		return nil, fmt.Errorf("%s is no deletion whose clusters can be kept; to end a held change, revert it", s.ID)
	}
	var found []*v1alpha1.FleetCluster
	for _, approval := range hold.Approvals {
		found = append(found, approval.FleetCluster)
	}
	return found, nil
}

// find leaves out each FleetCluster that fails check. That is an error for one that is named. Any other must also be meant.
func (s Selection) find(
	ctx context.Context, check func(*v1alpha1.FleetCluster) error, isMeant func(*v1alpha1.FleetCluster) bool,
) ([]*v1alpha1.FleetCluster, error) {
	selected, err := s.read(ctx)
	if len(s.Names) > 0 {
		passed, failures := checkEach(selected.Matching, check)
		return passed, errors.Join(err, failures)
	}
	if err != nil {
		return nil, err
	}
	isLeftOut := func(fc *v1alpha1.FleetCluster) bool { return !isMeant(fc) || check(fc) != nil }
	if unknown := slices.DeleteFunc(selected.Unknown, isLeftOut); len(unknown) > 0 {
		return nil, errors.New(fleet.DescribeUnknown(unknown) + "; name the FleetClusters")
	}
	return slices.DeleteFunc(selected.Matching, isLeftOut), nil
}

func checkEach(named []*v1alpha1.FleetCluster, check func(*v1alpha1.FleetCluster) error) ([]*v1alpha1.FleetCluster, error) {
	var passed []*v1alpha1.FleetCluster
	var failures []error
	for _, fc := range named {
		if err := check(fc); err != nil {
			failures = append(failures, fmt.Errorf("FleetCluster %s %w", fc.Key(), err))
			continue
		}
		passed = append(passed, fc)
	}
	return passed, errors.Join(failures...)
}

// read asks for no more than it needs, so that names take only the permission to get them.
func (s Selection) read(ctx context.Context) (fleet.Selected, error) {
	if len(s.Names) > 0 {
		return s.readNamed(ctx)
	}
	var f fleet.Fleet
	if err := f.ListFleetClusters(ctx, s.Hub, s.Namespace); err != nil {
		return fleet.Selected{}, err
	}
	inScope := f.In(s.Namespace)
	if s.Selector.Empty() {
		return fleet.Selected{Matching: inScope}, nil
	}
	if _, err := f.ListPermittedSecrets(ctx, s.Hub, fleet.RegisteredIn(inScope...)); err != nil {
		return fleet.Selected{}, err
	}
	err := f.ListConfigMaps(ctx, s.Hub, inScope)
	return f.SelectWithCertainty(s.Namespace, s.Selector), err
}

// readNamed returns those that it could read, even with an error.
func (s Selection) readNamed(ctx context.Context) (fleet.Selected, error) {
	var selected fleet.Selected
	var failures []error
	for _, name := range sets.List(sets.New(s.Names...)) {
		fc := &v1alpha1.FleetCluster{}
		if err := s.Hub.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, fc); err != nil {
			failures = append(failures, fmt.Errorf("in namespace %s: %w", s.Namespace, err))
			continue
		}
		selected.Matching = append(selected.Matching, fc)
	}
	return selected, errors.Join(failures...)
}

func needsPerson(fc *v1alpha1.FleetCluster) bool { return fc.Status.NeedsApproval() || hasFailure(fc) }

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
