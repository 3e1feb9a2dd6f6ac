package plan

import "fleetcluster.dev/fleetcluster/internal/appset/impact"

// Report is a plan. Its JSON is public, and holds no credential.
type Report struct {
	Verdict  Verdict   `json:"verdict"`
	Summary  Summary   `json:"summary"`
	Clusters []Cluster `json:"clusters"`
	// ApplicationSets has the Applications that belong to no cluster that Argo CD knows.
	ApplicationSets []SetEffect `json:"applicationSets,omitempty"`
	// Unknown says what could not be found out, and concerns no one cluster. Notes do not bear on the verdict.
	Unknown []string `json:"unknown,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Summary counts what changes.
type Summary struct {
	ClustersChanged     int `json:"clustersChanged"`
	ApplicationsAdded   int `json:"applicationsAdded"`
	ApplicationsUpdated int `json:"applicationsUpdated"`
	ApplicationsDeleted int `json:"applicationsDeleted"`
}

// Verdict sums up a Report.
type Verdict string

// The verdicts, each outranking those before it.
const (
	VerdictNoChange         Verdict = "NoChange"
	VerdictChanges          Verdict = "Changes"
	VerdictRemoves          Verdict = "Removes"
	VerdictUnknown          Verdict = "Unknown"
	VerdictDeletesWorkloads Verdict = "DeletesWorkloads"
	VerdictRefused          Verdict = "Refused"
)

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
}

// ApplicationChange is what would happen to one Application.
type ApplicationChange struct {
	Name   string        `json:"name"`
	Action impact.Action `json:"action"`
	// Fields are the dotted paths that an update changes.
	Fields           []string `json:"fields,omitempty"`
	DeletesWorkloads bool     `json:"deletesWorkloads,omitempty"`
	Spared           string   `json:"spared,omitempty"`
	Note             string   `json:"note,omitempty"`
}

// ApplicationKept is the action of an Application that is no longer generated, and that a policy keeps.
const ApplicationKept impact.Action = "Kept"
