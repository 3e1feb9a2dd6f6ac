package v1alpha1

// InventoryReference points at an inventory file in a ConfigMap, and at the shared files that it is laid over.
//
// +kubebuilder:validation:XValidation:rule="has(self.name) || has(self.defaults) && size(self.defaults) > 0",message="set name, or defaults, or both"
// +kubebuilder:validation:XValidation:rule="has(self.name) || !has(self.key)",message="key picks a file in the ConfigMap that name gives; set name, or remove key"
type InventoryReference struct {
	// name is the ConfigMap with the cluster's own file. It may be left out if there are defaults.
	// +optional
	Name ObjectName `json:"name,omitempty"`

	// key holds the file. It may be left out if the ConfigMap has one key.
	// +optional
	Key DataKey `json:"key,omitempty"`

	// defaults are shared files. A later one wins, and the cluster's own file wins over all.
	// Maps merge, lists are replaced, and null unsets what an earlier file gave.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Defaults *[]InventoryLayer `json:"defaults,omitempty"` // A pointer keeps the type comparable, as it was released.

	// labels are globs of the dotted paths that become labels, besides those under themes and workloads.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	Labels *[]KeyGlob `json:"labels,omitempty"`

	// labelsAt is the dotted path of a map whose keys become labels as they are, without that path.
	// +optional
	LabelsAt InventoryPath `json:"labelsAt,omitempty"`

	// annotationsAt is the dotted path of a map whose keys become annotations as they are, without that path.
	// +optional
	AnnotationsAt InventoryPath `json:"annotationsAt,omitempty"`
}

// InventoryLayer is a shared file of defaults, in a ConfigMap.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.key) && has(self.keyFrom))",message="key and keyFrom exclude each other; remove one"
type InventoryLayer struct {
	// name is the ConfigMap's name.
	// +required
	Name ObjectName `json:"name"`

	// key holds the file. It may be left out if the ConfigMap has one key.
	// +optional
	Key DataKey `json:"key,omitempty"`

	// keyFrom is a label whose value picks the file: prod picks prod.yaml.
	// The label comes from the FleetCluster or from the cluster's own file, never from another layer.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	KeyFrom string `json:"keyFrom,omitempty"`

	// optional lets a cluster do without this layer. Once the layer has been used, its loss still removes nothing.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// InventoryFile is what a file of the inventory last had. It tells a file that was cut or lost from one that was edited.
type InventoryFile struct {
	// configMap is the name in the entry of defaults. It is empty for the cluster's own file.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ConfigMap string `json:"configMap,omitempty"`

	// key holds the layer.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`

	// keyFrom is the label that picks the layer.
	// +optional
	// +kubebuilder:validation:MaxLength=317
	KeyFrom string `json:"keyFrom,omitempty"`

	// missing is whether the cluster did without this optional layer.
	// +optional
	Missing bool `json:"missing,omitempty"`

	// sections are those that gave labels or, with defaults, any top-level map. The maps of bare keys are
	// listed as inventoryRef.labelsAt and inventoryRef.annotationsAt.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=63
	Sections []string `json:"sections,omitempty"`

	// unsets are the sections that had a null, whose loss can also bring a key back.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=63
	Unsets []string `json:"unsets,omitempty"`
}

// InventoryPath is a dotted path in an inventory file, such as metadata.labels.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9_]+(\.[-A-Za-z0-9_]+)*$`
type InventoryPath = string

// Layers returns the defaults.
func (r *InventoryReference) Layers() []InventoryLayer {
	if r == nil || r.Defaults == nil {
		return nil
	}
	return *r.Defaults
}

// LabelGlobs returns the paths of the inventory that become labels, besides its label sections.
func (r *InventoryReference) LabelGlobs() []KeyGlob {
	if r == nil || r.Labels == nil {
		return nil
	}
	return *r.Labels
}
