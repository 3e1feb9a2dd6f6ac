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
	Unknown      []Unknown
}

// IsZero reports whether the set is not affected.
func (e Effect) IsZero() bool { return len(e.Applications)+len(e.Unknown) == 0 }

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
	// Fields are the dotted paths that an update changes.
	Fields []string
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
}

// IsRemoval reports whether the change takes something from a cluster.
// Only on a protected one does the risk of pruning count.
func (a ApplicationChange) IsRemoval(protected bool) bool {
	return a.DeletesWorkloads || a.Goes || a.Emptied || protected && a.MayPrune
}

// Unknown is something that could not be found out, and that may delete workloads.
type Unknown struct {
	Cluster ClusterRef
	// Why names what is not evaluated, and how to resolve that.
	Why string
	// Fails is whether Argo CD can generate the set before the change, and not after.
	Fails bool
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
