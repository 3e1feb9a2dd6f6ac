package status

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/argocd/clustersecret"
	"fleetcluster.dev/fleetcluster/internal/discovery"
)

// State is the worst that can be said of a cluster.
type State string

// The states, worst first.
const (
	// Held means that a removal, an update, or a wait that has stalled, needs approval.
	Held State = "Held"
	// Expired means that Argo CD is locked out.
	Expired State = "Expired"
	// Unregistered means that Argo CD has no Secret for the cluster.
	Unregistered State = "Unregistered"
	// Unreachable means that the last probe failed.
	Unreachable State = "Unreachable"
	// Expiring means that the credential should have been renewed by now.
	Expiring State = "Expiring"
	// NotReady means that Argo CD is left with the last good Secret, or that the set reports a problem.
	NotReady State = "NotReady"
	// Pending means that the operator has not reported on what is declared.
	Pending State = "Pending"
	// Draining and Drained mean that the labels are off on purpose, and that Applications have yet to go, or have gone.
	Draining State = "Draining"
	Drained  State = "Drained"
	// Suspended means that the operator was told to write nothing.
	Suspended State = "Suspended"
	// Unsettled means that its Applications have not settled well, or are not known to. It is looked for only on request.
	Unsettled State = "Unsettled"
	// Healthy means that nothing is wrong.
	Healthy State = "Healthy"
)

var worstFirst = []State{
	Held, Expired, Unregistered, Unreachable, Expiring, NotReady, Pending, Draining, Drained, Suspended, Unsettled, Healthy,
}

func (s State) rank() int { return slices.Index(worstFirst, s) }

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
	// WorkloadsReady is there with spec.waves.
	WorkloadsReady *Condition `json:"workloadsReady,omitempty"`
	Updates        []Update   `json:"updates,omitempty"`
	// These two are there if they were asked for, and could be read.
	ApplicationCounts *ApplicationCounts `json:"applicationCounts,omitempty"`
	Values            Values             `json:"values,omitzero"`

	// blockedBy tells of a failed update that needs a person.
	blockedBy string
}

// Problem is something that a person may have to fix.
type Problem struct {
	Reason string `json:"reason"`
	// Message names the cause and the fix.
	Message string `json:"message"`
}

// evaluate describes a FleetCluster. Status stands still while the operator is down, so the clock and the Secret count too.
// A nil Secret has gone only if its namespace could be read.
func (h Hub) evaluate(fc *v1alpha1.FleetCluster, secret *corev1.Secret, now time.Time) Cluster {
	cluster := Cluster{
		Namespace:           fc.Namespace,
		Name:                fc.Name,
		Set:                 fc.Annotations[v1alpha1.SetAnnotation],
		State:               Healthy,
		Server:              fc.Status.Server,
		KubernetesVersion:   fc.Status.KubernetesVersion,
		AuthType:            fc.Status.AuthType,
		CredentialsExpireAt: fc.Status.CredentialsExpireAt,
		Removal:             fc.Status.Removal,
		Waits:               fc.Status.Waits,
		WorkloadsReady:      workloadsReadyOf(fc),
		Updates:             updatesOf(fc),
	}
	conditions := fc.Status.Conditions
	ref := fc.Status.ArgoCDSecretRef
	gone := secret == nil && ref != nil && slices.Contains(h.ArgoCDNamespaces, ref.Namespace)
	if gone && meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionRegistered) {
		cluster.note(Unregistered, v1alpha1.ReasonSecretAbsent,
			"its Argo CD Secret is gone, and status does not say so; check that the operator runs")
	}
	cluster.noteExpiry(fc, secret, now)
	cluster.noteReadiness(fc)
	if drained := meta.FindStatusCondition(conditions, v1alpha1.ConditionDrained); drained != nil {
		cluster.note(drainState(drained), drained.Reason, drained.Message)
	}
	reachable := meta.FindStatusCondition(conditions, v1alpha1.ConditionReachable)
	if reachable != nil && reachable.Status == metav1.ConditionFalse {
		cluster.note(Unreachable, reachable.Reason, reachable.Message)
	}
	key, _ := discovery.SetOf(fc)
	if set := h.Sets[key]; set != nil {
		for _, each := range discovery.ReportedOf(set, fc) {
			cluster.note(NotReady, each.Reason, "FleetClusterSet "+key.String()+": "+each.Message)
		}
	}
	return cluster
}

// note adds a problem, and keeps the worst state.
func (c *Cluster) note(state State, reason, message string) {
	c.Problems = append(c.Problems, Problem{Reason: reason, Message: message})
	if state.rank() < c.State.rank() {
		c.State = state
	}
}

// noteOnce is note, unless the cluster has a problem with that reason.
func (c *Cluster) noteOnce(state State, reason, message string) {
	if !c.hasProblem(reason) {
		c.note(state, reason, message)
	}
}

func (c Cluster) hasProblem(reason string) bool {
	return slices.ContainsFunc(c.Problems, func(problem Problem) bool { return problem.Reason == reason })
}

func (c *Cluster) noteExpiry(fc *v1alpha1.FleetCluster, secret *corev1.Secret, now time.Time) {
	expiry := fc.Status.CredentialsExpireAt
	if expiry == nil {
		return
	}
	var issued time.Time
	if secret != nil {
		issued = clustersecret.IssuedAt(secret)
	}
	if rotated := fc.Status.LastRotationTime; rotated != nil {
		issued = cmp.Or(issued, rotated.Time)
	}
	at := expiry.UTC().Format(time.RFC3339)
	switch {
	case !now.Before(expiry.Time):
		c.note(Expired, "LockedOut", "Argo CD cannot log in since "+at+"; "+renewal(fc))
	case overdue(cmp.Or(issued, fc.CreationTimestamp.Time), expiry.Time, now):
		c.note(Expiring, "RenewalOverdue", "the credential that Argo CD holds expires at "+at+"; "+renewal(fc))
	}
}

func (c *Cluster) noteReadiness(fc *v1alpha1.FleetCluster) {
	ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
	switch {
	case isHeld(ready, &fc.Status):
		c.note(Held, ready.Reason, ready.Message)
	case ready == nil || ready.ObservedGeneration < fc.Generation:
		c.note(Pending, reasonNotObserved,
			"the operator has not reported on this spec; if that lasts, check that it runs and watches namespace "+fc.Namespace)
	case ready.Status == metav1.ConditionTrue:
		if fc.Spec.Suspend {
			c.note(Suspended, v1alpha1.ReasonSuspended, "nothing is rotated or repaired; remove spec.suspend to resume")
		}
	case !meta.IsStatusConditionTrue(fc.Status.Conditions, v1alpha1.ConditionRegistered):
		c.note(Unregistered, ready.Reason, ready.Message)
	case ready.Reason == v1alpha1.ReasonSuspended:
		c.note(Suspended, ready.Reason, ready.Message)
	default:
		c.note(NotReady, ready.Reason, ready.Message)
	}
}

func isHeld(ready *metav1.Condition, status *v1alpha1.FleetClusterStatus) bool {
	if ready == nil || ready.Status != metav1.ConditionFalse {
		return false
	}
	return ready.Reason == v1alpha1.ReasonRemovalHeld || ready.Reason == v1alpha1.ReasonUpdateHeld || status.NeedsApproval()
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
