// Package report has the facts that a plan finds, and the verdict that follows from them.
package report

import (
	"iter"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"fleetcluster.dev/fleetcluster/internal/appset/impact"
)

// Report is a plan. Its JSON is public, and holds no credential.
type Report struct {
	Verdict     Verdict      `json:"verdict"`
	Summary     Summary      `json:"summary"`
	Clusters    []Cluster    `json:"clusters"`
	ChangedSets []ChangedSet `json:"changedSets,omitempty"`
	// ApplicationSets has the Applications that belong to no cluster that Argo CD knows.
	ApplicationSets []SetEffect `json:"applicationSets,omitempty"`
	// Rollouts has the ApplicationSets whose updates would not all be written at once.
	Rollouts []Rollout `json:"rollouts,omitempty"`
	// Unknown says what could not be found out, and concerns no one cluster. Notes do not bear on the verdict.
	Unknown []string `json:"unknown,omitempty"`
	Notes   []string `json:"notes,omitempty"`

	// Fleet has the labels of every cluster in sight, affected or not, to name groups by.
	Fleet []labels.Set `json:"-"`
}

// SumUp fills in the summary and the verdict.
func (r *Report) SumUp() {
	r.Summary = summaryOf(*r)
	r.Verdict = verdictOf(*r)
}

// Effects visits what each ApplicationSet does, to each cluster and to none.
func (r *Report) Effects() iter.Seq[SetEffect] {
	return func(yield func(SetEffect) bool) {
		all := append([]Cluster{{ApplicationSets: r.ApplicationSets}}, r.Clusters...)
		for _, cluster := range all {
			for _, effect := range cluster.ApplicationSets {
				if !yield(effect) {
					return
				}
			}
		}
	}
}

// ChangedSet is an ApplicationSet or a FleetClusterSet that the manifests add, edit or delete.
type ChangedSet struct {
	Kind string `json:"kind"`
	// Name is namespace/name, except for an ApplicationSet in Argo CD's own namespace.
	Name   string        `json:"name"`
	Action impact.Action `json:"action"`
	// RenamedTo is the added set that a deleted one equals.
	RenamedTo string `json:"renamedTo,omitempty"`
}

// Cluster is what would happen to one cluster.
type Cluster struct {
	// Name is the cluster's in Argo CD, if it has or would get one.
	Name string `json:"name,omitempty"`
	// FleetCluster is namespace/name.
	// It is empty for a hand-made cluster, and for one that only an ApplicationSet's change concerns.
	FleetCluster    string        `json:"fleetCluster,omitempty"`
	Action          Action        `json:"action"`
	Fields          []FieldChange `json:"fields,omitempty"`
	ApplicationSets []SetEffect   `json:"applicationSets,omitempty"`
	// Held says why the operator's guard would have the change wait for approval.
	Held string `json:"held,omitempty"`
	// Refusal is the fault that the operator would report because of the change.
	Refusal string `json:"refusal,omitempty"`
	// Unknown says what could not be found out.
	Unknown string `json:"unknown,omitempty"`
	Note    string `json:"note,omitempty"`
	// Omissions say what its inputs have that its Secret would not get.
	Omissions []string `json:"omissions,omitempty"`
	// RenamedTo is the FleetCluster or the Secret that registers its server, if it is unregistered.
	RenamedTo string `json:"renamedTo,omitempty"`
	// MissingKeys and NearMisses are for a cluster that is new or changes.
	MissingKeys []MissingKey `json:"missingKeys,omitempty"`
	NearMisses  []NearMiss   `json:"nearMisses,omitempty"`
	// Waves is the order in which it gets labels that it lacks, and Drain that in which a drain takes them off.
	Waves          []Wave         `json:"waves,omitempty"`
	Drain          []DrainStep    `json:"drain,omitempty"`
	WaveNearMisses []WaveNearMiss `json:"waveNearMisses,omitempty"`

	// Labels are as in Report.Fleet.
	Labels labels.Set `json:"-"`
	// IsSet is whether FleetCluster names a FleetClusterSet that is refused whole.
	IsSet bool `json:"-"`
}

// MissingKey is a label or an annotation that templates read, and that a cluster lacks.
type MissingKey struct {
	Field           string   `json:"field"`
	ApplicationSets []string `json:"applicationSets"`
}

