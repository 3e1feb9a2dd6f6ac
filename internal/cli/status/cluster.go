package status

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
	"fleetcluster.dev/fleetcluster/internal/cli/fleet"
	"fleetcluster.dev/fleetcluster/internal/registration"
)

// Cluster is one FleetCluster.
type Cluster struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Set is the FleetClusterSet that it belongs to, as namespace/name.
	Set                 string            `json:"set,omitempty"`
	ArgoCDNamespace     string            `json:"argocdNamespace,omitempty"`
	State               State             `json:"state"`
	Server              string            `json:"server,omitempty"`
	KubernetesVersion   string            `json:"kubernetesVersion,omitempty"`
	AuthType            v1alpha1.AuthType `json:"authType,omitempty"`
	CredentialsExpireAt *metav1.Time      `json:"credentialsExpireAt,omitempty"`
	Removal             *v1alpha1.Removal `json:"removal,omitempty"`
	Waits               []v1alpha1.Wait   `json:"waits,omitempty"`
	// Problems are sorted worst first.
	Problems []Problem `json:"problems,omitempty"`
	// WorkloadsReady is there with spec.waves.
	WorkloadsReady *Condition `json:"workloadsReady,omitempty"`
	Updates        []Update   `json:"updates,omitempty"`
	// These two are there if they were asked for, and could be read.
	ApplicationCounts *ApplicationCounts `json:"applicationCounts,omitempty"`
	Values            Values             `json:"values,omitzero"`

	// blockedBy tells of a held removal or a failed update that needs a person.
	blockedBy string
}

func (c Cluster) key() string { return c.Namespace + "/" + c.Name }

// evaluate describes a FleetCluster. Status stands still while the operator is down, so the clock and the Secret count too.
// A nil Secret has gone only if its namespace could be read.
func (h *Hub) evaluate(fc *v1alpha1.FleetCluster, secret *corev1.Secret, now time.Time) Cluster {
	c := Cluster{
		Namespace:           fc.Namespace,
		Name:                fc.Name,
		Set:                 fc.Annotations[v1alpha1.SetAnnotation],
		ArgoCDNamespace:     fleet.ArgoCDOf(fc),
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
	if !fc.DeletionTimestamp.IsZero() && !slices.Contains(fc.Finalizers, v1alpha1.Finalizer) {
		c.noteOthersFinalizers(fc) // The operator has let it go, so its status is stale.
		return c
	}
	conditions := fc.Status.Conditions
	gone := secret == nil && fc.Status.ArgoCDSecretRef != nil && h.ShowsSecretOf(fc)
	if gone && meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionRegistered) {
		c.note(Unregistered, Problem{
			Reason:  v1alpha1.ReasonSecretAbsent,
			Message: "its Argo CD Secret is gone, and status does not say so; check that the operator runs",
		})
	}
	c.noteExpiry(fc, secret, now)
	c.noteReadiness(fc)
	if drained := meta.FindStatusCondition(conditions, v1alpha1.ConditionDrained); drained != nil {
		c.note(drainState(drained), problemOf(drained))
	}
	c.noteReachability(meta.FindStatusCondition(conditions, v1alpha1.ConditionReachable))
	c.noteUpdates()
	if c.WorkloadsReady != nil && c.WorkloadsReady.Reason == v1alpha1.ReasonWaitingForWave {
		c.noteWaves()
	}
	h.noteSet(&c, fc)
	h.noteUnwatched(&c)
	if c.State == Healthy {
		h.noteInputs(&c, fc, secret)
	}
	return c
}

// note adds a problem, and keeps the worst first.
func (c *Cluster) note(state State, problem Problem) {
	problem.state = state
	place := slices.IndexFunc(c.Problems, func(other Problem) bool { return other.state.rank() > state.rank() })
	if place < 0 {
		place = len(c.Problems)
	}
	c.Problems = slices.Insert(c.Problems, place, problem)
	c.State = c.Problems[0].state
}

// noteOnce is note, unless the cluster has a problem with that reason.
func (c *Cluster) noteOnce(state State, problem Problem) {
	if !hasReason(c.Problems, problem.Reason) {
		c.note(state, problem)
	}
}

func (c *Cluster) noteOthersFinalizers(fc *v1alpha1.FleetCluster) {
	c.note(NotReady, Problem{
		Reason: v1alpha1.ReasonDeleting,
		Message: "the operator has finished with it, but it still has the finalizer " + strings.Join(fc.Finalizers, ", ") +
			"; check the controller that added that",
		Since: *fc.DeletionTimestamp,
	})
}

func (c *Cluster) noteReadiness(fc *v1alpha1.FleetCluster) {
	ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
	if !isObserved(fc) {
		c.note(Pending, notObserved(fc))
	}
	isNotReady := ready != nil && ready.Status == metav1.ConditionFalse
	switch {
	case isNotReady && fc.Status.Removal.IsPending():
		c.note(RemovalPending, Problem{Reason: ready.Reason, Message: ready.Message, Since: fc.Status.Removal.Since})
	case isNotReady && (isHoldReason(ready.Reason) || fc.Status.NeedsApproval()):
		held := problemOf(ready)
		held.rest = registration.BesidesApprovals(fc, ready.Message)
		if held.rest != ready.Message {
			held.toldBy = toldByHold
		}
		c.note(Held, held)
	case !isObserved(fc):
	case ready.Status == metav1.ConditionTrue:
		if fc.Spec.Suspend {
			c.note(Suspended, Problem{
				Reason:  v1alpha1.ReasonSuspended,
				Message: "nothing is rotated or repaired; remove spec.suspend to resume",
				Since:   lastEdited(fc),
			})
		}
	case !meta.IsStatusConditionTrue(fc.Status.Conditions, v1alpha1.ConditionRegistered):
		c.note(Unregistered, problemOf(ready))
	case ready.Reason == v1alpha1.ReasonSuspended:
		c.note(Suspended, problemOf(ready))
	default:
		c.note(NotReady, problemOf(ready))
	}
}

// isObserved reports whether status is that of the present spec.
func isObserved(fc *v1alpha1.FleetCluster) bool {
	ready := meta.FindStatusCondition(fc.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && ready.ObservedGeneration >= fc.Generation
}

func isHoldReason(reason string) bool {
	return reason == v1alpha1.ReasonRemovalHeld || reason == v1alpha1.ReasonUpdateHeld || reason == v1alpha1.ReasonClusterChanged
}

// noteReachability leaves out the rejection of a credential that is known to have expired.
func (c *Cluster) noteReachability(reachable *metav1.Condition) {
	switch {
	case v1alpha1.IsLockout(reachable):
		c.noteOnce(LockedOut, Problem{Reason: reasonLockedOut, Message: reachable.Message, Since: reachable.LastTransitionTime})
	case reachable != nil && reachable.Status == metav1.ConditionFalse:
		c.note(Unreachable, problemOf(reachable))
	}
}

func drainState(drained *metav1.Condition) State {
	if drained.Status == metav1.ConditionTrue {
		return Drained
	}
	return Draining
}
