package status

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// State is the worst that can be said of a cluster.
type State string

// The states, worst first.
const (
	// Held means that a removal, or a wait that has stalled, needs approval.
	Held State = "Held"
	// Expired means that Argo CD is locked out.
	Expired State = "Expired"
	// Unregistered means that Argo CD has no Secret for the cluster.
	Unregistered State = "Unregistered"
	// Unreachable means that the last probe failed.
	Unreachable State = "Unreachable"
	// Expiring means that the credential should have been renewed by now.
	Expiring State = "Expiring"
	// NotReady means that Argo CD is left with the last good Secret.
	NotReady State = "NotReady"
	// Pending means that the operator has not reported on what is declared.
	Pending State = "Pending"
	// Draining and Drained mean that the labels are off on purpose, and that Applications have yet to go, or have gone.
	Draining State = "Draining"
	Drained  State = "Drained"
	// Suspended means that the operator was told to write nothing.
	Suspended State = "Suspended"
	// Healthy means that nothing is wrong.
	Healthy State = "Healthy"
)

func (s State) rank() int {
	return slices.Index([]State{Held, Expired, Unregistered, Unreachable, Expiring, NotReady, Pending, Draining, Drained, Suspended, Healthy}, s)
}

// Cluster is one FleetCluster.
type Cluster struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Set is the FleetClusterSet that it belongs to, as namespace/name.
	Set                 string            `json:"set,omitempty"`
	State               State             `json:"state"`
	Server              string            `json:"server,omitempty"`
	KubernetesVersion   string            `json:"kubernetesVersion,omitempty"`
	AuthType            v1alpha1.AuthType `json:"authType,omitempty"`
	CredentialsExpireAt *metav1.Time      `json:"credentialsExpireAt,omitempty"`
	Removal             *v1alpha1.Removal `json:"removal,omitempty"`
	Waits               []v1alpha1.Wait   `json:"waits,omitempty"`
	Problems            []Problem         `json:"problems,omitempty"`
}

// Problem is something that a person may have to fix.
type Problem struct {
	Reason string `json:"reason"`
	// Message names the cause and the fix.
	Message string `json:"message"`
}

// seen is what a look at Argo CD's Secrets showed of one cluster. It is zero if they could not be read.
type seen struct {
	issued time.Time
	gone   bool
}

// evaluate describes a FleetCluster. Status stands still while the operator is down, so the clock and the Secret count too.
func evaluate(fc *v1alpha1.FleetCluster, secret seen, now time.Time) Cluster {
	status, issued := fc.Status, secret.issued
	cluster := Cluster{
		Namespace: fc.Namespace, Name: fc.Name, Set: fc.Annotations[v1alpha1.SetAnnotation], State: Healthy, Server: status.Server,
		KubernetesVersion: status.KubernetesVersion, AuthType: status.AuthType, CredentialsExpireAt: status.CredentialsExpireAt, Removal: status.Removal,
		Waits: status.Waits,
	}
	note := func(state State, reason, message string) {
		cluster.Problems = append(cluster.Problems, Problem{Reason: reason, Message: message})
		if state.rank() < cluster.State.rank() {
			cluster.State = state
		}
	}

	if secret.gone && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionRegistered) {
		note(Unregistered, v1alpha1.ReasonSecretAbsent, "its Argo CD Secret is gone, and status does not say so; check that the operator runs")
	}
	if expiry := status.CredentialsExpireAt; expiry != nil {
		if status.LastRotationTime != nil {
			issued = cmp.Or(issued, status.LastRotationTime.Time)
		}
		switch at := expiry.UTC().Format(time.RFC3339); {
		case !now.Before(expiry.Time):
			note(Expired, "LockedOut", "Argo CD cannot log in since "+at+"; "+renewal(fc))
		case overdue(cmp.Or(issued, fc.CreationTimestamp.Time), expiry.Time, now):
			note(Expiring, "RenewalOverdue", "the credential that Argo CD holds expires at "+at+"; "+renewal(fc))
		}
	}

	switch ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); {
	case isHeld(ready, &status):
		note(Held, ready.Reason, ready.Message)
	case ready == nil || ready.ObservedGeneration < fc.Generation:
		note(Pending, "NotObserved", "the operator has not reported on this spec; if that lasts, check that it runs and watches namespace "+fc.Namespace)
	case ready.Status == metav1.ConditionTrue:
		if fc.Spec.Suspend {
			note(Suspended, v1alpha1.ReasonSuspended, "nothing is rotated or repaired; remove spec.suspend to resume")
		}
	case !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionRegistered):
		note(Unregistered, ready.Reason, ready.Message)
	case ready.Reason == v1alpha1.ReasonSuspended:
		note(Suspended, ready.Reason, ready.Message)
	default:
		note(NotReady, ready.Reason, ready.Message)
	}

	if drained := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionDrained); drained != nil {
		note(drainState(drained), drained.Reason, drained.Message)
	}
	if reachable := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReachable); reachable != nil && reachable.Status == metav1.ConditionFalse {
		note(Unreachable, reachable.Reason, reachable.Message)
	}
	return cluster
}

func isHeld(ready *metav1.Condition, status *v1alpha1.FleetClusterStatus) bool {
	return ready != nil && ready.Status == metav1.ConditionFalse && (ready.Reason == v1alpha1.ReasonRemovalHeld || status.NeedsApproval())
}

func drainState(drained *metav1.Condition) State {
	if drained.Status == metav1.ConditionTrue {
		return Drained
	}
	return Draining
}

// renewal says how a cluster gets a new credential.
func renewal(fc *v1alpha1.FleetCluster) string {
	source, ok := fc.SourceKey()
	switch {
	case fc.Spec.Suspend:
		return "remove spec.suspend, which stops renewal"
	case fc.ServiceAccount() != nil || !ok:
		return "the operator renews it: check that it runs, and that its source's credential still works"
	default:
		return "put a new credential in Secret " + source.String() + ", and check that the operator runs"
	}
}
