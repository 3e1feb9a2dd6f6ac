package plan

// Snapshot is what "fleetcluster snapshot" printed of a hub.
type Snapshot struct{}
