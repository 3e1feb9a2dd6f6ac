package applications

import (
	"crypto/sha256"
	"fmt"
	"unique"
)

// Health is an Application's, as Argo CD spells it.
type Health string

// Those that decisions tell apart. Argo CD also has Progressing, Suspended and Missing.
const (
	HealthHealthy  Health = "Healthy"
	HealthDegraded Health = "Degraded"
	HealthUnknown  Health = "Unknown"
)

// SyncStatus is whether an Application's resources are as it renders them.
type SyncStatus string

// The sync statuses.
const (
	SyncStatusSynced    SyncStatus = "Synced"
	SyncStatusOutOfSync SyncStatus = "OutOfSync"
	SyncStatusUnknown   SyncStatus = "Unknown"
)

// Status is what Argo CD says of an Application's present spec.
// It never changes once it is decoded. Its methods take nil for an Application that does not exist.
type Status struct {
	Ref
	// ID is the Ref's.
	ID string
	// Spec is the impact.SpecDigest.
	Spec string
	// Reconciled is whether Argo CD has ever given the Application a sync status.
	Reconciled bool
	// Compared is whether Argo CD has compared the present spec with the cluster. Until then, Sync and Health are unknown.
	Compared bool
	Sync     SyncStatus
	Health   Health
	// LastHealth may be of an earlier spec. It tells how the Application was, and never whether it has settled.
	LastHealth Health
	// Syncing is whether a sync is asked for or under way, and SyncFailed whether the last one of this spec has failed.
	Syncing, SyncFailed bool
	// ComparisonFailed is whether Argo CD cannot render this spec or read the cluster, and so tries no sync.
	ComparisonFailed bool
	LastSync         Sync
	// Resources are those whose loss counts, if it prunes by itself.
	Resources Resources
	// sharedResources keeps one copy of Resources for all the clusters that run the same add-on.
	sharedResources unique.Handle[Resources]
	// Children are the Applications among its resources. They are another Argo CD's unless it deploys to the hub,
	// which IsOnHub says as far as its destination does.
	Children          []Ref
	IsOnHub, Deleting bool
}

// Sync is one operation.
type Sync struct {
	// ID tells it from any other, and from itself at another stage.
	ID string
	// IsOfSpec is whether it was of the present spec. Only then is Pruned filled, which leaves out ConfigMaps and Secrets.
	IsOfSpec bool
	Pruned   []Resource
}

// ID returns a short hash, by which a FleetCluster's status can name an Application whose name must not be shown.
func (r Ref) ID() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.Namespace+"/"+r.Name)))
}

// State is whether an Application has settled well or, if it has not, the first thing that it lacks.
type State string

// The states. An Application that lacks only health has its Health as its state.
const (
	StateAbsent      State = "Absent"
	StateDeleting    State = "Deleting"
	StateNotCompared State = "NotCompared"
	StateSyncing     State = "Syncing"
	StateSyncFailed  State = "SyncFailed"
	StateOutOfSync   State = "OutOfSync"
	StateSyncUnknown State = "SyncUnknown"
	StateWell        State = "Well"
)

// State is the one answer to whether an Application has settled.
func (s *Status) State() State {
	switch {
	case s == nil:
		return StateAbsent
	case s.Deleting:
		return StateDeleting
	case !s.Compared:
		return StateNotCompared
	case s.Syncing:
		return StateSyncing
	case s.SyncFailed:
		return StateSyncFailed
	case s.Sync == SyncStatusOutOfSync:
		return StateOutOfSync
	case s.Sync != SyncStatusSynced:
		return StateSyncUnknown
	case s.Health != HealthHealthy:
		return State(s.Health)
	default:
		return StateWell
	}
}

// IsWell reports whether the Application is Synced and Healthy as it is now specified, with no sync under way.
func (s *Status) IsWell() bool { return s.State() == StateWell }

// String words a state so that it follows an Application's name.
func (s State) String() string {
	switch s {
	case StateAbsent:
		return "does not exist yet"
	case StateDeleting:
		return "is being deleted"
	case StateNotCompared:
		return "has not been compared with its present spec"
	case StateSyncing:
		return "is syncing"
	case StateSyncFailed:
		return "has failed to sync"
	case StateSyncUnknown:
		return "cannot be rendered, or compared with the cluster"
	case StateWell:
		return "is Synced and Healthy"
	case State(HealthUnknown):
		return "has no known health"
	default:
		return "is " + string(s)
	}
}
