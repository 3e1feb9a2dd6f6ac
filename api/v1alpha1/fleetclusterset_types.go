package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// SetKind is the kind of a FleetClusterSet.
const SetKind = "FleetClusterSet"

// FleetClusterSet makes one FleetCluster for each cluster that a producer, such as Cluster API, has made.
// Deleting it deletes nothing.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=fcs
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Found",type=integer,JSONPath=`.status.found`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name goes into a label, so it can have at most 63 characters"
type FleetClusterSet struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which clusters to find, and what FleetCluster each gets.
	// +required
	Spec FleetClusterSetSpec `json:"spec"`

	// status is what the operator last saw.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status FleetClusterSetStatus `json:"status,omitzero"`
}

// Key returns the set's namespace and name.
func (s *FleetClusterSet) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: s.Namespace, Name: s.Name}
}

// FleetClusterSetList is a list of FleetClusterSets.
//
// +kubebuilder:object:root=true
type FleetClusterSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FleetClusterSet `json:"items"`
}

// FleetClusterSetSpec says which clusters to find, and what FleetCluster each gets.
//
// +kubebuilder:validation:XValidation:rule="!has(self.source.preset) || !(self.source.preset in ['Secret', 'Inventory']) || has(self.selector)",message="the presets Secret and Inventory need a selector; use {} for all"
type FleetClusterSetSpec struct {
	// source is the kind of object that stands for a cluster.
	// +required
	Source SetSource `json:"source"`

	// selector picks objects by their labels. Default: all.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// namespaceSelector picks the namespaces of the objects or, for a cluster-scoped kind, of their Secrets.
	// Default: the set's own. To set it, the set's namespace must be listed in --allow-discovery.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// copyLabels are globs of the object's labels to pass on. Default: none, as a label chooses workloads.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	CopyLabels []KeyGlob `json:"copyLabels,omitempty"`

	// copyAnnotations are globs of the object's annotations to put on the Argo CD Secret. Default: none.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	CopyAnnotations []KeyGlob `json:"copyAnnotations,omitempty"`

	// labelsFrom gives, for each label's key, the field of the object that has its value.
	// A new cluster waits for each of them. A field that is no longer found keeps its last label.
	// A + in a value becomes _. A key needs no value if the template or an override gives it.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	LabelsFrom map[string]JSONPath `json:"labelsFrom,omitempty"`

	// annotationsFrom is the same for annotations. Everyone who may view the cluster in Argo CD can read these values.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	AnnotationsFrom map[string]JSONPath `json:"annotationsFrom,omitempty"`

	// template is the rest of each FleetCluster. The set owns only the fields and keys that it gives.
	// +optional
	Template FleetClusterTemplate `json:"template,omitzero"`

	// overrides lay further templates over that one, in order, for the objects that they select.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Overrides []TemplateOverride `json:"overrides,omitempty"`
}

// TemplateOverride is an exception to a set's template.
type TemplateOverride struct {
	// selector picks objects by their labels.
	// +required
	Selector metav1.LabelSelector `json:"selector"`

	// template is laid over what came before. Maps merge, and lists are replaced.
	// False and empty values turn off what came before, and null within spec unsets it. A field displaces those that it
	// excludes, as protected does expendable.
	// +required
	Template FleetClusterTemplate `json:"template"`
}

// KeyGlob matches the keys of labels or annotations. A * matches any text, and a ? any character.
//
// +kubebuilder:validation:MaxLength=317
// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9_./*?]+$`
type KeyGlob = string

// JSONPath is a path as kubectl takes it, such as .spec.region or {.spec.region}.
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=512
type JSONPath string

