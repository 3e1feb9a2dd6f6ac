package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Drain takes the operator's labels off the Argo CD Secret, so that Argo CD removes the workloads that were generated
// for them while it can still reach the cluster.
type Drain struct {
	// active drains the cluster, which stays registered. Unsetting it brings the labels back.
	// +optional
	Active bool `json:"active,omitempty"`

	// keepLabels are globs of the label keys that stay, here and under deletionPolicy: Drain. A * matches any text.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=317
	// +kubebuilder:validation:items:Pattern=`^[-A-Za-z0-9_./*?]+$`
	KeepLabels []string `json:"keepLabels,omitempty"`
}

// Removal is a change to one cluster, or its deletion, that takes something from its Applications or may do so.
type Removal struct {
	// id names this change, this once. The annotation fleetcluster.dev/approve-removal with this value approves it.
	// +required
	// +kubebuilder:validation:MaxLength=64
	ID string `json:"id"`

	// state is what the removal waits for.
	// +required
	State RemovalState `json:"state"`

	// since is when the operator first saw it.
	// +optional
	Since metav1.Time `json:"since,omitzero"`

	// dueAt is when it goes ahead, while the state is Pending. After a restart of the operator, it goes ahead later.
	// +optional
	DueAt metav1.Time `json:"dueAt,omitzero"`

	// budget is the one that it exceeds, while the state is OverBudget.
	// +optional
	Budget *RemovalBudget `json:"budget,omitempty"`

	// kinds are the kinds of change that wait: Register, Unregister, Drain, Cluster, Server, Project, Label or Annotation.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	Kinds []RemovalKind `json:"kinds,omitempty"`

	// changes say what waits, such as "label env is dropped". A long list is cut.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	Changes []string `json:"changes,omitempty"`

	// applications are those at stake, each with what becomes of it. A long list is cut.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	Applications []string `json:"applications,omitempty"`

	// keptLabels are the labels that the removal would drop or change. They are put back if the Argo CD Secret has to be recreated.
	// +optional
	// +kubebuilder:validation:MaxProperties=1024
	KeptLabels map[string]LabelValue `json:"keptLabels,omitempty"`

	// unrestorable is a short hash of the new annotations, server and project, if the removal changes any of those.
	// An Argo CD Secret that is deleted meanwhile is not recreated with them until the removal may go ahead.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	Unrestorable string `json:"unrestorable,omitempty"`
}

// RemovalBudget is how many clusters of one Argo CD may have a removal without approval.
type RemovalBudget struct {
	// limit is the operator's --removal-budget: a number of clusters, or a percentage.
	// +required
	// +kubebuilder:validation:MaxLength=32
	Limit string `json:"limit"`

	// window is its --removal-window.
	// +required
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	Window metav1.Duration `json:"window"`
}

// RemovalKind is a kind of change that a removal makes.
//
// +kubebuilder:validation:MaxLength=32
type RemovalKind string

// The kinds of change.
const (
	// RemovalKindRegister gives Argo CD's own cluster a Secret, which replaces the implicit one.
	RemovalKindRegister RemovalKind = "Register"
	// RemovalKindUnregister deletes the Argo CD Secret.
	RemovalKindUnregister RemovalKind = "Unregister"
	// RemovalKindDrain takes the operator's labels off.
	RemovalKindDrain RemovalKind = "Drain"
	// RemovalKindCluster is a connection that leads to another cluster.
	RemovalKindCluster RemovalKind = "Cluster"
	// RemovalKindServer changes the server.
	RemovalKindServer RemovalKind = "Server"
	// RemovalKindProject changes the project.
	RemovalKindProject RemovalKind = "Project"
	// RemovalKindLabel adds, changes or drops a label.
	RemovalKindLabel RemovalKind = "Label"
	// RemovalKindAnnotation adds, changes or drops an annotation.
	RemovalKindAnnotation RemovalKind = "Annotation"
)

// RemovalState is what a removal waits for.
//
// +kubebuilder:validation:MaxLength=32
type RemovalState string

// The states of a removal.
const (
	// RemovalStatePending waits for --removal-delay to pass.
	RemovalStatePending RemovalState = "Pending"
	// RemovalStateOverBudget waits for approval, as too many clusters had a removal at once.
	RemovalStateOverBudget RemovalState = "OverBudget"
	// RemovalStateProtected waits for approval, as the cluster is protected.
	RemovalStateProtected RemovalState = "Protected"
	// RemovalStateOtherProtected waits for approval, as it takes something from another cluster, which is protected.
	RemovalStateOtherProtected RemovalState = "OtherProtected"
	// RemovalStateClusterChanged waits for approval, as the new connection leads to another cluster.
	RemovalStateClusterChanged RemovalState = "ClusterChanged"
	// RemovalStateAllowed is granted. Status shows that only for a deletion, which takes a while, and while an update waits with it.
	RemovalStateAllowed RemovalState = "Allowed"
)

// IsOutstanding reports whether there is a removal, and it is pending or held.
func (r *Removal) IsOutstanding() bool {
	return r != nil && r.State != RemovalStateAllowed
}

// IsPending reports whether there is a removal, and it goes ahead by itself once its delay ends.
func (r *Removal) IsPending() bool {
	return r != nil && r.State == RemovalStatePending
}

// IsHeld reports whether there is a removal, and it waits for approval.
func (r *Removal) IsHeld() bool {
	return r.IsOutstanding() && !r.IsPending()
}
