package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/fleetstatus"
)

// removalSelection is how approve and reject are told which FleetClusters are meant.
type removalSelection struct {
	hub           hubFlags
	all           bool
	allNamespaces bool
	selector      string
}

func (s *removalSelection) bind(flags *pflag.FlagSet) {
	s.hub.bind(flags)
	flags.BoolVar(&s.all, "all", false, "take every FleetCluster in the namespace whose removal is held, or whose wait has stalled")
	flags.StringVarP(&s.selector, "selector", "l", "", "take those of them that match a label `SELECTOR`")
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "with --all or --selector, look in every namespace")
}

// find returns the FleetClusters that are meant. One that is named must pass check; of the others, those that do and are held are taken.
func (s *removalSelection) find(ctx context.Context, names []string, check func(*v1alpha1.FleetCluster) error) (*hub, []v1alpha1.FleetCluster, error) {
	selector, err := labels.Parse(s.selector)
	switch selects := s.all || s.selector != ""; {
	case err != nil:
		return nil, nil, fmt.Errorf("--selector: %w", err)
	case selects == (len(names) > 0):
		return nil, nil, errors.New("either name the FleetClusters, or give --all or --selector")
	case s.allNamespaces && !selects:
		return nil, nil, errors.New("names are within one namespace; use --namespace in place of --all-namespaces")
	}
	hub, err := s.hub.connect()
	if err != nil {
		return nil, nil, err
	}

	var list v1alpha1.FleetClusterList
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		var fc v1alpha1.FleetCluster
		if err := hub.Get(ctx, client.ObjectKey{Namespace: hub.namespace, Name: name}, &fc); err != nil {
			return nil, nil, fmt.Errorf("in namespace %s: %w", hub.namespace, err)
		} else if err := check(&fc); err != nil {
			return nil, nil, fmt.Errorf("FleetCluster %s %w", fc.Key(), err)
		}
		list.Items = append(list.Items, fc)
	}
	if len(names) > 0 {
		return hub, list.Items, nil
	}
	options := &client.ListOptions{LabelSelector: selector}
	if !s.allNamespaces {
		options.Namespace = hub.namespace
	}
	if err := hub.List(ctx, &list, options); err != nil {
		return nil, nil, fmt.Errorf("listing FleetClusters: %w", err)
	}
	return hub, slices.DeleteFunc(list.Items, func(fc v1alpha1.FleetCluster) bool { return !fc.Status.NeedsApproval() || check(&fc) != nil }), nil
}

func checkWaiting(fc *v1alpha1.FleetCluster) error {
	if waitingRemoval(fc) == nil && !slices.ContainsFunc(fc.Status.Waits, func(wait v1alpha1.Wait) bool { return !wait.Approved }) {
		return errors.New("has no removal that waits, and nothing else to approve; see 'fleetcluster status'")
	}
	return nil
}

func waitingRemoval(fc *v1alpha1.FleetCluster) *v1alpha1.Removal {
	if removal := fc.Status.Removal; removal != nil && removal.State != v1alpha1.RemovalStateAllowed {
		return removal
	}
	return nil
}

// approvalOf names all that waits. A wait that is approved already is named again, as its step may not have been taken yet.
func approvalOf(fc *v1alpha1.FleetCluster) string {
	var ids []string
	if removal := waitingRemoval(fc); removal != nil {
		ids = append(ids, removal.ID)
	}
	for _, wait := range fc.Status.Waits {
		ids = append(ids, wait.ID)
	}
	return strings.Join(ids, ",")
}

func printWaiting(out io.Writer, fc *v1alpha1.FleetCluster) {
	var text strings.Builder
	if removal := waitingRemoval(fc); removal != nil {
		fmt.Fprintf(&text, "%s (removal %s)\n", fc.Key(), fleetstatus.Printable(removal.ID))
		for _, change := range removal.Changes {
			fmt.Fprintf(&text, "  - %s\n", fleetstatus.Printable(change))
		}
		for _, application := range removal.Applications {
			fmt.Fprintf(&text, "  ! %s\n", fleetstatus.Printable(application))
		}
	}
	for _, wait := range fc.Status.Waits {
		fmt.Fprintf(&text, "%s (wait %s)\n", fc.Key(), fleetstatus.Printable(wait.ID))
		fmt.Fprintf(&text, "  - %s\n  ! %s\n", fleetstatus.Printable(cmp.Or(waitSteps[wait.Step], string(wait.Step))), fleetstatus.Printable(wait.Message))
	}
	fmt.Fprintln(out, text.String())
}

// waitSteps say what the approval of a wait does.
var waitSteps = map[v1alpha1.WaitStep]string{
	v1alpha1.WaitStepRegister:            "the cluster returns to Argo CD",
	v1alpha1.WaitStepRotate:              "the new connection is written, unverified",
	v1alpha1.WaitStepFinishDrain:         "the drain is taken for complete",
	v1alpha1.WaitStepUnregister:          "the cluster is unregistered",
	v1alpha1.WaitStepRemoveFinalizer:     "the FleetCluster goes",
	v1alpha1.WaitStepLeaveServiceAccount: "the service account is left on the cluster",
}
