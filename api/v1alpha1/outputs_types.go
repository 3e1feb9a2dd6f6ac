package v1alpha1

// AnnotationsSource is a ConfigMap or a Secret whose keys become annotations, such as the outputs of Terraform.
//
// +kubebuilder:validation:XValidation:rule="has(self.configMapRef) != has(self.secretRef)",message="set one of configMapRef and secretRef"
// +kubebuilder:validation:XValidation:rule="!has(self.secretRef) || has(self.keys)",message="name the keys to take from a Secret, as annotations are visible in Argo CD"
type AnnotationsSource struct {
	// configMapRef names a ConfigMap in the FleetCluster's namespace.
	// +optional
	ConfigMapRef *LocalReference `json:"configMapRef,omitempty"`

	// secretRef names a Secret in the FleetCluster's namespace. It needs keys.
	// +optional
	SecretRef *LocalReference `json:"secretRef,omitempty"`

	// keys are those to take. Default: all of a ConfigMap's.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Keys []DataKey `json:"keys,omitempty"`

	// prefix goes before each key.
	// +optional
	// +kubebuilder:validation:MaxLength=316
	// +kubebuilder:validation:Pattern=`^([-a-z0-9.]+/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?$`
	Prefix string `json:"prefix,omitempty"`

	// optional lets a new cluster be registered without these values. One that it has had is still kept if it vanishes.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// LocalReference names an object in the same namespace.
type LocalReference struct {
	// name is the object's name.
	// +required
	Name ObjectName `json:"name"`
}

// OutputsStatus is what one entry of annotationsFrom has given. It has keys, and no values.
type OutputsStatus struct {
	// configMap is the entry's ConfigMap, if it has one.
	// +optional
	ConfigMap ObjectName `json:"configMap,omitempty"`

	// secret is the entry's Secret, if it has one.
	// +optional
	Secret ObjectName `json:"secret,omitempty"`

	// prefix is the entry's prefix.
	// +optional
	// +kubebuilder:validation:MaxLength=316
	Prefix string `json:"prefix,omitempty"`

	// annotations are those that it gave.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=317
	Annotations []string `json:"annotations,omitempty"`
}
