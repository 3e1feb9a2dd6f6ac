package v1alpha1

// Prefix starts every label, annotation and finalizer of this API. Users cannot put such keys on an Argo CD Secret.
const Prefix = "fleetcluster.dev/"

// Finalizer holds a FleetCluster until its deletion policy has been carried out.
const Finalizer = Prefix + "registration"

// Annotations that the operator writes on an Argo CD Secret.
const (
	// OwnerAnnotation names the owning FleetCluster, as namespace/name.
	OwnerAnnotation = Prefix + "owner"
	// RecordAnnotation is the operator's record of what it set on the Secret, and for which input.
	RecordAnnotation = Prefix + "record"
	// ProtectedAnnotation is "true" while spec.protected is, and for --removal-delay after.
	ProtectedAnnotation = Prefix + "protected"
	// ExpendableAnnotation is "true" once spec.expendable has taken effect.
	ExpendableAnnotation = Prefix + "expendable"
	// OrphanedAnnotation is "true" on a Secret whose FleetCluster was deleted under the Orphan policy.
	OrphanedAnnotation = Prefix + "orphaned"
)

// What ties a FleetCluster to its FleetClusterSet. There is no owner reference, so deleting a set deletes nothing.
const (
	// SetAnnotation names the set, as namespace/name. A person sets it to hand a FleetCluster over.
	SetAnnotation = Prefix + "set"
	// SetLabel has the set's name, for selectors.
	SetLabel = Prefix + "set"
	// SetRecordAnnotation is the set's record of the object that the FleetCluster stands for, and of the keys that it gave.
	SetRecordAnnotation = Prefix + "set-record"
	// ObjectGoneAnnotation is "true" once the set has confirmed that this object has gone.
	ObjectGoneAnnotation = Prefix + "object-gone"
)

// ReleasedAnnotation makes the deletion policy Orphan, whatever the spec says, of the FleetCluster whose UID it has.
const ReleasedAnnotation = Prefix + "released"

// DrainAnnotation drains a cluster, if it is "true" on the object that a set selects.
const DrainAnnotation = Prefix + "drain"

// Annotations by which people give consent.
const (
	// AdoptAnnotation, on an Argo CD Secret, names the FleetCluster that may take it over, as namespace/name.
	AdoptAnnotation = Prefix + "adopt"
	// ApproveRemovalAnnotation, on a FleetCluster, approves the removal, the waits and the failed updates whose IDs it has, separated by commas.
	ApproveRemovalAnnotation = Prefix + "approve-removal"
	// AllowedNamespacesAnnotation, on a source Secret or its Namespace, lists the other namespaces that may use it.
	AllowedNamespacesAnnotation = Prefix + "allowed-namespaces"
)
