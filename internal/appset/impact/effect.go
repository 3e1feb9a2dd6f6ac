package impact

import (
	"slices"
	"strings"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
)

// Effect is what a change does to one set's Applications.
type Effect struct {
	// Applications is sorted by name.
	Applications []ApplicationChange
	// Refusals are what Argo CD refuses after the change, and did not before.
	Refusals []Refusal
	Unknown  []Unknown
	// HasClusters is whether the set generates, before or after, for any cluster that has a Secret.
	// It is told only where the set itself is changed, added or deleted.
	HasClusters bool
}

// IsZero reports whether the set is not affected.
func (e Effect) IsZero() bool { return len(e.Applications)+len(e.Refusals)+len(e.Unknown) == 0 }

// IsUnevaluated reports whether the set may do something to its Applications that is not among those.
func (e Effect) IsUnevaluated() bool {
	return slices.ContainsFunc(e.Unknown, func(unknown Unknown) bool { return !unknown.IsStray })
}

// DeletesWorkloads reports whether workloads are known to be deleted.
func (e Effect) DeletesWorkloads() bool {
	return slices.ContainsFunc(e.Applications, func(a ApplicationChange) bool { return a.DeletesWorkloads })
}

// ClusterRef is the cluster that an Application is generated for, or else deploys to. It is zero if there is none.
type ClusterRef struct {
	// Name is the cluster's in Argo CD. Secret is empty for Argo CD's own cluster while that has none.
	Name, Secret string
}

func refTo(c *generate.Cluster) ClusterRef { return ClusterRef{Name: c.Name, Secret: c.SecretName()} }

// Action is what the ApplicationSet controller does to an Application. One that is renamed is deleted and added.
type Action string

// The actions.
const (
	Added   Action = "Added"
	Updated Action = "Updated"
	Deleted Action = "Deleted"
)

// ApplicationChange is what happens to one Application.
type ApplicationChange struct {
	// Name has a template's expression where a part of it is not known.
	Name    string
	Cluster ClusterRef
	// DeploysTo is the cluster that it is on before the change. It is zero for Argo CD's own, and if not known.
	DeploysTo ClusterRef
	Action    Action
	// Fields are those that an update changes, sorted by path.
	Fields []FieldChange
	// Uncertain is whether an update only may happen, as where the two sides differ in nothing but opaque values.
	Uncertain bool
	// AtLeast is whether it stands for an unknown number of Applications, as a generator is opaque.
	AtLeast bool
	// IsMatched is whether it is a live Application that only fits the pattern of such a number.
	IsMatched bool
	// RenamedTo is set on the deleted one, and RenamedFrom on the added one, of two that are the same Application.
	RenamedTo, RenamedFrom string
	// Before and After are its manifests, if Change.KeepManifests is set. Opaque values are spelt as in Name.
	Before, After template.Object
	// DeletesWorkloads can be true of an update too. If a deletion does not, Spared says why.
	DeletesWorkloads bool
	Spared           string
	// Note says what else follows, such as workloads that are left behind, or in which versions of Argo CD.
	Note string
	// Goes is whether the Application may be deleted. One that its set's policy keeps is not.
	Goes bool
	// Emptied is whether an update leaves a value empty, as a key that the template reads is dropped.
	Emptied bool
	// MayPrune is whether an update changes what it renders, while it prunes by itself.
	MayPrune bool
	// Rolls is whether an update changes what it renders, while it syncs by itself.
	Rolls bool
	// SpecBefore and SpecAfter are the SpecDigests of an update that changes what it renders. Only Fleet.Judge tells them.
	SpecBefore, SpecAfter string
}

// IsRemoval reports whether the change takes something from a cluster.
// Only on a protected one does the risk of pruning count.
func (a ApplicationChange) IsRemoval(protected bool) bool {
	return a.DeletesWorkloads || a.Goes || a.Emptied || protected && a.MayPrune
}

// FieldChange is a field of an Application that an update changes. Opaque values are spelt as in a Name.
type FieldChange struct {
	// Path is dotted. An item of a list has its index after the change or, if it goes, before.
	// The values of a list itself are the order of its items, and those of spec are "source" and "sources".
	Path string
	// Before or After is nil where the field is absent.
	Before, After *string
	// ParameterBefore and ParameterAfter are the names of the parameter whose value it is, if it is one.
	ParameterBefore, ParameterAfter string
}

// Refusal is an Application that a set generates for a cluster, and that Argo CD does not create.
type Refusal struct {
	Cluster     ClusterRef
	Application string
	Reason      RefusalReason
}

// RefusalReason is why Argo CD refuses an Application.
type RefusalReason string

// The reasons. The empty name is an invalid one.
const (
	DuplicateName RefusalReason = "DuplicateName"
	InvalidName   RefusalReason = "InvalidName"
)

// Unknown is something that could not be found out, and that may delete workloads.
type Unknown struct {
	Cluster ClusterRef
	// Why names what is not evaluated, and how to resolve that.
	Why string
	// Fails is whether it is certain that Argo CD cannot generate the set after the change, and could before, if the
	// set was there. Why is then only the cause.
	Fails bool
	// MayFail is true too where that is not certain.
	MayFail bool
	// IsStray is whether it is only about a live Application that the set would not generate.
	IsStray bool
}

// Destination identifies a cluster by either of its fields.
type Destination struct {
	Name   string `json:"name"`
	Server string `json:"server"`
}

// key is the half that Argo CD goes by.
func (d Destination) key() Destination {
	if d.Server != "" {
		return Destination{Server: strings.TrimRight(d.Server, "/")}
	}
	return d
}

func (d Destination) isOpaque() bool { return template.IsOpaque(d.Name) || template.IsOpaque(d.Server) }
