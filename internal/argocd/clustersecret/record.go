package clustersecret

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"fleetcluster.dev/fleetcluster/api/v1alpha1"
)

// Record is what we remember on a Secret. It lives there, not in status, so that it changes in the same write
// as what it describes, and outlasts a FleetCluster that is restored from a backup. Users store it: only add fields.
type Record struct {
	// Secret is the Secret's own name, which tells it from a copy.
	Secret    string       `json:"secret,omitempty"`
	Inventory OriginRecord `json:"inventory,omitzero"`
	Outputs   OriginRecord `json:"outputs,omitzero"`
	Metadata  OriginRecord `json:"metadata,omitzero"`
	Spec      OriginRecord `json:"spec,omitzero"`
	// InventoryUnknown is set if the record was wiped, until the inventory can be read again.
	InventoryUnknown bool `json:"inventoryUnknown,omitempty"`
	// Drained are the labels that an origin gives and a drain keeps off the Secret, and DrainedAt is since when.
	Drained   []string  `json:"drained,omitempty"`
	DrainedAt time.Time `json:"drainedAt,omitzero"`
	// Draining are those that a drain may take off, and that stay on until a later wave's Applications have gone.
	Draining []string `json:"draining,omitempty"`
	// DrainingFrom has short hashes of the ApplicationSets and Applications that the cluster had when the last labels came off.
	DrainingFrom []string `json:"drainingFrom,omitempty"`
	// LastWave is kept for a wave whose ApplicationSets cannot be evaluated.
	LastWave WaveRecord `json:"lastWave,omitzero"`
	// RotatedAt is when the credential was written.
	RotatedAt time.Time `json:"rotatedAt,omitzero"`
}

// WaveRecord tells the Applications that a wave has made from those that were there when its labels were written.
type WaveRecord struct {
	// Labels is a short hash of the wave's keys, and Before has one of each such Application and its spec.
	Labels string   `json:"labels"`
	Before []string `json:"before"`
}

// OriginRecord is what one origin last gave.
type OriginRecord struct {
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are keys only: their values can be large, and stand beside the record.
	Annotations []string `json:"annotations,omitempty"`
	// Overridden holds the values that do not, because a later origin won.
	Overridden map[string]string `json:"overridden,omitempty"`
	// From has the object that gave each annotation of annotationsFrom.
	From map[string]OutputsRef `json:"from,omitempty"`
	// Files are those of an inventory that is more than a plain file.
	Files []v1alpha1.InventoryFile `json:"files,omitempty"`
}

// Each returns the origins, the weakest first.
func (r *Record) Each() []*OriginRecord {
	return []*OriginRecord{&r.Inventory, &r.Outputs, &r.Metadata, &r.Spec}
}

// AnnotationKeys returns those of the annotations that we have written.
func (r Record) AnnotationKeys() []string {
	return slices.Concat(r.Inventory.Annotations, r.Outputs.Annotations, r.Metadata.Annotations, r.Spec.Annotations)
}

// RecordOf returns the record on a Secret. One that is wiped or damaged is empty, so that nothing is pruned by it.
func RecordOf(secret *corev1.Secret) Record {
	var record Record
	if json.Unmarshal([]byte(secret.Annotations[v1alpha1.RecordAnnotation]), &record) != nil {
		return Record{}
	}
	return record
}

// DrainedLabels returns the record's Drained. Few records have any, and those that do not need no decoding.
func DrainedLabels(secret *corev1.Secret) []string {
	if !strings.Contains(secret.Annotations[v1alpha1.RecordAnnotation], `"drained"`) {
		return nil
	}
	return RecordOf(secret).Drained
}

// isCopy reports whether a Secret has the record of another.
func isCopy(secret *corev1.Secret) bool {
	// A record starts with the name, and the rest is long.
	if strings.HasPrefix(secret.Annotations[v1alpha1.RecordAnnotation], `{"secret":"`+secret.Name+`"`) {
		return false
	}
	recorded := RecordOf(secret).Secret
	return recorded != "" && recorded != secret.Name
}

// IssuedAt returns when the credential in a cluster Secret was issued or, if it does not say, written.
func IssuedAt(secret *corev1.Secret) time.Time {
	conn, _ := ConnectionOf(secret)
	return cmp.Or(conn.Credential.Validity().From, RecordOf(secret).RotatedAt, secret.CreationTimestamp.Time)
}