// SetSource is the kind of object that stands for a cluster, and where that leaves its kubeconfig.
//
// +kubebuilder:validation:XValidation:rule="has(self.preset) && self.preset != 'Crossplane' ? !has(self.apiVersion) && !has(self.kind) : has(self.apiVersion) && has(self.kind)",message="apiVersion and kind go with the preset Crossplane, or with no preset"
// +kubebuilder:validation:XValidation:rule="has(self.preset) ? !has(self.secretNamePath) && !has(self.secretNamespacePath) && !has(self.readyPath) && !has(self.readyValue) : has(self.secretNamePath)",message="give either a preset, or secretNamePath and the other paths"
// +kubebuilder:validation:XValidation:rule="!has(self.accessProvider) || has(self.preset) && self.preset == 'ClusterProfile'",message="accessProvider goes with the preset ClusterProfile"
type SetSource struct {
	// preset is a producer that the operator knows; or Secret, for kubeconfig Secrets; or Inventory, for the files in ConfigMaps.
	// Under Inventory, each key that ends in .yaml, .yml or .json, or has no dot, is a cluster, unless the template names it
	// as a default. The cluster has the file's name; or the ConfigMap's, for a file named cluster, config, inventory or values.
	// keyFrom can pick any file of its ConfigMap, so keep the clusters' files in another.
	// +optional
	Preset Preset `json:"preset,omitempty"`

	// accessProvider is the entry of a ClusterProfile's status.accessProviders to read. Default: kubeconfig-secretreader.
	// The entry gives the connection, and its extension client.authentication.k8s.io/exec names the Secret.
	// Without that extension, the template needs a secretRef or an auth.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	AccessProvider string `json:"accessProvider,omitempty"`

	// apiVersion is the objects' group and version.
	// +optional
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$`
	APIVersion string `json:"apiVersion,omitempty"`

	// kind is the objects' kind.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9]*$`
	Kind string `json:"kind,omitempty"`

	// secretNamePath gives the name of the kubeconfig Secret. It can have text around a path, as in {.metadata.name}-kubeconfig.
	// +optional
	SecretNamePath JSONPath `json:"secretNamePath,omitempty"`

	// secretNamespacePath gives that Secret's namespace, for a cluster-scoped kind only. Default: the set's.
	// +optional
	SecretNamespacePath JSONPath `json:"secretNamespacePath,omitempty"`

	// readyPath is the field that shows that a cluster can be registered. Default: it can once its Secret exists.
	// +optional
	ReadyPath JSONPath `json:"readyPath,omitempty"`

	// readyValue is what that field then is. Default: true, in any case.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ReadyValue string `json:"readyValue,omitempty"`
}

// Preset is a source that the operator knows.
//
// +kubebuilder:validation:Enum=ClusterAPI;Crossplane;Kamaji;VCluster;Rancher;Hive;HyperShift;K0smotron;K3k;ClusterProfile;Secret;Inventory
type Preset string

// The presets that are no producer's, and the one that needs a kind.
const (
	PresetCrossplane Preset = "Crossplane"
	PresetSecret     Preset = "Secret"
	PresetInventory  Preset = "Inventory"
)

// FleetClusterTemplate is a FleetCluster whose strings may use {{.name}} and {{.namespace}}.
type FleetClusterTemplate struct {
	// metadata has its labels and annotations. They win over those that are copied.
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitzero"`

	// spec has any field of a FleetCluster's spec. It is checked once it is filled in, and a fault is reported in status.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec *runtime.RawExtension `json:"spec,omitempty"`
}

// TemplateMetadata is the metadata of a FleetClusterTemplate.
type TemplateMetadata struct {
	// name is the FleetCluster's name. Default: {{.name}}. With another, a second set can register the same clusters in a second Argo CD.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`

	// labels go on the FleetCluster, and from there on its Argo CD Secret.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	Labels map[string]AnnotationValue `json:"labels,omitempty"`

	// annotations go on the FleetCluster only.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	Annotations map[string]AnnotationValue `json:"annotations,omitempty"`
}

// FleetClusterSetStatus is what the operator last saw.
type FleetClusterSetStatus struct {
	// observedGeneration is the generation that this status describes, or -1 until the operator has seen the set.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions has Ready, which is true while the set can be evaluated and no cluster has a problem.
	// Stalled is present, and true, while Ready is false for a reason that only a person can fix.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// found is how many objects the set selects.
	// +optional
	Found int32 `json:"found"`

	// ready is how many of them have a FleetCluster that is Ready.
	// +optional
	Ready int32 `json:"ready"`

	// waiting is how many have none yet, as their producer has not finished them.
	// +optional
	Waiting int32 `json:"waiting"`

	// problems names the clusters that need a person. A long list is cut.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	Problems []ClusterProblem `json:"problems,omitempty"`
}

// ClusterProblem is what is wrong with one cluster of a set.
type ClusterProblem struct {
	// cluster is the FleetCluster, as namespace/name.
	// +required
	// +kubebuilder:validation:MaxLength=317
	Cluster string `json:"cluster"`

	// reason is one of the set's own, or that of the FleetCluster's Ready condition.
	// +required
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason"`

	// message names the cause and the fix.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`
}

// Reasons of a set's Ready condition and of its problems, besides NotAllowed, SpecInvalid, Conflict and RequestFailed.
const (
	// ReasonKindNotFound means that the hub does not serve the source's kind. It is looked for again.
	ReasonKindNotFound = "KindNotFound"
	// ReasonClustersFailing means that status.problems is not empty.
	ReasonClustersFailing = "ClustersFailing"
	// ReasonObjectMoved means that the object has gone, or is going, while its cluster lives on.
	ReasonObjectMoved = "ObjectMoved"
	// ReasonObjectMissing means that no selected object stands for a FleetCluster, and that its cluster is not known to be gone.
	ReasonObjectMissing = "ObjectMissing"
)
