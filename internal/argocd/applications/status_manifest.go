package applications

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unique"

	"fleetcluster.dev/fleetcluster/internal/appset/generate"
	"fleetcluster.dev/fleetcluster/internal/appset/impact"
	"fleetcluster.dev/fleetcluster/internal/appset/template"
	"fleetcluster.dev/fleetcluster/internal/connection"
)

// sources are what an Application renders. Its spec, its last comparison and its last sync each have them.
type sources struct {
	Source         template.Object
	Sources        []any
	SourceHydrator template.Object
}

func (s sources) object() template.Object {
	return template.Object{"source": s.Source, "sources": s.Sources, "sourceHydrator": s.SourceHydrator}
}

func (s sources) digest() string { return impact.SourcesDigest(s.object()) }

// target is a cluster, and a namespace on it.
type target struct {
	Destination
	Namespace string
}

// isIn allows for the half of a destination that some versions of Argo CD fill in.
func (t target) isIn(compared target) bool {
	sameName := t.Name == "" || t.Name == compared.Name
	sameServer := t.Server == "" || strings.TrimRight(t.Server, "/") == strings.TrimRight(compared.Server, "/")
	return sameName && sameServer && t.Namespace == compared.Namespace
}

// revisions are the commits or chart versions that the sources have led to.
type revisions struct {
	Revision  string
	Revisions []string
}

func (r revisions) differFrom(other revisions) bool {
	bothKnown := r.Revision != "" && other.Revision != "" || len(r.Revisions) > 0 && len(other.Revisions) > 0
	return bothKnown && (r.Revision != other.Revision || !slices.Equal(r.Revisions, other.Revisions))
}

type comparison struct {
	revisions
	Status     SyncStatus
	ComparedTo struct {
		sources
		Destination target
	}
}

type hydration struct {
	Phase, HydratedSHA string
	SourceHydrator     template.Object
}

type operationState struct {
	Phase, StartedAt, FinishedAt string
	Operation                    struct{ Sync sources }
	SyncResult                   struct {
		sources
		revisions
		Resources []struct {
			Resource
			Status string
		}
	}
}

func (o *operationState) isRunning() bool {
	return o != nil && (o.Phase == "Running" || o.Phase == "Terminating")
}

func (o *operationState) hasFailed() bool {
	return o != nil && (o.Phase == "Failed" || o.Phase == "Error")
}

// ApplicationStatus returns what Argo CD says of the Application's present spec.
func (m *Manifest) ApplicationStatus() *Status {
	ref := Ref{KindApplication, m.Metadata.Namespace, m.Metadata.Name}
	status := &Status{
		Ref:        ref,
		ID:         ref.ID(),
		Spec:       m.specDigest(),
		Reconciled: m.Status.Sync.Status != "",
		Sync:       SyncStatusUnknown,
		Health:     HealthUnknown,
		LastHealth: interned(cmp.Or(m.Status.Health.Status, HealthUnknown)),
		Syncing:    m.Operation != nil || m.Status.OperationState.isRunning(),
		IsOnHub:    m.Spec.Destination.Overlaps(Destination{Name: generate.InCluster().Name, Server: connection.InClusterServer}),
		Deleting:   m.Metadata.DeletionTimestamp != "",
	}
	status.Children = slices.DeleteFunc(m.children(), func(child Ref) bool { return child.Kind != KindApplication })

	compared := m.Status.Sync.ComparedTo.digest()
	status.Compared = status.Reconciled && m.isComparedTo(compared)
	status.LastSync = m.lastSync(status.Compared, compared)
	if !status.Compared {
		return status
	}
	status.Sync = interned(cmp.Or(m.Status.Sync.Status, SyncStatusUnknown))
	status.Health = status.LastHealth
	// Argo CD has SyncError where it has given up on an automatic sync, as one that would prune everything.
	status.SyncFailed = m.hasCondition("SyncError") || status.LastSync.IsOfSpec && m.lastSyncStaysFailed()
	status.ComparisonFailed = status.Sync == SyncStatusUnknown && m.hasCondition("ComparisonError")
	if m.prunes() && status.Sync != SyncStatusUnknown {
		status.sharedResources = unique.Make(resourcesOf(m.deployed()))
		status.Resources = status.sharedResources.Value()
	}
	return status
}

func (m *Manifest) specDigest() string {
	spec := m.Spec.object()
	destination := m.Spec.Destination
	spec["destination"] = template.Object{"name": destination.Name, "server": destination.Server, "namespace": destination.Namespace}
	return impact.SpecDigest(spec)
}

// isComparedTo reports whether the last comparison, which had some sources, was of the present spec.
func (m *Manifest) isComparedTo(comparedSources string) bool {
	if !m.Spec.Destination.isIn(m.Status.Sync.ComparedTo.Destination) {
		return false
	}
	if len(m.Spec.SourceHydrator) == 0 {
		return comparedSources == m.Spec.digest()
	}
	// Argo CD compares what it has hydrated, so that must be of this spec.
	hydrated := m.Status.SourceHydrator.CurrentOperation
	isOfSpec := sources{SourceHydrator: hydrated.SourceHydrator}.digest() == m.Spec.digest()
	return isOfSpec && hydrated.Phase == "Hydrated" && hydrated.HydratedSHA == m.Status.Sync.Revision
}

// lastSync takes one that does not say which sources it had to be of the present ones.
func (m *Manifest) lastSync(isCompared bool, comparedSources string) Sync {
	operation := m.Status.OperationState
	if operation == nil {
		return Sync{}
	}
	var pruned []Resource
	for _, resource := range operation.SyncResult.Resources {
		if resource.Status == "Pruned" && resource.counts() {
			pruned = append(pruned, resource.Resource)
		}
	}
	synced := operation.SyncResult.digest()
	if synced == "" { // There is no result between two tries.
		synced = operation.Operation.Sync.digest()
	}
	facts := fmt.Appendln(nil, operation.StartedAt, operation.FinishedAt, operation.Phase, synced, pruned)
	last := Sync{ID: fmt.Sprintf("%.8x", sha256.Sum256(facts))}
	last.IsOfSpec = isCompared && (synced == "" || synced == comparedSources)
	if last.IsOfSpec {
		last.Pruned = pruned
	}
	return last
}

// lastSyncStaysFailed is false once a later commit has needed no sync.
func (m *Manifest) lastSyncStaysFailed() bool {
	operation := m.Status.OperationState
	return operation.hasFailed() && !operation.SyncResult.differFrom(m.Status.Sync.revisions)
}

func (m *Manifest) hasCondition(conditionType string) bool {
	return slices.Contains(m.Status.Conditions, condition{Type: conditionType})
}

func (m *Manifest) deployed() []Resource {
	var deployed []Resource
	for _, resource := range m.Status.Resources {
		if !resource.Hook && resource.counts() {
			deployed = append(deployed, resource.Resource)
		}
	}
	return deployed
}

// interned spares each Application its own copy of a word.
func interned[T ~string](word T) T { return unique.Make(word).Value() }
