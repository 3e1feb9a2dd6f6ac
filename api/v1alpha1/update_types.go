package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Update is a cluster's part in the rollout of one ApplicationSet. It is there for as long as the rollout lasts.
type Update struct {
	// applicationSet is the set's namespace/name.
	// +required
	// +kubebuilder:validation:MaxLength=317
	ApplicationSet string `json:"applicationSet"`

	// waiting is the update that has yet to be written to the Argo CD Secret.
	// +optional
	Waiting *WaitingUpdate `json:"waiting,omitempty"`

	// started is the update that was written last.
	// +optional
	Started *StartedUpdate `json:"started,omitempty"`

	// rolloutSince is when the rollout began. It begins anew with a change that comes after an update has had a result.
	// +required
	RolloutSince metav1.MicroTime `json:"rolloutSince"`

	// accepted are the bad results that a person has approved for the rest of the rollout.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Accepted []UpdateResult `json:"accepted,omitempty"`
}

// WaitingUpdate is an update that waits for its turn.
type WaitingUpdate struct {
	// change is a short hash of the new values. status.waitingKeys has their keys.
	// +required
	// +kubebuilder:validation:MaxLength=16
	Change string `json:"change"`

	// heldBy is the update that has turned out badly, if one holds this.
	// +optional
	HeldBy *UpdateFailure `json:"heldBy,omitempty"`

	// turn is there once it may be written. It is stored before the write, so that no restart misses an update.
	// +optional
	Turn *UpdateTurn `json:"turn,omitempty"`
}

// UpdateTurn is how things stood when an update was let through.
type UpdateTurn struct {
	// since is when that was.
	// +required
	Since metav1.MicroTime `json:"since"`

	// rolloutSince tells in which rollout.
	// +required
	RolloutSince metav1.MicroTime `json:"rolloutSince"`

	// previous is a short hash of the values that it replaces.
	// +required
	// +kubebuilder:validation:MaxLength=16
	Previous string `json:"previous"`

	// reverts is true of an update that goes back to earlier values.
	// +optional
	Reverts bool `json:"reverts,omitempty"`

	// hasSecretValues is whether the cluster has annotations from a Secret.
	// +optional
	HasSecretValues bool `json:"hasSecretValues,omitempty"`

	// outOfTurn is true of an update that did not have to wait.
	// +optional
	OutOfTurn bool `json:"outOfTurn,omitempty"`

	// applications are those that it alters and those that they deploy.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Applications []UpdatedApplication `json:"applications,omitempty"`
}

// StartedUpdate is an update that has been written to the Argo CD Secret.
type StartedUpdate struct {
	// state is how far it has come.
	// +required
	State UpdateState `json:"state"`

	// since is when it was written.
	// +required
	Since metav1.MicroTime `json:"since"`

	// rolloutSince tells in which rollout it had its turn.
	// +required
	RolloutSince metav1.MicroTime `json:"rolloutSince"`

	// change is a short hash of the new values.
	// +required
	// +kubebuilder:validation:MaxLength=16
	Change string `json:"change"`

	// previous is the same for the values before it, the oldest first, but for any that turned out badly. A change to those is a revert.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=16
	Previous []string `json:"previous,omitempty"`

	// reverts is whether it is one.
	// +optional
	Reverts bool `json:"reverts,omitempty"`

	// hasSecretValues is whether the cluster had annotations from a Secret. Then what is pruned is not named, as a name may have an old value in it.
	// +optional
	HasSecretValues bool `json:"hasSecretValues,omitempty"`

	// outOfTurn is true of an update that did not have to wait. It vouches only for the same change on other clusters.
	// +optional
	OutOfTurn bool `json:"outOfTurn,omitempty"`

	// repairs is true of an update that reverts another, or follows one that turned out badly. It may prune what that added.
	// +optional
	Repairs bool `json:"repairs,omitempty"`

	// applications are those that it alters and those that they deploy, as they were before it.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Applications []UpdatedApplication `json:"applications,omitempty"`

	// failure is how it has turned out badly.
	// +optional
	Failure *UpdateFailure `json:"failure,omitempty"`

	// followsFailure is whether the failure is that of the update before it.
	// +optional
	FollowsFailure bool `json:"followsFailure,omitempty"`
}

// UpdateState is how far an update has come.
//
// +kubebuilder:validation:MaxLength=32
type UpdateState string

// The states of an update that has been written.
const (
	// UpdateStateInFlight is while its Applications have yet to settle.
	UpdateStateInFlight UpdateState = "InFlight"
	// UpdateStateSettled is once they have settled well, or with a result that is accepted.
	UpdateStateSettled UpdateState = "Settled"
	// UpdateStateUnchanged is for one that was not certain to alter its Applications, and has not so far.
	UpdateStateUnchanged UpdateState = "Unchanged"
	// UpdateStateUnchecked is for one that is done and proves nothing, as its cluster is unreachable or its Applications were unwell.
	UpdateStateUnchecked UpdateState = "Unchecked"
)

