package status

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"fleetcluster.dev/fleetcluster/internal/options"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// leaseSilence is how long a lease may go without renewal. A leader renews it every two seconds, and clocks differ.
const leaseSilence = time.Minute

// Operator is one that has a Deployment.
type Operator struct {
	Deployment *appsv1.Deployment
	// Lease is zero without --leader-elect.
	Lease types.NamespacedName
	// Rules is nil if its arguments cannot be read. It is then taken to watch every namespace.
	Rules           *registration.Rules
	WatchNamespaces options.WatchNamespaces
}

func (h *Hub) readOperators(ctx context.Context, find func(context.Context) ([]Operator, error)) error {
	var err error
	h.Operators, err = find(ctx)
	if apierrors.IsForbidden(err) {
		h.operatorsAreHidden = true
		return nil
	}
	return err
}

// operatorOf returns one that watches a namespace, or nil.
func (h *Hub) operatorOf(namespace string) *Operator {
	i := slices.IndexFunc(h.Operators, func(operator Operator) bool { return operator.WatchNamespaces.Has(namespace) })
	if i < 0 {
		return nil
	}
	return &h.Operators[i]
}

// noteUnwatched is for a status that an operator wrote before its namespaces were narrowed.
func (h *Hub) noteUnwatched(c *Cluster) {
	if len(h.Operators) > 0 && h.operatorOf(c.Namespace) == nil {
		c.note(Pending, unwatched(c.Namespace))
	}
}

func unwatched(namespace string) Problem {
	return Problem{Reason: reasonNotObserved, Message: "no operator watches namespace " + namespace + "; add it to --watch-namespace"}
}

// checkOperators tells which of those that watch some namespaces do not run. The namespace "" is all.
// What cannot be told is a warning: few users may read the operator's namespace, and it can run outside the hub.
func (q Query) checkOperators(ctx context.Context, hub *Hub, namespaces ...string) (stopped []Problem, warnings []string, err error) {
	if hub.operatorsAreHidden {
		return nil, []string{"you may not list Deployments across the hub, so it is not known whether the operator runs"}, nil
	}
	if len(hub.Operators) == 0 {
		return q.checkLeases(ctx)
	}
	for _, operator := range hub.Operators {
		if !slices.Contains(namespaces, metav1.NamespaceAll) && !slices.ContainsFunc(namespaces, operator.WatchNamespaces.Has) {
			continue
		}
		runs, lastSeen, err := q.runs(ctx, operator)
		if err != nil {
			return nil, nil, err
		}
		if deployment := operator.Deployment; !runs {
			describe := q.onHub("kubectl", "describe", "deployment", deployment.Name, "-n", deployment.Namespace)
			stopped = append(stopped, notRunning(lastSeen, "to see why, run: "+describe))
		}
	}
	return stopped, nil, nil
}

// runs goes by the lease, which a pod that hangs does not renew. Failing that, it goes by the Deployment.
// It asks both about a pod of the Deployment, which takes the lease even if it then cannot start its watches.
func (q Query) runs(ctx context.Context, operator Operator) (runs bool, lastSeen metav1.Time, err error) {
	if operator.Lease.Name != "" {
		var lease coordinationv1.Lease
		err := q.Reader.Get(ctx, operator.Lease, &lease)
		isOwnPod := strings.HasPrefix(ptr.Deref(lease.Spec.HolderIdentity, ""), operator.Deployment.Name+"-")
		switch {
		case err == nil && isOwnPod && isLed(lease, q.Now):
		case err == nil:
			return isLed(lease, q.Now), renewalOf(lease), nil
		case apierrors.IsNotFound(err):
			return false, operator.Deployment.CreationTimestamp, nil
		case !apierrors.IsForbidden(err):
			return false, metav1.Time{}, fmt.Errorf("reading the operator's Lease: %w", err)
		}
	}
	status := operator.Deployment.Status
	lastSeen = operator.Deployment.CreationTimestamp
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.DeploymentAvailable {
			lastSeen = condition.LastTransitionTime
		}
	}
	return status.AvailableReplicas > 0, lastSeen, nil
}

// checkLeases is for a hub with no Deployment of the operator. One that was uninstalled has left its lease behind.
func (q Query) checkLeases(ctx context.Context) (stopped []Problem, warnings []string, err error) {
	var leases coordinationv1.LeaseList
	err = q.Reader.List(ctx, &leases, client.MatchingFields{"metadata.name": options.DefaultLeaseName})
	switch {
	case err != nil && !apierrors.IsForbidden(err):
		return nil, nil, fmt.Errorf("looking for the operator's Lease: %w", err)
	case len(leases.Items) == 0:
		return nil, []string{"no Deployment or Lease of the operator was found, so it is not known whether it runs"}, nil
	case slices.ContainsFunc(leases.Items, func(lease coordinationv1.Lease) bool { return isLed(lease, q.Now) }):
		return nil, nil, nil
	}
	last := slices.MaxFunc(leases.Items, func(a, b coordinationv1.Lease) int { return renewalOf(a).Compare(renewalOf(b).Time) })
	fix := fmt.Sprintf("install it again, or delete Lease %s/%s if it runs without --leader-elect", last.Namespace, last.Name)
	return []Problem{notRunning(renewalOf(last), fix)}, nil, nil
}

func isLed(lease coordinationv1.Lease, now time.Time) bool {
	return ptr.Deref(lease.Spec.HolderIdentity, "") != "" && now.Sub(renewalOf(lease).Time) < leaseSilence
}

func renewalOf(lease coordinationv1.Lease) metav1.Time {
	return metav1.NewTime(ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time)
}

func notRunning(since metav1.Time, fix string) Problem {
	return Problem{
		Reason:  reasonOperatorNotRunning,
		Message: "the operator is not running, so nothing is rotated and every status may be stale; " + fix,
		Since:   since,
	}
}
