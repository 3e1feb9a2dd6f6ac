package v1alpha1

// Wave is a group of labels that reach Argo CD together.
type Wave struct {
	// labels are globs of label keys. A key belongs to the first wave that matches it. A * matches any text.
	// +required
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=317
	// +kubebuilder:validation:items:Pattern=`^[-A-Za-z0-9_./*?]+$`
	Labels []string `json:"labels"`
}

// WavesStatus is how far a cluster's waves have come.
type WavesStatus struct {
	// heldBack are the keys of the labels that wait for an earlier wave.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=4096
	// +kubebuilder:validation:items:MaxLength=317
	HeldBack []string `json:"heldBack,omitempty"`

	// written are the keys of the waves' labels that Argo CD has. They do not wait again if its Secret is recreated.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=4096
	// +kubebuilder:validation:items:MaxLength=317
	Written []string `json:"written,omitempty"`

	// new is true until a new cluster has had all its waves. Until then, they wait for no rollout.
	// +optional
	New bool `json:"new,omitempty"`

	// readyFor is a short hash of the waves and their labels, once WorkloadsReady is true of them.
	// +optional
	// +kubebuilder:validation:MaxLength=16
	ReadyFor string `json:"readyFor,omitempty"`
}