// UpdatedApplication is an Application as it was before an update.
type UpdatedApplication struct {
	// name is the Application's. A part that came from a Secret is hidden.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// id is a short hash of its namespace and its whole name.
	// +required
	// +kubebuilder:validation:MaxLength=16
	ID string `json:"id"`

	// outdatedSpecs are short hashes of the sources and destinations that it has while the update has not reached it.
	// They are absent for an Application that another one deploys.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2
	// +kubebuilder:validation:items:MaxLength=16
	OutdatedSpecs []string `json:"outdatedSpecs,omitempty"`

	// mayStay is whether the update may leave it as it is, which could not be evaluated.
	// +optional
	MayStay bool `json:"mayStay,omitempty"`

	// wasHealthy is whether it was Healthy.
	// +optional
	WasHealthy bool `json:"wasHealthy,omitempty"`

	// wasFailing is whether it was Degraded, or could not be synced.
	// +optional
	WasFailing bool `json:"wasFailing,omitempty"`

	// mustSettle is whether it has to be Synced and Healthy after the update. It is false if the cluster was unreachable, or it was unwell.
	// +optional
	MustSettle bool `json:"mustSettle,omitempty"`

	// lastSync is a short hash of its last sync.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	LastSync string `json:"lastSync,omitempty"`

	// resources has, by kind, short hashes of what it had deployed. They show a prune even if a later sync has replaced its result.
	// +optional
	// +kubebuilder:validation:MaxLength=32768
	Resources string `json:"resources,omitempty"`
}

// UpdateFailure is an update that has turned out badly.
type UpdateFailure struct {
	// id names it, this once. The annotation fleetcluster.dev/approve-removal with this value accepts its results.
	// +required
	// +kubebuilder:validation:MaxLength=64
	ID string `json:"id"`

	// cluster is the namespace/name of the FleetCluster where it went wrong.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Cluster string `json:"cluster"`

	// results are what went wrong.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Results []UpdateResult `json:"results"`

	// message says that, such as "Application web-dev has become Degraded".
	// +required
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`
}

// UpdateResult is one way in which an update has turned out badly.
type UpdateResult struct {
	// cause is SyncFailed, Degraded, Pruned or TimedOut.
	// +required
	Cause UpdateCause `json:"cause"`

	// kind is that of the resources which were pruned, such as StatefulSet.apps.
	// +optional
	// +kubebuilder:validation:MaxLength=317
	Kind string `json:"kind,omitempty"`
}

// UpdateCause is why an update has turned out badly.
//
// +kubebuilder:validation:MaxLength=32
type UpdateCause string

// The causes.
const (
	UpdateCauseSyncFailed UpdateCause = "SyncFailed"
	UpdateCauseDegraded   UpdateCause = "Degraded"
	UpdateCausePruned     UpdateCause = "Pruned"
	UpdateCauseTimedOut   UpdateCause = "TimedOut"
)

// WaitingKey is a label or an annotation whose change waits with an update.
type WaitingKey struct {
	// key is the label's or the annotation's.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// annotation is false for a label.
	// +optional
	Annotation bool `json:"annotation,omitempty"`

	// change is that of the update.
	// +required
	// +kubebuilder:validation:MaxLength=16
	Change string `json:"change"`

	// added is whether Argo CD does not have the key yet.
	// +optional
	Added bool `json:"added,omitempty"`

	// kept is the value that Argo CD has. It is put back if the Argo CD Secret has to be recreated.
	// It is absent for a value that is long, or came from a Secret.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Kept *string `json:"kept,omitempty"`
}

// Failures returns the updates that hold this cluster's, and its own that have turned out badly, each once.
func (s *FleetClusterStatus) Failures() []UpdateFailure {
	var failures []UpdateFailure
	for _, update := range s.Updates {
		for _, failure := range []*UpdateFailure{update.HeldBy(), update.Failure()} {
			isListed := func(listed UpdateFailure) bool { return listed.ID == failure.ID }
			if failure != nil && !slices.ContainsFunc(failures, isListed) {
				failures = append(failures, *failure)
			}
		}
	}
	return failures
}

// HeldBy returns what holds the update that waits, or nil.
func (u Update) HeldBy() *UpdateFailure {
	if u.Waiting == nil {
		return nil
	}
	return u.Waiting.HeldBy
}

// Turn returns that of the update that waits, or nil.
func (u Update) Turn() *UpdateTurn {
	if u.Waiting == nil {
		return nil
	}
	return u.Waiting.Turn
}

// Failure returns how this cluster's own update has turned out badly, or nil.
func (u Update) Failure() *UpdateFailure {
	if u.Started == nil {
		return nil
	}
	return u.Started.Failure
}

// IsInFlight reports whether an update has been let through, and its Applications have yet to settle.
func (u Update) IsInFlight() bool {
	return u.Turn() != nil || u.Started != nil && u.Started.State == UpdateStateInFlight
}

// RevertsFailure reports whether it undoes an update that turned out badly, and still carries that failure.
func (s StartedUpdate) RevertsFailure() bool { return s.Reverts && s.FollowsFailure }

// HasPruned reports whether something was deleted, which no recovery undoes.
func (f *UpdateFailure) HasPruned() bool {
	return f != nil && slices.ContainsFunc(f.Results, func(result UpdateResult) bool { return result.Cause == UpdateCausePruned })
}