// NearMiss is a cluster's label that nearly matches a selector.
type NearMiss struct {
	Label Label `json:"label"`
	// Selector has no value if it only asks for the key.
	Selector        Label    `json:"selector"`
	ApplicationSets []string `json:"applicationSets"`
}

// Label is a key with its value.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Action is what would happen to an Argo CD Secret.
type Action string

// The actions.
const (
	ActionNone       Action = "None"
	ActionRegister   Action = "Register"
	ActionAdopt      Action = "Adopt"
	ActionUpdate     Action = "Update"
	ActionUnregister Action = "Unregister"
	ActionOrphan     Action = "Orphan"
)

// FieldChange is a change to one field, label or annotation. A side is nil where it is absent.
type FieldChange struct {
	Field  string  `json:"field"`
	Before *string `json:"before,omitempty"`
	After  *string `json:"after,omitempty"`
	// Parameter names the parameter of Helm, Jsonnet or a plugin whose value the field is.
	Parameter string `json:"parameter,omitempty"`
}

// Equal compares by value.
func (f FieldChange) Equal(other FieldChange) bool {
	return f.Field == other.Field && f.Parameter == other.Parameter &&
		ptr.Equal(f.Before, other.Before) && ptr.Equal(f.After, other.After)
}

// SetEffect is what one ApplicationSet would do for one cluster.
// Joined, Left, DeletesWorkloads and Spared sum up Applications.
type SetEffect struct {
	// Name is namespace/name outside Argo CD's own namespace.
	Name             string              `json:"name"`
	Joined           []string            `json:"joined,omitempty"`
	Left             []string            `json:"left,omitempty"`
	DeletesWorkloads bool                `json:"deletesWorkloads"`
	Spared           string              `json:"spared,omitempty"`
	Unknown          string              `json:"unknown,omitempty"`
	Applications     []ApplicationChange `json:"applications,omitempty"`
	// Stops says why Argo CD can no longer generate the set, for any cluster.
	Stops string `json:"stops,omitempty"`
	// Invalid are the Applications that Argo CD would refuse.
	Invalid []InvalidApplication `json:"invalid,omitempty"`
	// DroppedKeys are the labels and annotations that its templates read, and that the cluster loses.
	DroppedKeys []string `json:"droppedKeys,omitempty"`
}

// InvalidApplication is one that a set generates, and that Argo CD does not create.
type InvalidApplication struct {
	Name   string               `json:"name"`
	Reason impact.RefusalReason `json:"reason"`
}

// NameOfAnotherSet is why Argo CD refuses an Application that another ApplicationSet owns.
const NameOfAnotherSet impact.RefusalReason = "NameOfAnotherSet"

// ApplicationChange is what would happen to one Application.
type ApplicationChange struct {
	Name   string        `json:"name"`
	Action impact.Action `json:"action"`
	// Fields are the dotted paths that an update changes, and Values the same with what they hold.
	Fields           []string      `json:"fields,omitempty"`
	Values           []FieldChange `json:"values,omitempty"`
	DeletesWorkloads bool          `json:"deletesWorkloads,omitempty"`
	Spared           string        `json:"spared,omitempty"`
	Note             string        `json:"note,omitempty"`
	// MayPrune is whether it renders something else after an update, and prunes by itself.
	MayPrune bool `json:"mayPrune,omitempty"`
	// Emptied is whether an update leaves a value empty, as a key is dropped.
	Emptied bool `json:"emptied,omitempty"`
	// Uncertain is whether an update only may happen. MayBeDeleted is whether it may be a deletion and an addition.
	Uncertain    bool `json:"uncertain,omitempty"`
	MayBeDeleted bool `json:"mayBeDeleted,omitempty"`
	// AtLeast is whether it stands for any number of Applications.
	AtLeast bool `json:"atLeast,omitempty"`
	// A rename is a deletion with RenamedTo, and an addition with RenamedFrom.
	RenamedTo   string `json:"renamedTo,omitempty"`
	RenamedFrom string `json:"renamedFrom,omitempty"`
}

// ApplicationKept is the action of an Application that is no longer generated, and that a policy keeps.
const ApplicationKept impact.Action = "Kept"
